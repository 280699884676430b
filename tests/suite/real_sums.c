/* On every route, running sums of reals never fall, and long sums of f32 keep their digits. */
#include "suite.h"

typedef enum route { FLAT, BY_KEY, BY_INDEX, BY_OFFSETS, BY_ROWS, BY_COLUMNS } route;

/* `width` sums of `length` items each: one after another, or by columns side by side. */
typedef struct sums {
    route way;
    int64_t length, width;
} sums;

static int64_t place_of(sums shape, int64_t sum, int64_t k) {
    return shape.way == BY_COLUMNS ? k * shape.width + sum : sum * shape.length + k;
}

static const wf_iter *owners(sums shape) {
    const int64_t count = shape.length * shape.width;
    int32_t *keys = test_alloc(count * sizeof *keys);
    for (int64_t i = 0; i < count; i++)
        keys[i] = (int32_t)(i / shape.length);
    return input(WF_I32, keys, count)->iter;
}

static const wf_segments *segments_of(sums shape) {
    wf_scope *s = test_scope();
    if (shape.way == BY_OFFSETS)
        return wf_offset_segments(s, wf_take(s, wf_counting(s, WF_I64, NULL, &shape.length), shape.width + 1));
    return shape.way == BY_ROWS ? wf_row_segments(s, shape.width, shape.length)
                                : wf_column_segments(s, 1, shape.length, shape.width);
}

/* Exclusive if there is an `init`. */
static const array *scanned(sums shape, const array *x, const wf_iter *init) {
    const array *out = output(x->type, x->length);
    if (shape.way == FLAT) {
        const uint32_t algorithm = init ? WF_ALGORITHM_EXCLUSIVE_SCAN : WF_ALGORITHM_INCLUSIVE_SCAN;
        const wf_scan_args args = {sizeof args, algorithm, .in = x->iter, .out = out->iter, .op = PLUS, .init = init};
        RUN_ONCE(&args);
    } else if (shape.way == BY_KEY) {
        const uint32_t algorithm = init ? WF_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY : WF_ALGORITHM_INCLUSIVE_SCAN_BY_KEY;
        const wf_scan_by_key_args args = {sizeof args, algorithm,    .in = x->iter,        .out = out->iter,
                                          .op = PLUS,  .init = init, .keys = owners(shape)};
        RUN_ONCE(&args);
    } else {
        const uint32_t algorithm = init ? WF_ALGORITHM_SEGMENTED_EXCLUSIVE_SCAN : WF_ALGORITHM_SEGMENTED_INCLUSIVE_SCAN;
        const wf_segmented_scan_args args = {
            sizeof args,      algorithm,  .in = x->iter, .segments = segments_of(shape),
            .out = out->iter, .op = PLUS, .init = init};
        RUN_ONCE(&args);
    }
    return out;
}

static const array *reduced(sums shape, const array *x, const wf_op *op) {
    const array *out = output(x->type, shape.width);
    const wf_iter *init = CONSTANT(WF_F32, float, 0);
    if (shape.way == FLAT)
        RUN_ONCE(REDUCE(.in = x->iter, .out = out->iter, .op = op));
    else if (shape.way == BY_KEY)
        RUN_ONCE(&((wf_reduce_by_key_args){WF_REDUCE_BY_KEY, .in = x->iter, .out = out->iter, .op = op,
                                           .keys = owners(shape), .out_count = wf_discard(test_scope())}));
    else if (shape.way == BY_INDEX)
        RUN_ONCE(&((wf_reduce_by_index_args){WF_REDUCE_BY_INDEX, .in = x->iter, .out = out->iter, .op = op,
                                             .init = init, .indices = owners(shape)}));
    else
        RUN_ONCE(&((wf_segmented_reduce_args){WF_SEGMENTED_REDUCE, .in = x->iter, .segments = segments_of(shape),
                                              .out = out->iter, .op = op, .init = init}));
    return out;
}

static double real_at(const array *a, int64_t i) {
    return a->type == WF_F32 ? ITEMS(float, a)[i] : ITEMS(double, a)[i];
}

