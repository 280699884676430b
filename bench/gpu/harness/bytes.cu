#include "harness/bytes.h"
#include "harness/verdict.cuh"

constexpr int THREADS = 256;
constexpr int GRAIN = 4; /* vectors that each thread has in flight */

template <bool COPY> __global__ void stream_vectors(const uint4 *in, uint4 *out, size_t count) {
    size_t first = size_t{blockIdx.x} * THREADS * GRAIN + threadIdx.x;
    uint4 vectors[GRAIN] = {};
    for (int j = 0; j < GRAIN; j++)
        if (first + j * THREADS < count)
            vectors[j] = in[first + j * THREADS];

    unsigned digest = 0;
    for (int j = 0; j < GRAIN; j++) {
        digest ^= vectors[j].x ^ vectors[j].y ^ vectors[j].z ^ vectors[j].w;
        if (COPY && first + j * THREADS < count)
            out[first + j * THREADS] = vectors[j];
    }
    if (!COPY && digest == 0x9e3779b9) /* a rare store keeps the loads alive */
        out->x = digest;
}

void move_bytes(const Operands &on, size_t read, size_t written) {
    bool copy = written > 0;
    size_t count = (copy ? (read + written) / 2 : read) / sizeof(uint4);
    auto kernel = copy ? stream_vectors<true> : stream_vectors<false>;
    size_t blocks = (count + THREADS * GRAIN - 1) / (THREADS * GRAIN);
    kernel<<<blocks, THREADS, 0, on.stream>>>(on.input<uint4>(), on.output<uint4>(), count);
    check(cudaGetLastError(), "launching the floor");
}

static __global__ void compare_bytes(const char *x, const char *y, size_t count, Verdict::Position *first_fault) {
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS) {
        if (x[i] != y[i]) {
            atomicMin(first_fault, Verdict::Position{i});
            return;
        }
    }
}

void require_same(const void *x, const void *y, size_t bytes, cudaStream_t stream, const std::string &complaint) {
    constexpr int BLOCKS = 4096;
    Verdict verdict(stream);
    compare_bytes<<<BLOCKS, THREADS, 0, stream>>>(static_cast<const char *>(x), static_cast<const char *>(y), bytes,
                                                  verdict.first_fault());
    verdict.require_none(complaint + " at byte");
}
