#include "table.h"

#include "references.h"
#include "test.h"

#include <string.h>

#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)

#define DESCRIBE(name, type, ...)                        \
    static void name(call *c) {                          \
        const type args = {sizeof args, 0, __VA_ARGS__}; \
        memcpy(&c->args, &args, sizeof args);            \
    }

static const wf_iter *floats(const call *c, const float *data, int64_t count) {
    return wf_array(c->scope, data, WF_F32, count);
}

static const wf_iter *integers(const call *c, const int64_t *data, int64_t count) {
    return wf_array(c->scope, data, WF_I64, count);
}

static const wf_iter *reading(const call *c, const float *data, int64_t count) {
    const wf_iter *plain = floats(c, data, count);
    return c->items.put_on ? c->items.put_on(&c->items, c->scope, plain) : plain;
}

static const wf_iter *writing(const call *c, const float *data, int64_t count) {
    const wf_iter *plain = floats(c, data, count);
    return c->items.take_off ? wf_output_map(c->scope, plain, c->items.take_off) : plain;
}

/* An operator of the test's has no identity. */
static const wf_iter *zero_if_needed(const call *c) {
    return c->items.plus ? c->items.put_on(&c->items, c->scope, wf_constant(c->scope, WF_F32, &(float){0})) : NULL;
}

static const wf_op *less(const call *c) {
    return c->items.less ? c->items.less
                         : wf_comparator(c->scope, WF_F32, "less", "bool less(float a, float b) { return a < b; }");
}

static const wf_op *add_to_total(const call *c) {
    const char *source = "void add(int64_t *const *total, float x) { wf_atomic_add_i64(*total, (int64_t)x); }";
    return wf_with_state(c->scope, wf_unary(c->scope, NULL, "add", WF_F32, source), wf_pointer(c->scope, WF_I64),
                         (const void *)&c->data.total);
}

static const wf_op *is_rare(const call *c) {
    return wf_unary(c->scope, WF_BOOL, "is_rare", WF_F32, "bool is_rare(float x) { return x > " TEXT(RARE) "; }");
}

static const wf_iter *multiples(const call *c, int64_t step) {
    return wf_counting(c->scope, WF_I64, NULL, &step);
}

#define COUNT c->data.count
#define ITEMS reading(c, c->data.items, COUNT)
#define SORTED reading(c, c->data.sorted, COUNT)
#define KEYS floats(c, c->data.sorted, COUNT)
#define SMALL_NUMBERS integers(c, c->data.lengths, COUNT)
#define OUT(count) writing(c, c->data.out, count)
#define POSITIONS(count) integers(c, c->data.positions, count)
#define TOTAL integers(c, c->data.total, 1)
#define PLUS (c->items.plus ? c->items.plus : wf_builtin(WF_PLUS))
#define SUM .op = PLUS, .init = zero_if_needed(c)
#define REAL(value) wf_constant(c->scope, WF_F32, &(float){value})
#define SEGMENTS c->data.segments
#define OFFSETS wf_offset_segments(c->scope, integers(c, c->data.offsets, SEGMENTS + 1))
#define RAGGED .in = ITEMS, .segments = OFFSETS
#define MATRIX .in = ITEMS, .segments = wf_column_segments(c->scope, 1, COUNT / COLUMNS, COLUMNS)

