#include "harness/bytes.h"
#include "harness/runner.h"
#include "peers/peer.h"
#include <cmath>
#include <cstdio>
#include <future>

Runner::Runner(size_t buffer_bytes, bool time_peers)
    : time_peers(time_peers), gpu(open_gpu()), stream(new_stream()), context(open_context()),
      in(allocate(buffer_bytes)), out(allocate(buffer_bytes)), kept(allocate(buffer_bytes)),
      timer(stream.get(), gpu.l2CacheSize) {}

Operands Runner::operands_of(const Row &row) const {
    return {in.get(), out.get(), 1 << row.log2_items, stream.get()};
}

void Runner::compile_ahead(const std::vector<Row> &rows) {
    auto compile = [this](const Row &row) {
        Scope scope(wf_scope_new());
        new_plan(context.get(), row.benchmark->describe(scope.get(), operands_of(row)).args.get());
    };
    std::vector<std::future<void>> compiles; /* each waits when destroyed, and drops its exception */
    for (size_t i = 0; i < rows.size(); i++)
        if (i == 0 || rows[i].benchmark != rows[i - 1].benchmark)
            compiles.push_back(std::async(std::launch::async, compile, rows[i]));
}

Timer::Enqueue Runner::our_call(const Benchmark &benchmark, wf_scope *scope, const Operands &on) const {
    Call call = benchmark.describe(scope, on);
    size_t bytes = 0;
    if (benchmark.scratch == Scratch::GIVEN)
        check(wf_plan_scratch_bytes(new_plan(context.get(), call.args.get()).get(), call.args.get(), &bytes));
    std::shared_ptr<void> scratch = bytes ? allocate(bytes) : nullptr;
    return [=] { check(call.run(context.get(), scratch.get(), bytes)); };
}

/* Every peer's calls for the benchmark, each with its scratch allocated. */
std::vector<Runner::Rival> Runner::rivals_of(const Benchmark &benchmark, const Operands &on) {
    std::vector<Rival> rivals;
    for (const Peer *peer : {peer_toolkit(), peer_newest()}) {
        for (const PeerCall &call : peer->calls) {
            if (call.algorithm != benchmark.algorithm || call.type != benchmark.item_type())
                continue;
            std::string name = peer->name + call.remark;
            size_t bytes = 0;
            check(call.function(nullptr, bytes, on), name);
            std::shared_ptr<void> scratch = allocate(std::max<size_t>(bytes, 1));
            rivals.push_back({name, [=]() mutable { check(call.function(scratch.get(), bytes, on), name); }});
        }
    }
    if (rivals.empty() && !benchmark.verify)
        throw std::runtime_error("no peer has this algorithm and type, and nothing else checks it");
    return rivals;
}

/* The first run's poison reads as NaN. Later runs get another, so that a byte left unwritten differs between them,
 * unless the output is only room. */
void Runner::verify(const Row &row, const Operands &on, const Timer::Enqueue &ours, const std::vector<Rival> &rivals) {
    const size_t bytes = row.bytes_written();
    auto run_poisoned = [&](const Rival &contestant, int poison) {
        check(cudaMemsetAsync(on.out, poison, bytes, on.stream), "poisoning the output");
        contestant.enqueue();
        check(cudaStreamSynchronize(on.stream), "running " + contestant.name);
    };
    auto keep = [&](const void *from, size_t size) {
        check(cudaMemcpyAsync(kept.get(), from, size, cudaMemcpyDeviceToDevice, on.stream), "keeping a copy");
    };
    keep(on.in, row.bytes_read());
    run_poisoned({"Warpfold", ours}, 0xff);
    require_same(on.in, kept.get(), row.bytes_read(), on.stream, "Warpfold changed the input");
    keep(on.out, bytes);

    auto require_agreement = [&](const Rival &witness) {
        run_poisoned(witness, row.benchmark->traffic ? 0xff : 0x5a);
        require_same(on.out, kept.get(), bytes, on.stream, "the output differs from that of " + witness.name);
    };
    if (row.benchmark->verify)
        row.benchmark->verify(on);
    else
        std::for_each(rivals.begin(), rivals.end(), require_agreement);
    require_agreement({"Warpfold's second run", ours});
    if (!row.benchmark->traffic)
        return;
    for (const Rival &rival : rivals) {
        try {
            require_agreement(rival);
        } catch (const std::runtime_error &difference) { /* ours has passed its own check */
            fprintf(stderr, "warning: %s: %s\n", row.name().c_str(), difference.what());
        }
    }
}

void Runner::print(const Row &row, double ours_us, double peer_us, const std::string &peer, double floor_us) const {
    printf("%s,%.2f,%.2f,%s,%.2f,%s\n", row.name().c_str(), ours_us, peer_us, peer.c_str(), floor_us, gpu.name);
    fflush(stdout);
}

void Runner::run(const Row &row) {
    const Operands on = operands_of(row);
    row.benchmark->generate(on);

    Scope scope(wf_scope_new());
    Timer::Enqueue ours = our_call(*row.benchmark, scope.get(), on);
    std::vector<Rival> rivals;
    if (time_peers || !row.benchmark->verify)
        rivals = rivals_of(*row.benchmark, on);
    verify(row, on, ours, rivals);

    enum { OURS, FLOOR, FIRST_RIVAL };
    const Traffic traffic = row.benchmark->traffic.value_or(
        Traffic{double(row.benchmark->item_bytes_read), double(row.benchmark->item_bytes_written)});
    auto floor = [&] { move_bytes(on, traffic.read * on.count, traffic.written * on.count); };
    std::vector<Timer::Enqueue> contestants = {ours, floor};
    if (time_peers)
        for (const Rival &rival : rivals)
            contestants.push_back(rival.enqueue);
    std::vector<double> us = timer.medians(contestants);

    for (size_t i = FIRST_RIVAL; i < us.size(); i++)
        print(row, us[OURS], us[i], rivals[i - FIRST_RIVAL].name, us[FLOOR]);
    if (us.size() == FIRST_RIVAL)
        print(row, us[OURS], NAN, "none", us[FLOOR]);
}
