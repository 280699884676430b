/* Sums that round give the same bits, whatever else changes. */
#include "folds.h"

typedef struct sums {
    const float *total, *running;
} sums;

static const wf_op *commutative_fingerprint(void) {
    return wf_commutative(test_scope(), fingerprint());
}

static sums sum_up(const wf_iter *in, const wf_op *op, int64_t out_offset) {
    int64_t room = wf_iter_length(in);
    float *results = test_alloc((room + 1) * sizeof *results);
    int mark = test_mark();
    const array *total = output(WF_F32, 1), *running = output(WF_F32, room + out_offset);
    const wf_iter *init = CONSTANT(WF_F32, float, 1);
    RUN(REDUCE(.in = in, .out = total->iter, .op = op, .init = init));
    RUN(INCLUSIVE_SCAN(.in = in, .out = slice(running, out_offset, room), .op = op, .init = init));
    results[0] = *ITEMS(float, total);
    memcpy(results + 1, ITEMS(float, running) + out_offset, room * sizeof *results);
    test_unwind(mark);
    return (sums){results, results + 1};
}

static void check_same_sums(sums expected, int64_t count, const wf_iter *in, const wf_op *op, int64_t out_offset) {
    int mark = test_mark();
    sums actual = sum_up(in, op, out_offset);
    CHECK_ITEMS(actual.total, expected.total, 1, sizeof(float));
    CHECK_ITEMS(actual.running, expected.running, count, sizeof(float));
    test_unwind(mark);
}

TEST(every_run_gives_the_same_bits) {
    const int64_t count = by_device(100003, 1 << 22, 1 << 24);
    const array *x = input(WF_F32, rounding_values(count), count);
    sums first = sum_up(x->iter, PLUS, 0);
    double exact = 1, magnitude = 0;
    for (int64_t i = 0; i < count; i++) {
        exact += ITEMS(float, x)[i], magnitude += fabsf(ITEMS(float, x)[i]);
        CHECK(fabs(first.running[i] - exact) <= 1e-4 * magnitude);
    }
    CHECK(fabs(*first.total - exact) <= 1e-4 * magnitude);
    check_same_sums(first, count, x->iter, PLUS, 0);
}

static void check_layouts(const wf_op *op, int64_t count) {
    wf_scope *s = test_scope();
    int mark = test_mark();
    const float *values = rounding_values(count);
    sums expected = sum_up(input(WF_F32, values, count)->iter, op, 0);
    array *moved = input(WF_F32, NULL, 2 * count + 3);
    for (int offset = 0; offset < 4; offset++) {
        test_note("%ld items at offset %d", count, offset);
        memcpy(moved->host + offset * sizeof(float), values, count * sizeof(float));
        upload(moved->data, moved->host, moved->length * sizeof(float));
        check_same_sums(expected, count, slice(moved, offset, count), op, (offset + 2) % 4);
    }
    test_note("%ld items with a stride", count);
    float *spread = test_alloc(2 * count * sizeof *spread);
    for (int64_t i = 0; i < count; i++)
        spread[2 * (count - 1 - i)] = values[i];
    overwrite(moved, spread, 2 * count);
    check_same_sums(expected, count, wf_reverse(s, wf_strided(s, moved->data, WF_F32, count, 2 * sizeof(float))), op,
                    0);
    test_unwind(mark);
}

static void check_layouts_at_several_counts(const wf_op *op) {
    check_layouts(op, 67);
    check_layouts(op, 3001);
    check_layouts(op, MANY);
}

CASE(layout_does_not_matter_to_sums, check_layouts_at_several_counts(PLUS))
CASE(layout_does_not_matter_in_order, check_layouts_at_several_counts(fingerprint()))
CASE(layout_does_not_matter_out_of_order, check_layouts_at_several_counts(commutative_fingerprint()))

static void check_iterators(const wf_op *op) {
    const wf_iter *x = input(WF_F32, rounding_values(MANY), MANY)->iter;
    check_same_sums(sum_up(x, op, 0), MANY, wf_permutation(test_scope(), x, indices(MANY)), op, 0);
}

CASE(the_iterator_does_not_matter_in_order, check_iterators(fingerprint()))
CASE(the_iterator_does_not_matter_out_of_order, check_iterators(commutative_fingerprint()))

TEST(a_second_array_under_a_map_does_not_matter) {
    const wf_iter *x = input(WF_F32, rounding_values(MANY), MANY)->iter, *zeros = input(WF_F32, NULL, MANY)->iter;
    const wf_iter *fused = wf_map(test_scope(), ZIP(x, zeros), wf_builtin(WF_MINUS));
    check_same_sums(sum_up(x, fingerprint(), 0), MANY, fused, fingerprint(), 0);
}

static void check_counts_in_device_memory(const wf_op *op) {
    const int64_t capacity = by_device(1 << 20, 1 << 21, 5 << 22);
    const array *x = input(WF_F32, rounding_values(capacity), capacity);
    for (int64_t count = 45; count < by_device(20000, capacity, capacity);
         count = count < capacity / 64 ? 17 * count : 3 * count + 1) {
        test_note("%ld items of %ld", count, capacity);
        int mark = test_mark();
        const wf_iter *room = slice(x, 0, count < 1000 ? 40 * count : capacity);
        const wf_iter *counted = wf_take_counted(test_scope(), room, input(WF_I64, &count, 1)->iter);
        check_same_sums(sum_up(slice(x, 0, count), op, 0), count, counted, op, 0);
        test_unwind(mark);
    }
}

CASE(a_count_in_device_memory_does_not_matter_to_sums, check_counts_in_device_memory(PLUS))
CASE(a_count_in_device_memory_does_not_matter_in_order, check_counts_in_device_memory(fingerprint()))

static void check_thread_counts(const wf_op *op) {
    static const char *const thread_counts[] = {"1", "2", "3", "7"};
    const int64_t count = 2000003;
    const array *x = input(WF_F32, rounding_values(count), count);
    sums expected = sum_up(x->iter, op, 0);
    for (int i = 0; i < COUNT_OF(thread_counts); i++) {
        test_set(WF_SETTING_THREADS, thread_counts[i]);
        check_same_sums(expected, count, x->iter, op, 0);
    }
}

TEST(the_number_of_threads_does_not_matter) {
    if (!test_device_is("cpu"))
        test_skip("the setting is the CPU's");
    check_thread_counts(PLUS);
    check_thread_counts(fingerprint());
}

/* Nothing rounds here, but the items that tie differ in their bits. */
TEST(alignment_does_not_choose_among_zeros_or_nans) {
    const uint32_t ties[][2] = {{0x00000000, 0x80000000}, {0x7fc00001, 0xffc00002}};
    const int64_t count = 5001;
    uint32_t *items = test_alloc((count + 3) * sizeof *items);
    for (int round = 0; round < 6; round++) {
        for (int64_t i = 0; i < count; i++)
            items[i] = ties[round % 2][random_below(2)];
        sums expected = sum_up(input(WF_F32, items, count)->iter, wf_builtin(WF_MINIMUM), 0);
        int offset = 1 + round / 2;
        memmove(items + offset, items, count * sizeof *items);
        check_same_sums(expected, count, slice(input(WF_F32, items, count + offset), offset, count),
                        wf_builtin(WF_MINIMUM), 0);
    }
}
