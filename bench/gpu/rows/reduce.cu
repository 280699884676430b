#include "harness/describe.h"
#include "harness/each.cuh"
#include "harness/inputs.cuh"
#include "harness/reference.cuh"
#include "harness/row.h"

template <class T> static Call reduce(wf_scope *scope, const Operands &on, const wf_iter *in, const wf_op *op) {
    wf_reduce_args args = {WF_REDUCE, on.stream};
    args.in = in;
    args.out = array_of(scope, on.output<T>(), 1);
    args.op = op;
    return call_of(args);
}

template <class T> static Call sum(wf_scope *scope, const Operands &on) {
    return reduce<T>(scope, on, input_array<T>(scope, on), wf_builtin(WF_PLUS));
}

template <class T> static Call reproducible_sum(wf_scope *scope, const Operands &on) {
    wf_reduce_args args = {WF_REDUCE, on.stream};
    args.in = input_array<T>(scope, on);
    args.out = array_of(scope, on.output<T>(), 1);
    args.op = wf_builtin(WF_PLUS);
    args.reproducible = true;
    return call_of(args);
}

/* Uniform, and then halved 0 to 63 times. */
struct WideRanging {
    __device__ float operator()(int i) const {
        return ldexpf(random_item<float>(i), -static_cast<int>(random_bits(i) % 64));
    }
};

static void wide_ranging_inputs(const Operands &on) {
    make_each(on, on.input<float>(), on.count, WideRanging{});
}

static Call dot(wf_scope *scope, const Operands &on) {
    return reduce<float>(scope, on, input_products(scope, on), wf_builtin(WF_PLUS));
}

static Call compose(wf_scope *scope, const Operands &on) {
    return reduce<Affine>(scope, on, input_array<Affine>(scope, on), user_operator<Compose, Affine>(scope));
}

static Call arg_min(wf_scope *scope, const Operands &on) {
    wf_arg_extreme_args args = {WF_ARG_MIN, on.stream};
    args.in = input_array<float>(scope, on);
    args.out_index = wf_array(scope, on.output<char>() + offsetof(Extreme, index), WF_I64, 1);
    args.out = wf_array(scope, on.output<char>() + offsetof(Extreme, value), WF_F32, 1);
    return call_of(args);
}

template <class T>
static Benchmark reduction(const char *algorithm, Describe describe, Verify verify = nullptr,
                           size_t result = sizeof(T)) {
    return {algorithm, TYPE_NAME<T>, {16, 20, 24, 28}, sizeof(T), 0, result, random_inputs<T>, describe, verify};
}

static const Benchmarks benchmarks = {
    reduction<int8_t>("reduce.sum", sum<int8_t>),
    reduction<int32_t>("reduce.sum", sum<int32_t>),
    reduction<int64_t>("reduce.sum", sum<int64_t>),
    reduction<float>("reduce.sum", sum<float>, verify_fold<Fold::REDUCE, RealSum<float>>),
    reduction<double>("reduce.sum", sum<double>, verify_fold<Fold::REDUCE, RealSum<double>>),
    reduction<float>("reduce.reproducible", reproducible_sum<float>, verify_fold<Fold::REDUCE, ExactSum<float>>),
    reduction<double>("reduce.reproducible", reproducible_sum<double>, verify_fold<Fold::REDUCE, ExactSum<double>>),
    {"reduce.reproducible",
     "f32.wide",
     {28},
     sizeof(float),
     0,
     sizeof(float),
     wide_ranging_inputs,
     reproducible_sum<float>,
     verify_fold<Fold::REDUCE, ExactSum<float>>},
    {"reduce.dot",
     "f32",
     {28},
     2 * sizeof(float),
     0,
     sizeof(float),
     random_inputs<float, 2>,
     dot,
     verify_fold<Fold::REDUCE, DotProduct>},
    reduction<Affine>("reduce.affine", compose, verify_fold<Fold::REDUCE, ExactChain<Compose, Affine>>),
    reduction<float>("arg_min", arg_min, nullptr, sizeof(Extreme)),
};
