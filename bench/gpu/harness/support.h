/* Failures as exceptions, and owners for what must be freed. */
#pragma once
#include <algorithm>
#include <cuda_runtime.h>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>
#include <warpfold.h>

/* The exit code of a program that finds no GPU. */
constexpr int EXIT_NO_GPU = 77;
constexpr int EXIT_USAGE = 2;

inline void check(cudaError_t error, const std::string &doing) {
    if (error != cudaSuccess)
        throw std::runtime_error(doing + ": " + cudaGetErrorString(error));
}

inline void check(wf_status status) {
    if (status != WF_OK)
        throw std::runtime_error(std::string(wf_status_name(status)) + ": " + wf_last_error());
}

template <auto release> struct Release {
    template <class T> void operator()(T *owned) const {
        release(owned);
    }
};
using DeviceMemory = std::unique_ptr<void, Release<cudaFree>>;
using Stream = std::unique_ptr<CUstream_st, Release<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Release<cudaEventDestroy>>;
using Context = std::unique_ptr<wf_context, Release<wf_context_close>>;
using Plan = std::unique_ptr<wf_plan, Release<wf_plan_free>>;
using Scope = std::unique_ptr<wf_scope, Release<wf_scope_free>>;

inline DeviceMemory allocate(size_t bytes) {
    void *memory;
    check(cudaMalloc(&memory, bytes), "allocating " + std::to_string(bytes) + " bytes");
    return DeviceMemory(memory);
}

inline Stream new_stream() {
    cudaStream_t stream;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    return Stream(stream);
}

/* Makes the first GPU current, and describes it. */
inline cudaDeviceProp open_gpu() {
    cudaDeviceProp gpu;
    check(cudaSetDevice(0), "opening the GPU");
    check(cudaGetDeviceProperties(&gpu, 0), "describing the GPU");
    return gpu;
}

inline Context open_context() {
    wf_context *context;
    check(wf_context_open("cuda", &context));
    return Context(context);
}

inline Plan new_plan(wf_context *context, const void *args) {
    wf_plan *plan;
    check(wf_plan_create(context, args, &plan));
    return Plan(plan);
}

inline double median(std::vector<double> samples) {
    std::sort(samples.begin(), samples.end());
    return samples[samples.size() / 2];
}
