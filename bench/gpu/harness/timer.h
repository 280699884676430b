#pragma once
#include "harness/support.h"
#include <functional>

/* Times work on one stream with device events, from a cold L2 cache. */
class Timer {
  public:
    using Enqueue = std::function<void()>;

    Timer(cudaStream_t stream, size_t l2_bytes);
    /* Each contestant's median in microseconds, over rounds in which they take turns. */
    std::vector<double> medians(const std::vector<Enqueue> &contestants);

  private:
    struct Sample {
        Event start, stop;
    };

    bool enqueue_timed(const Enqueue &contestant, const Sample &sample);

    cudaStream_t stream;
    size_t flush_bytes;
    DeviceMemory flush;
    std::vector<Sample> samples;
};
