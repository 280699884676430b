// The header as a C++17 program uses it, with every warning on. languages.c checks the results.
#include <warpfold.h>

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
