/* Rows as values. tests/python/test_rows.py has the other types and layouts. */
#include "folds.h"

#define BY_INDEX(...) (&(wf_reduce_by_index_args){WF_REDUCE_BY_INDEX, __VA_ARGS__})
#define IN_SEGMENTS(...) (&(wf_segmented_reduce_args){WF_SEGMENTED_REDUCE, __VA_ARGS__})
#define SCAN_IN_SEGMENTS(...) (&(wf_segmented_scan_args){WF_SEGMENTED_EXCLUSIVE_SCAN, __VA_ARGS__})
#define SELECT(...) (&(wf_select_args){WF_SELECT, __VA_ARGS__})

static void combine_rows(const fold *f, char *left, const char *right, int64_t row_length) {
    for (int64_t column = 0; column < row_length; column++)
        f->combine(f, left + column * f->item_bytes, right + column * f->item_bytes);
}

/* Lengths on both sides of those at which a segment gains a level. They leave the first and the last row out. */
static const array *varied_offsets(int64_t *count) {
    const int64_t lengths[] = {0, 1, 30, 64, 0, 65, 31, 32, 33, 1023, 2, 2100, 96, by_device(7, 70001, 2200001)};
    int64_t offsets[COUNT_OF(lengths) + 1] = {1};
    for (int i = 0; i < COUNT_OF(lengths); i++)
        offsets[i + 1] = offsets[i] + lengths[i];
    *count = offsets[COUNT_OF(lengths)] + 1;
    return input(WF_I64, offsets, COUNT_OF(offsets));
}

static void check_segments(const fold *f, int64_t row_length) {
    test_note("rows of %ld", row_length);
    const int mark = test_mark();
    int64_t count;
    const array *offsets = varied_offsets(&count);
    const int64_t segments = offsets->length - 1, row_bytes = row_length * (int64_t)f->item_bytes;
    const array *in = fold_input(f, count * row_length), *inits = fold_input(f, segments * row_length);
    char *totals = test_alloc(segments * row_bytes), *prefixes = test_alloc(count * row_bytes);
    memcpy(totals, inits->host, segments * row_bytes);
    memset(prefixes, POISON, count * row_bytes);
    for (int64_t r = 0; r < segments; r++) {
        for (int64_t i = ITEMS(int64_t, offsets)[r]; i < ITEMS(int64_t, offsets)[r + 1]; i++) {
            memcpy(prefixes + i * row_bytes, totals + r * row_bytes, row_bytes);
            combine_rows(f, totals + r * row_bytes, in->host + i * row_bytes, row_length);
        }
    }
    const wf_segments *cut = wf_offset_segments(test_scope(), offsets->iter);
    const array *out = output(f->type, segments * row_length), *scanned = output(f->type, count * row_length);
    RUN(IN_SEGMENTS(.in = first_of(in->iter, count), .segments = cut, .out = out->iter, .op = f->op,
                    .inits = inits->iter, .row_length = row_length));
    CHECK_HOLDS(out, totals, out->length);
    RUN(SCAN_IN_SEGMENTS(.in = in->iter, .segments = cut, .out = scanned->iter, .op = f->op, .inits = inits->iter,
                         .row_length = row_length));
    CHECK_HOLDS(scanned, prefixes, scanned->length);
    test_unwind(mark);
}

TEST(segments_keep_their_order) {
    const fold f = packed_affine_fold(WF_U32);
    check_segments(&f, 3);
    check_segments(&f, 8);
}

TEST(the_widest_accumulator) {
    skip_without_real_card();
    const fold f = affine_fold(WF_U64, 128);
    const array *in = fold_input(&f, 200 * 5), *out = output(f.type, 5);
    char *totals = test_alloc(5 * f.item_bytes);
    memcpy(totals, in->host, 5 * f.item_bytes);
    for (int i = 1; i < 200; i++)
        combine_rows(&f, totals, in->host + i * 5 * f.item_bytes, 5);
    RUN_ONCE(BY_INDEX(.in = in->iter, .out = out->iter, .op = f.op, .indices = CONSTANT(WF_I32, int32_t, 0),
                      .row_length = 5));
    CHECK_HOLDS(out, totals, 5);
}

