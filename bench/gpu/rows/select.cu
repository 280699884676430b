/* Select, partition and find. */
#include "harness/describe.h"
#include "harness/each.cuh"
#include "harness/inputs.cuh"
#include "harness/row.h"
#include "selecting.cuh"
#include <numeric>

template <class Condition> static const wf_op *condition(wf_scope *scope) {
    return wf_unary(scope, WF_BOOL, "passes", WF_U32, Condition::source);
}

/* Random bits but for the lowest, which is set in `percent` of the items. */
struct SomeOdd {
    unsigned percent;

    __device__ uint32_t operator()(int i) const {
        uint64_t bits = random_bits(i);
        return static_cast<uint32_t>(bits) << 1 | ((bits >> 32) % 100 < percent);
    }
};

template <unsigned PERCENT> static void some_odd(const Operands &on) {
    make_each(on, on.input<uint32_t>(), on.count, SomeOdd{PERCENT});
}

/* A part is checked by plain loops over chunks of the input: one counts, and then one compares. */
constexpr int CHUNK = 256;

__device__ inline int part_of(uint32_t item) {
    return Odd{}(item) ? 0 : SecondBit{}(item) ? 1 : 2;
}

struct CountInChunk {
    Operands on;
    int part;

    __device__ int operator()(int chunk) const {
        int members = 0;
        for (int i = chunk * CHUNK; i < (chunk + 1) * CHUNK; i++)
            members += part_of(on.input<uint32_t>()[i]) == part;
        return members;
    }
};

struct ChunkInPlace {
    Operands on;
    int part;
    const int *starts;

    __device__ bool operator()(int chunk) const {
        const uint32_t *in = on.input<uint32_t>(), *next = results(on, part) + starts[chunk];
        for (int i = chunk * CHUNK; i < (chunk + 1) * CHUNK; i++)
            if (part_of(in[i]) == part && *next++ != in[i])
                return false;
        return true;
    }
};

/* `tally` may be null. */
static void require_part(const Operands &on, int part, const int *tally) {
    const int chunks = on.count / CHUNK;
    DeviceMemory memory = allocate(chunks * sizeof(int));
    int *counts = static_cast<int *>(memory.get());
    make_each(on, counts, chunks, CountInChunk{on, part});

    std::vector<int> starts(chunks + 1);
    copy_and_wait(on.stream, &starts[1], counts, chunks * sizeof(int));
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    copy_and_wait(on.stream, counts, starts.data(), chunks * sizeof(int));

    const std::string name = "output " + std::to_string(part);
    if (tally)
        require_number(on, tally, starts.back(), "the count of " + name);
    require_each(on, chunks, ChunkInPlace{on, part, counts}, (name + " is wrong for the input's chunk").c_str());
}

template <class Args> static Call keep_odd(Args args, wf_scope *scope, const Operands &on, const int *tally) {
    args.in = input_array<uint32_t>(scope, on);
    args.out = output_array<uint32_t>(scope, on);
    args.out_count = array_of(scope, tally, 1);
    args.cond = condition<Odd>(scope);
    return call_of(args);
}

static Call select_odd(wf_scope *scope, const Operands &on) {
    return keep_odd(wf_select_args{WF_SELECT, on.stream}, scope, on, tallies(on, 1));
}

static void verify_select(const Operands &on) {
    require_part(on, 0, tallies(on, 1));
}

static Benchmark selection(const char *algorithm, std::vector<int> sizes, Generate generate, double kept) {
    return Benchmark{algorithm, "u32", sizes, 4, 4, sizeof(int), generate, select_odd, verify_select}.moving(
        {4, 4 * kept});
}

static Call three_way(wf_scope *scope, const Operands &on) {
    wf_partition_args args = {WF_PARTITION, on.stream};
    args.second_cond = condition<SecondBit>(scope);
    args.out_second = array_of(scope, results(on, 1), on.count);
    args.out_second_count = array_of(scope, tallies(on, 3) + 1, 1);
    args.out_rest = array_of(scope, results(on, 2), on.count);
    return keep_odd(args, scope, on, tallies(on, 3));
}

static void verify_three_way(const Operands &on) {
    require_part(on, 0, tallies(on, 3));
    require_part(on, 1, tallies(on, 3) + 1);
    require_part(on, 2, nullptr);
}

struct FirstOddAt {
    int hit;

    __device__ uint32_t operator()(int i) const {
        uint32_t bits = random_item<uint32_t>(i);
        return i > hit ? bits : bits << 1 | (i == hit);
    }
};

static void first_odd_in_middle(const Operands &on) {
    make_each(on, on.input<uint32_t>(), on.count, FirstOddAt{on.count / 2});
}

static Call find_odd(wf_scope *scope, const Operands &on) {
    wf_find_args args = {WF_FIND, on.stream};
    args.in = input_array<uint32_t>(scope, on);
    args.out_index = array_of(scope, on.output<int>(), 1);
    args.cond = condition<Odd>(scope);
    return call_of(args);
}

static void verify_find(const Operands &on) {
    require_number(on, on.output<int>(), on.count / 2, "the position");
}

static const Benchmarks benchmarks = {
    selection("select.half", {16, 20, 28}, random_inputs<uint32_t>, 0.5),
    selection("select.1pct", {28}, some_odd<1>, 0.01),
    selection("select.99pct", {28}, some_odd<99>, 0.99),
    Benchmark{"partition.three_way",
              "u32",
              {28},
              4,
              12,
              2 * sizeof(int),
              random_inputs<uint32_t>,
              three_way,
              verify_three_way}
        .moving({4, 4}),
    Benchmark{"find.middle", "u32", {28}, 4, 0, sizeof(int), first_odd_in_middle, find_odd, verify_find}.moving({2, 0}),
};
