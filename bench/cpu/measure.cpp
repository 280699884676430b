#include "measure.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <omp.h>
#include <thread>

namespace {

constexpr int samples = 11, small_calls_per_sample = 1000;

double microseconds(const std::function<void()> &run, bool small) {
    // Lets the previous contender's threads stop spinning.
    if (!small)
        std::this_thread::sleep_for(std::chrono::milliseconds(15));
    const int calls = small ? small_calls_per_sample : 1;
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; call++)
        run();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / calls;
}

// Copies as many words as `to` holds, and reads the rest of `from`.
void move_share(const std::vector<uint64_t> &from, std::vector<uint64_t> &to, size_t share, size_t shares) {
    const size_t copied = to.size(), read = from.size() - copied;
    const size_t first = copied * share / shares, last = copied * (share + 1) / shares;
    std::copy(from.begin() + first, from.begin() + last, to.begin() + first);
    uint64_t sum = 0;
    const size_t end = copied + read * (share + 1) / shares;
    for (size_t i = copied + read * share / shares; i < end; i++)
        sum += from[i];
    asm volatile("" : : "r"(sum) : "memory");
}

} // namespace

void print_header() {
    std::puts("algorithm,type,log2_items,warpfold_us,peer_us,peer,floor_us,device");
}

void measure(const Row &row, const std::string &device) {
    const bool small = is_small(row.items);
    const std::vector<uint64_t> from(std::max(row.bytes_read, row.bytes_written) / 8, 1);
    std::vector<uint64_t> to(row.bytes_written / 8);
    const auto floor = [&] {
        if (small)
            return move_share(from, to, 0, 1);
#pragma omp parallel
        move_share(from, to, omp_get_thread_num(), omp_get_num_threads());
    };
    std::vector<std::function<void()>> runs = {row.warpfold, floor};
    for (const Contender &peer : row.peers)
        runs.push_back(peer.run);

    // The contenders take turns, so that a disturbance falls on all of them.
    std::vector<std::vector<double>> times(runs.size());
    for (int sample = 0; sample < samples; sample++)
        for (size_t k = 0; k < runs.size(); k++)
            times[k].push_back(microseconds(runs[k], small));
    const auto median = [&](size_t k) {
        std::sort(times[k].begin(), times[k].end());
        return times[k][samples / 2];
    };
    for (size_t k = 0; k < row.peers.size(); k++)
        std::printf("%s,%s,%.3g,%.3f,%.3f,%s,%.3f,\"%s\"\n", row.algorithm.c_str(), row.type.c_str(),
                    std::log2(row.items), median(0), median(2 + k), row.peers[k].name.c_str(), median(1),
                    device.c_str());
    std::fflush(stdout);
}