DESCRIBE(reduce, wf_reduce_args, .in = ITEMS, .out = OUT(1), SUM)
DESCRIBE(exact_sum, wf_reduce_args, .in = ITEMS, .out = OUT(1), SUM, .reproducible = true)
DESCRIBE(arg_extreme, wf_arg_extreme_args, .in = ITEMS, .out_index = POSITIONS(1))
DESCRIBE(scan, wf_scan_args, .in = ITEMS, .out = OUT(COUNT), SUM)
DESCRIBE(recurrence, wf_linear_recurrence_args, .a = REAL(-1), .b = ITEMS, .out = OUT(COUNT))
DESCRIBE(rolling, wf_rolling_args, .in = ITEMS, .out = OUT(COUNT), SUM, .window = WINDOW)
DESCRIBE(transform, wf_transform_args, .in = ITEMS, .out = OUT(COUNT))
DESCRIBE(fill, wf_fill_args, .out = OUT(COUNT), .value = reading(c, c->data.items, 1))
DESCRIBE(for_each, wf_for_each_args, .in = ITEMS, .op = add_to_total(c))
DESCRIBE(sort, wf_sort_args, .in = ITEMS, .out = OUT(COUNT))
DESCRIBE(comparator_sort, wf_sort_args, .in = ITEMS, .out = OUT(COUNT), .less = less(c))
DESCRIBE(arg_sort, wf_arg_sort_args, .in = ITEMS, .out_index = POSITIONS(COUNT))
DESCRIBE(merge, wf_merge_args, .in = SORTED, .other = reading(c, c->data.sorted, COUNT / 2), .out = OUT(2 * COUNT))
DESCRIBE(bound, wf_bound_args, .in = ITEMS, .sorted = SORTED, .out_index = POSITIONS(COUNT))
DESCRIBE(sets, wf_set_args, .in = reading(c, c->data.sorted, COUNT - COUNT / 3), .out = OUT(COUNT), .out_count = TOTAL,
         .other = reading(c, c->data.sorted + COUNT / 3, COUNT - COUNT / 3))
DESCRIBE(top_k, wf_top_k_args, .in = ITEMS, .out_index = POSITIONS(TOP), .k = COUNT < TOP ? COUNT : TOP)
DESCRIBE(median, wf_quantile_args, .in = ITEMS, .out = OUT(1))
DESCRIBE(selection, wf_select_args, .in = ITEMS, .out = OUT(COUNT), .out_count = TOTAL, .flags = SMALL_NUMBERS)
DESCRIBE(partition, wf_partition_args, .in = ITEMS, .out = OUT(COUNT), .out_count = TOTAL, .flags = SMALL_NUMBERS,
         .out_rest = writing(c, c->data.rest, COUNT))
DESCRIBE(find, wf_find_args, .in = ITEMS, .out_index = POSITIONS(1), .cond = is_rare(c))
DESCRIBE(unique, wf_unique_args, .in = SORTED, .out = OUT(COUNT), .out_count = TOTAL)
DESCRIBE(run_lengths, wf_run_length_encode_args, .in = SORTED, .out = OUT(COUNT), .out_count = TOTAL,
         .out_lengths = POSITIONS(COUNT))
DESCRIBE(reduce_by_key, wf_reduce_by_key_args, .in = ITEMS, .out = OUT(COUNT), SUM, .keys = KEYS, .out_count = TOTAL)
DESCRIBE(scan_by_key, wf_scan_by_key_args, .in = ITEMS, .out = OUT(COUNT), SUM, .keys = KEYS)
DESCRIBE(adjacent, wf_adjacent_difference_args, .in = ITEMS, .out = OUT(COUNT), .op = PLUS)
DESCRIBE(repeat, wf_repeat_args, .in = ITEMS, .out = OUT(2 * COUNT), .out_count = TOTAL, .lengths = SMALL_NUMBERS)
DESCRIBE(copy_ranges, wf_copy_ranges_args, .in = reading(c, c->data.items, COUNT + 1), .out = OUT(2 * COUNT),
         .lengths = SMALL_NUMBERS, .in_offsets = multiples(c, 1), .out_offsets = multiples(c, 2))
DESCRIBE(by_index, wf_reduce_by_index_args, .in = ITEMS, .out = OUT(LENGTHS), SUM, .indices = SMALL_NUMBERS)
DESCRIBE(long_by_index, wf_reduce_by_index_args, .in = ITEMS, .out = OUT(PAST_A_TABLE), SUM, .indices = SMALL_NUMBERS)
DESCRIBE(group_reduce, wf_group_reduce_args, .keys = SMALL_NUMBERS, .in = ITEMS, SUM, .out = OUT(COUNT),
         .out_keys = POSITIONS(COUNT), .out_count = TOTAL)
