/* The CPU sorts numbers as words in vectors, in ways that depend on the threads and the processor. None may change a
 * bit of the result, where equal keys differ in their bits least of all. */
#include "files.h"
#include "fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct numbers {
    const wf_type *type;
    bool descending;
} numbers;

enum {
    SPREAD,
    MANY_TIES,
    ONLY_TIES,
    FEW_VALUES,
    FEW_IN_CLUSTERS,
    FEW_AND_STRAYS,
    EXTREMES,
    HEAVY_TAIL,
    RISING,
    FALLING,
    FALLING_PAST_BOTH_ZEROS,
    ONE_OUT_OF_PLACE,
    SHAPES
};

static double drawn_value(int shape, int64_t i, int64_t n) {
    const double sign = random_below(2) ? 1 : -1, spread = sign * (double)random_below(30000);
    const double tie = random_below(2) ? sign * 0.0 : copysign(nan(random_below(2) ? "0x7000000000000" : "0"), sign);
    const int64_t middle = n / 2, rising = (i - middle) * 30000 / n;
    switch (shape) {
    case MANY_TIES:
        return random_below(3) ? spread : tie;
    case ONLY_TIES:
        return tie;
    case FEW_VALUES:
        return (double)random_below(random_below(2) ? 3 : 300);
    case FEW_IN_CLUSTERS: /* which equal ranges cannot part */
        return random_below(8) ? sign * (double)(20000 + random_below(12)) : tie;
    case FEW_AND_STRAYS:
        return random_below(100) ? sign * (double)(20000 + 2 * random_below(8))
                                 : sign * (double)(19990 + random_below(40));
    case EXTREMES:
        return random_below(50) ? sign * INFINITY : spread;
    case HEAVY_TAIL:
        return (double)(random_below(1LL << 62) >> random_below(62));
    case RISING:
        return (double)rising;
    case FALLING:
        return (double)-rising;
    case FALLING_PAST_BOTH_ZEROS:
        return i > middle ? -(double)rising : (double)-rising;
    case ONE_OUT_OF_PLACE: /* where two threads' shares meet */
        return i == middle ? -30000 : (double)rising;
    default:
        return spread;
    }
}

/* Integers take the nearest value, and 0 for a NaN. */
static void set_number(const wf_type *type, void *items, int64_t i, double value) {
    const int64_t whole = isnan(value) ? 0 : value >= 0x1p63 ? INT64_MAX : value < -0x1p63 ? INT64_MIN : (int64_t)value;
    if (type == WF_F32)
        ((float *)items)[i] = (float)value;
    else if (type == WF_F64)
        ((double *)items)[i] = value;
    else if (type == WF_I64)
        ((int64_t *)items)[i] = whole;
    else
        ((int16_t *)items)[i] = (int16_t)(whole > INT16_MAX ? INT16_MAX : whole < INT16_MIN ? INT16_MIN : whole);
}

static double number_at(const wf_type *type, const void *items, int64_t i) {
    if (type == WF_F32)
        return ((const float *)items)[i];
    if (type == WF_F64)
        return ((const double *)items)[i];
    return type == WF_I64 ? (double)((const int64_t *)items)[i] : ((const int16_t *)items)[i];
}

typedef struct placed {
    double value;
    int32_t position, direction;
} placed;

static int compare_placed(const void *left, const void *right) {
    const placed *a = left, *b = right;
    const int nans = !!isnan(a->value) - !!isnan(b->value);
    const int order = nans ? nans : (a->value > b->value) - (a->value < b->value);
    return order ? order * a->direction : a->position - b->position;
}

typedef struct sample {
    size_t bytes;
    char *items, *sorted;
    int32_t *positions;
} sample;

static sample drawn(numbers kind, int shape, int64_t n) {
    const size_t size = wf_type_size(kind.type), bytes = (size_t)n * size;
    const sample all = {bytes, test_alloc(bytes), test_alloc(bytes), test_alloc((size_t)n * sizeof(int32_t))};
    placed *order = test_alloc((size_t)n * sizeof *order);
    for (int64_t i = 0; i < n; i++) {
        set_number(kind.type, all.items, i, drawn_value(shape, i, n));
        order[i] = (placed){number_at(kind.type, all.items, i), (int32_t)i, kind.descending ? -1 : 1};
    }
    qsort(order, (size_t)n, sizeof *order, compare_placed);
    for (int64_t i = 0; i < n; i++) {
        all.positions[i] = order[i].position;
        memcpy(all.sorted + (size_t)i * size, all.items + (size_t)order[i].position * size, size);
    }
    return all;
}

