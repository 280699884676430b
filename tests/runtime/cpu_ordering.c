/* The CPU's sorts and top-k choose their way by the threads, the alignment and a sample. None may change a result. */
#include "cpu/process.h"
#include "fixture.h"

static const char *const thread_counts[] = {"1", "3", "16"};

enum { UNIFORM, EVERY_WIDTH, ONE_COMMON_KEY, ONE_OUT_OF_PLACE, SHAPES };

static uint64_t key_of(int shape, int64_t i, int64_t n) {
    const uint64_t bits = (uint64_t)random_below(1LL << 62);
    switch (shape) {
    case EVERY_WIDTH:
        return bits >> random_below(62);
    case ONE_COMMON_KEY:
        return random_below(4) ? 1ULL << 61 : bits;
    case ONE_OUT_OF_PLACE:
        return i == n / 2 ? 0 : (uint64_t)i;
    default:
        return bits;
    }
}

/* Pairs that rise strictly cannot repeat a position. */
static void check_sorted(const uint64_t *in, const uint64_t *keys, const uint32_t *positions, int64_t n) {
    for (int64_t i = 0; i < n; i++) {
        CHECK(positions[i] < n && keys[i] == in[positions[i]]);
        CHECK(!i || keys[i - 1] < keys[i] || (keys[i - 1] == keys[i] && positions[i - 1] < positions[i]));
    }
}

/* Enough items to be written in batches, to outputs that begin anywhere in a cache line. */
TEST(threads_and_skew_change_no_radix_sort) {
    const int64_t n = 800011;
    wf_scope *s = test_scope();
    uint64_t *in = test_alloc((size_t)n * sizeof *in);
    for (int shape = 0; shape < SHAPES; shape++) {
        for (int64_t i = 0; i < n; i++)
            in[i] = key_of(shape, i, n);
        for (int k = 0; k < COUNT_OF(thread_counts); k++) {
            const int mark = test_mark();
            test_note("shape %d, %s threads", shape, thread_counts[k]);
            test_set(WF_SETTING_THREADS, thread_counts[k]);
            uint64_t *keys = device_buffer_at((size_t)n * sizeof *keys, (size_t)random_below(8) * sizeof *keys);
            uint32_t *index = device_buffer_at((size_t)n * sizeof *index, (size_t)random_below(16) * sizeof *index);
            const wf_arg_sort_args args = {WF_ARG_SORT, .in = wf_array(s, in, WF_U64, n),
                                           .out_index = wf_array(s, index, WF_U32, n),
                                           .out = wf_array(s, keys, WF_U64, n)};
            CHECK_OK(wf_arg_sort(test_context(), &args));
            check_sorted(in, keys, index, n);
            test_unwind(mark);
        }
    }
}

/* The library and a kernel may come from compilers that pass some arguments differently. */
TEST(clang_takes_the_radix_calls) {
    enum { N = 100000 };
    char path[PATH_MAX];
    if (!wfi_find_program("clang", path))
        test_skip("clang is not installed");
    test_set(WF_SETTING_CC, path);
    wf_cache_unload();
    wf_scope *s = test_scope();
    uint64_t *in = test_alloc(N * sizeof *in), *keys = test_alloc(N * sizeof *keys);
    uint32_t *index = test_alloc(N * sizeof *index);
    for (int64_t i = 0; i < N; i++)
        in[i] = key_of(ONE_COMMON_KEY, i, N);
    const wf_top_k_args args = {WF_TOP_K,
                                .in = wf_array(s, in, WF_U64, N),
                                .out_index = wf_array(s, index, WF_U32, N),
                                .out = wf_array(s, keys, WF_U64, N),
                                .k = N,
                                .smallest = 1};
    CHECK_OK(wf_top_k(test_context(), &args));
    check_sorted(in, keys, index, N);
}

TEST(threads_change_no_permutation_of_a_broken_comparator) {
    const int64_t n = 100003;
    wf_scope *s = test_scope();
    const char *toss = "bool toss(uint32_t a, uint32_t b) { return (a * 40503 ^ b) * 2654435761U >> 31; }";
    const uint32_t *alone = NULL;
    for (int k = 0; k < COUNT_OF(thread_counts); k++) {
        test_set(WF_SETTING_THREADS, thread_counts[k]);
        uint32_t *out = test_alloc((size_t)n * sizeof *out);
        const wf_sort_args args = {WF_SORT, .in = wf_take(s, wf_counting(s, WF_U32, NULL, NULL), n),
                                   .out = wf_array(s, out, WF_U32, n), .less = wf_comparator(s, WF_U32, "toss", toss)};
        CHECK_OK(wf_sort(test_context(), &args));
        if (alone)
            CHECK_ITEMS(out, alone, n, sizeof *out);
        else
            alone = out;
    }
}

/* The first call shows which keys are sampled, since those are read twice. The second has its best keys just there. */
TEST(top_k_recovers_from_a_sample_that_misleads) {
    enum { N = 100000, K = 100 };
    wf_scope *s = test_scope();
    uint32_t *keys = test_alloc(N * sizeof *keys), *reads = test_alloc(N * sizeof *reads), best[K];
    for (uint32_t i = 0; i < N; i++) {
        keys[i] = i;
        reads[i] = 0;
    }
    const wf_type *pointer = wf_pointer(s, WF_U32);
    const wf_type *tables = wf_struct(s, "tables", (wf_field[]){{"keys", pointer, 0}, {"reads", pointer, 0}}, 2);
    const wf_op *key = wf_unary(s, WF_U32, "key", WF_U32,
                                "uint32_t key(const tables *t, uint32_t i) { return t->reads[i]++, t->keys[i]; }");
    const wf_top_k_args args = {WF_TOP_K,
                                .in = wf_take(s, wf_counting(s, WF_U32, NULL, NULL), N),
                                .out_index = wf_array(s, best, WF_U32, K),
                                .k = K,
                                .key = wf_with_state(s, key, tables, (uint32_t *[]){keys, reads}),
                                .smallest = 1};
    CHECK_OK(wf_top_k(test_context(), &args));

    uint32_t sampled = 0, others = N, expected[K];
    for (uint32_t i = 0; i < N; i++) {
        keys[i] = reads[i] > 1 ? sampled++ : others++;
        if (keys[i] < K)
            expected[keys[i]] = i;
    }
    CHECK(sampled >= K && sampled < N / 10);
    CHECK_OK(wf_top_k(test_context(), &args));
    CHECK_ITEMS(best, expected, K, sizeof *best);
}
