/* Maps and reduces of every shape and layout, at every alignment. The memory ends with the items. */
#include "views.h"

typedef struct sample {
    const array *memory;
    view v;
    const wf_iter *iter;
    int64_t count;
} sample;

/* A view that one stride walks is described as an array of one axis, if it `is_flat`. */
static sample sample_of(const wf_type *type, view v, bool is_flat) {
    const int64_t skipped = random_below(16), cells = fit(&v) + skipped;
    v.first += skipped;
    const array *memory = random_input(type, cells);
    const wf_iter *iter = is_flat ? slice(memory, skipped, count_of(&v)) : seen(memory->data, type, &v);
    return (sample){memory, v, iter, count_of(&v)};
}

static view small_view(void) {
    view v;
    do
        v = random_view(1 << (2 + random_below(9)), true);
    while (fit(&v) > by_device(60000, 400000, 4000000) || count_of(&v) > by_device(30000, 200000, 2000000));
    return v;
}

static view dense(const view *like) {
    view v = *like;
    for (int64_t k = RANK - 1, stride = 1; k >= 0; stride *= v.shape[k--])
        v.strides[k] = stride;
    return v;
}

static uint64_t item_at(const sample *x, int64_t position) {
    uint64_t item = 0;
    memcpy(&item, x->memory->host + cell_of(&x->v, position) * x->memory->item_bytes, x->memory->item_bytes);
    return item;
}

/* The axes from `first` to `last` are reduced together. */
static void check_reduces(const sample *x, int first, int last) {
    int64_t extents[3] = {1, 1, 1};
    for (int k = 0; k < RANK; k++)
        extents[(k >= first) + (k > last)] *= x->v.shape[k];
    const int64_t length = extents[1], step = extents[2], results = extents[0] * step;
    test_note("%ld matrices of %ld by %ld", extents[0], length, step);
    uint64_t *sums = test_alloc(results * sizeof *sums);
    int64_t *places = test_alloc(results * sizeof *places);
    for (int64_t r = 0; r < results; r++) {
        const int64_t begin = r / step * length * step + r % step;
        for (int64_t k = 0; k < length; k++) {
            sums[r] += item_at(x, begin + k * step);
            places[r] = item_at(x, begin + k * step) > item_at(x, begin + places[r] * step) ? k : places[r];
        }
    }
    const array *out = output(WF_U64, results), *out_index = output(WF_I64, results);
    if (results == 1) {
        RUN_ONCE(REDUCE(.in = x->iter, .out = out->iter, .op = PLUS));
        RUN_ONCE(ARG_MAX(.in = x->iter, .out_index = out_index->iter));
    } else {
        const wf_segments *segments = step == 1 ? wf_row_segments(test_scope(), results, length)
                                                : wf_column_segments(test_scope(), extents[0], length, step);
        RUN_ONCE((&(wf_segmented_reduce_args){WF_SEGMENTED_REDUCE, .in = x->iter, .segments = segments,
                                              .out = out->iter, .op = PLUS}));
        RUN_ONCE((&(wf_segmented_arg_extreme_args){WF_SEGMENTED_ARG_MAX, .in = x->iter, .segments = segments,
                                                   .out_index = out_index->iter}));
    }
    CHECK_HOLDS(out, sums, results);
    CHECK_HOLDS(out_index, places, results);
}

static void check_every_reduce(const wf_type *type, bool is_flat) {
    for (int64_t round = 0; round < by_device(24, 100, 200); round++) {
        const int mark = test_mark(), first = (int)random_below(RANK);
        const view v = small_view();
        const sample x = sample_of(type, is_flat ? dense(&v) : v, is_flat);
        check_reduces(&x, first, first + (int)random_below(RANK - first));
        test_unwind(mark);
    }
}

CASE(reduces_of_bytes, check_every_reduce(WF_U8, true))
CASE(reduces_of_views_of_u16, check_every_reduce(WF_U16, false))
CARD_CASE(reduces_of_u16, check_every_reduce(WF_U16, true))
CARD_CASE(reduces_of_u32, check_every_reduce(WF_U32, true))
CARD_CASE(reduces_of_views_of_bytes, check_every_reduce(WF_U8, false))
CARD_CASE(reduces_of_views_of_u32, check_every_reduce(WF_U32, false))
CARD_CASE(reduces_of_views_of_u64, check_every_reduce(WF_U64, false))

/* Another layout of the same shape, in which no two items meet. */
static view transposed(const view *like) {
    view v = *like;
    const int innermost = (int)random_below(RANK);
    for (int64_t i = 0, stride = 1; i < RANK; i++) {
        const int k = (int)(innermost + RANK - i) % RANK;
        v.strides[k] = stride;
        stride = stride * v.shape[k] + !random_below(3);
    }
    return v;
}

static void check_sums_of_views(const wf_type *left, const wf_type *right) {
    for (int64_t round = 0; round < by_device(20, 100, 200); round++) {
        const int mark = test_mark();
        const view v = small_view();
        const sample a = sample_of(left, v, false), b = sample_of(right, dense(&v), true);
        view written = transposed(&v);
        const int64_t cells = fit(&written), bytes = (int64_t)wf_type_size(right);
        char *expected = random_bytes(cells * bytes);
        const array *out = updated(right, expected, cells);
        for (int64_t i = 0; i < a.count; i++)
            memcpy(expected + cell_of(&written, i) * bytes, &(uint64_t){item_at(&a, i) + item_at(&b, i)}, bytes);
        RUN_ONCE(TRANSFORM(.in = ZIP(a.iter, b.iter), .out = seen(out->data, right, &written),
                           .op = wf_builtin_on(test_scope(), WF_PLUS, right)));
        CHECK_HOLDS(out, expected, cells);
        test_unwind(mark);
    }
}

CASE(sums_of_bytes_and_u16, check_sums_of_views(WF_U8, WF_U16))
CASE(sums_of_u32, check_sums_of_views(WF_U32, WF_U32))
CARD_CASE(sums_of_bytes, check_sums_of_views(WF_U8, WF_U8))
CARD_CASE(sums_of_u16_and_u64, check_sums_of_views(WF_U16, WF_U64))
