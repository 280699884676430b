#pragma once
#include "harness/row.h"
#include "harness/timer.h"

/* Checks, times and prints rows, with buffers that it allocates once. */
class Runner {
  public:
    static constexpr const char *COLUMNS = "algorithm,type,log2_items,warpfold_us,peer_us,peer,floor_us,device";

    /* `buffer_bytes` must hold the input, and the output, of any row. */
    Runner(size_t buffer_bytes, bool time_peers);
    /* Compiles the rows' kernels on all cores. Any failure is left for the row itself to meet. */
    void compile_ahead(const std::vector<Row> &rows);
    /* Throws if the row fails, and then has printed no line for it. */
    void run(const Row &row);

  private:
    struct Rival {
        std::string name;
        Timer::Enqueue enqueue;
    };

    Operands operands_of(const Row &row) const;
    Timer::Enqueue our_call(const Benchmark &benchmark, wf_scope *scope, const Operands &on) const;
    static std::vector<Rival> rivals_of(const Benchmark &benchmark, const Operands &on);
    void verify(const Row &row, const Operands &on, const Timer::Enqueue &ours, const std::vector<Rival> &rivals);
    void print(const Row &row, double ours_us, double peer_us, const std::string &peer, double floor_us) const;

    bool time_peers;
    cudaDeviceProp gpu;
    Stream stream;
    Context context;
    DeviceMemory in, out, kept;
    Timer timer;
};
