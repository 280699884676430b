/* Histograms and reduce by index. A model gives the check its `BINS`, each item's `bin` and `weight`, and `agrees`. */
#include "harness/describe.h"
#include "harness/each.cuh"
#include "harness/key_inputs.cuh"
#include "harness/row.h"
#include "selecting.cuh"

/* The check spreads its atomics over several tables, and a thread adds once for neighbours in one bin. */
constexpr int TABLES = 64;

template <class Model> __global__ void add_to_tables(Operands on, double *tables) {
    double *table = tables + blockIdx.x % TABLES * Model::BINS, held = 0;
    int held_bin = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < on.count; i += gridDim.x * blockDim.x) {
        int bin = Model::bin(on, i);
        if (bin != held_bin) {
            atomicAdd(&table[held_bin], held);
            held = 0;
            held_bin = bin;
        }
        held += Model::weight(on, i);
    }
    atomicAdd(&table[held_bin], held);
}

template <class Model> struct HasTotal {
    Operands on;
    const double *tables;

    __device__ bool operator()(int bin) const {
        double total = 0;
        for (int table = 0; table < TABLES; table++)
            total += tables[table * Model::BINS + bin];
        return Model::agrees(on, bin, total);
    }
};

template <class Model> static void verify_totals(const Operands &on) {
    constexpr size_t BYTES = sizeof(double) * TABLES * Model::BINS;
    DeviceMemory memory = allocate(BYTES);
    auto *tables = static_cast<double *>(memory.get());
    check(cudaMemsetAsync(tables, 0, BYTES, on.stream), "starting a check");
    add_to_tables<Model><<<CHECK_BLOCKS, CHECK_THREADS, 0, on.stream>>>(on, tables);
    require_each(on, Model::BINS, HasTotal<Model>{on, tables}, "the total is wrong in bin");
}

template <int BIN_COUNT> struct Counting {
    static constexpr int BINS = BIN_COUNT;

    static __device__ double weight(const Operands &, int) {
        return 1;
    }
    static __device__ bool agrees(const Operands &on, int bin, double total) {
        return results(on)[bin] == total;
    }
};

/* The scale is a power of two, so nothing rounds. */
template <class T, int BIN_COUNT> struct EvenBins : Counting<BIN_COUNT> {
    static constexpr double SCALE = double{BIN_COUNT} / UPPER_BOUND<T>;

    static __device__ int bin(const Operands &on, int i) {
        return static_cast<int>(on.input<T>()[i] * SCALE);
    }
};

template <class T> static wf_histogram_args histogram_args(wf_scope *scope, const Operands &on, int bins) {
    wf_histogram_args args = {WF_HISTOGRAM, on.stream};
    args.in = input_array<T>(scope, on);
    args.out = array_of(scope, results(on), bins);
    return args;
}

template <class T, int BINS> static Call count_evenly(wf_scope *scope, const Operands &on) {
    auto upper = UPPER_BOUND<T>;
    wf_histogram_args args = histogram_args<T>(scope, on, BINS);
    args.lower = constant(scope, decltype(upper){0});
    args.upper = constant(scope, upper);
    return call_of(args);
}

template <class T, int BINS, template <class> class Samples> static Benchmark even(int log2_items) {
    return Benchmark{"histogram." + std::to_string(BINS),
                     std::string(TYPE_NAME<T>) + Samples<T>::SUFFIX,
                     {log2_items},
                     sizeof(T),
                     0,
                     BINS * sizeof(uint32_t),
                     key_inputs<Samples, T>,
                     count_evenly<T, BINS>,
                     verify_totals<EvenBins<T, BINS>>}
        .moving({sizeof(T), 0});
}

/* Edge b is (b / 256)^2, so the check needs no search. */
struct SquareEdges : Counting<UNEVEN_BINS> {
    __device__ float operator()(int edge) const {
        return static_cast<float>(edge * edge) / (BINS * BINS);
    }
    static __device__ int bin(const Operands &on, int i) {
        return static_cast<int>(sqrt(double{on.input<float>()[i]}) * BINS);
    }
};

template <template <class> class Samples> static void samples_and_edges(const Operands &on) {
    key_inputs<Samples, float>(on);
    make_each(on, on.input<float>(1), UNEVEN_BINS + 1, SquareEdges{});
}

static Call count_unevenly(wf_scope *scope, const Operands &on) {
    wf_histogram_args args = histogram_args<float>(scope, on, UNEVEN_BINS);
    args.edges = array_of(scope, on.input<float>(1), UNEVEN_BINS + 1);
    return call_of(args);
}

template <template <class> class Samples> static Benchmarks histograms() {
    return {
        even<uint8_t, 256, Samples>(30),
        even<float, 256, Samples>(28),
        even<uint32_t, 256, Samples>(28),
        even<uint32_t, 4096, Samples>(28),
        even<uint32_t, 65536, Samples>(28),
        Benchmark{"histogram.edges256",
                  std::string("f32") + Samples<float>::SUFFIX,
                  {28},
                  4 + 1,
                  0,
                  UNEVEN_BINS * sizeof(uint32_t),
                  samples_and_edges<Samples>,
                  count_unevenly,
                  verify_totals<SquareEdges>}
            .moving({4, 0}),
    };
}

/* The indices follow the values. */
struct SumsByIndex {
    static constexpr int BINS = 1000;

    __device__ uint32_t operator()(int i) const {
        return random_bits(~static_cast<uint64_t>(i)) % BINS;
    }
    static __device__ int bin(const Operands &on, int i) {
        return on.input<uint32_t>(1)[i];
    }
    static __device__ double weight(const Operands &on, int i) {
        return on.input<float>()[i];
    }
    static __device__ bool agrees(const Operands &on, int bin, double total) {
        return fabs(on.output<float>()[bin] - total) <= 1e-4 * total;
    }
};

static void values_and_indices(const Operands &on) {
    random_inputs<float>(on);
    make_each(on, on.input<uint32_t>(1), on.count, SumsByIndex{});
}

static Call sum_by_index(wf_scope *scope, const Operands &on) {
    wf_reduce_by_index_args args = {WF_REDUCE_BY_INDEX, on.stream};
    args.in = input_array<float>(scope, on, 0);
    args.indices = input_array<uint32_t>(scope, on, 1);
    args.out = array_of(scope, on.output<float>(), SumsByIndex::BINS);
    args.op = wf_builtin(WF_PLUS);
    return call_of(args);
}

static const Benchmarks benchmarks[] = {
    histograms<Uniform>(),
    histograms<Equal>(),
    {Benchmark{"reduce_by_index.1000",
               "u32+f32",
               {26},
               8,
               0,
               SumsByIndex::BINS * sizeof(float),
               values_and_indices,
               sum_by_index,
               verify_totals<SumsByIndex>}},
};