DESCRIBE(distinct, wf_distinct_args, .in = ITEMS, .out = OUT(COUNT), .out_count = TOTAL)
DESCRIBE(histogram, wf_histogram_args, .in = ITEMS, .out = POSITIONS(BINS), .lower = REAL(-BINNED),
         .upper = REAL(BINNED))
DESCRIBE(ragged_reduce, wf_segmented_reduce_args, RAGGED, .out = OUT(SEGMENTS), SUM)
DESCRIBE(row_reduce, wf_segmented_reduce_args, RAGGED, .out = OUT(SEGMENTS), SUM, .row_length = 1)
DESCRIBE(ragged_extreme, wf_segmented_arg_extreme_args, RAGGED, .out_index = POSITIONS(SEGMENTS))
DESCRIBE(ragged_scan, wf_segmented_scan_args, RAGGED, .out = OUT(COUNT), SUM)
DESCRIBE(ragged_sort, wf_segmented_sort_args, RAGGED, .out = OUT(COUNT))
DESCRIBE(ragged_arg_sort, wf_segmented_arg_sort_args, RAGGED, .out_index = POSITIONS(COUNT))
DESCRIBE(ragged_top_k, wf_segmented_top_k_args, RAGGED, .out_index = POSITIONS(SEGMENTS * TOP), .k = TOP)
DESCRIBE(ragged_select, wf_segmented_select_args, RAGGED, .out = OUT(COUNT), .out_offsets = POSITIONS(SEGMENTS + 1),
         .out_count = TOTAL, .flags = SMALL_NUMBERS)
DESCRIBE(ragged_bound, wf_segmented_bound_args, .sorted = SORTED, .segments = OFFSETS, .in = ITEMS,
         .out_index = POSITIONS(COUNT), .k = COUNT / SEGMENTS)
DESCRIBE(column_reduce, wf_segmented_reduce_args, MATRIX, .out = OUT(COLUMNS), SUM)
DESCRIBE(column_scan, wf_segmented_scan_args, MATRIX, .out = OUT(COUNT), SUM)

enum { NUMBER = 0, KEY = WF_MAX_RADIX_KEY_BYTES, ACCUMULATOR = WF_MAX_ACCUMULATOR_BYTES, ANY = WF_MAX_ITEM_BYTES };

