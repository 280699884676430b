#include "folds.h"

#define BY_INDEX(...) (&(wf_reduce_by_index_args){WF_REDUCE_BY_INDEX, __VA_ARGS__})

typedef enum spread { EVEN, IN_THE_LAST_FEW, SKEWED, RISING } spread;

static int64_t draw_bin(spread how, int64_t i, int64_t count, int64_t bins) {
    switch (how) {
    case IN_THE_LAST_FEW:
        return bins - 1 - random_below(bins < 3 ? bins : 3);
    case SKEWED:
        return random_below(1 + (bins - 1) / ((int64_t)1 << random_below(16)));
    case RISING:
        return i * bins / count;
    default:
        return random_below(bins);
    }
}

/* With a few that are dropped. */
static const array *random_bins(int64_t count, spread how, int64_t bins) {
    const int64_t strays[] = {-1, bins, INT64_MIN, (int64_t)1 << 32, 65536 + bins};
    int64_t *chosen = test_alloc(count * sizeof *chosen);
    for (int64_t i = 0; i < count; i++)
        chosen[i] = random_below(50) ? draw_bin(how, i, count, bins) : strays[random_below(COUNT_OF(strays))];
    return input(WF_I64, chosen, count);
}

static void check_fold(const fold *f, const void *init, int64_t count, spread how, int64_t bins) {
    test_note("%ld items in %ld bins, with spread %d", count, bins, how);
    const int mark = test_mark();
    const size_t bytes = f->item_bytes;
    const array *in = fold_input(f, count + 9), *chosen = random_bins(count + 9, how, bins);
    char *totals = test_alloc(bins * bytes);
    int64_t *lengths = test_alloc(bins * sizeof *lengths);
    for (int64_t bin = 0; init && bin < bins; bin++)
        memcpy(totals + bin * bytes, init, bytes);
    for (int64_t i = 0; i < count; i++) {
        const int64_t bin = ITEMS(int64_t, chosen)[i];
        if (bin < 0 || bin >= bins)
            continue;
        if (lengths[bin]++ || init)
            f->combine(f, totals + bin * bytes, in->host + i * bytes);
        else
            memcpy(totals + bin * bytes, in->host + i * bytes, bytes);
    }
    const array *out = output(f->type, bins), *out_lengths = output(WF_I64, bins + 1);
    RUN_ONCE(BY_INDEX(.in = count % 2 ? first_of(in->iter, count) : slice(in, 0, count), .out = out->iter, .op = f->op,
                      .init = init ? wf_constant(test_scope(), f->type, init) : NULL, .drop = 1,
                      .indices = chosen->iter, .out_lengths = init ? NULL : out_lengths->iter));
    CHECK_HOLDS(out, totals, bins);
    CHECK_HOLDS(out_lengths, lengths, init ? 0 : bins);
    test_unwind(mark);
}

static void sweep(fold f, bool with_init) {
    const void *init = with_init ? fold_input(&f, 1)->host : NULL;
    const int64_t counts[] = {0, 1, 32, 129, 4096};
    for (int i = 0; i < COUNT_OF(counts); i++)
        check_fold(&f, init, counts[i], EVEN, 7);
    check_fold(&f, init, MANY, EVEN, 1);
    check_fold(&f, init, MANY + 1, IN_THE_LAST_FEW, 100);
    check_fold(&f, init, 700, EVEN, 5000);
    check_fold(&f, init, 5000, SKEWED, 3000);
    /* On a GPU these take one pass, then one pass and slices, and then two passes. */
    const int64_t sizes[][2] = {{by_device(9001, 70001, 300001), by_device(5000, 30000, 30000)},
                                {by_device(3001, 70001, 70001), by_device(70000, 300000, 3000000)},
                                {by_device(30001, 200001, 3000001), by_device(270000, 1100000, 5000000)}};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (spread how = EVEN; how <= RISING; how++)
            if (!test_device_is("standin") || (i ? how == SKEWED && !init : how != EVEN))
                check_fold(&f, init, sizes[i][0] + how, how, sizes[i][1]);
}

CASE(order_is_kept, sweep(affine_fold(WF_U32, 2), false))
CASE(init_enters_once_on_the_left, sweep(packed_affine_fold(WF_U32), true))
EXTRA_CASE(sums_of_f64, sweep(sum_fold(WF_F64), false))
EXTRA_CASE(sums_of_bytes, sweep(sum_fold(WF_U8), false))

TEST(the_widest_accumulator) {
    skip_on_standin();
    const fold f = affine_fold(WF_U64, 128);
    check_fold(&f, NULL, 40001, EVEN, 255);
}

TEST(more_parts_than_lanes) {
    const fold f = affine_fold(WF_U32, 2);
    check_fold(&f, NULL, by_device(75001, 3000001, 3000001), EVEN, 3);
}

