/* A segment's result follows from its own items, whichever threads and loops it happens to get. */
#include "fixture.h"

enum { ITEMS = 1 << 21 };

static const char *const thread_counts[] = {"2", "3", "16"};

typedef struct reals {
    float *data;
    int64_t count;
    int step;
} reals;

static reals room_for(int64_t count, int step) {
    return (reals){test_alloc((size_t)(count * step) * sizeof(float)), count, step};
}

static reals random_reals(int64_t count) {
    const reals x = room_for(count, 1);
    for (int64_t i = 0; i < count; i++)
        x.data[i] = (float)(random_below(2001) - 1000) / (float)(1 + random_below(999));
    return x;
}

/* A copy of `count` items that lie `pitch` apart, laid `step` apart. */
static reals copy_of(const float *first, int64_t count, int64_t pitch, int step) {
    const reals copy = room_for(count, step);
    for (int64_t i = 0; i < count; i++)
        copy.data[i * step] = first[i * pitch];
    return copy;
}

static const wf_iter *iter_of(reals x) {
    return wf_strided(test_scope(), x.data, WF_F32, x.count, x.step * (int64_t)sizeof(float));
}

/* The sums of `count` segments, or with a count of 0 their running sums. The result is dense. */
static reals sums_of(reals x, const wf_segments *segments, int64_t count) {
    const reals out = room_for(count ? count : x.count, x.step);
    const wf_segmented_reduce_args reduce = {WF_SEGMENTED_REDUCE, .in = iter_of(x), .segments = segments,
                                             .out = iter_of(out), .op = wf_builtin(WF_PLUS)};
    const wf_segmented_scan_args scan = {WF_SEGMENTED_INCLUSIVE_SCAN, .in = iter_of(x), .segments = segments,
                                         .out = iter_of(out), .op = wf_builtin(WF_PLUS)};
    CHECK_OK(wf_run(test_context(), count ? (const void *)&reduce : &scan));
    return copy_of(out.data, out.count, out.step, 1);
}

/* Gives the result, once every number of threads and a stride have given the same. */
static reals steady_sums_of(reals x, const wf_segments *segments, int64_t count) {
    test_set(WF_SETTING_THREADS, "1");
    const reals alone = sums_of(x, segments, count);
    const int mark = test_mark();
    for (int k = 0; k < COUNT_OF(thread_counts); k++) {
        test_set(WF_SETTING_THREADS, thread_counts[k]);
        const reals laid_out = k == 1 ? copy_of(x.data, x.count, 1, 2) : x;
        CHECK_ITEMS(sums_of(laid_out, segments, count).data, alone.data, alone.count, sizeof(float));
    }
    test_unwind(mark);
    return alone;
}

static const wf_segments *cut_at(int32_t *offsets, int64_t count) {
    return wf_offset_segments(test_scope(), wf_array(test_scope(), offsets, WF_I32, count + 1));
}

/* Mostly short lengths, with some that two threads take one each and sixteen take together. Gives their number. */
static int64_t mixed_offsets(int32_t *offsets) {
    const int32_t longer[] = {300, 1023, 1024, 9001, 70001, 80000, 90003, 100000, 100001, 700001};
    int64_t count = 0;
    for (offsets[0] = 0; offsets[count] < ITEMS - 40; count++) {
        const bool is_longer = count % 1000 == 7 && count / 1000 < COUNT_OF(longer);
        offsets[count + 1] = offsets[count] + (is_longer ? longer[count / 1000] : (int32_t)random_below(40));
    }
    return count;
}

TEST(threads_strides_and_neighbours_change_no_bit_of_a_segment) {
    int32_t *offsets = test_alloc(ITEMS * sizeof *offsets);
    const int64_t count = mixed_offsets(offsets);
    const reals x = random_reals(ITEMS);
    const reals sums = steady_sums_of(x, cut_at(offsets, count), count);
    const reals running = steady_sums_of(x, cut_at(offsets, count), 0);
    for (int64_t r = 7; r < count; r += 500) {
        const int mark = test_mark();
        int32_t whole[] = {0, offsets[r + 1] - offsets[r]};
        test_note("segment %lld, of %d items", (long long)r, whole[1]);
        const reals own = copy_of(x.data + offsets[r], whole[1], 1, 1);
        CHECK_REAL(sums_of(own, cut_at(whole, 1), 1).data[0], sums.data[r]);
        CHECK_ITEMS(sums_of(own, cut_at(whole, 1), 0).data, running.data + offsets[r], whole[1], sizeof(float));
        test_unwind(mark);
    }
}