/* Half are zeros, some in long stretches, and the rest differ enough in size for many to vanish in a sum. */
static const array *weights(const wf_type *type, int64_t count) {
    double *wide = test_alloc(count * sizeof *wide);
    float *narrow = test_alloc(count * sizeof *narrow);
    for (int64_t i = 0; i < count; i++) {
        const bool is_zero = random_below(2) || i / 700 % 9 == 4;
        wide[i] = is_zero ? 0 : ldexp((double)random_below(1L << 53), -53 - (int)random_below(4) * 9);
        narrow[i] = (float)wide[i];
    }
    return input(type, type == WF_F32 ? (void *)narrow : wide, count);
}

static void check_rises(sums shape, const wf_type *type, bool exclusive) {
    const int mark = test_mark();
    test_note("%ld sums of %ld items", shape.width, shape.length);
    const array *x = weights(type, shape.length * shape.width);
    const double start = exclusive ? 0.3F : 0;
    const array *out = scanned(shape, x, exclusive ? CONSTANT(WF_F32, float, 0.3F) : NULL);
    for (int64_t sum = 0; sum < shape.width; sum++) {
        long double exact = start;
        double previous = start;
        for (int64_t k = 0; k < shape.length; k++) {
            const double item = k < exclusive ? 0 : real_at(x, place_of(shape, sum, k - exclusive));
            const double result = real_at(out, place_of(shape, sum, k));
            exact += item;
            CHECK(item == 0 ? result == previous : result >= previous);
            CHECK(fabsl(result - exact) <= exact * (type == WF_F32 ? 5e-6 : 1e-12));
            previous = result;
        }
    }
    test_unwind(mark);
}

static void check_route_rises(route way, const wf_type *type, bool exclusive) {
    const int64_t count = by_device(400009, 400009, 20000003);
    const int64_t widths[] = {1, 3, 40, 2000};
    for (int k = 0; k < (way == FLAT ? 1 : COUNT_OF(widths)); k++)
        check_rises((sums){way, (k < 2 ? count : count / 8) / widths[k], widths[k]}, type, exclusive);
    check_rises((sums){way, 5003, 1}, type, exclusive);
}