TEST(an_empty_bin_has_the_identity) {
    const array *out = output(WF_I32, 4);
    const wf_iter *in = input(WF_I32, VALUES(int32_t, 5, 7, 3, 9, 1))->iter;
    const wf_iter *chosen = wf_reverse(test_scope(), input(WF_I8, VALUES(int8_t, -1, 3, 0, 3, 0))->iter);
    RUN(BY_INDEX(.in = in, .out = out->iter, .op = wf_builtin(WF_MINIMUM), .indices = chosen, .drop = 1));
    CHECK_HOLDS(out, VALUES(int32_t, 3, INT32_MAX, INT32_MAX, 7));
    RUN(BY_INDEX(.in = in, .out = no_items(WF_I32), .op = wf_builtin(WF_MINIMUM), .indices = chosen, .drop = 1));
}

TEST(the_bits_follow_from_the_items_alone) {
    const int64_t count = MANY, bins = 37;
    const array *in = input(WF_F32, rounding_values(3 * count), 3 * count),
                *chosen = random_bins(3 * count, EVEN, bins);
    const array *first = output(WF_F32, bins), *again = output(WF_F32, bins);
    RUN(BY_INDEX(.in = slice(in, 0, count), .out = first->iter, .op = PLUS, .drop = 1, .indices = chosen->iter));
    float *spaced = test_alloc(2 * count * sizeof *spaced);
    for (int64_t i = 0; i < count; i++)
        spaced[2 * i] = ITEMS(float, in)[i];
    const wf_iter *forms[] = {first_of(in->iter, count),
                              wf_strided(test_scope(), input(WF_F32, spaced, 2 * count)->data, WF_F32, count, 8)};
    for (int i = 0; i < COUNT_OF(forms); i++) {
        test_set(WF_SETTING_THREADS, i ? "1" : "5");
        RUN_ONCE(BY_INDEX(.in = forms[i], .out = again->iter, .op = PLUS, .drop = 1, .indices = chosen->iter));
        CHECK_HOLDS(again, first->host, bins);
    }
}

TEST(scratch_is_bounded_and_grows_with_both_counts) {
    const wf_iter *in = CONSTANT(WF_F32, float, 1), *out = wf_discard(test_scope());
    wf_reduce_by_index_args args = {WF_REDUCE_BY_INDEX, .in = in, .out = out, .op = PLUS,
                                    .indices = wf_counting(test_scope(), WF_I64, NULL, NULL)};
    const wf_plan *plan = plan_for(&args);
    size_t for_fewer_bins[100] = {0};
    for (int64_t bins = 1; bins < (int64_t)1 << 34; bins *= 5) {
        args.out = wf_take(test_scope(), out, bins);
        size_t before = 0, *fewer = for_fewer_bins;
        for (int64_t count = 0; count < WF_MAX_COUNT; count += count / 2 + 1, fewer++) {
            test_note("%ld items in %ld bins", count, bins);
            args.in = wf_take(test_scope(), in, count);
            const size_t bytes = scratch_bytes(plan, &args);
            CHECK(before <= bytes && *fewer <= bytes && bytes < (size_t)(4000000 + 30 * count + 12 * bins));
            before = *fewer = bytes;
        }
    }
}

TEST(the_results_may_be_counted_in_device_memory) {
    const array *out = output(WF_I32, 40000), *lengths = output(WF_I64, 40000);
    array *results = updated(WF_I64, VALUES(int64_t, 3));
    wf_reduce_by_index_args *args =
        BY_INDEX(.in = input(WF_I32, VALUES(int32_t, 5, 7, 3))->iter,
                 .indices = input(WF_I64, VALUES(int64_t, -1, 0, 2))->iter,
                 .out = wf_take_counted(test_scope(), out->iter, results->iter), .op = wf_builtin(WF_MINIMUM),
                 .out_lengths = wf_take_counted(test_scope(), lengths->iter, results->iter), .negative_from_end = 1);
    RUN(args);
    CHECK_HOLDS(out, VALUES(int32_t, 7, INT32_MAX, 3));
    CHECK_HOLDS(lengths, VALUES(int64_t, 1, 0, 2));
    for (int64_t too_few = 0; too_few < 3; too_few += 2) {
        overwrite(results, &too_few, 1);
        CHECK_FAULT(args, WF_FAULT_RESULT_INDEX, "of 'indices' is out of range");
    }
}

/* The scratch is for the capacities, and the route for the counts. */
TEST(counted_results_have_the_same_bits) {
    const int64_t count = MANY, room = by_device(300000, 300000, 9000000), sizes[] = {5, 3000, room / 10};
    const array *in = input(WF_F32, rounding_values(count), count);
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        const array *chosen = random_bins(count, SKEWED, sizes[i]), *known = output(WF_F32, sizes[i]);
        const array *counted = output(WF_F32, room);
        RUN_ONCE(BY_INDEX(.in = in->iter, .out = known->iter, .op = PLUS, .drop = 1, .indices = chosen->iter));
        RUN_ONCE(BY_INDEX(.in = in->iter, .out = first_of(counted->iter, sizes[i]), .op = PLUS, .drop = 1,
                          .indices = chosen->iter));
        CHECK_HOLDS(counted, known->host, sizes[i]);
    }
}

