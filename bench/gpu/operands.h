/* What every contestant is handed. Neither this nor anything else a peer includes depends on Warpfold. */
#pragma once
#include <cstdint>
#include <cuda_runtime_api.h>

struct Operands {
    void *in; /* several input arrays lie one after another */
    void *out;
    int count; /* 32 bits, for which CUB is fastest */
    cudaStream_t stream;

    template <class T> __host__ __device__ T *input(int array = 0) const {
        return static_cast<T *>(in) + static_cast<int64_t>(array) * count;
    }
    template <class T> __host__ __device__ T *output() const {
        return static_cast<T *>(out);
    }
};

/* The output of arg-min, without padding that nobody writes. */
struct __attribute__((packed)) Extreme {
    int64_t index;
    float value;
};

/* The name of an item type in the results. */
template <class T> inline constexpr const char *TYPE_NAME = nullptr;
template <> inline constexpr const char *TYPE_NAME<int8_t> = "i8";
template <> inline constexpr const char *TYPE_NAME<int16_t> = "i16";
template <> inline constexpr const char *TYPE_NAME<int32_t> = "i32";
template <> inline constexpr const char *TYPE_NAME<int64_t> = "i64";
template <> inline constexpr const char *TYPE_NAME<__int128> = "i128";
template <> inline constexpr const char *TYPE_NAME<float> = "f32";
template <> inline constexpr const char *TYPE_NAME<double> = "f64";
template <> inline constexpr const char *TYPE_NAME<struct Complex> = "c64";
template <> inline constexpr const char *TYPE_NAME<struct Affine> = "2xf32";
template <> inline constexpr const char *TYPE_NAME<struct Matrix> = "4xf64";