#define RISES(name, way)                                                                        \
    CASE(sums_##name##_never_fall, check_route_rises(way, WF_F32, false))                       \
    EXTRA_CASE(exclusive_sums_of_f64_##name##_never_fall, check_route_rises(way, WF_F64, true)) \
    CARD_CASE(exclusive_sums_##name##_never_fall, check_route_rises(way, WF_F32, true))         \
    CARD_CASE(sums_of_f64_##name##_never_fall, check_route_rises(way, WF_F64, false))

RISES(of_an_array, FLAT)
RISES(by_key, BY_KEY)
RISES(by_offsets, BY_OFFSETS)
RISES(down_columns, BY_COLUMNS)
CARD_CASE(sums_along_rows_never_fall, check_route_rises(BY_ROWS, WF_F32, false))

/* Equal items round the same way at every step, so their errors add up. */
static void check_accuracy(route way, const wf_op *op) {
    const int64_t count = by_device(200000, 4000000, 20000000), widths[] = {1, 2, 25, 4000};
    float *items = test_alloc(count * sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = 0.1F;
    const array *x = input(WF_F32, items, count);
    for (int w = 0; w < (way == FLAT ? 1 : COUNT_OF(widths)); w++) {
        const int mark = test_mark();
        const sums shape = {way, count / widths[w], widths[w]};
        test_note("%ld sums of %ld items", shape.width, shape.length);
        const array *totals = reduced(shape, x, op);
        for (int64_t sum = 0; sum < shape.width; sum++)
            CHECK(fabs(real_at(totals, sum) / ((double)shape.length * 0.1F) - 1) < 1e-6);
        const array *running = op == PLUS && way != BY_INDEX ? scanned(shape, x, NULL) : NULL;
        for (int64_t k = 0; running && k < shape.length; k++)
            CHECK(fabs(real_at(running, place_of(shape, shape.width - 1, k)) / ((double)(k + 1) * 0.1F) - 1) < 5e-6);
        test_unwind(mark);
    }
}

static const wf_op *own_addition(void) {
    return wf_binary(test_scope(), WF_F32, "add", "float add(float a, float b) { return a + b; }");
}

#define ACCURATE(name, way)                                                \
    EXTRA_CASE(sums_##name##_keep_their_digits, check_accuracy(way, PLUS)) \
    CASE(an_operators_sums_##name##_keep_their_digits, check_accuracy(way, own_addition()))

ACCURATE(of_an_array, FLAT)
ACCURATE(by_key, BY_KEY)
ACCURATE(by_index, BY_INDEX)
ACCURATE(by_offsets, BY_OFFSETS)
ACCURATE(down_columns, BY_COLUMNS)

/* The levels of a subtotal must keep the order of an operator that does not commute. */
TEST(a_long_fold_of_reals_keeps_its_order) {
    const int64_t count = by_device(150000, 3000000, 3000000);
    const wf_type *span = STRUCT("span", {"first", WF_F32, 0}, {"last", WF_F32, 0});
    const wf_op *join = wf_binary(test_scope(), span, "join", SOURCE(span join(span a, span b) {
                                      span c = {a.first, a.last + 1 == b.first ? b.last : NAN};
                                      return c;
                                  }));
    const wf_iter *in = ZIP(indices(count), indices(count)), *zeros = wf_constant(test_scope(), WF_I32, &(int32_t){0});
    const array *by_index = output(span, 1), *by_key = output(span, 1), *by_column = output(span, 1);
    RUN_ONCE(&((wf_reduce_by_index_args){WF_REDUCE_BY_INDEX, .in = in, .out = by_index->iter, .op = join,
                                         .indices = zeros, .out_lengths = wf_discard(test_scope())}));
    RUN_ONCE(&((wf_reduce_by_key_args){WF_REDUCE_BY_KEY, .in = in, .out = by_key->iter, .op = join, .keys = zeros,
                                       .out_count = wf_discard(test_scope())}));
    RUN_ONCE(&((wf_segmented_reduce_args){WF_SEGMENTED_REDUCE, .in = in,
                                          .segments = wf_column_segments(test_scope(), 1, count, 1),
                                          .out = by_column->iter, .op = join}));
    const float whole[] = {0, (float)(count - 1)};
    CHECK_HOLDS(by_index, whole, 1);
    CHECK_HOLDS(by_key, whole, 1);
    CHECK_HOLDS(by_column, whole, 1);
}

/* With the most results that tables take, a GPU has so few warps that each enters over 2^16 rows for one index. */
static void check_order_of_one_crowded_index(void) {
    enum { COUNT = 1 << 28, RESULTS = 16384 };
    typedef struct span {
        int32_t first, last;
        float drifting;
    } span;
    wf_scope *s = test_scope();
    const wf_type *type = STRUCT("span", {"first", WF_I32, 0}, {"last", WF_I32, 0}, {"drifting", WF_F32, 0});
    const wf_op *join = wf_binary(s, type, "join", SOURCE(span join(span a, span b) {
                                      span c = {a.first, a.last + 1 == b.first ? b.last : -9, a.drifting + b.drifting};
                                      return c;
                                  }));
    const wf_iter *positions = wf_take(s, wf_counting(s, WF_I32, NULL, NULL), COUNT);
    const array *out = output(type, RESULTS);
    RUN_ONCE(&((wf_reduce_by_index_args){
        WF_REDUCE_BY_INDEX, .in = ZIP(positions, positions, CONSTANT(WF_F32, float, 0.1F)), .out = out->iter,
        .op = join, .indices = wf_constant(s, WF_I32, &(int32_t){0}), .out_lengths = wf_discard(s)}));
    const span total = ITEMS(span, out)[0];
    CHECK(total.first == 0 && total.last == COUNT - 1);
    CHECK(fabs(total.drifting / ((double)COUNT * 0.1F) - 1) < 2e-6);
}

CARD_CASE(a_crowded_index_keeps_its_order, check_order_of_one_crowded_index())
