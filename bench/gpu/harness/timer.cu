/* Overwriting a large buffer both empties L2 and keeps the stream busy for longer than the host needs to enqueue a
 * call. Nothing waits within a batch of rounds, so the host only gets further ahead, and its time is never counted. */
#include "harness/timer.h"
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>

/* Short calls are noisy, and cheap to repeat, so they get as many rounds as fit in the budget. */
constexpr int MIN_ROUNDS = 9, MAX_ROUNDS = 101;
constexpr double BUDGET_US = 60e3;

static double microseconds_between(const Event &start, const Event &stop) {
    float milliseconds;
    check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "reading a time");
    return 1e3 * milliseconds;
}

static Event new_event() {
    cudaEvent_t event;
    check(cudaEventCreate(&event), "creating an event");
    return Event(event);
}

Timer::Timer(cudaStream_t stream, size_t l2_bytes)
    : stream(stream), flush_bytes(std::max(4 * l2_bytes, size_t{256} << 20)), flush(allocate(flush_bytes)) {}

/* Tells whether all of the call was queued before its time began. */
bool Timer::enqueue_timed(const Enqueue &contestant, const Sample &sample) {
    check(cudaMemsetAsync(flush.get(), 1, flush_bytes, stream), "flushing L2");
    check(cudaEventRecord(sample.start.get(), stream), "recording an event");
    contestant();
    check(cudaEventRecord(sample.stop.get(), stream), "recording an event");
    bool ahead = cudaEventQuery(sample.start.get()) == cudaErrorNotReady;
    (void)cudaGetLastError(); /* not being ready is no failure */
    return ahead;
}

std::vector<double> Timer::medians(const std::vector<Enqueue> &contestants) {
    const size_t count = contestants.size();
    while (samples.size() < count * MAX_ROUNDS)
        samples.push_back({new_event(), new_event()});

    for (const Enqueue &warm_up : contestants)
        enqueue_timed(warm_up, samples[0]);
    std::vector<int> late(count);
    /* What ran just before decides how warm a kernel's instructions are, so no contestant keeps its place. */
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::mt19937 random(1);
    int rounds = 0;
    auto run_rounds_until = [&](int end) {
        for (; rounds < end; rounds++) {
            std::shuffle(order.begin(), order.end(), random);
            for (size_t contestant : order)
                late[contestant] += !enqueue_timed(contestants[contestant], samples[rounds * count + contestant]);
        }
        check(cudaStreamSynchronize(stream), "running the timed calls");
    };
    run_rounds_until(MIN_ROUNDS);
    double round_us = microseconds_between(samples[0].start, samples[(rounds - 1) * count].start) / (rounds - 1);
    run_rounds_until(static_cast<int>(std::min<double>(BUDGET_US / round_us, MAX_ROUNDS)) | 1);

    std::vector<double> result;
    for (size_t contestant = 0; contestant < count; contestant++) {
        std::vector<double> microseconds;
        for (size_t i = contestant; i < count * rounds; i += count)
            microseconds.push_back(microseconds_between(samples[i].start, samples[i].stop));
        result.push_back(median(microseconds));
        if (2 * late[contestant] > rounds)
            fprintf(stderr, "warning: the median %.2f us may include host time: the GPU was ahead in %d of %d rounds\n",
                    result.back(), late[contestant], rounds);
    }
    return result;
}
