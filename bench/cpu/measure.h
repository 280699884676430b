// Times Warpfold and its peers in one run, and prints a line of CSV for each peer.
#pragma once
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

struct Contender {
    std::string name;
    std::function<void()> run;
};

struct Row {
    std::string algorithm, type;
    int64_t items;
    int64_t bytes_read, bytes_written;
    std::function<void()> warpfold;
    std::vector<Contender> peers;
};

// Such rows stand beside a plain loop, on one thread.
inline bool is_small(int64_t items) {
    return items < 1 << 14;
}

void print_header();
void measure(const Row &row, const std::string &device);
