/* Checks of sorted output that need only the input. */
#pragma once
#include "harness/each.cuh"
#include "harness/key_inputs.cuh"

template <class T> struct InOrder {
    const T *items;

    __device__ bool operator()(int i) const {
        return i == 0 || !Before<T>{}(items[i], items[i - 1]);
    }
};

template <class T> __device__ uint64_t hash_item(T item, uint64_t seed) {
    uint64_t words[(sizeof(T) + 7) / 8] = {};
    memcpy(words, &item, sizeof(T));
    uint64_t hash = random_bits(seed);
    for (uint64_t word : words)
        hash = random_bits(hash ^ word);
    return hash;
}

/* Each row of blocks sums another hash. */
template <class T> __global__ void subtract_hashes(Operands on, unsigned long long *differences) {
    unsigned long long difference = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < on.count; i += gridDim.x * blockDim.x)
        difference += hash_item(on.input<T>()[i], blockIdx.y) - hash_item(on.output<T>()[i], blockIdx.y);
    atomicAdd(&differences[blockIdx.y], difference);
}

template <class T> void require_same_multiset(const Operands &on) {
    unsigned long long differences[2];
    DeviceMemory memory = allocate(sizeof differences);
    auto *sums = static_cast<unsigned long long *>(memory.get());
    check(cudaMemsetAsync(sums, 0, sizeof differences, on.stream), "starting a check");
    subtract_hashes<T><<<dim3(CHECK_BLOCKS, 2), CHECK_THREADS, 0, on.stream>>>(on, sums);
    check(cudaGetLastError(), "launching a check");
    check(cudaMemcpyAsync(differences, sums, sizeof differences, cudaMemcpyDeviceToHost, on.stream), "checking");
    check(cudaStreamSynchronize(on.stream), "checking");
    if (differences[0] || differences[1])
        throw std::runtime_error("the output is in order, but its items are not those of the input");
}

template <class T> void verify_sorted(const Operands &on) {
    require_each(on, on.count, InOrder<T>{on.output<T>()}, "the output is out of order at item");
    require_same_multiset<T>(on);
}

/* The positions in `in` that a stable sort is said to put first, and optionally the items there. */
template <class T, class Index> struct Ranking {
    const T *in;
    int count;
    const Index *indices;
    const T *items = nullptr;
    bool descending = false;

    __device__ bool precedes(Index i, Index j) const {
        return in[i] == in[j] ? i < j : (in[i] < in[j]) != descending;
    }
};

template <class Ranks> struct PointsAtItem : Ranks {
    __device__ bool operator()(int rank) const {
        int64_t i = this->indices[rank];
        return i >= 0 && i < this->count && (!this->items || this->items[rank] == this->in[i]);
    }
};

template <class Ranks> struct FollowsStably : Ranks {
    __device__ bool operator()(int rank) const {
        return rank == 0 || this->precedes(this->indices[rank - 1], this->indices[rank]);
    }
};

template <class Ranks> struct ChosenIfBetter : Ranks {
    int chosen;

    __device__ bool operator()(int i) const {
        if (!this->precedes(i, this->indices[chosen - 1]))
            return true;
        for (int rank = 0; rank < chosen; rank++)
            if (this->indices[rank] == i)
                return true;
        return false;
    }
};

/* The order is strict, so no position comes twice, and a ranking of all items is a permutation. */
template <class Ranks> void require_ranking(const Operands &on, const Ranks &ranking, int length) {
    require_each(on, length, PointsAtItem<Ranks>{ranking}, "the index does not point at its key at item");
    require_each(on, length, FollowsStably<Ranks>{ranking}, "the output is out of order, or not stable, at item");
    if (length < on.count)
        require_each(on, on.count, ChosenIfBetter<Ranks>{ranking, length}, "the output leaves out the input's item");
}
