#include "references.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void serial_reduce(arrays a) {
    a.out[0] = 0;
    for (int64_t i = 0; i < a.count; i++)
        a.out[0] += a.items[i];
}

static void find_extreme(arrays a, float sign) {
    int64_t best = -1;
    for (int64_t i = 0; i < a.count; i++)
        if (best < 0 || sign * a.items[i] > sign * a.items[best])
            best = i;
    a.positions[0] = best;
}

void serial_arg_min(arrays a) {
    find_extreme(a, -1);
}

void serial_arg_max(arrays a) {
    find_extreme(a, 1);
}

static bool begins_run(arrays a, int64_t i) {
    return i == 0 || a.sorted[i] != a.sorted[i - 1];
}

enum { INCLUSIVE = 0, EXCLUSIVE = 1, BY_KEY = 2 };

static void scan(arrays a, int how) {
    float sum = 0;
    for (int64_t i = 0; i < a.count; i++) {
        const float before = how & BY_KEY && begins_run(a, i) ? 0 : sum;
        sum = before + a.items[i];
        a.out[i] = how & EXCLUSIVE ? before : sum;
    }
}

void serial_inclusive_scan(arrays a) {
    scan(a, INCLUSIVE);
}

void serial_exclusive_scan(arrays a) {
    scan(a, EXCLUSIVE);
}

void serial_linear_recurrence(arrays a) {
    for (int64_t i = 0; i < a.count; i++)
        a.out[i] = i ? a.items[i] - a.out[i - 1] : a.items[i];
}

void serial_rolling(arrays a) {
    for (int64_t i = 0; i < a.count; i++) /* the sums are exact */
        a.out[i] = (i ? a.out[i - 1] : 0) + a.items[i] - (i >= WINDOW ? a.items[i - WINDOW] : 0);
}

void serial_inclusive_scan_by_key(arrays a) {
    scan(a, INCLUSIVE | BY_KEY);
}

void serial_exclusive_scan_by_key(arrays a) {
    scan(a, EXCLUSIVE | BY_KEY);
}

void serial_transform(arrays a) {
    memcpy(a.out, a.items, a.count * sizeof *a.items);
}

void serial_fill(arrays a) {
    for (int64_t i = 0; i < a.count; i++)
        a.out[i] = a.items[0];
}

void serial_for_each(arrays a) {
    for (int64_t i = 0; i < a.count; i++)
        *a.total += (int64_t)a.items[i];
}

/* ---- Orders ---- */

