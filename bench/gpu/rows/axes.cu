/* Sums and inclusive scans along either axis of a matrix, and the top k of each row. */
#include "harness/describe.h"
#include "harness/order_checks.cuh"
#include "harness/reference.cuh"
#include "harness/row.h"
#include "segments.cuh"

template <class Of> struct Rows {
    static constexpr const char *NAME = "rows";
    static constexpr int COUNT = Of::ROWS, LENGTH = Of::COLUMNS, APART = Of::COLUMNS, STEP = 1;

    static const wf_segments *segments(wf_scope *scope) {
        return wf_row_segments(scope, Of::ROWS, Of::COLUMNS);
    }
};

template <class Of> struct Columns {
    static constexpr const char *NAME = "columns";
    static constexpr int COUNT = Of::COLUMNS, LENGTH = Of::ROWS, APART = 1, STEP = Of::COLUMNS;

    static const wf_segments *segments(wf_scope *scope) {
        return wf_column_segments(scope, 1, Of::ROWS, Of::COLUMNS);
    }
};

template <class Lines, class Args> static Call sums_along(Args args, wf_scope *scope, const Operands &on) {
    args.in = input_array<float>(scope, on);
    args.segments = Lines::segments(scope);
    args.out = output_array<float>(scope, on);
    args.op = wf_builtin(WF_PLUS);
    return call_of(args);
}

template <class Lines, bool SCANS> static Call describe(wf_scope *scope, const Operands &on) {
    return SCANS ? sums_along<Lines>(wf_segmented_scan_args{WF_SEGMENTED_INCLUSIVE_SCAN, on.stream}, scope, on)
                 : sums_along<Lines>(wf_segmented_reduce_args{WF_SEGMENTED_REDUCE, on.stream}, scope, on);
}

template <class Lines, bool SCANS> struct LineIsRight {
    Operands on;

    __device__ bool operator()(int line) const {
        double sum = 0;
        bool agrees = true;
        for (int j = 0; j < Lines::LENGTH; j++) {
            const int i = line * Lines::APART + j * Lines::STEP;
            sum += on.input<float>()[i];
            agrees &= !SCANS || RealSum<float>::agrees(on, i, sum);
        }
        return SCANS ? agrees : RealSum<float>::agrees(on, line, sum);
    }
};

template <class Lines, bool SCANS> static void verify(const Operands &on) {
    require_each(on, Lines::COUNT, LineIsRight<Lines, SCANS>{on}, "the output is wrong in row or column");
}

template <template <class> class Along, class Of, bool SCANS> static Benchmark sums() {
    using Lines = Along<Of>;
    return {std::string(SCANS ? "scan." : "reduce.") + Lines::NAME,
            Of::name(),
            {Of::LOG2_ITEMS},
            sizeof(float),
            SCANS ? sizeof(float) : 0,
            SCANS ? 0 : Lines::COUNT * sizeof(float),
            random_inputs<float>,
            describe<Lines, SCANS>,
            verify<Lines, SCANS>,
            Scratch::GIVEN};
}

template <class Of> static Benchmarks along_either_axis() {
    return {sums<Rows, Of, false>(), sums<Columns, Of, false>(), sums<Rows, Of, true>(), sums<Columns, Of, true>()};
}

static Call top_k(wf_scope *scope, const Operands &on) {
    const RowTops *tops = on.output<RowTops>();
    wf_segmented_top_k_args args = {WF_SEGMENTED_TOP_K, on.stream};
    args.in = input_array<float>(scope, on);
    args.segments = Rows<RowTops::Of>::segments(scope);
    args.out_index = array_of(scope, tops->indices, std::size(tops->indices));
    args.out = array_of(scope, tops->items, std::size(tops->items));
    args.k = RowTops::K;
    return call_of(args);
}

static void verify_top_k(const Operands &on) {
    constexpr int LENGTH = RowTops::Of::COLUMNS, K = RowTops::K;
    const RowTops *tops = on.output<RowTops>();
    for (int row = 0; row < RowTops::Of::ROWS; row++) {
        const Operands one = {on.input<float>() + row * LENGTH, nullptr, LENGTH, on.stream};
        require_ranking(
            one,
            Ranking<float, int64_t>{one.input<float>(), LENGTH, tops->indices + row * K, tops->items + row * K, true},
            K);
    }
}

static const Benchmarks benchmarks[] = {
    FOR_MATRICES(along_either_axis),
    {{RowTops::ALGORITHM,
      RowTops::Of::name(),
      {RowTops::Of::LOG2_ITEMS},
      sizeof(float),
      0,
      sizeof(RowTops),
      random_inputs<float>,
      top_k,
      verify_top_k,
      Scratch::GIVEN}},
};
