/* Bounds that miss change no result, so only a count of the reads shows that a sample does its job. */
#include "suite.h"

typedef enum pattern { RANDOM, RISING, RUNS, EQUAL, PATTERNS } pattern;

static const wf_iter *counting_reads(pattern kind, int64_t count, const array *reads) {
    uint32_t *items = test_alloc(count * sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = kind == RANDOM ? random_below(1 << 30) : kind == RISING ? i : kind == RUNS ? i % (count / 4) : 7;
    const char *source = "uint32_t seen(int64_t *const *reads, uint32_t x) { wf_atomic_add_i64(*reads, 1); return x; }";
    const wf_op *seen = with_pointer(wf_unary(test_scope(), WF_U32, "seen", WF_U32, source), reads);
    return wf_map(test_scope(), input(WF_U32, items, count)->iter, seen);
}

/* A `k` of 0 stands for the median. */
static void check_reads(int64_t count, int64_t k) {
    for (pattern kind = 0; kind < PATTERNS; kind++) {
        const int mark = test_mark();
        const array *reads = updated(WF_I64, NULL, 1);
        const wf_iter *in = counting_reads(kind, count, reads), *out = output(WF_F64, k + 1)->iter;
        const wf_segmented_top_k_args top_k = {WF_SEGMENTED_TOP_K, .in = in,
                                               .segments = wf_row_segments(test_scope(), 1, count), .out = out, .k = k};
        const wf_quantile_args median = {WF_QUANTILE, .in = in, .out = out};
        CHECK_OK(wf_run(test_context(), k ? (const void *)&top_k : &median));
        fetch_outputs();
        test_note("%ld reads of %ld items in pattern %d, for a k of %ld", ITEMS(int64_t, reads)[0], count, kind, k);
        CHECK(ITEMS(int64_t, reads)[0] < count * 3 / 2 + 3 * k);
        test_unwind(mark);
    }
}

TEST(a_long_input_is_read_about_once) {
    check_reads(by_device(70001, 3000017, 3000017), 0);
    if (test_device_is("cpu")) /* whose top-k has another method */
        return;
    for (int64_t k = 2; k < 30000; k *= 23)
        check_reads(128256, k);
    check_reads(by_device(300007, 0, 3000017), 100);
}
