#pragma once
#include "harness/support.h"

/* The lowest position at which a checking kernel finds a fault. */
class Verdict {
  public:
    using Position = unsigned long long;

    explicit Verdict(cudaStream_t stream) : stream(stream), memory(allocate(sizeof(Position))) {
        check(cudaMemsetAsync(memory.get(), 0xff, sizeof(Position), stream), "starting a check");
    }

    /* For the kernel to lower with atomicMin. */
    Position *first_fault() const {
        return static_cast<Position *>(memory.get());
    }

    /* Waits, and throws `complaint` and the position if there was a fault. */
    void require_none(const std::string &complaint) const {
        Position position;
        check(cudaGetLastError(), "launching a check");
        check(cudaMemcpyAsync(&position, memory.get(), sizeof position, cudaMemcpyDeviceToHost, stream), "checking");
        check(cudaStreamSynchronize(stream), "checking");
        if (position != ~Position{0})
            throw std::runtime_error(complaint + " " + std::to_string(position));
    }

  private:
    cudaStream_t stream;
    DeviceMemory memory;
};