TEST(threads_strides_and_neighbours_change_no_bit_of_a_column) {
    const int64_t shapes[][3] = {{1, 200003, 3}, {5, 9001, 11}, {1, 1100, 1030}, {3, 37, 5000}, {9000, 5, 3}};
    const reals all = random_reals(ITEMS);
    for (int k = 0; k < COUNT_OF(shapes); k++) {
        const int mark = test_mark();
        const int64_t matrices = shapes[k][0], rows = shapes[k][1], columns = shapes[k][2];
        test_note("%lld rows of %lld", (long long)rows, (long long)columns);
        const reals x = {all.data, matrices * rows * columns, 1};
        const wf_segments *segments = wf_column_segments(test_scope(), matrices, rows, columns);
        const reals sums = steady_sums_of(x, segments, matrices * columns), running = steady_sums_of(x, segments, 0);

        const reals own = copy_of(x.data + 2, rows, columns, 1);
        const wf_segments *one = wf_column_segments(test_scope(), 1, rows, 1);
        CHECK_REAL(sums_of(own, one, 1).data[0], sums.data[2]);
        CHECK_ITEMS(sums_of(own, one, 0).data, copy_of(running.data + 2, rows, columns, 1).data, rows, sizeof(float));
        test_unwind(mark);
    }
}

static float *sums_of_tenths(const wf_segments *segments, int64_t count) {
    const float tenth = 0.1F;
    const reals out = room_for(count, 1);
    const wf_segmented_reduce_args args = {WF_SEGMENTED_REDUCE, .in = wf_constant(test_scope(), WF_F32, &tenth),
                                           .segments = segments, .out = iter_of(out), .op = wf_builtin(WF_PLUS)};
    CHECK_OK(wf_segmented_reduce(test_context(), &args));
    return out.data;
}

/* A running f32 sum of these would stop growing at 2^21. */
TEST(long_segments_and_columns_of_f32_stay_accurate) {
    const int64_t n = (1 << 25) + 1;
    CHECK_NEAR(sums_of_tenths(wf_row_segments(test_scope(), 2, n), 2)[1], (double)n * 0.1F, 1e-5);
    CHECK_NEAR(sums_of_tenths(wf_column_segments(test_scope(), 1, n, 2), 2)[1], (double)n * 0.1F, 1e-5);
}

/* More long segments than can be set aside at once, bunched among empty ones. */
TEST(hundreds_of_long_segments_are_each_done) {
    enum { SEGMENTS = 50000, FIRST_LONG = 20000, LONG_ONES = 700, LENGTH = 70000 };
    int32_t *offsets = test_alloc((SEGMENTS + 1) * sizeof *offsets);
    for (int r = 0; r < SEGMENTS; r++)
        offsets[r + 1] = offsets[r] + (r >= FIRST_LONG && r < FIRST_LONG + LONG_ONES ? LENGTH + r : r % 2);
    for (int k = 0; k < COUNT_OF(thread_counts); k++) {
        test_set(WF_SETTING_THREADS, thread_counts[k]);
        const float *sums = sums_of_tenths(cut_at(offsets, SEGMENTS), SEGMENTS);
        for (int r = 0; r < SEGMENTS; r++)
            CHECK_NEAR(sums[r], (double)(offsets[r + 1] - offsets[r]) * 0.1F, 1e-5);
    }
}

/* NaNs keep this comparator from being an order. */
TEST(threads_do_not_show_in_a_sort_by_a_broken_comparator) {
    int32_t offsets[] = {0, 5, 5, 900, 40000, 80001, 120000, 160000, 200000, 240000, 250000};
    const reals x = random_reals(offsets[COUNT_OF(offsets) - 1]), alone = room_for(x.count, 1);
    const reals shared = room_for(x.count, 1);
    for (int64_t i = 0; i < x.count; i += 7)
        x.data[i] = __builtin_nanf("");
    const wf_op *less = wf_function(test_scope(), WF_BOOL, "less", (const wf_type *[]){WF_F32, WF_F32}, 2,
                                    "bool less(float a, float b) { return a < b; }");
    wf_segmented_sort_args args = {WF_SEGMENTED_SORT, .in = iter_of(x),
                                   .segments = cut_at(offsets, COUNT_OF(offsets) - 1), .out = iter_of(alone),
                                   .less = less};
    test_set(WF_SETTING_THREADS, "1");
    CHECK_OK(wf_segmented_sort(test_context(), &args));
    test_set(WF_SETTING_THREADS, "16");
    args.out = iter_of(shared);
    CHECK_OK(wf_segmented_sort(test_context(), &args));
    CHECK_ITEMS(shared.data, alone.data, x.count, sizeof(float));
}
