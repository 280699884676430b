/* The README's sum of squares, checked. It is C11 and C++17 alike. */
#include <warpfold.h>

#include <stdio.h>
#include <stdlib.h>

static void check(wf_status status) {
    if (status != WF_OK) {
        fprintf(stderr, "%s\n", wf_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    const int64_t n = 100000;
    wf_context *context;
    void *result;
    double total;
    check(wf_context_open("auto", &context));
    check(wf_alloc(context, sizeof total, &result));

    wf_scope *s = wf_scope_new();
    const wf_op *square = wf_unary(s, WF_F64, "square", WF_I64, "double square(int64_t x) { return (double)x * x; }");
    wf_reduce_args sum = {WF_REDUCE};
    sum.in = wf_map(s, wf_take(s, wf_counting(s, WF_I64, NULL, NULL), n), square);
    sum.out = wf_array(s, result, WF_F64, 1);
    sum.op = wf_builtin(WF_PLUS);
    check(wf_reduce(context, &sum));
    check(wf_copy(context, &total, result, sizeof total, NULL));
    check(wf_wait(context, NULL));
    printf("sum %.0f on %s\n", total, wf_context_device(context));

    wf_scope_free(s);
    wf_free(context, result);
    wf_context_close(context);
    const int64_t expected = (n - 1) * n * (2 * n - 1) / 6;
    return total == (double)expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
