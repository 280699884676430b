/* What a file in rows/ tells the harness. Its peers are the calls in peers/ of the same algorithm and type. */
#pragma once
#include "operands.h"
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>
#include <warpfold.h>

/* One call of Warpfold, with its descriptions already built. */
struct Call {
    std::shared_ptr<const void> args; /* for making a plan */
    std::function<wf_status(wf_context *, void *scratch, size_t scratch_bytes)> run;
};

template <class Args> Call call_of(const Args &args) {
    auto run = [own = args](wf_context *context, void *scratch, size_t scratch_bytes) mutable {
        own.scratch = scratch;
        own.scratch_bytes = scratch_bytes;
        return wf_run(context, &own);
    };
    return {std::make_shared<Args>(args), run};
}

/* Whether Warpfold finds its own scratch, or is given it as the peers are. */
enum class Scratch { OWN, GIVEN };

using Generate = void (*)(const Operands &);
using Describe = Call (*)(wf_scope *, const Operands &);
/* Throws if the output is wrong. */
using Verify = void (*)(const Operands &);

/* The bytes that must move for each item, on average. */
struct Traffic {
    double read, written;
};

struct Benchmark {
    std::string algorithm, type;
    std::vector<int> log2_sizes;
    size_t item_bytes_read, item_bytes_written;
    size_t result_bytes; /* written once, whatever the count */
    Generate generate;
    Describe describe;
    Verify verify = nullptr; /* without it, the output must equal every peer's, byte for byte */
    Scratch scratch = Scratch::OWN;
    std::optional<Traffic> traffic = {}; /* with it, the sizes above are only room, which a call need not use up */

    Benchmark moving(Traffic moved) const {
        Benchmark benchmark = *this;
        benchmark.traffic = moved;
        return benchmark;
    }

    /* Without what follows it to name a distribution, which is nothing to a peer. */
    std::string item_type() const {
        return type.substr(0, type.find_first_of(".<"));
    }
};

inline std::vector<Benchmark> &all_benchmarks() {
    static std::vector<Benchmark> benchmarks;
    return benchmarks;
}

/* Each algorithm's file defines one of these. */
struct Benchmarks {
    Benchmarks(std::initializer_list<Benchmark> benchmarks) {
        all_benchmarks().insert(all_benchmarks().end(), benchmarks);
    }
};

/* A benchmark at one size. */
struct Row {
    const Benchmark *benchmark;
    int log2_items;

    std::string name() const {
        return benchmark->algorithm + "," + benchmark->type + "," + std::to_string(log2_items);
    }
    size_t bytes_read() const {
        return benchmark->item_bytes_read << log2_items;
    }
    size_t bytes_written() const {
        return (benchmark->item_bytes_written << log2_items) + benchmark->result_bytes;
    }
};
