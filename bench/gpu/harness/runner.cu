#include "harness/bytes.h"
#include "harness/runner.h"
#include "peers/peer.h"
#include <cmath>
#include <cstdio>

Runner::Runner(size_t buffer_bytes, bool time_peers)
    : time_peers(time_peers), gpu(open_gpu()), stream(new_stream()), context(open_context()),
      in(allocate(buffer_bytes)), out(allocate(buffer_bytes)), first_output(allocate(buffer_bytes)),
      timer(stream.get(), gpu.l2CacheSize) {}

/* Every peer's calls for the benchmark, each with its scratch allocated. */
std::vector<Runner::Rival> Runner::rivals_of(const Benchmark &benchmark, const Operands &on) {
    std::vector<Rival> rivals;
    for (const Peer *peer : {peer_toolkit(), peer_newest()}) {
        for (const PeerCall &call : peer->calls) {
            if (call.algorithm != benchmark.algorithm || call.type != benchmark.type)
                continue;
            std::string name = peer->name + call.remark;
            size_t bytes = 0;
            check(call.function(nullptr, bytes, on), name);
            std::shared_ptr<void> scratch = allocate(std::max<size_t>(bytes, 1));
            rivals.push_back({name, [=]() mutable { check(call.function(scratch.get(), bytes, on), name); }});
        }
    }
    if (rivals.empty())
        throw std::runtime_error("no peer has this algorithm and type");
    return rivals;
}

/* The first run's poison reads as NaN. Later runs get another, so that a byte left unwritten differs between them. */
void Runner::verify(const Row &row, const Operands &on, const Timer::Enqueue &ours, const std::vector<Rival> &rivals) {
    const size_t bytes = row.bytes_written();
    auto run_poisoned = [&](const Rival &contestant, int poison) {
        check(cudaMemsetAsync(on.out, poison, bytes, on.stream), "poisoning the output");
        contestant.enqueue();
        check(cudaStreamSynchronize(on.stream), "running " + contestant.name);
    };
    run_poisoned({"Warpfold", ours}, 0xff);
    check(cudaMemcpyAsync(first_output.get(), on.out, bytes, cudaMemcpyDeviceToDevice, on.stream),
          "keeping the output");

    std::vector<Rival> witnesses = {{"Warpfold's second run", ours}};
    if (row.benchmark->verify)
        row.benchmark->verify(on);
    else
        witnesses.insert(witnesses.begin(), rivals.begin(), rivals.end());
    for (const Rival &witness : witnesses) {
        run_poisoned(witness, 0x5a);
        require_output(on, first_output.get(), bytes, witness.name);
    }
}

void Runner::print(const Row &row, double ours_us, double peer_us, const std::string &peer, double floor_us) const {
    printf("%s,%.2f,%.2f,%s,%.2f,%s\n", row.name().c_str(), ours_us, peer_us, peer.c_str(), floor_us, gpu.name);
    fflush(stdout);
}

void Runner::run(const Row &row) {
    const Operands on = {in.get(), out.get(), 1 << row.log2_items, stream.get()};
    row.benchmark->generate(on);

    Scope scope(wf_scope_new());
    Call call = row.benchmark->describe(scope.get(), on);
    Timer::Enqueue ours = [&] { check(call(context.get())); };
    std::vector<Rival> rivals = rivals_of(*row.benchmark, on);
    verify(row, on, ours, rivals);

    enum { OURS, FLOOR, FIRST_RIVAL };
    std::vector<Timer::Enqueue> contestants = {ours, [&] { move_bytes(on, row.bytes_read(), row.bytes_written()); }};
    if (time_peers)
        for (const Rival &rival : rivals)
            contestants.push_back(rival.enqueue);
    /* Short calls are noisy, and cheap to repeat. */
    std::vector<double> us = timer.medians(contestants, row.log2_items <= 24 ? 101 : 15);

    for (size_t i = FIRST_RIVAL; i < us.size(); i++)
        print(row, us[OURS], us[i], rivals[i - FIRST_RIVAL].name, us[FLOOR]);
    if (!time_peers)
        print(row, us[OURS], NAN, "none", us[FLOOR]);
}
