// The header as a C++17 program uses it, with every warning on. languages.c checks the results.
#include <warpfold.h>

#include <cstring>
#include <initializer_list>
#include <iterator>
#include <memory>

extern "C" wf_status sum_squares_from_cpp(wf_context *context, const float *x, int64_t count, double *sum) {
    const std::unique_ptr<wf_scope, decltype(&wf_scope_free)> scope(wf_scope_new(), wf_scope_free);
    wf_scope *s = scope.get();
    const wf_field fields[] = {{"value", WF_F32}};
    const wf_type *box = wf_struct(s, "box", fields, std::size(fields));
    const wf_op *square = wf_unary(s, WF_F64, "square", box, R"(
        double square(box b) {
            return (double)b.value * b.value;
        })");
    wf_reduce_args args = {WF_REDUCE};
    args.in = wf_map(s, wf_array(s, x, box, count), square);
    args.out = wf_array(s, sum, WF_F64, 1);
    args.op = wf_builtin(WF_PLUS);
    return wf_reduce(context, &args);
}

// Each struct begins with its macro alone. The other calls only have to be refused for lacking an input.
extern "C" wf_status sort_from_cpp(wf_context *context, uint32_t *x, int64_t count) {
    const wf_arg_sort_args arg_sort = {WF_ARG_SORT};
    const wf_merge_args merge = {WF_MERGE};
    const wf_bound_args lower = {WF_LOWER_BOUND}, upper = {WF_UPPER_BOUND};
    const wf_top_k_args top_k = {WF_TOP_K};
    for (const void *args : std::initializer_list<const void *>{&arg_sort, &merge, &lower, &upper, &top_k})
        if (wf_run(context, args) != WF_ERROR_ARGUMENT || !std::strstr(wf_last_error(), "'in'"))
            return WF_ERROR_SYSTEM;

    const std::unique_ptr<wf_scope, decltype(&wf_scope_free)> scope(wf_scope_new(), wf_scope_free);
    const wf_bit_range low_byte = {0, 8};
    wf_sort_args args = {WF_SORT};
    args.in = args.out = wf_array(scope.get(), x, WF_U32, count);
    args.bits = &low_byte;
    return wf_sort(context, &args);
}
