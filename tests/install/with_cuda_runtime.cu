// A program of the CUDA runtime, with its own kernel, stream, memory and allocator. It makes keys, sorts them and takes
// their running sum modulo a prime, and waits only at the end.
#include <warpfold.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace {

constexpr int count = 1 << 20; // enough for the sort's scratch to come from the allocator
constexpr size_t array_bytes = count * sizeof(uint32_t);

void require(bool holds, const char *otherwise) {
    if (!holds) {
        std::fprintf(stderr, "%s\n", otherwise);
        std::exit(EXIT_FAILURE);
    }
}

void check(cudaError_t error) {
    require(error == cudaSuccess, cudaGetErrorString(error));
}

void check(wf_status status) {
    require(status == WF_OK, wf_last_error());
}

__host__ __device__ uint32_t key(uint32_t i) {
    return i * 2654435761u % 1000003;
}

__global__ void make_keys(uint32_t *keys) {
    const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    keys[i] = key(i);
}

struct ledger {
    cudaStream_t stream;
    size_t allocated, released;
};

void *allocate(void *user, size_t bytes, void *stream) {
    ledger *books = static_cast<ledger *>(user);
    require(stream == books->stream, "scratch was taken on another stream");
    void *memory;
    check(cudaMallocAsync(&memory, bytes, books->stream));
    books->allocated += bytes;
    return memory;
}

void release(void *user, void *memory, size_t bytes, void *stream) {
    ledger *books = static_cast<ledger *>(user);
    require(stream == books->stream, "scratch was returned on another stream");
    check(cudaFreeAsync(memory, books->stream));
    books->released += bytes;
}

void queue_sort_and_scan(wf_context *context, uint32_t *keys, cudaStream_t stream) {
    wf_scope *s = wf_scope_new();
    wf_sort_args sort = {WF_SORT};
    sort.stream = stream;
    sort.in = sort.out = wf_array(s, keys, WF_U32, count);
    check(wf_sort(context, &sort));

    wf_scan_args scan = {WF_INCLUSIVE_SCAN};
    scan.stream = stream;
    scan.in = scan.out = sort.out;
    scan.op = wf_binary(s, WF_U32, "add", "uint32_t add(uint32_t a, uint32_t b) { return (a + b) % 1000003; }");
    check(wf_inclusive_scan(context, &scan));
    wf_scope_free(s);
}

std::vector<uint32_t> expected() {
    std::vector<uint32_t> keys(count);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = key(i);
    std::sort(keys.begin(), keys.end());
    std::partial_sum(keys.begin(), keys.end(), keys.begin(), [](uint32_t a, uint32_t b) { return (a + b) % 1000003; });
    return keys;
}

} // namespace

int main() {
    ledger books = {};
    uint32_t *keys;
    check(cudaStreamCreateWithFlags(&books.stream, cudaStreamNonBlocking));
    check(cudaMalloc(&keys, array_bytes));
    wf_context *context;
    check(wf_context_open("cuda", &context));
    check(wf_context_set_allocator(context, allocate, release, &books));

    // The first round compiles and loads, which may wait and so hide work on a wrong stream.
    const std::vector<uint32_t> wanted = expected();
    for (int round = 0; round < 2; round++) {
        std::vector<uint32_t> sums(count);
        make_keys<<<count / 256, 256, 0, books.stream>>>(keys);
        check(cudaGetLastError());
        queue_sort_and_scan(context, keys, books.stream);
        check(cudaMemcpyAsync(sums.data(), keys, array_bytes, cudaMemcpyDeviceToHost, books.stream));
        check(cudaStreamSynchronize(books.stream));
        require(sums == wanted, "the sums are wrong");
    }
    require(books.allocated > 0, "the allocator was not used");
    require(books.released == books.allocated, "scratch was not returned");
    std::printf("sort and scan on %s, with %zu bytes from the allocator\n", wf_context_device(context),
                books.allocated);

    wf_context_close(context);
    check(cudaFree(keys));
    check(cudaStreamDestroy(books.stream));
}
