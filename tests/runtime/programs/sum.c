/* A whole process for tests to watch. Prints the reduction of 0 to 99 by `int32_t join(int32_t, int32_t)`, which is
 * addition unless an argument gives its source. */
#include <warpfold.h>

#include <stdio.h>

int main(int argc, char **argv) {
    const char *source = argc > 1 ? argv[1] : "int32_t join(int32_t a, int32_t b) { return a + b; }";
    wf_context *context = NULL;
    wf_scope *s = wf_scope_new();
    void *out = NULL;
    int32_t sum = 0;
    const int failed =
        wf_context_open("auto", &context) || wf_alloc(context, sizeof sum, &out) ||
        wf_reduce(context,
                  &(wf_reduce_args){WF_REDUCE, .in = wf_take(s, wf_counting(s, WF_I32, NULL, NULL), 100),
                                    .out = wf_array(s, out, WF_I32, 1), .op = wf_binary(s, WF_I32, "join", source)}) ||
        wf_copy(context, &sum, out, sizeof sum, NULL) || wf_wait(context, NULL);
    if (failed)
        fprintf(stderr, "%s\n", wf_last_error());
    else
        printf("%d\n", sum);
    if (out)
        wf_free(context, out);
    wf_context_close(context);
    wf_scope_free(s);
    return failed;
}
