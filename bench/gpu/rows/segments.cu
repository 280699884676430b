/* Reduce, scan and sort of segments given by offsets. One thread checks each segment. */
#include "harness/describe.h"
#include "harness/each.cuh"
#include "harness/inputs.cuh"
#include "harness/row.h"
#include "segments.cuh"

template <class Lengths> static void items_and_offsets(const Operands &on) {
    const std::vector<int> offsets = offsets_of<Lengths>();
    random_inputs<uint32_t>(on);
    copy_and_wait(on.stream, offsets_in(on), offsets.data(), offsets.size() * sizeof(int));
}

struct Reduce {
    using Args = wf_segmented_reduce_args;
    static constexpr const char *NAME = "segmented_reduce";

    static Args args() {
        Args made = {WF_SEGMENTED_REDUCE};
        made.op = wf_builtin(WF_PLUS);
        return made;
    }
    static __device__ bool is_right(const uint32_t *in, const uint32_t *out, int segment, int begin, int end) {
        uint32_t sum = 0;
        for (int i = begin; i < end; i++)
            sum += in[i];
        return out[segment] == sum;
    }
};

struct Scan {
    using Args = wf_segmented_scan_args;
    static constexpr const char *NAME = "segmented_scan";

    static Args args() {
        Args made = {WF_SEGMENTED_EXCLUSIVE_SCAN};
        made.op = wf_builtin(WF_PLUS);
        return made;
    }
    static __device__ bool is_right(const uint32_t *in, const uint32_t *out, int, int begin, int end) {
        uint32_t sum = 0, differences = 0;
        for (int i = begin; i < end; sum += in[i++])
            differences |= out[i] ^ sum;
        return !differences;
    }
};

struct SortKeys {
    using Args = wf_segmented_sort_args;
    static constexpr const char *NAME = "segmented_sort";

    static Args args() {
        return {WF_SEGMENTED_SORT};
    }
    static __device__ bool is_right(const uint32_t *in, const uint32_t *out, int, int begin, int end) {
        uint64_t hashes = 0;
        bool rises = true;
        for (int i = begin; i < end; i++) {
            hashes += random_bits(in[i]) - random_bits(out[i]);
            rises &= i == begin || out[i - 1] <= out[i];
        }
        return rises && !hashes;
    }
};

template <class Work, class Lengths> static Call describe(wf_scope *scope, const Operands &on) {
    typename Work::Args args = Work::args();
    args.stream = on.stream;
    args.in = input_array<uint32_t>(scope, on);
    args.segments = wf_offset_segments(scope, array_of(scope, offsets_in(on), segment_count<Lengths>() + 1));
    args.out = output_array<uint32_t>(scope, on);
    return call_of(args);
}

template <class Work> struct SegmentIsRight {
    Operands on;

    __device__ bool operator()(int segment) const {
        const int *offsets = offsets_in(on);
        return Work::is_right(on.input<uint32_t>(), on.output<uint32_t>(), segment, offsets[segment],
                              offsets[segment + 1]);
    }
};

template <class Work, class Lengths> static void verify(const Operands &on) {
    require_each(on, segment_count<Lengths>(), SegmentIsRight<Work>{on}, "the output is wrong in segment");
}

template <class Work, class Lengths> static Benchmark benchmark(Traffic moved) {
    const Benchmark made = {Work::NAME,
                            Lengths::name(),
                            {RAGGED_LOG2_ITEMS},
                            sizeof(uint32_t) + sizeof(int),
                            sizeof(uint32_t),
                            0,
                            items_and_offsets<Lengths>,
                            describe<Work, Lengths>,
                            verify<Work, Lengths>,
                            Scratch::GIVEN};
    return made.moving(moved);
}

/* Of a word for each segment, shared among the items. */
template <class Lengths> static double word_bytes() {
    return 4.0 * segment_count<Lengths>() / RAGGED_ITEMS;
}

template <class Lengths> static Benchmark reduce() {
    return benchmark<Reduce, Lengths>({4 + 2 * word_bytes<Lengths>(), 0});
}

template <class Lengths> static Benchmark scan() {
    return benchmark<Scan, Lengths>({4 + word_bytes<Lengths>(), 4});
}

template <class Lengths> static Benchmark sort() {
    return benchmark<SortKeys, Lengths>({4 + word_bytes<Lengths>(), 4});
}

static const Benchmarks benchmarks = {FOR_RAGGED_SHAPES(reduce), FOR_RAGGED_SHAPES(scan), FOR_RAGGED_SHAPES(sort)};
