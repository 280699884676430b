/* The algorithms over runs of equal keys. All runs have one length, but for the last, which is cut to fit. */
#include "harness/describe.h"
#include "harness/each.cuh"
#include "harness/inputs.cuh"
#include "harness/row.h"
#include "selecting.cuh"

/* The lowest bit keeps neighbouring runs apart. */
struct KeyOfRun {
    int length;

    __device__ uint32_t operator()(int i) const {
        int run = i / length;
        return random_item<uint32_t>(run) << 1 | (run & 1);
    }
};

template <int LENGTH, int ARRAYS> static void run_inputs(const Operands &on) {
    random_inputs<uint32_t, ARRAYS>(on);
    make_each(on, on.input<uint32_t>(), on.count, KeyOfRun{LENGTH});
}

struct Runs {
    Operands on;
    int length;

    __device__ int length_of(int run) const {
        return min(length, on.count - run * length);
    }
};

struct HasKey : Runs {
    __device__ bool operator()(int run) const {
        return results(on)[run] == on.input<uint32_t>()[run * length];
    }
};

struct HasLength : Runs {
    __device__ bool operator()(int run) const {
        return results(on, 1)[run] == static_cast<uint32_t>(length_of(run));
    }
};

struct HasSum : Runs {
    __device__ bool operator()(int run) const {
        const uint32_t *values = on.input<uint32_t>(1) + run * length;
        uint32_t sum = 0;
        for (int i = 0; i < length_of(run); i++)
            sum += values[i];
        return results(on, 1)[run] == sum;
    }
};

struct HasPrefix : Runs {
    __device__ bool operator()(int i) const {
        return results(on)[i] == (i % length ? results(on)[i - 1] + on.input<uint32_t>(1)[i - 1] : 0);
    }
};

/* Returns the number of runs. */
static int require_keys(const Operands &on, int length, const int *tally) {
    const int runs = (on.count + length - 1) / length;
    require_number(on, tally, runs, "the count of runs");
    require_each(on, runs, HasKey{{on, length}}, "the key is wrong for run");
    return runs;
}

template <int LENGTH> static void verify_unique(const Operands &on) {
    require_keys(on, LENGTH, tallies(on, 1));
}

template <int LENGTH, class HasValue> static void verify_runs(const Operands &on) {
    require_each(on, require_keys(on, LENGTH, tallies(on, 2)), HasValue{{on, LENGTH}}, "the value is wrong for run");
}

template <int LENGTH> static void verify_prefixes(const Operands &on) {
    require_each(on, on.count, HasPrefix{{on, LENGTH}}, "the sum is wrong at item");
}

static Call first_of_runs(wf_scope *scope, const Operands &on) {
    wf_unique_args args = {WF_UNIQUE, on.stream};
    args.in = input_array<uint32_t>(scope, on);
    args.out = output_array<uint32_t>(scope, on);
    args.out_count = array_of(scope, tallies(on, 1), 1);
    return call_of(args);
}

static Call encode(wf_scope *scope, const Operands &on) {
    wf_run_length_encode_args args = {WF_RUN_LENGTH_ENCODE, on.stream};
    args.in = input_array<uint32_t>(scope, on);
    args.out = output_array<uint32_t>(scope, on);
    args.out_lengths = array_of(scope, results(on, 1), on.count);
    args.out_count = array_of(scope, tallies(on, 2), 1);
    return call_of(args);
}

template <class Args> static Call add_by_key(Args args, wf_scope *scope, const Operands &on, const uint32_t *sums) {
    args.keys = input_array<uint32_t>(scope, on, 0);
    args.in = input_array<uint32_t>(scope, on, 1);
    args.out = array_of(scope, sums, on.count);
    args.op = wf_builtin(WF_PLUS);
    return call_of(args);
}

static Call sum_by_key(wf_scope *scope, const Operands &on) {
    wf_reduce_by_key_args args = {WF_REDUCE_BY_KEY, on.stream};
    args.out_keys = output_array<uint32_t>(scope, on);
    args.out_count = array_of(scope, tallies(on, 2), 1);
    return add_by_key(args, scope, on, results(on, 1));
}

static Call prefix_by_key(wf_scope *scope, const Operands &on) {
    return add_by_key(wf_scan_by_key_args{WF_EXCLUSIVE_SCAN_BY_KEY, on.stream}, scope, on, results(on));
}

template <int LENGTH> static Benchmarks runs_of(std::vector<int> reduce_sizes) {
    const std::string length = std::to_string(LENGTH);
    constexpr double WRITTEN = LENGTH < 1000 ? 8.0 / LENGTH : 0; /* the floor of long runs is a read */
    return {
        Benchmark{"run_length." + length,
                  "u32",
                  {28},
                  4,
                  8,
                  sizeof(int),
                  run_inputs<LENGTH, 1>,
                  encode,
                  verify_runs<LENGTH, HasLength>}
            .moving({4, WRITTEN}),
        Benchmark{"reduce_by_key." + length, PAIRS_NAME, reduce_sizes, 8, 8, sizeof(int), run_inputs<LENGTH, 2>,
                  sum_by_key, verify_runs<LENGTH, HasSum>}
            .moving({8, WRITTEN}),
        Benchmark{"scan_by_key." + length,
                  PAIRS_NAME,
                  {28},
                  8,
                  4,
                  0,
                  run_inputs<LENGTH, 2>,
                  prefix_by_key,
                  verify_prefixes<LENGTH>}
            .moving({8, 4}),
    };
}

static const Benchmarks benchmarks[] = {
    {Benchmark{"unique.16", "u32", {28}, 4, 4, sizeof(int), run_inputs<16, 1>, first_of_runs, verify_unique<16>}.moving(
        {4, 4.0 / 16})},
    runs_of<16>({16, 20, 28}),
    runs_of<1>({28}),
    runs_of<1000000>({28}),
};
