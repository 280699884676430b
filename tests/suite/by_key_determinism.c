/* Keyed sums that round give the same bits, whatever else changes. */
#include "folds.h"
#include "marked_items.h"

typedef struct keyed_floats {
    const wf_op *op;
    const float *items;
    const uint32_t *keys;
    int64_t count, runs;
    const float *totals, *running; /* from the first call */
} keyed_floats;

static void check_same_bits(keyed_floats *x, arrangement how) {
    const trial t = {.count = x->count, .how = how};
    const wf_iter *in = as_counted(t, arranged_input(t, WF_F32, x->items));
    const wf_iter *keys = arranged_input(t, WF_U32, x->keys).iter;
    const arranged totals = arranged_room(t, WF_F32, x->runs), running = arranged_output(t, WF_F32);
    RUN_ONCE(REDUCE_BY_KEY(.in = in, .out = totals.iter, .op = x->op, .keys = keys,
                           .out_count = wf_discard(test_scope()), .truncate = truncates(t)));
    RUN_ONCE(INCLUSIVE_SCAN_BY_KEY(.in = in, .out = running.iter, .op = x->op, .keys = keys));
    if (!x->totals)
        x->totals = ITEMS(float, totals.cells), x->running = ITEMS(float, running.cells);
    CHECK_RECEIVED(totals, x->totals, x->runs);
    CHECK_RECEIVED(running, x->running, x->count);
}

static void check_again(keyed_floats *x, arrangement how) {
    int mark = test_mark();
    check_same_bits(x, how);
    test_unwind(mark);
}

static void check_variations(const void *op, trial t) {
    static const char *const thread_counts[] = {"1", "2", "3", "7"};
    const bool *heads = run_heads(t);
    keyed_floats x = {.op = op,
                      .items = rounding_values(t.count),
                      .keys = keys_for((keying){.type = WF_U32}, heads, t.count),
                      .count = t.count,
                      .runs = count_marks(heads, t.count)};
    check_same_bits(&x, DENSE);
    for (int how = 0; how < ARRANGEMENTS; how++) {
        test_note("%ld items in %ld runs, in arrangement %d", x.count, x.runs, how);
        test_set(WF_SETTING_THREADS, thread_counts[how % COUNT_OF(thread_counts)]);
        check_again(&x, how);
    }
}

static void check_variations_at_several_counts(const wf_op *op) {
    try_once(check_variations, op, FEW_MARKED, 3001, DENSE);
    try_once(check_variations, op, IN_BURSTS, MANY, DENSE);
    try_once(check_variations, op, FAR_APART, by_device(40009, 500009, 9000011), DENSE);
}

CASE(layout_threads_and_the_place_of_the_count_do_not_matter, check_variations_at_several_counts(fingerprint()))
CARD_CASE(nor_do_they_to_sums, check_variations_at_several_counts(PLUS))

TEST(long_runs_are_accurate_and_the_same_every_time) {
    skip_on_standin();
    const int64_t count = by_device(0, 1 << 21, 1 << 24), run = 1000000;
    float *items = test_alloc(count * sizeof *items);
    uint32_t *keys = test_alloc(count * sizeof *keys);
    for (int64_t i = 0; i < count; i++)
        items[i] = 1 / (float)(1 + i % 97), keys[i] = i / run;
    keyed_floats x = {.op = PLUS, .items = items, .keys = keys, .count = count, .runs = count / run + 1};
    check_same_bits(&x, DENSE);
    double exact = 0;
    for (int64_t i = 0; i < count; i++) {
        exact = (i % run ? exact : 0) + items[i];
        CHECK(fabs(x.running[i] - exact) <= 1e-4 * exact);
        if ((i + 1) % run == 0 || i + 1 == count)
            CHECK_NEAR(x.totals[i / run], exact, 1e-4);
    }
    for (int round = 0; round < by_device(0, 2, 10); round++)
        check_again(&x, DENSE);
}
