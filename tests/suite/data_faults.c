/* Faults in the data: each is reported once, with its cause, and the next call works. */
#include "segmented.h"

#define I64S(...) input(WF_I64, VALUES(int64_t, __VA_ARGS__))->iter
#define COPY_RANGES(...) (&(wf_copy_ranges_args){WF_COPY_RANGES, __VA_ARGS__})

static const wf_segments *ranges(const wf_iter *begins, const wf_iter *ends) {
    return wf_range_segments(test_scope(), begins, ends);
}

TEST(an_operator_gives_its_site_and_value) {
    const char *source = SOURCE(int64_t tenth(const wf_faults *faults, const uint32_t *site, int64_t x) {
        if (x % 10)
            wf_fault(faults, WF_FAULT_VALUE, *site, x);
        return x / 10;
    });
    const wf_op *op =
        wf_with_state(test_scope(), wf_unary(test_scope(), WF_I64, "tenth", WF_I64, source), WF_U32, &(uint32_t){~0U});
    const array *out = output(WF_I64, 3);
    CHECK_FAULT(TRANSFORM(.in = I64S(10, -25, 30), .out = out->iter, .op = op), WF_FAULT_VALUE,
                "transform: an operator refused");
    CHECK_INT(wf_last_failure().algorithm, WF_ALGORITHM_TRANSFORM);
    CHECK_INT(wf_last_failure().site, UINT32_MAX);
    CHECK_INT(wf_last_failure().value, -25);
    RUN(TRANSFORM(.in = I64S(10, 20, 30), .out = out->iter, .op = op));
    CHECK_HOLDS(out, VALUES(int64_t, 1, 2, 3));
}

TEST(an_iterator_of_ones_own_may_report_too) {
    wf_scope *s = test_scope();
    const char *source = SOURCE(
        void advance(int64_t * at, int64_t n) { *at += n; } int64_t read(const wf_faults *faults, const int64_t *at) {
            if (*at > 2)
                wf_fault(faults, WF_FAULT_INDEX, 1, *at);
            return *at;
        });
    const wf_iter *few = wf_custom(s, WF_I64, &(int64_t){0}, wf_unary(s, NULL, "advance", WF_I64, source),
                                   wf_function(s, WF_I64, "read", NULL, 0, source), NULL);
    CHECK_FAULT(TRANSFORM(.in = wf_take(s, few, 4), .out = output(WF_I64, 4)->iter), WF_FAULT_INDEX, "index 3");
}

TEST(indices_of_a_permutation) {
    wf_scope *s = test_scope();
    const int64_t strays[] = {-1, 3, (int64_t)1 << 32, INT64_MIN};
    const array *whole = updated(WF_I64, NULL, 5), *out = output(WF_I64, 2);
    for (int i = 0; i < COUNT_OF(strays); i++) {
        const wf_iter *through = wf_permutation(s, slice(whole, 1, 3), I64S(1, strays[i]));
        CHECK_FAULT(TRANSFORM(.in = through, .out = out->iter), WF_FAULT_PERMUTATION, "that is read");
        CHECK_INT(wf_last_failure().value, strays[i]);
        CHECK_FAULT(TRANSFORM(.in = I64S(7, 8), .out = through), WF_FAULT_PERMUTATION, "that is written");
        CHECK_HOLDS(whole, VALUES(int64_t, 0, 0, 7, 0, 0));
    }
}

static void check_bad_segments(int64_t items, const wf_segments *segments, const char *part) {
    const wf_iter *x = random_input(WF_U32, items)->iter, *out = output(WF_U32, 6)->iter;
    CHECK_FAULT(SEGMENTED_REDUCE(.in = x, .segments = segments, .out = out, .op = PLUS), WF_FAULT_SEGMENT, part);
    CHECK_FAULT(SEGMENTED_EXCLUSIVE_SCAN(.in = x, .segments = segments, .out = out, .op = PLUS), WF_FAULT_SEGMENT,
                part);
    CHECK_FAULT(SEGMENTED_SORT(.in = x, .segments = segments, .out = out), WF_FAULT_SEGMENT, part);
}

