/* Making and checking arrays with a function of the position. */
#pragma once
#include "harness/verdict.cuh"
#include "operands.h"

template <class Test> __global__ void find_fault(Test test, int count, Verdict::Position *first_fault) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        if (!test(i)) {
            atomicMin(first_fault, Verdict::Position(i));
            return;
        }
    }
}

constexpr int CHECK_BLOCKS = 1024, CHECK_THREADS = 256;

/* Throws `complaint` and the first position below `count` that fails `test`. */
template <class Test> void require_each(const Operands &on, int count, Test test, const char *complaint) {
    Verdict verdict(on.stream);
    find_fault<<<CHECK_BLOCKS, CHECK_THREADS, 0, on.stream>>>(test, count, verdict.first_fault());
    verdict.require_none(complaint);
}

template <class T, class Make> __global__ void make_items(T *items, int count, Make make) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        items[i] = make(i);
}

template <class T, class Make> void make_each(const Operands &on, T *items, int count, Make make) {
    make_items<<<CHECK_BLOCKS, CHECK_THREADS, 0, on.stream>>>(items, count, make);
    check(cudaGetLastError(), "making the input");
}

inline void copy_and_wait(cudaStream_t stream, void *to, const void *from, size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying");
    check(cudaStreamSynchronize(stream), "copying");
}

/* Waits, and throws unless the number at `result`, on the device, is `wanted`. */
inline void require_number(const Operands &on, const int *result, int wanted, const std::string &name) {
    int got;
    copy_and_wait(on.stream, &got, result, sizeof got);
    if (got != wanted)
        throw std::runtime_error(name + " is " + std::to_string(got) + ", not " + std::to_string(wanted));
}