#define ROW(name, algorithm, describe, widest) \
    { #name, describe, serial_##name, WF_ALGORITHM_##algorithm, .widest_item = widest }

const row table[] = {
    ROW(reduce, REDUCE, reduce, ACCUMULATOR),
    {"reproducible_sum", exact_sum, serial_reduce, WF_ALGORITHM_REDUCE, .widest_item = NUMBER},
    ROW(arg_min, ARG_MIN, arg_extreme, NUMBER),
    ROW(arg_max, ARG_MAX, arg_extreme, NUMBER),
    ROW(inclusive_scan, INCLUSIVE_SCAN, scan, ACCUMULATOR),
    ROW(exclusive_scan, EXCLUSIVE_SCAN, scan, ACCUMULATOR),
    ROW(linear_recurrence, LINEAR_RECURRENCE, recurrence, NUMBER),
    ROW(rolling, ROLLING, rolling, ACCUMULATOR),
    ROW(transform, TRANSFORM, transform, ANY),
    ROW(fill, FILL, fill, ANY),
    ROW(for_each, FOR_EACH, for_each, NUMBER),
    ROW(sort, SORT, sort, ANY),
    {"comparator_sort", comparator_sort, serial_sort, WF_ALGORITHM_SORT, .widest_item = ANY},
    ROW(arg_sort, ARG_SORT, arg_sort, ANY),
    ROW(merge, MERGE, merge, ANY),
    ROW(lower_bound, LOWER_BOUND, bound, ANY),
    ROW(upper_bound, UPPER_BOUND, bound, ANY),
    ROW(set_union, SET_UNION, sets, ANY),
    ROW(set_intersection, SET_INTERSECTION, sets, ANY),
    ROW(set_difference, SET_DIFFERENCE, sets, ANY),
    ROW(set_symmetric_difference, SET_SYMMETRIC_DIFFERENCE, sets, ANY),
    ROW(top_k, TOP_K, top_k, KEY),
    ROW(quantile, QUANTILE, median, NUMBER),
    ROW(select, SELECT, selection, ANY),
    ROW(partition, PARTITION, partition, ANY),
    ROW(find, FIND, find, NUMBER),
    ROW(unique, UNIQUE, unique, ANY),
    ROW(run_length_encode, RUN_LENGTH_ENCODE, run_lengths, ANY),
    ROW(reduce_by_key, REDUCE_BY_KEY, reduce_by_key, ACCUMULATOR),
    ROW(inclusive_scan_by_key, INCLUSIVE_SCAN_BY_KEY, scan_by_key, ACCUMULATOR),
    ROW(exclusive_scan_by_key, EXCLUSIVE_SCAN_BY_KEY, scan_by_key, ACCUMULATOR),
    ROW(adjacent_difference, ADJACENT_DIFFERENCE, adjacent, ANY),
    ROW(repeat, REPEAT, repeat, ANY),
    ROW(copy_ranges, COPY_RANGES, copy_ranges, ANY),
    ROW(reduce_by_index, REDUCE_BY_INDEX, by_index, ACCUMULATOR),
    {"long_by_index", long_by_index, serial_long_by_index, WF_ALGORITHM_REDUCE_BY_INDEX, ACCUMULATOR, .is_slow = true},
    {"group_reduce", group_reduce, serial_group_reduce, WF_ALGORITHM_GROUP_REDUCE, ACCUMULATOR, .is_slow = true},
    {"distinct", distinct, serial_distinct, WF_ALGORITHM_DISTINCT, NUMBER, .is_slow = true},
    ROW(histogram, HISTOGRAM, histogram, NUMBER),
    ROW(segmented_reduce, SEGMENTED_REDUCE, ragged_reduce, ACCUMULATOR),
    {"row_reduce", row_reduce, serial_segmented_reduce, WF_ALGORITHM_SEGMENTED_REDUCE, .widest_item = ACCUMULATOR},
    ROW(column_reduce, SEGMENTED_REDUCE, column_reduce, ACCUMULATOR),
    ROW(segmented_arg_min, SEGMENTED_ARG_MIN, ragged_extreme, NUMBER),
    ROW(segmented_arg_max, SEGMENTED_ARG_MAX, ragged_extreme, NUMBER),
    ROW(segmented_inclusive_scan, SEGMENTED_INCLUSIVE_SCAN, ragged_scan, ACCUMULATOR),
    ROW(column_scan, SEGMENTED_INCLUSIVE_SCAN, column_scan, ACCUMULATOR),
    ROW(segmented_exclusive_scan, SEGMENTED_EXCLUSIVE_SCAN, ragged_scan, ACCUMULATOR),
    ROW(segmented_sort, SEGMENTED_SORT, ragged_sort, ANY),
    ROW(segmented_arg_sort, SEGMENTED_ARG_SORT, ragged_arg_sort, ANY),
    ROW(segmented_top_k, SEGMENTED_TOP_K, ragged_top_k, KEY),
    ROW(segmented_select, SEGMENTED_SELECT, ragged_select, ANY),
    ROW(segmented_lower_bound, SEGMENTED_LOWER_BOUND, ragged_bound, ANY),
    ROW(segmented_upper_bound, SEGMENTED_UPPER_BOUND, ragged_bound, ANY),
    {0},
};

const row *row_named(const char *name) {
    for (const row *each = table; each->name; each++)
        if (strcmp(each->name, name) == 0)
            return each;
    FAIL("no row is named %s", name);
}