TEST(a_bad_segment_is_named) {
    check_bad_segments(6, OFFSETS(-1, 2, 4), "segment 0 are negative");
    check_bad_segments(6, OFFSETS(0, 4, 3, 6), "segment 1 fall");
    check_bad_segments(6, OFFSETS(0, 0, 6, 7), "segment 2 pass the end");
    check_bad_segments(6, OFFSETS(7, 7), "segment 0 pass the end");
    check_bad_segments(0, OFFSETS(0, 1), "segment 0 pass the end");
    const wf_iter *begins = input(WF_I32, VALUES(int32_t, 9, 0, 3))->iter;
    check_bad_segments(6, ranges(begins, input(WF_I32, VALUES(int32_t, -4, 2, 7))->iter), "segment 2 pass the end");
}

/* Ranges of all sizes tile the output in any order, until one of them reaches an item further, at either end. */
TEST(ranges_that_share_one_item_overlap) {
    for (int round = 0; round < 3 * SHAPES; round++) {
        test_note("round %d", round);
        const int mark = test_mark();
        const cut c = ragged_cut(BY_OFFSETS, round / 3, MANY_TO_CUT / 4);
        int64_t *to = test_alloc(c.segments * sizeof *to), *spans = test_alloc(c.segments * sizeof *spans);
        for (int64_t r = 0; r < c.segments; r++) {
            const int64_t other = round % 3 ? random_below(r + 1) : r;
            to[r] = to[other], spans[r] = spans[other];
            to[other] = c.begins[r], spans[other] = c.ends[r] - c.begins[r];
        }
        array *starts = updated(WF_I64, to, c.segments), *sizes = updated(WF_I64, spans, c.segments);
        const void *args = COPY_RANGES(.in = random_input(WF_U8, c.items)->iter, .out = output(WF_U8, c.items)->iter,
                                       .lengths = sizes->iter, .in_offsets = starts->iter, .out_offsets = starts->iter);
        RUN_ONCE(args);

        const bool backwards = round % 2;
        int64_t r = random_below(c.segments);
        while (!spans[r] || (backwards ? to[r] == c.begins[0] : to[r] + spans[r] == c.begins[c.segments]))
            r = (r + 1) % c.segments;
        to[r] -= backwards, spans[r]++;
        overwrite(starts, to, c.segments);
        overwrite(sizes, spans, c.segments);
        CHECK_FAULT(args, WF_FAULT_OVERLAP, "overlaps another in 'out'");
        test_unwind(mark);
    }
}

TEST(many_equal_ranges_take_no_time) {
    const wf_iter *zeros = CONSTANT(WF_I64, int64_t, 0);
    wf_copy_ranges_args args = {WF_COPY_RANGES,
                                .in = I64S(7),
                                .out = output(WF_I64, 1)->iter,
                                .in_offsets = zeros,
                                .lengths = wf_take(test_scope(), CONSTANT(WF_I64, int64_t, 1), MANY),
                                .out_offsets = zeros};
    CHECK_FAULT(&args, WF_FAULT_OVERLAP, "");
    args.lengths = wf_take(test_scope(), args.lengths, 9);
    args.allow_overlaps = 1;
    RUN(&args);
}

TEST(a_top_k_may_have_overlapping_segments) {
    const wf_iter *x = input(WF_U32, VALUES(uint32_t, 1, 9, 3, 7, 5))->iter;
    const wf_segments *windows =
        ranges(input(WF_I32, VALUES(int32_t, 0, 1, 2))->iter, input(WF_I32, VALUES(int32_t, 3, 4, 5))->iter);
    const array *index = output(WF_I64, 6), *out = output(WF_U32, 6);
    CHECK_OK(wf_run(test_context(),
                    SEGMENTED_TOP_K(.in = x, .segments = windows, .out_index = index->iter, .out = out->iter, .k = 2)));
    fetch_outputs();
    CHECK_HOLDS(out, VALUES(uint32_t, 9, 3, 9, 7, 7, 5));
}

TEST(ranges_outside_their_arrays) {
    const struct {
        int64_t length, from, to;
        const char *part;
    } cases[] = {{-1, 0, 0, "item 1 of 'lengths' is negative"}, {INT64_MIN, 0, 0, "is negative"},
                 {2, 4, 0, "range 1 lies outside the input"},   {1, -1, 0, "outside the input"},
                 {INT64_MAX, 3, 4, "outside the input"},        {2, 0, 7, "range 1 lies outside 'out'"},
                 {2, 0, INT64_MIN + 1, "outside 'out'"}};
    const array *whole = updated(WF_I64, NULL, 10);
    const wf_iter *in = first_of(wf_offset(test_scope(), indices(20), 10), 5);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        CHECK_FAULT(COPY_RANGES(.in = in, .out = slice(whole, 1, 8), .lengths = I64S(0, cases[i].length),
                                .in_offsets = I64S(-9, cases[i].from), .out_offsets = I64S(99, cases[i].to)),
                    WF_FAULT_RANGE, cases[i].part);
        CHECK_HOLDS(whole, ((int64_t[10]){0}), 10);
    }
}