static int compare_items(const void *left, const void *right) {
    const float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

static int compare_positions(const void *left, const void *right, void *items) {
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    const int order = compare_items((const float *)items + a, (const float *)items + b);
    return order ? order : (a > b) - (a < b);
}

void serial_sort(arrays a) {
    serial_transform(a);
    qsort(a.out, a.count, sizeof *a.out, compare_items);
}

void serial_arg_sort(arrays a) {
    for (int64_t i = 0; i < a.count; i++)
        a.positions[i] = i;
    qsort_r(a.positions, a.count, sizeof *a.positions, compare_positions, a.items);
}

void serial_merge(arrays a) {
    memcpy(a.out, a.sorted, a.count * sizeof *a.out);
    memcpy(a.out + a.count, a.sorted, a.count / 2 * sizeof *a.out);
    qsort(a.out, a.count + a.count / 2, sizeof *a.out, compare_items);
}

/* How many of the sorted numbers are below each item plus `margin`. */
static void count_below(arrays a, float margin) {
    int64_t below[2 * GREATEST + 1];
    for (int64_t value = -GREATEST, n = 0; value <= GREATEST; value++) {
        while (n < a.count && a.sorted[n] < (float)value + margin)
            n++;
        below[value + GREATEST] = n;
    }
    for (int64_t i = 0; i < a.count; i++)
        a.positions[i] = below[(int)a.items[i] + GREATEST];
}

void serial_lower_bound(arrays a) {
    count_below(a, 0);
}

void serial_upper_bound(arrays a) {
    count_below(a, 1);
}

/* The segments of the sorted numbers share out the items. */
static void count_below_in_segments(arrays a, float margin) {
    const int64_t k = a.count / a.segments;
    for (int64_t i = 0; i < a.segments * k; i++) {
        a.positions[i] = 0;
        for (int64_t at = a.offsets[i / k]; at < a.offsets[i / k + 1] && a.sorted[at] < a.items[i] + margin; at++)
            a.positions[i]++;
    }
}

void serial_segmented_lower_bound(arrays a) {
    count_below_in_segments(a, 0);
}

void serial_segmented_upper_bound(arrays a) {
    count_below_in_segments(a, 1);
}

enum { FIRST_ALONE = 1, SECOND_ALONE = 2, PAIRED = 4 };

/* The sets are the sorted numbers without their last third, and without their first. */
static void walk_sets(arrays a, int kept) {
    const int64_t first_end = a.count - a.count / 3;
    *a.total = 0;
    for (int64_t i = 0, j = a.count / 3; i < first_end || j < a.count;) {
        const int kind = j == a.count || (i < first_end && a.sorted[i] < a.sorted[j]) ? FIRST_ALONE
                         : i == first_end || a.sorted[j] < a.sorted[i]                ? SECOND_ALONE
                                                                                      : PAIRED;
        if (kind & kept)
            a.out[(*a.total)++] = a.sorted[kind == SECOND_ALONE ? j : i];
        i += kind != SECOND_ALONE;
        j += kind != FIRST_ALONE;
    }
}

void serial_set_union(arrays a) {
    walk_sets(a, FIRST_ALONE | SECOND_ALONE | PAIRED);
}

void serial_set_intersection(arrays a) {
    walk_sets(a, PAIRED);
}

void serial_set_difference(arrays a) {
    walk_sets(a, FIRST_ALONE);
}

void serial_set_symmetric_difference(arrays a) {
    walk_sets(a, FIRST_ALONE | SECOND_ALONE);
}

/* Gives the position of the greatest item that comes after `previous` in descending order, or -1. */
static int64_t next_greatest(arrays a, int64_t previous) {
    int64_t best = -1;
    for (int64_t i = 0; i < a.count; i++) {
        const bool is_after =
            previous < 0 || a.items[i] < a.items[previous] || (a.items[i] == a.items[previous] && i > previous);
        if (is_after && (best < 0 || a.items[i] > a.items[best]))
            best = i;
    }
    return best;
}

void serial_top_k(arrays a) {
    for (int64_t j = 0; j < TOP && j < a.count; j++)
        a.positions[j] = next_greatest(a, j ? a.positions[j - 1] : -1);
}

static void padded_top_k(arrays a) {
    for (int j = 0; j < TOP; j++)
        a.positions[j] = -1;
    serial_top_k(a);
}

/* The median. */
void serial_quantile(arrays a) {
    float *median = a.out, *sorted = a.out = malloc((a.count + 1) * sizeof *sorted);
    serial_sort(a);
    *median = a.count ? (sorted[(a.count - 1) / 2] + sorted[a.count / 2]) / 2 : NAN;
    free(sorted);
}

/* ---- Selections and runs ---- */

void serial_select(arrays a) {
    *a.total = 0;
    for (int64_t i = 0; i < a.count; i++)
        if (a.lengths[i])
            a.out[(*a.total)++] = a.items[i];
}

void serial_partition(arrays a) {
    serial_select(a);
    for (int64_t i = 0; i < a.count; i++)
        if (!a.lengths[i])
            *a.rest++ = a.items[i];
}

void serial_find(arrays a) {
    a.positions[0] = -1;
    for (int64_t i = a.count - 1; i >= 0; i--)
        if (a.items[i] > RARE)
            a.positions[0] = i;
}

void serial_unique(arrays a) {
    *a.total = 0;
    for (int64_t i = 0; i < a.count; i++)
        if (begins_run(a, i))
            a.out[(*a.total)++] = a.sorted[i];
}

void serial_run_length_encode(arrays a) {
    serial_unique(a);
    for (int64_t i = 0, run = -1; i < a.count; i++) {
        if (begins_run(a, i))
            a.positions[++run] = 0;
        a.positions[run]++;
    }
}

void serial_reduce_by_key(arrays a) {
    *a.total = 0;
    for (int64_t i = 0; i < a.count; i++) {
        if (begins_run(a, i))
            a.out[(*a.total)++] = 0;
        a.out[*a.total - 1] += a.items[i];
    }
}

/* ---- Groups ---- */

void serial_distinct(arrays a) {
    bool occurs[2 * GREATEST + 1] = {0};
    for (int64_t i = 0; i < a.count; i++)
        occurs[(int)a.items[i] + GREATEST] = true;
    *a.total = 0;
    for (int item = -GREATEST; item <= GREATEST; item++)
        if (occurs[item + GREATEST])
            a.out[(*a.total)++] = (float)item;
}

void serial_group_reduce(arrays a) {
    *a.total = 0;
    for (int64_t key = 0; key < LENGTHS; key++) {
        float sum = 0;
        bool occurs = false;
        for (int64_t i = 0; i < a.count; i++) {
            occurs |= a.lengths[i] == key;
            sum += a.lengths[i] == key ? a.items[i] : 0;
        }
        if (occurs) {
            a.positions[*a.total] = key;
            a.out[(*a.total)++] = sum;
        }
    }
}

/* ---- Ranges and bins ---- */

void serial_adjacent_difference(arrays a) {
    for (int64_t i = 0; i < a.count; i++)
        a.out[i] = i ? a.items[i] + a.items[i - 1] : a.items[i];
}

void serial_repeat(arrays a) {
    *a.total = 0;
    for (int64_t i = 0; i < a.count; i++)
        for (int64_t j = 0; j < a.lengths[i]; j++)
            a.out[(*a.total)++] = a.items[i];
}

void serial_copy_ranges(arrays a) {
    for (int64_t r = 0; r < a.count; r++)
        for (int64_t j = 0; j < a.lengths[r]; j++)
            a.out[2 * r + j] = a.items[r + j];
}

void serial_reduce_by_index(arrays a) {
    memset(a.out, 0, LENGTHS * sizeof *a.out);
    for (int64_t i = 0; i < a.count; i++)
        a.out[a.lengths[i]] += a.items[i];
}

void serial_long_by_index(arrays a) {
    memset(a.out, 0, PAST_A_TABLE * sizeof *a.out);
    serial_reduce_by_index(a);
}

void serial_histogram(arrays a) {
    memset(a.positions, 0, BINS * sizeof *a.positions);
    for (int64_t i = 0; i < a.count; i++)
        a.positions[((int)a.items[i] + BINNED) * BINS / (2 * BINNED)]++;
}

/* ---- Segments ---- */

enum { AS_MANY_AS_ITEMS = 0 };

static void for_each_segment(arrays a, reference *flat, int results) {
    for (int64_t s = 0; s < a.segments; s++) {
        const int64_t begin = a.offsets[s], first_result = results == AS_MANY_AS_ITEMS ? begin : s * results;
        flat((arrays){.count = a.offsets[s + 1] - begin,
                      .items = a.items + begin,
                      .out = a.out + first_result,
                      .positions = a.positions + first_result});
    }
}

void serial_segmented_reduce(arrays a) {
    for_each_segment(a, serial_reduce, 1);
}

void serial_segmented_arg_min(arrays a) {
    for_each_segment(a, serial_arg_min, 1);
}

void serial_segmented_arg_max(arrays a) {
    for_each_segment(a, serial_arg_max, 1);
}

void serial_segmented_inclusive_scan(arrays a) {
    for_each_segment(a, serial_inclusive_scan, AS_MANY_AS_ITEMS);
}

void serial_segmented_exclusive_scan(arrays a) {
    for_each_segment(a, serial_exclusive_scan, AS_MANY_AS_ITEMS);
}

void serial_segmented_sort(arrays a) {
    for_each_segment(a, serial_sort, AS_MANY_AS_ITEMS);
}

void serial_segmented_arg_sort(arrays a) {
    for_each_segment(a, serial_arg_sort, AS_MANY_AS_ITEMS);
}

void serial_segmented_select(arrays a) {
    a.positions[0] = *a.total = 0;
    for (int64_t r = 0; r < a.segments; r++) {
        for (int64_t i = a.offsets[r]; i < a.offsets[r + 1]; i++)
            if (a.lengths[i])
                a.out[(*a.total)++] = a.items[i];
        a.positions[r + 1] = *a.total;
    }
}

void serial_segmented_top_k(arrays a) {
    for_each_segment(a, padded_top_k, TOP);
}

void serial_column_reduce(arrays a) {
    memset(a.out, 0, COLUMNS * sizeof *a.out);
    for (int64_t i = 0; i < a.count / COLUMNS * COLUMNS; i++)
        a.out[i % COLUMNS] += a.items[i];
}

void serial_column_scan(arrays a) {
    for (int64_t i = 0; i < a.count / COLUMNS * COLUMNS; i++)
        a.out[i] = i < COLUMNS ? a.items[i] : a.out[i - COLUMNS] + a.items[i];
}
