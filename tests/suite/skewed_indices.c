/* Reduce by index and histograms where a few bins get most items, in one table and in many buckets. */
#include "folds.h"
#include "histograms.h"

enum { COUNT = 700001, FEW_BINS = 3000, MANY_BINS = 1000003 };

/* A third each: nearly all in one bin, in rising runs, and in two neighbours. Some are strays. */
static const array *skewed_bins(int64_t bins) {
    int64_t *chosen = test_alloc(COUNT * sizeof *chosen);
    for (int64_t i = 0; i < COUNT; i++) {
        const int64_t usual[] = {bins - 1, i / 100 % bins, bins / 2 + random_below(2)};
        chosen[i] = random_below(10) ? usual[i * 3 / COUNT] : random_below(bins + bins / 8) - 2;
    }
    return input(WF_I64, chosen, COUNT);
}

static void reduce_on_threads(const char *threads, const array *in, const array *chosen, const wf_op *op,
                              const array *out, const array *lengths) {
    test_set(WF_SETTING_THREADS, threads);
    RUN_ONCE((&(wf_reduce_by_index_args){WF_REDUCE_BY_INDEX, .in = in->iter, .out = out->iter, .op = op, .drop = 1,
                                         .indices = chosen->iter, .out_lengths = lengths ? lengths->iter : NULL}));
}

static void check_order(fold f, int64_t bins) {
    skip_on_standin();
    const array *in = fold_input(&f, COUNT), *chosen = skewed_bins(bins);
    char *totals = test_alloc(bins * f.item_bytes);
    int64_t *lengths = test_alloc(bins * sizeof *lengths);
    for (int64_t i = 0; i < COUNT; i++) {
        const int64_t bin = ITEMS(int64_t, chosen)[i];
        if (bin < 0 || bin >= bins)
            continue;
        if (lengths[bin]++)
            f.combine(&f, totals + bin * f.item_bytes, in->host + i * f.item_bytes);
        else
            memcpy(totals + bin * f.item_bytes, in->host + i * f.item_bytes, f.item_bytes);
    }
    const array *out = output(f.type, bins), *out_lengths = output(WF_I64, bins);
    reduce_on_threads("3", in, chosen, f.op, out, out_lengths);
    CHECK_HOLDS(out_lengths, lengths, bins);
    for (int64_t bin = 0; bin < bins; bin++)
        CHECK(!lengths[bin] || !memcmp(out->host + bin * f.item_bytes, totals + bin * f.item_bytes, f.item_bytes));
}

CASE(one_table_keeps_the_order, check_order(affine_fold(WF_U32, 2), FEW_BINS))
CASE(buckets_keep_the_order, check_order(affine_fold(WF_U32, 2), MANY_BINS))
CASE(wide_items_keep_the_order, check_order(affine_fold(WF_U64, 9), MANY_BINS / 20))

TEST(the_bits_do_not_depend_on_the_threads) {
    skip_on_standin();
    const array *in = input(WF_F32, rounding_values(COUNT), COUNT);
    for (int64_t bins = FEW_BINS; bins < MANY_BINS; bins *= 300) {
        const array *chosen = skewed_bins(bins), *first = output(WF_F32, bins), *again = output(WF_F32, bins);
        reduce_on_threads("1", in, chosen, fingerprint(), first, NULL);
        reduce_on_threads("7", in, chosen, fingerprint(), again, NULL);
        CHECK_HOLDS(again, first->host, bins);
    }
}

TEST(counts_of_each_integer) {
    skip_on_standin();
    for (int64_t bins = FEW_BINS; bins < MANY_BINS; bins *= 300)
        check_integer_bins(skewed_bins(bins), 0, bins, bins, true);
}
