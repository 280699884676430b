/* Checks a reduce or an exclusive scan against plain loops, where the peers' bytes cannot serve.
 *
 * A model gives the loops their `Value`, `identity`, `load` and `combine`, and `agrees` compares one output. */
#pragma once
#include "harness/verdict.cuh"
#include "operands.h"
#include "operators.cuh"

enum class Fold { REDUCE, EXCLUSIVE_SCAN };

/* Items that are not negative, added in f64. Within a tile the error is a few roundings; a chain of up to 2^18 tiles
 * adds a random walk of at most 2^9 more, which is 3e-5 of the sum in f32 and 6e-14 in f64. The loops' own chains are
 * shorter. The f64 bound still catches one lost item in 2^28; the f32 bound, one in the first few thousand. */
template <class T> struct RealSum {
    using Value = double;
    static constexpr double TOLERANCE = sizeof(T) == sizeof(float) ? 1e-4 : 1e-11;

    __device__ static double identity() {
        return 0;
    }
    __device__ static double load(const Operands &on, int i) {
        return on.input<T>()[i];
    }
    __device__ static double combine(double x, double y) {
        return x + y;
    }
    __device__ static bool close(double got, double wanted) {
        return fabs(got - wanted) <= TOLERANCE * wanted;
    }
    __device__ static bool agrees(const Operands &on, int i, double wanted) {
        return close(on.output<T>()[i], wanted);
    }
};

/* Multiples of 2^-87 in [0, 1), added as integers. */
template <class T> struct ExactSum {
    using Value = unsigned __int128;

    __device__ static Value identity() {
        return 0;
    }
    __device__ static Value load(const Operands &on, int i) {
        return static_cast<Value>(on.input<T>()[i] * 0x1p87);
    }
    __device__ static Value combine(Value x, Value y) {
        return x + y;
    }
    __device__ static bool agrees(const Operands &on, int i, Value wanted) {
        Value kept = wanted; /* its last bit stands for all that are dropped */
        int shift = 0;
        for (; kept >> 62; shift++)
            kept = kept >> 1 | (kept & 1);
        return on.output<T>()[i] == ldexp(static_cast<double>(static_cast<T>(static_cast<uint64_t>(kept))), shift - 87);
    }
};

struct DotProduct : RealSum<float> {
    __device__ static double load(const Operands &on, int i) {
        return double{on.input<float>(0)[i]} * on.input<float>(1)[i];
    }
};

/* PART is 0 for the real parts, and 1 for the imaginary. */
template <int PART> struct ComplexPartSum : RealSum<float> {
    __device__ static double load(const Operands &on, int i) {
        return on.input<float>()[2 * i + PART];
    }
    __device__ static bool agrees(const Operands &on, int i, double wanted) {
        return close(on.output<float>()[2 * i + PART], wanted);
    }
};

__device__ inline bool operator==(Affine x, Affine y) {
    return x.scale == y.scale && x.shift == y.shift;
}

/* By value, since the sign of a zero entry depends on the grouping. */
__device__ inline bool operator==(Matrix x, Matrix y) {
    return x.a == y.a && x.b == y.b && x.c == y.c && x.d == y.d;
}

/* For inputs on which the operator never rounds. */
template <template <class> class Op, class T> struct ExactChain {
    using Value = T;

    __device__ static T identity() {
        constexpr T start = START<T>;
        return start;
    }
    __device__ static T load(const Operands &on, int i) {
        return on.input<T>()[i];
    }
    __device__ static T combine(T x, T y) {
        return Op<T>{}(x, y);
    }
    __device__ static bool agrees(const Operands &on, int i, T wanted) {
        return on.output<T>()[i] == wanted;
    }
};

/* One thread walks each chunk. */
constexpr int CHUNKS = 1 << 14;

struct Chunk {
    int index, begin, end;

    __device__ explicit Chunk(int64_t count)
        : index(blockIdx.x * blockDim.x + threadIdx.x), begin(count * index / CHUNKS),
          end(count * (index + 1) / CHUNKS) {}
};

template <class Model> __global__ void fold_chunks(Operands on, typename Model::Value *totals) {
    Chunk chunk(on.count);
    auto total = Model::identity();
    for (int i = chunk.begin; i < chunk.end; i++)
        total = Model::combine(total, Model::load(on, i));
    totals[chunk.index] = total;
}

/* Replaces each total by the fold of those before it. */
template <class Model>
__global__ void fold_totals(Operands on, typename Model::Value *totals, Fold fold, Verdict::Position *first_fault) {
    auto prefix = Model::identity();
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        auto total = totals[chunk];
        totals[chunk] = prefix;
        prefix = Model::combine(prefix, total);
    }
    if (fold == Fold::REDUCE && !Model::agrees(on, 0, prefix))
        *first_fault = 0;
}

template <class Model>
__global__ void compare_prefixes(Operands on, const typename Model::Value *prefixes, Verdict::Position *first_fault) {
    Chunk chunk(on.count);
    auto prefix = prefixes[chunk.index];
    for (int i = chunk.begin; i < chunk.end; i++) {
        if (!Model::agrees(on, i, prefix)) {
            atomicMin(first_fault, Verdict::Position(i));
            return;
        }
        prefix = Model::combine(prefix, Model::load(on, i));
    }
}

template <Fold FOLD, class Model> void verify_fold(const Operands &on) {
    constexpr int THREADS = 64;
    DeviceMemory memory = allocate(CHUNKS * sizeof(typename Model::Value));
    auto *totals = static_cast<typename Model::Value *>(memory.get());
    Verdict verdict(on.stream);
    fold_chunks<Model><<<CHUNKS / THREADS, THREADS, 0, on.stream>>>(on, totals);
    fold_totals<Model><<<1, 1, 0, on.stream>>>(on, totals, FOLD, verdict.first_fault());
    if constexpr (FOLD == Fold::EXCLUSIVE_SCAN)
        compare_prefixes<Model><<<CHUNKS / THREADS, THREADS, 0, on.stream>>>(on, totals, verdict.first_fault());
    verdict.require_none("the output differs from the reference at item");
}