TEST(only_negative_zeros_sum_to_one) {
    const int64_t count = MANY;
    float *values = test_alloc(count * sizeof *values);
    int64_t *chosen = test_alloc(count * sizeof *chosen);
    for (int64_t i = 0; i < count; i++) {
        chosen[i] = i % 2;
        values[i] = i == 4321 ? 0.0F : -0.0F;
    }
    const array *out = output(WF_F32, 3);
    RUN_ONCE(BY_INDEX(.in = input(WF_F32, values, count)->iter, .out = out->iter, .op = PLUS, .drop = 1,
                      .indices = input(WF_I64, chosen, count)->iter));
    CHECK_HOLDS(out, VALUES(float, -0.0F, 0.0F, 0.0F));
}

TEST(refusals) {
    const wf_iter *in = indices(300), *out = output(WF_I64, 4)->iter;
    CHECK_REFUSED(BY_INDEX(.in = in, .out = out, .op = PLUS, .indices = CONSTANT(WF_F32, float, 0)), "not an integer");
    CHECK_REFUSED(BY_INDEX(.in = in, .out = out, .op = PLUS, .indices = indices(299)), "'indices' has length 299");
}

/* ---- More results than a table holds ---- */

enum { TOO_MANY = 40000 };

TEST(a_partition_reads_indices_as_a_table_does) {
    const array *out = output(WF_I32, TOO_MANY);
    array *chosen = updated(WF_I64, VALUES(int64_t, -1, 2, -TOO_MANY, TOO_MANY - 1));
    wf_reduce_by_index_args *args = BY_INDEX(.in = input(WF_I32, VALUES(int32_t, 5, 7, 3, 9))->iter, .out = out->iter,
                                             .op = wf_builtin(WF_MINIMUM), .indices = chosen->iter);
    CHECK_FAULT(args, WF_FAULT_RESULT_INDEX, "reduce_by_index: index -");
    CHECK_INT(wf_last_failure().algorithm, WF_ALGORITHM_REDUCE_BY_INDEX);

    int32_t *least = test_alloc(TOO_MANY * sizeof *least);
    for (int64_t bin = 0; bin < TOO_MANY; bin++)
        least[bin] = bin == 0 ? 3 : bin == 2 ? 7 : bin == TOO_MANY - 1 ? 5 : INT32_MAX;
    args->negative_from_end = 1;
    RUN(args);
    CHECK_HOLDS(out, least, TOO_MANY);

    const int64_t strays[] = {TOO_MANY, -TOO_MANY - 1, (int64_t)1 << 32, INT64_MIN};
    for (int i = 0; i < COUNT_OF(strays); i++) {
        overwrite(chosen, VALUES(int64_t, 0, 1, strays[i], 1));
        CHECK_FAULT(args, WF_FAULT_RESULT_INDEX, "of 'indices' is out of range");
        CHECK_INT(wf_last_failure().value, strays[i]);
    }
    if (test_device_is("standin"))
        return;
    args->indices = input(WF_U64, VALUES(uint64_t, 0, 1, UINT64_MAX, 1))->iter;
    CHECK_FAULT(args, WF_FAULT_RESULT_INDEX, "of 'indices' is out of range");
}

TEST(partitioned_sums_keep_their_digits) {
    skip_on_standin();
    const int64_t count = by_device(0, 2000000, 20000000);
    const array *out = output(WF_F32, TOO_MANY);
    RUN_ONCE(BY_INDEX(.in = wf_take(test_scope(), CONSTANT(WF_F32, float, 0.1F), count), .out = out->iter, .op = PLUS,
                      .indices = wf_strided(test_scope(), input(WF_I64, VALUES(int64_t, 9))->data, WF_I64, count, 0)));
    CHECK_NEAR(ITEMS(float, out)[9], (double)count * 0.1F, 1e-6);
}

TEST(huge_lengths) {
    skip_without_real_card();
    const int64_t count = ((int64_t)1 << 33) + 3;
    const array *out = output(WF_I64, 1), *lengths = output(WF_I64, 1);
    RUN(BY_INDEX(.in = indices(count), .out = out->iter, .op = wf_builtin(WF_MAXIMUM),
                 .indices = CONSTANT(WF_U8, uint8_t, 0), .out_lengths = lengths->iter));
    CHECK_HOLDS(out, VALUES(int64_t, count - 1));
    CHECK_HOLDS(lengths, &count, 1);
}

TEST(huge_numbers_of_results) {
    skip_without_real_card();
    const int64_t bins = ((int64_t)1 << 31) + 100000, count = 1000000;
    const array *in = random_input(WF_U8, count), *out = output(WF_U8, bins);
    int64_t *chosen = test_alloc(count * sizeof *chosen);
    uint8_t *sums = test_alloc(bins);
    for (int64_t i = 0; i < count; i++) {
        chosen[i] = i % 2 ? random_below(bins) : bins - 1 - random_below(200000);
        sums[chosen[i]] += ITEMS(uint8_t, in)[i];
    }
    RUN_ONCE(BY_INDEX(.in = in->iter, .out = out->iter, .op = PLUS, .indices = input(WF_I64, chosen, count)->iter));
    CHECK_HOLDS(out, sums, bins);
}