/* A plan holds every route, which makes many kernels. */
TEST(a_plan_serves_any_row_length_but_zero) {
    skip_without_real_card();
    const fold f = packed_affine_fold(WF_U32);
    for (int64_t row_length = 1; row_length < 1000; row_length *= 9) {
        const int64_t count = 3001, bins = 40, row_bytes = row_length * (int64_t)f.item_bytes;
        const array *in = fold_input(&f, count * row_length);
        int64_t *chosen = test_alloc(count * sizeof *chosen), *lengths = test_alloc(bins * sizeof *lengths);
        char *totals = test_alloc(bins * row_bytes);
        for (int64_t i = 0; i < count; i++) {
            const int64_t bin = chosen[i] = random_below(random_below(bins + 5) + 1) - 1;
            if (bin >= 0 && bin < bins && lengths[bin]++)
                combine_rows(&f, totals + bin * row_bytes, in->host + i * row_bytes, row_length);
            else if (bin >= 0 && bin < bins)
                memcpy(totals + bin * row_bytes, in->host + i * row_bytes, row_bytes);
        }
        const array *out = output(f.type, bins * row_length), *out_lengths = output(WF_I64, bins);
        wf_reduce_by_index_args *args =
            BY_INDEX(.in = in->iter, .out = out->iter, .op = f.op, .indices = input(WF_I64, chosen, count)->iter,
                     .out_lengths = out_lengths->iter, .drop = 1, .row_length = row_length);
        RUN(args);
        CHECK_HOLDS(out, totals, out->length);
        CHECK_HOLDS(out_lengths, lengths, bins);
        const wf_plan *plan = plan_for(args);
        args->row_length = 0;
        CHECK_FAILS(wf_plan_run(plan, args), WF_ERROR_ARGUMENT, "'row_length' differs");
    }
}

TEST(a_permutation_moves_whole_rows) {
    const array *values = input(WF_I32, VALUES(int32_t, 0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23));
    const array *order = input(WF_I64, VALUES(int64_t, 2, 0, 5, 3));
    const wf_iter *two = slice(order, 0, 2), *rows = wf_row_permutation(test_scope(), values->iter, two, 4);
    const array *out = output(WF_I32, 8), *triples = output(WF_I32, 6);
    RUN(TRANSFORM(.in = rows, .out = out->iter));
    CHECK_HOLDS(out, VALUES(int32_t, 20, 21, 22, 23, 0, 1, 2, 3));
    RUN(TRANSFORM(.in = wf_row_permutation(test_scope(), values->iter, two, 3), .out = triples->iter));
    CHECK_HOLDS(triples, VALUES(int32_t, 12, 13, 20, 0, 1, 2));
    RUN(TRANSFORM(.in = wf_take(test_scope(), wf_offset(test_scope(), rows, 2), 4), .out = triples->iter));
    CHECK_HOLDS(triples, VALUES(int32_t, 22, 23, 0, 1, 1, 2));
    CHECK_FAULT(
        TRANSFORM(.in = wf_row_permutation(test_scope(), values->iter, slice(order, 1, 2), 4), .out = out->iter),
        WF_FAULT_PERMUTATION, "index 5 is out of range");
}

#define CHECK_ARGS_REFUSED(args, part) CHECK_FAILS(wf_check_args(args), WF_ERROR_ARGUMENT, part)

TEST(refusals) {
    const wf_iter *in = imaginary(3, WF_F32, 12), *out = imaginary(1, WF_F32, 6), *bins = imaginary(2, WF_I32, 4);
    CHECK_OK(wf_check_args(BY_INDEX(.in = in, .out = out, .op = PLUS, .indices = bins, .row_length = 3)));
    CHECK_ARGS_REFUSED(BY_INDEX(.in = in, .out = out, .op = PLUS, .indices = bins, .row_length = -1), "outside");
    CHECK_ARGS_REFUSED(BY_INDEX(.in = in, .out = out, .op = PLUS, .indices = bins, .row_length = 5),
                       "'in' has length 12, which is not whole rows of 5");
    CHECK_ARGS_REFUSED(BY_INDEX(.in = in, .out = out, .op = PLUS, .indices = bins, .row_length = 4),
                       "'out' has length 6, which is not whole rows of 4");
    CHECK_ARGS_REFUSED(BY_INDEX(.in = in, .out = out, .op = PLUS, .indices = bins, .row_length = 2),
                       "'indices' has length 4, but needs 6");
    CHECK_ARGS_REFUSED(BY_INDEX(.in = in, .out = wf_take(test_scope(), wf_offset(test_scope(), in, 6), 6), .op = PLUS,
                                .indices = bins, .row_length = 3),
                       "overlaps");
    const wf_segments *three = wf_offset_segments(test_scope(), bins), *even = wf_row_segments(test_scope(), 2, 2);
    CHECK_ARGS_REFUSED(IN_SEGMENTS(.in = in, .segments = three, .out = out, .op = PLUS, .row_length = 3),
                       "'out' has length 6, but needs 9");
    CHECK_ARGS_REFUSED(IN_SEGMENTS(.in = in, .segments = even, .out = out, .op = PLUS, .row_length = 3),
                       "needs segments with offsets");
    CHECK_ARGS_REFUSED(SELECT(.in = in, .out = out, .out_count = bins, .row_length = 3), "needs 'flags'");
    CHECK_ARGS_REFUSED((&(wf_sort_args){WF_SORT, .in = bins, .out = bins, .row_length = 3}), "'in_values' is NULL");
    CHECK_FAULTY(wf_row_permutation(test_scope(), in, bins, 5), "not whole rows of 5");
    CHECK_FAULTY(wf_row_permutation(test_scope(), in, bins, 0), "outside the limits");
    CHECK_FAULTY(wf_row_permutation(test_scope(), in, CONSTANT(WF_I32, int32_t, 0), 3), "endless");
}
