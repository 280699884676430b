// bench_cpu [--items N] [PART]...
//
// Runs the rows whose name, ALGORITHM,TYPE, holds some PART: at 2^26 and at 1,000 items, or else at N. Everyone gets
// OpenMP's number of threads (OMP_NUM_THREADS). Scans are exclusive, but for those by key.
#include "bench.h"
#include "peers.h"

#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>

#ifdef HAVE_TBB
#include <tbb/global_control.h>
#endif

namespace {

// x -> scale * x + shift. Composing two does not commute.
struct Affine {
    uint32_t scale, shift;
    bool operator==(Affine other) const {
        return scale == other.scale && shift == other.shift;
    }
};

struct Compose {
    static constexpr Affine identity = {1, 0};
    Affine operator()(Affine f, Affine g) const {
        return {f.scale * g.scale, f.shift * g.scale + g.shift};
    }
};

struct Max {
    static constexpr int32_t identity = INT32_MIN;
    int32_t operator()(int32_t a, int32_t b) const {
        return a > b ? a : b;
    }
};

// Integers are small enough that no peer overflows a signed sum, and reals are uniform in [0, 1).
template <class T> std::vector<T> random_items(int64_t n, unsigned seed) {
    std::mt19937_64 bits(seed);
    std::vector<T> items(n);
    for (T &item : items) {
        const uint64_t word = bits();
        if constexpr (std::is_same_v<T, Affine>)
            item = {uint32_t(word) | 1, uint32_t(word >> 32)};
        else if constexpr (std::is_floating_point_v<T>)
            item = T(word >> 40) / (1 << 24);
        else
            item = T(word % 2001) - 1000;
    }
    return items;
}

// The serial fold that results are held against. It sums reals in extended precision.
template <class Op, class T> struct Reference {
    static constexpr bool real = std::is_floating_point_v<T>;
    std::conditional_t<real, long double, T> value = Op::identity;

    void add(T item) {
        if constexpr (real)
            value += item;
        else
            value = Op()(value, item);
    }
    bool matches(T result) const {
        if constexpr (real)
            return std::abs(result - value) <= 64 * std::numeric_limits<T>::epsilon() * value;
        else
            return result == value;
    }
};

class Arithmetic : Bench {
  public:
    using Bench::Bench;

    void run() {
        numbers<int32_t>("i32", WF_I32, "int32_t");
        numbers<float>("f32", WF_F32, "float");
        numbers<int64_t>("i64", WF_I64, "int64_t");
        numbers<double>("f64", WF_F64, "double");

        const char *max = "int32_t larger(int32_t a, int32_t b) { return a > b ? a : b; }";
        folds<Max, int32_t>("max", "i32", WF_I32, wf_binary(scope, WF_I32, "larger", max));

        const wf_field fields[] = {{"scale", WF_U32}, {"shift", WF_U32}};
        const wf_type *affine = wf_struct(scope, "affine", fields, 2);
        const char *compose = "affine compose(affine f, affine g) {\n"
                              "    affine h = {f.scale * g.scale, f.shift * g.scale + g.shift};\n"
                              "    return h;\n}";
        folds<Compose, Affine>("affine", "u32x2", affine, wf_binary(scope, affine, "compose", compose));
        dot_products();
    }

  private:
    const wf_op *binary(const wf_type *type, const std::string &c_type, const std::string &expression) {
        const std::string text = c_type + " f(" + c_type + " a, " + c_type + " b) { return " + expression + "; }";
        return wf_binary(scope, type, "f", text.c_str());
    }

    // `iterator` and `in` give the same items, from `arrays` arrays.
    template <class Op, class T, class In>
    void reduce_row(const std::string &name, const char *type_name, const wf_op *op, const wf_iter *iterator, In in,
                    int arrays) {
        std::vector<T> out(1);
        wf_reduce_args args = {WF_REDUCE};
        args.in = iterator;
        args.out = array(out, wf_iter_type(iterator));
        args.op = op;
        const int64_t bytes = n * sizeof(T);
        check_and_measure({name, type_name, n, arrays * bytes, 0, {}, reduce_peers<Op>(n, in, out.data())}, &args, [&] {
            Reference<Op, T> sum;
            for (int64_t i = 0; i < n; i++)
                sum.add(in(i));
            return sum.matches(out[0]);
        });
    }

    template <class Op, class T, class In>
    void scan_row(const std::string &name, const char *type_name, const wf_op *op, const wf_iter *iterator, In in,
                  int arrays) {
        std::vector<T> out(n);
        wf_scan_args args = {WF_EXCLUSIVE_SCAN};
        args.in = iterator;
        args.out = array(out, wf_iter_type(iterator));
        args.op = op;
        args.init = wf_constant(scope, wf_iter_type(iterator), &Op::identity);
        const int64_t bytes = n * sizeof(T);
        check_and_measure({name, type_name, n, arrays * bytes, bytes, {}, scan_peers<Op>(n, in, out.data())}, &args,
                          [&] {
                              Reference<Op, T> sum;
                              int64_t i = 0;
                              for (; i < n && sum.matches(out[i]); i++)
                                  sum.add(in(i));
                              return i == n;
                          });
    }

