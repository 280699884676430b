/* The CPU's engines choose among threads, vector and scalar loops, and kinds of store. None may change a result. */
#include "cpu/process.h"
#include "fixture.h"

typedef struct fold {
    wf_algorithm algorithm;
    const wf_op *op;
} fold;

static const float start = 0.25F;

static float *random_reals(int64_t n) {
    float *x = test_alloc((size_t)n * sizeof *x);
    for (int64_t i = 0; i < n; i++)
        x[i] = (float)(random_below(2001) - 1000) / (float)(1 + random_below(999));
    return x;
}

static void run_fold(fold how, const wf_iter *in, const wf_iter *out) {
    const wf_iter *init =
        how.algorithm == WF_ALGORITHM_EXCLUSIVE_SCAN ? wf_constant(test_scope(), WF_F32, &start) : NULL;
    const wf_reduce_args reduce = {WF_REDUCE, .in = in, .out = out, .op = how.op};
    const wf_scan_args scan = {sizeof scan, how.algorithm, .in = in, .out = out, .op = how.op, .init = init};
    CHECK_OK(wf_run(test_context(), how.algorithm == WF_ALGORITHM_REDUCE ? (const void *)&reduce : &scan));
}

/* Works on copies that start `offset` items past an aligned address and lie `step` items apart. */
static const float *fold_laid_out(fold how, const float *x, int64_t n, int offset, int step) {
    float *in = test_alloc((size_t)(offset + n * step) * sizeof *in),
          *out = test_alloc((size_t)(offset + n * step) * sizeof *in);
    for (int64_t i = 0; i < n; i++)
        in[offset + i * step] = x[i];
    const int64_t stride = step * (int64_t)sizeof *in;
    run_fold(how, wf_strided(test_scope(), in + offset, WF_F32, n, stride),
             wf_strided(test_scope(), out + offset, WF_F32, n, stride));
    for (int64_t i = 0; i < n; i++)
        out[i] = out[offset + i * step];
    return out;
}

/* Calls `check` for reduce and both scans, with the built-in sum and with one that is not known to commute. */
static void for_each_fold(void (*check)(fold how, const float *x, int64_t n), int64_t n) {
    const wf_op *ops[] = {wf_builtin(WF_PLUS),
                          wf_binary(test_scope(), WF_F32, "add", "float add(float a, float b) { return a + b; }")};
    const wf_algorithm algorithms[] = {WF_ALGORITHM_REDUCE, WF_ALGORITHM_INCLUSIVE_SCAN, WF_ALGORITHM_EXCLUSIVE_SCAN};
    const float *x = random_reals(n);
    for (int k = 0; k < COUNT_OF(ops) * COUNT_OF(algorithms); k++) {
        const int mark = test_mark();
        test_note("algorithm %d, operator %d, %lld items", algorithms[k / 2], k % 2, (long long)n);
        check((fold){algorithms[k / 2], ops[k % 2]}, x, n);
        test_unwind(mark);
    }
}

static void check_threads(fold how, const float *x, int64_t n) {
    test_set(WF_SETTING_THREADS, "1");
    const float *alone = fold_laid_out(how, x, n, 0, 1);
    const char *counts[] = {"2", "3", "16"};
    for (int k = 0; k < COUNT_OF(counts); k++) {
        test_set(WF_SETTING_THREADS, counts[k]);
        log_capture();
        CHECK_ITEMS(fold_laid_out(how, x, n, 0, 1), alone, n, sizeof *x);
        CHECK_CONTAINS(log_latest(LOG_LAUNCH), test_format("threads %s,", counts[k]));
    }
}

TEST(threads_change_no_bit) {
    for_each_fold(check_threads, 1000003);
}

static void check_layouts(fold how, const float *x, int64_t n) {
    const float *dense = fold_laid_out(how, x, n, 0, 1);
    CHECK_ITEMS(fold_laid_out(how, x, n, 1, 1), dense, n, sizeof *x);
    CHECK_ITEMS(fold_laid_out(how, x, n, 0, 2), dense, n, sizeof *x);
}

TEST(alignment_and_stride_change_no_bit) {
    const int64_t counts[] = {1, 15, 16, 17, 33, 1000, 16384, 16385, 50001};
    for (int k = 0; k < COUNT_OF(counts); k++)
        for_each_fold(check_layouts, counts[k]);
}

/* Outputs of 32 MiB take streaming stores if they are aligned. */
TEST(streaming_changes_no_bit) {
    const int64_t n = (1 << 23) + 77;
    check_layouts((fold){WF_ALGORITHM_EXCLUSIVE_SCAN, wf_builtin(WF_PLUS)}, random_reals(n), n);
}

static void check_compilers(fold how, const float *x, int64_t n) {
    test_set(WF_SETTING_CC, "gcc");
    const float *by_gcc = fold_laid_out(how, x, n, 0, 1);
    test_set(WF_SETTING_CC, "clang");
    wf_cache_unload();
    CHECK_ITEMS(fold_laid_out(how, x, n, 0, 1), by_gcc, n, sizeof *x);
    wf_cache_unload();
}

TEST(gcc_and_clang_agree) {
    char path[PATH_MAX];
    if (!wfi_find_program("gcc", path) || !wfi_find_program("clang", path))
        test_skip("needs both gcc and clang");
    for_each_fold(check_compilers, 50001);
}

TEST(a_large_transform_streams_to_several_outputs) {
    enum { N = (1 << 22) + 5 };
    uint8_t *narrow = device_buffer_at(N, 16);
    int64_t *wide = device_buffer_at(N * sizeof *wide, 48);
    wf_scope *s = test_scope();
    const wf_iter *index = wf_take(s, wf_counting(s, WF_I64, NULL, NULL), N);
    const wf_transform_args args = {WF_TRANSFORM, .in = wf_zip2(s, index, index),
                                    .out = wf_zip2(s, wf_array(s, narrow, WF_U8, N), wf_array(s, wide, WF_I64, N))};
    CHECK_OK(wf_transform(test_context(), &args));
    for (int64_t i = 0; i < N; i++)
        CHECK(narrow[i] == (uint8_t)i && wide[i] == i);
}

/* A running f32 sum of these would stop growing at 2^21. */
TEST(long_sums_of_f32_stay_accurate) {
    const int64_t n = (1 << 26) + 1;
    const float tenth = 0.1F;
    wf_scope *s = test_scope();
    const wf_iter *in = wf_take(s, wf_constant(s, WF_F32, &tenth), n);
    float total = 0;
    run_fold((fold){WF_ALGORITHM_REDUCE, wf_builtin(WF_PLUS)}, in, wf_array(s, &total, WF_F32, 1));
    CHECK_NEAR(total, (double)n * tenth, 1e-5);

    float *sums = test_alloc((size_t)n * sizeof *sums);
    run_fold((fold){WF_ALGORITHM_INCLUSIVE_SCAN, wf_builtin(WF_PLUS)}, in, wf_array(s, sums, WF_F32, n));
    for (int64_t i = 0; i < n; i += 4099)
        CHECK_NEAR(sums[i], (double)(i + 1) * tenth, 1e-4);
}
