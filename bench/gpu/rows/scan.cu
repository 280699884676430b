#include "harness/describe.h"
#include "harness/inputs.cuh"
#include "harness/reference.cuh"
#include "harness/row.h"

template <class T>
static Call exclusive_scan(wf_scope *scope, const Operands &on, const wf_iter *in, const wf_op *op,
                           const wf_iter *init) {
    wf_scan_args args = {WF_EXCLUSIVE_SCAN, on.stream};
    args.in = in;
    args.out = output_array<T>(scope, on);
    args.op = op;
    args.init = init;
    return call_of(args);
}

template <class T> static Call sum(wf_scope *scope, const Operands &on) {
    return exclusive_scan<T>(scope, on, input_array<T>(scope, on), wf_builtin(WF_PLUS), nullptr);
}

static Call dot(wf_scope *scope, const Operands &on) {
    return exclusive_scan<float>(scope, on, input_products(scope, on), wf_builtin(WF_PLUS), nullptr);
}

template <template <class> class Op, class T> static Call user(wf_scope *scope, const Operands &on) {
    return exclusive_scan<T>(scope, on, input_array<T>(scope, on), user_operator<Op, T>(scope),
                             constant(scope, START<T>));
}

template <class Model> constexpr Verify against = verify_fold<Fold::EXCLUSIVE_SCAN, Model>;

static void verify_complex_sum(const Operands &on) {
    against<ComplexPartSum<0>>(on);
    against<ComplexPartSum<1>>(on);
}

template <class T>
static Benchmark scan(const char *algorithm, Describe describe, Verify verify = nullptr, int largest = 28) {
    return {algorithm, TYPE_NAME<T>, {16, 20, 24, largest}, sizeof(T), sizeof(T), 0, random_inputs<T>,
            describe,  verify};
}

static const Benchmarks benchmarks = {
    scan<int8_t>("scan.sum", sum<int8_t>),
    scan<int16_t>("scan.sum", sum<int16_t>),
    scan<int32_t>("scan.sum", sum<int32_t>),
    scan<int64_t>("scan.sum", sum<int64_t>),
    scan<__int128>("scan.sum", sum<__int128>),
    scan<float>("scan.sum", sum<float>, against<RealSum<float>>),
    scan<double>("scan.sum", sum<double>, against<RealSum<double>>),
    scan<Complex>("scan.sum", user<ComplexSum, Complex>, verify_complex_sum),
    scan<int8_t>("scan.max", user<Larger, int8_t>),
    scan<int16_t>("scan.max", user<Larger, int16_t>),
    scan<int32_t>("scan.max", user<Larger, int32_t>),
    scan<int64_t>("scan.max", user<Larger, int64_t>),
    scan<__int128>("scan.max", user<Larger, __int128>),
    scan<float>("scan.max", user<Larger, float>),
    scan<double>("scan.max", user<Larger, double>),
    scan<Complex>("scan.max", user<LargerMagnitude, Complex>),
    scan<Affine>("scan.affine", user<Compose, Affine>),
    scan<Matrix>("scan.matmul", user<MatrixProduct, Matrix>, against<ExactChain<MatrixProduct, Matrix>>, 26),
    {"scan.dot", "f32", {28}, 2 * sizeof(float), sizeof(float), 0, random_inputs<float, 2>, dot, against<DotProduct>},
};
