/* Nothing here is a plain array. The input is a map that counts the items it is given from outside the segments, the
 * offsets are a map too, and the output is a ledger. */
#include "segmented.h"

typedef struct watched {
    const int64_t *items; /* positive within segments, and 0 outside */
    const array *strays, *cells;
    const wf_iter *in, *out;
    const wf_segments *segments;
} watched;

static watched watch(const cut *c, int64_t results) {
    const char *source = "int64_t pass(uint32_t *const *strays, int64_t x) {\n"
                         "    if (x <= 0)\n"
                         "        wf_atomic_add_u32(*strays, 1);\n"
                         "    return x;\n"
                         "}";
    const int64_t *owners = owners_of(c);
    int64_t *items = test_alloc(c->items * sizeof *items);
    for (int64_t i = 0; i < c->items; i++)
        items[i] = owners[i] < 0 ? 0 : 1 + random_below(500);
    watched w = {items, updated(WF_U32, NULL, 1), updated(WF_I64, NULL, results + 1), .segments = segments_of(c)};
    w.in = wf_map(test_scope(), counted_if_ragged(c, arranged_input(by_item(c), WF_I64, items)),
                  with_pointer(wf_unary(test_scope(), WF_I64, "pass", WF_I64, source), w.strays));
    w.out = ledger(w.cells);
    return w;
}

static void check_once_for_each_segment(const watched *w, const void *results) {
    check_ledger(w->cells, results, w->cells->length - 1);
    CHECK_HOLDS(w->strays, VALUES(uint32_t, 0));
}

static void check_once_within_segments(const watched *w, const cut *c, const int64_t *results) {
    for (int64_t i = 0; i <= c->items; i++)
        CHECK_INT(ITEMS(int64_t, w->cells)[i], i < c->items && w->items[i] ? 1000 + results[i] : 0);
    CHECK_HOLDS(w->strays, VALUES(uint32_t, 0));
}

static void check_reduce(const void *unused, const cut *c) {
    (void)unused;
    const watched w = watch(c, c->segments);
    RUN_ONCE(SEGMENTED_REDUCE(.in = w.in, .segments = w.segments, .out = w.out, .op = PLUS));
    check_once_for_each_segment(&w, reduced_segments(&(folding){.f = sum_fold(WF_I64)}, c, w.items, NULL));
}

static void check_scan(const void *unused, const cut *c) {
    (void)unused;
    const watched w = watch(c, c->items);
    RUN_ONCE(SEGMENTED_INCLUSIVE_SCAN(.in = w.in, .segments = w.segments, .out = w.out, .op = PLUS));
    int64_t *scanned = test_alloc(c->items * sizeof *scanned);
    scan_segments(&(folding){.f = sum_fold(WF_I64)}, c, w.items, NULL, scanned);
    check_once_within_segments(&w, c, scanned);
}

static void check_sort_of_values(const void *unused, const cut *c) {
    (void)unused;
    const watched w = watch(c, c->items);
    const order o = number_order(WF_KIND_I64);
    RUN_ORDERING(c, SEGMENTED_SORT(.in = w.in, .segments = w.segments, .out_values = w.out,
                                   .in_values = wf_counting(test_scope(), WF_I64, NULL, NULL)));
    int64_t *sources = positions_in_segments(&o, c, w.items);
    const int64_t *owners = owners_of(c);
    for (int64_t i = 0; i < c->items; i++)
        if (owners[i] >= 0)
            sources[i] = span_of(c, owners[i]).first + sources[i] * span_of(c, owners[i]).step;
    check_once_within_segments(&w, c, sources);
}

static void check_top_k(const void *unused, const cut *c) {
    (void)unused;
    const int64_t k = c->segments < 10 ? 1500 : 3;
    const watched w = watch(c, c->segments * k);
    const order o = descending(number_order(WF_KIND_I64));
    RUN_ORDERING(c, SEGMENTED_TOP_K(.in = w.in, .segments = w.segments, .out_index = w.out, .k = k));
    check_once_for_each_segment(&w, first_positions(c, positions_in_segments(&o, c, w.items), k));
}

#define RAGGED(check_) try_mixed_lengths((cut_test){.check = (check_)}, MANY_TO_CUT)
#define COLUMNS(check_) try_columns((cut_test){.check = (check_)}, MANY_TO_CUT / 4)

CASE(reduce, RAGGED(check_reduce))
CASE(scan, RAGGED(check_scan))
CASE(sort, RAGGED(check_sort_of_values))
CASE(top_k, RAGGED(check_top_k))
EXTRA_CASE(scan_of_columns, COLUMNS(check_scan))
CARD_CASE(the_rest_of_columns, COLUMNS(check_reduce), COLUMNS(check_sort_of_values), COLUMNS(check_top_k))

TEST(offsets_may_be_counted_out_and_of_two_types) {
    skip_on_standin();
    wf_scope *s = test_scope();
    const wf_iter *begins = wf_take(s, wf_counting(s, WF_U8, NULL, &(uint8_t){3}), 4);
    const wf_iter *ends = wf_counting(s, WF_I16, &(int16_t){2}, &(int16_t){2});
    const array *out = output(WF_I64, 5);
    RUN(SEGMENTED_REDUCE(.in = indices(100), .segments = wf_range_segments(s, begins, ends), .out = out->iter,
                         .op = PLUS));
    CHECK_HOLDS(out, VALUES(int64_t, 0 + 1, 3, 0, 0));
}