TEST(a_negative_length_and_too_little_room_in_a_repeat) {
    const array *out = output(WF_I64, 4), *needed = output(WF_I64, 1);
    wf_repeat_args args = {WF_REPEAT, .in = indices(3), .out = out->iter, .out_count = needed->iter};
    args.lengths = I64S(1, -1, 1);
    CHECK_FAULT(&args, WF_FAULT_RANGE, "repeat: item 1 of 'lengths' is negative");
    args.lengths = I64S(1, 2, 2);
    CHECK_FAULT(&args, WF_FAULT_NO_ROOM, "the result has 5 items");
    CHECK_HOLDS(out, VALUES(int64_t, 0, 1, 1, 2));
    CHECK_HOLDS(needed, VALUES(int64_t, 5));
}

TEST(indices_of_a_reduce_by_index) {
    const array *out = output(WF_I64, 3);
    wf_reduce_by_index_args args = {WF_REDUCE_BY_INDEX, .in = I64S(1, 2, 4), .out = out->iter, .op = PLUS};
    args.indices = I64S(0, -1, 2);
    CHECK_FAULT(&args, WF_FAULT_RESULT_INDEX, "index -1 of 'indices'");
    args.negative_from_end = 1;
    RUN(&args);
    CHECK_HOLDS(out, VALUES(int64_t, 1, 0, 6));
    const int64_t strays[] = {3, -4, (int64_t)1 << 32, INT64_MIN};
    for (int i = 0; i < COUNT_OF(strays); i++) {
        args.indices = I64S(0, 1, strays[i]);
        CHECK_FAULT(&args, WF_FAULT_RESULT_INDEX, "");
        CHECK_INT(wf_last_failure().value, strays[i]);
    }
}

/* One key is a little too small. Tiles, and the shares of threads, end near the multiples of powers of two. */
static void check_one_fall(const wf_type *type, int64_t count) {
    const size_t words = wf_type_size(type) / sizeof(uint32_t);
    uint32_t *keys = test_alloc(2 * count * words * sizeof *keys);
    for (int64_t i = 0; i < 2 * count; i++)
        keys[i * words] = 4 * (i % count) + 8;
    array *both = updated(type, keys, 2 * count);
    const wf_iter *out = output(type, 2 * count)->iter;
    for (int round = 0; round < 40; round++) {
        const int mark = test_mark();
        const int64_t second = round % 2, other_count = round % 4 == 2 ? 0 : count;
        const int64_t step = (int64_t)1 << round / 3, at = (step * (1 + random_below(3)) - 1) % (count - 1) + 1;
        test_note("item %ld of input %ld", at, second);
        keys[(second * count + at) * words] -= 5;
        overwrite(both, keys, 2 * count);
        keys[(second * count + at) * words] += 5;
        const wf_iter *in = slice(both, 0, count), *other = slice(both, count, other_count);
        const void *calls[] = {MERGE(.in = in, .other = other, .out = out),
                               SET_UNION(.in = in, .other = other, .out = out, .out_count = output(WF_I64, 1)->iter)};
        for (int i = 0; i < COUNT_OF(calls); i++) {
            CHECK_FAULT(calls[i], WF_FAULT_UNSORTED, second ? "the second input" : "the first input");
            CHECK_INT(wf_last_failure().value, at);
        }
        test_unwind(mark);
    }
}

CASE(one_key_out_of_order_in_a_merge, check_one_fall(WF_U32, SEVERAL_TILES))
CASE(one_wide_key_out_of_order, check_one_fall(STRUCT("words", {"word", WF_U32, 16}), SEVERAL_TILES / 4))

TEST(ties_under_a_comparator_that_is_not_strict_are_in_order) {
    const array *out = output(WF_I64, 5);
    const wf_op *at_most = wf_comparator(test_scope(), WF_I64, "f", "bool f(int64_t a, int64_t b) { return a <= b; }");
    RUN(MERGE(.in = I64S(1, 1, 3), .other = I64S(1, 3), .out = out->iter, .less = at_most));
    CHECK_HOLDS(out, VALUES(int64_t, 1, 1, 1, 3, 3));
}
