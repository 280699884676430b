#include "harness/describe.h"
#include "harness/inputs.cuh"
#include "harness/row.h"

template <class T> static Call transform(wf_scope *scope, const Operands &on, const wf_iter *in, const wf_op *op) {
    wf_transform_args args = {WF_TRANSFORM, on.stream};
    args.in = in;
    args.out = output_array<T>(scope, on);
    args.op = op;
    return call_of(args);
}

static Call negate(wf_scope *scope, const Operands &on) {
    return transform<int8_t>(scope, on, input_array<int8_t>(scope, on), wf_builtin(WF_NEGATE));
}

static Call triad(wf_scope *scope, const Operands &on) {
    return transform<float>(scope, on, input_pairs(scope, on), user_operator<Triad, float>(scope));
}

static const Benchmarks benchmarks = {
    {"transform.negate", "i8", {28}, 1, 1, 0, random_inputs<int8_t>, negate},
    {"transform.triad", "f32", {28}, 2 * sizeof(float), sizeof(float), 0, random_inputs<float, 2>, triad},
};