    template <class T, class In>
    void transform_row(const std::string &name, const char *type_name, const wf_iter *iterator, In in, int arrays) {
        std::vector<T> out(n);
        wf_transform_args args = {WF_TRANSFORM};
        args.in = iterator;
        args.out = array(out, wf_iter_type(iterator));
        const int64_t bytes = n * sizeof(T);
        check_and_measure(
            {name, type_name, n, arrays * bytes, bytes, {}, transform_peers(n, in, out.data())}, &args, [&] {
                // The peers' compiler may fuse a multiplication with an addition.
                int64_t i = 0;
                while (i < n && std::abs(out[i] - in(i)) <= 2 * std::numeric_limits<T>::epsilon() * std::abs(in(i)))
                    i++;
                return i == n;
            });
    }

    template <class Op, class T, class In>
    void fold_rows(const std::string &name, const char *type_name, const wf_op *op, const wf_iter *iterator, In in,
                   int arrays) {
        if (wanted("reduce." + name, type_name))
            reduce_row<Op, T>("reduce." + name, type_name, op, iterator, in, arrays);
        if (wanted("scan." + name, type_name))
            scan_row<Op, T>("scan." + name, type_name, op, iterator, in, arrays);
    }

    bool wants_folds(const std::string &name, const char *type_name) const {
        return wanted("reduce." + name, type_name) || wanted("scan." + name, type_name);
    }

    template <class Op, class T>
    void folds(const char *name, const char *type_name, const wf_type *type, const wf_op *op) {
        if (!wants_folds(name, type_name))
            return;
        const std::vector<T> x = random_items<T>(n, 1);
        fold_rows<Op, T>(
            name, type_name, op, array(x, type), [p = x.data()](int64_t i) { return p[i]; }, 1);
    }

    template <class T> void numbers(const char *type_name, const wf_type *type, const char *c_type) {
        folds<Plus<T>, T>("sum", type_name, type, wf_builtin(WF_PLUS));
        const bool negate = wanted("transform.negate", type_name), triad = wanted("transform.triad", type_name);
        if (!negate && !triad)
            return;
        const std::vector<T> x = random_items<T>(n, 1), y = random_items<T>(n, 2);
        const T *a = x.data(), *b = y.data();
        if (negate)
            transform_row<T>(
                "transform.negate", type_name, wf_map(scope, array(x, type), wf_builtin(WF_NEGATE)),
                [a](int64_t i) { return -a[i]; }, 1);
        if (triad)
            transform_row<T>(
                "transform.triad", type_name,
                wf_map(scope, wf_zip2(scope, array(x, type), array(y, type)), binary(type, c_type, "a + 3 * b")),
                [a, b](int64_t i) { return a[i] + 3 * b[i]; }, 2);
    }

    // A sum through a map over a zip.
    void dot_products() {
        if (!wants_folds("dot", "f32"))
            return;
        const std::vector<float> x = random_items<float>(n, 1), y = random_items<float>(n, 2);
        const wf_iter *pairs = wf_zip2(scope, array(x, WF_F32), array(y, WF_F32));
        fold_rows<Plus<float>, float>(
            "dot", "f32", wf_builtin(WF_PLUS), wf_map(scope, pairs, binary(WF_F32, "float", "a * b")),
            [a = x.data(), b = y.data()](int64_t i) { return a[i] * b[i]; }, 2);
    }
};

} // namespace

int main(int argc, char **argv) try {
    std::vector<int64_t> counts = {1 << 26, 1000};
    std::vector<std::string> parts;
    for (int k = 1; k < argc; k++) {
        if (std::strcmp(argv[k], "--items") == 0 && k + 1 < argc && std::atoll(argv[k + 1]) > 0)
            counts = {std::atoll(argv[++k])};
        else if (argv[k][0] == '-')
            throw std::runtime_error("usage: bench_cpu [--items N] [PART]...");
        else
            parts.emplace_back(argv[k]);
    }

    const int threads = omp_get_max_threads();
#ifdef HAVE_TBB
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
#endif
    require(wf_set(WF_SETTING_THREADS, std::to_string(threads).c_str()));
    wf_context *context;
    require(wf_context_open("cpu", &context));
    print_header();
    for (const int64_t items : counts) {
        Arithmetic(context, items, parts).run();
        run_ordering(context, items, parts);
        run_selecting(context, items, parts);
    }
    wf_context_close(context);
} catch (const std::exception &error) {
    std::fprintf(stderr, "bench_cpu: %s\n", error.what());
    return 1;
}