static void check_sort(numbers kind, const sample *all, int64_t n) {
    wf_scope *s = test_scope();
    void *in = device_copy(all->items, all->bytes), *outs[] = {device_buffer(all->bytes), in};
    for (int i = 0; i < COUNT_OF(outs); i++) {
        const wf_sort_args args = {WF_SORT, .in = wf_array(s, in, kind.type, n),
                                   .out = wf_array(s, outs[i], kind.type, n), .descending = kind.descending};
        CHECK_OK(wf_sort(test_context(), &args));
        CHECK_ITEMS(outs[i], all->sorted, n, wf_type_size(kind.type));
    }
}

static void check_arg_sort(numbers kind, const sample *all, int64_t n) {
    wf_scope *s = test_scope();
    int32_t *positions = device_buffer((size_t)n * sizeof *positions);
    const wf_arg_sort_args args = {WF_ARG_SORT, .in = wf_array(s, all->items, kind.type, n),
                                   .out_index = wf_array(s, positions, WF_I32, n), .descending = kind.descending};
    CHECK_OK(wf_arg_sort(test_context(), &args));
    CHECK_ITEMS(positions, all->positions, n, sizeof *positions);
}

static void check_on_threads(numbers kind, void (*check)(numbers kind, const sample *all, int64_t n)) {
    static const char *const thread_counts[] = {"1", "2", "16"};
    const int64_t n = 600000 / (int64_t)wf_type_size(kind.type) + 4;
    for (int shape = 0; shape < SHAPES; shape++) {
        const int mark = test_mark();
        const sample all = drawn(kind, shape, n);
        for (int k = 0; k < COUNT_OF(thread_counts); k++) {
            test_note("shape %d, %s threads", shape, thread_counts[k]);
            test_set(WF_SETTING_THREADS, thread_counts[k]);
            check(kind, &all, n);
        }
        test_unwind(mark);
    }
}

TEST(threads_change_no_sort_of_numbers) {
    check_on_threads((numbers){WF_F32, false}, check_sort);
    check_on_threads((numbers){WF_F64, true}, check_sort);
    check_on_threads((numbers){WF_I64, false}, check_sort);
    check_on_threads((numbers){WF_I16, true}, check_sort);
}

TEST(threads_change_no_arg_sort_of_reals) {
    check_on_threads((numbers){WF_F64, false}, check_arg_sort);
}

TEST(few_values_are_split_within_the_cache) {
    const numbers kind = {WF_F64, false};
    const int64_t n = 9001;
    for (int shape = ONLY_TIES; shape <= EXTREMES; shape++) {
        test_note("shape %d", shape);
        const sample all = drawn(kind, shape, n);
        check_arg_sort(kind, &all, n);
    }
}

/* Of the whole as one row, whose kernel also holds the flat ones. */
static void check_positions(numbers kind, const sample *all, int64_t n) {
    wf_scope *s = test_scope();
    const int64_t k = 1 + (random_below(n) >> random_below(12));
    int32_t *positions = device_buffer((size_t)k * sizeof *positions);
    const wf_segmented_top_k_args args = {WF_SEGMENTED_TOP_K,
                                          .in = wf_array(s, all->items, kind.type, n),
                                          .segments = wf_row_segments(s, 1, n),
                                          .out_index = wf_array(s, positions, WF_I32, k),
                                          .k = k,
                                          .smallest = !kind.descending};
    CHECK_OK(wf_run(test_context(), &args));
    CHECK_ITEMS(positions, all->positions, k, sizeof *positions);
}

static void check_lengths(numbers kind) {
    for (int64_t n = 1; n < 100000; n += 1 + n / 16 + (n > 600 ? n / 4 : 0)) {
        for (int shape = n > 600 ? (int)random_below(3) : 0; shape<SHAPES; shape += n> 600 ? 3 : 1) {
            const int mark = test_mark();
            test_note("shape %d, %ld numbers", shape, n);
            const sample all = drawn(kind, shape, n);
            check_sort(kind, &all, n);
            check_positions(kind, &all, n);
            test_unwind(mark);
        }
    }
}

TEST(numbers_are_sorted_at_every_length) {
    check_lengths((numbers){WF_F32, false});
    check_lengths((numbers){WF_I64, false});
}

static void use_processor_without(const char *feature) {
#ifndef __x86_64__
    test_skip("only x86-64 has sorts for several kinds of vectors");
#endif
    const char *path = test_format("%s/cc-without-%s", test_directory(), feature);
    write_script(path, test_format("exec cc \"$@\" -mno-%s", feature));
    test_set(WF_SETTING_CC, path);
    wf_cache_unload();
}

TEST(numbers_are_sorted_without_avx512) {
    use_processor_without("avx512f");
    check_lengths((numbers){WF_F32, true});
    check_lengths((numbers){WF_F64, false});
}

TEST(numbers_are_sorted_without_avx2) {
    use_processor_without("avx2");
    check_lengths((numbers){WF_I64, true});
}
