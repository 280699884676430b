#include "tuner/trial.h"

#include "support/log.h"

#include <math.h>

enum { ROUNDS = 3, ROUND_MILLISECONDS = 5, MOST_CALLS = 256 };

static const char *const mix = "uint64_t mix(uint64_t word, uint64_t position) {\n"
                               "    uint64_t x = (word + position + 1) * 0x9e3779b97f4a7c15 ^ position;\n"
                               "    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;\n"
                               "    x = (x ^ x >> 27) * 0x94d049bb133111eb;\n"
                               "    return x ^ x >> 31;\n}\n";

static const wf_iter *words_of(wf_scope *scope, const wfi_trial *trial, const char *array) {
    return wf_array(scope, array, WF_U64, (int64_t)(trial->bytes / sizeof(uint64_t)));
}

static const wf_iter *mixed(wf_scope *scope, const wf_iter *words) {
    const wf_op *op = wf_function(scope, WF_U64, "mix", (const wf_type *[]){WF_U64, WF_U64}, 2, mix);
    return wf_map(scope, wf_zip2(scope, words, wf_counting(scope, WF_U64, NULL, NULL)), op);
}

/* Frees the scope. */
static wf_status run_in(wf_scope *scope, const wfi_trial *trial, const void *args, int calls) {
    wf_status status = WF_OK;
    for (int i = 0; i < calls && status == WF_OK; i++)
        status = wf_run(trial->context, args);
    wf_scope_free(scope);
    return status == WF_OK ? wf_wait(trial->context, NULL) : status;
}

wf_status wfi_trial_open(wfi_trial *trial) {
    WFI_TRY(wf_alloc(trial->context, trial->bytes, (void **)&trial->in));
    WFI_TRY(wf_alloc(trial->context, trial->bytes, (void **)&trial->out));
    WFI_TRY(wf_alloc(trial->context, 2 * sizeof(uint64_t), (void **)&trial->results));
    wf_scope *s = wf_scope_new();
    const wf_iter *out = words_of(s, trial, trial->in), *ones = wf_constant(s, WF_U64, &(uint64_t){1});
    const wf_iter *in = mixed(s, wf_take(s, ones, wf_iter_length(out)));
    return run_in(s, trial, &(wf_transform_args){WF_TRANSFORM, .in = in, .out = out}, 1);
}

void wfi_trial_close(wfi_trial *trial) {
    wf_free(trial->context, trial->in);
    wf_free(trial->context, trial->out);
    wf_free(trial->context, trial->results);
}

static int64_t most_items(const wfi_trial *trial) {
    return (int64_t)trial->bytes / (trial->tunable->item_bytes + trial->tunable->value_bytes);
}

/* Values lie in the second halves of the arrays. */
static wf_status call(const wfi_trial *trial, int64_t count, int calls) {
    wf_scope *s = wf_scope_new();
    const wf_type *type = trial->tunable->item_bytes == 4 ? WF_U32 : WF_U64;
    const wf_iter *in = wf_array(s, trial->in, type, count), *out = wf_array(s, trial->out, type, count);
    const wf_op *plus = wf_builtin(WF_PLUS);
    wf_sort_args sort = {WF_SORT, .in = in, .out = out};
    switch (trial->tunable->engine) {
    case WFI_TUNED_MAP:
        return run_in(s, trial, &(wf_transform_args){WF_TRANSFORM, .in = in, .out = out, .op = wf_builtin(WF_BIT_NOT)},
                      calls);
    case WFI_TUNED_REDUCE:
        return run_in(s, trial, &(wf_reduce_args){WF_REDUCE, .in = in, .out = out, .op = plus}, calls);
    case WFI_TUNED_SCAN:
        return run_in(s, trial, &(wf_scan_args){WF_INCLUSIVE_SCAN, .in = in, .out = out, .op = plus}, calls);
    case WFI_TUNED_SELECT:
        return run_in(
            s, trial,
            &(wf_select_args){WF_SELECT, .in = in, .out = out, .out_count = wf_array(s, trial->results, WF_I64, 1),
                              .cond = wf_unary(s, WF_BOOL, "odd", WF_U64, "bool odd(uint64_t x) { return x & 1; }")},
            calls);
    case WFI_TUNED_RADIX_PAIRS:
        sort.in_values = wf_array(s, trial->in + trial->bytes / 2, type, count);
        sort.out_values = wf_array(s, trial->out + trial->bytes / 2, type, count);
        break;
    case WFI_TUNED_MERGE_SORT:
        sort.less = wf_comparator(s, type, "less",
                                  type == WF_U32 ? "bool less(uint32_t a, uint32_t b) { return a < b; }"
                                                 : "bool less(uint64_t a, uint64_t b) { return a < b; }");
        break;
    default:
        break;
    }
    return run_in(s, trial, &sort, calls);
}

static wf_status add_checksum(const wfi_trial *trial, int64_t count, uint64_t *checksum) {
    wf_scope *s = wf_scope_new();
    const wf_iter *zero = wf_constant(s, WF_U64, &(uint64_t){0});
    WFI_TRY(run_in(s, trial, &(wf_fill_args){WF_FILL, .out = words_of(s, trial, trial->out), .value = zero}, 1));
    WFI_TRY(call(trial, count, 1));
    s = wf_scope_new();
    char *sum = trial->results + sizeof(uint64_t);
    const wf_reduce_args add = {
        WF_REDUCE, .in = mixed(s, words_of(s, trial, trial->out)), .out = wf_array(s, sum, WF_U64, 1),
        .op = wf_commutative(s, wf_binary(s, WF_U64, "add", "uint64_t add(uint64_t a, uint64_t b) { return a + b; }")),
        .init = wf_constant(s, WF_U64, checksum)};
    WFI_TRY(run_in(s, trial, &add, 1));
    WFI_TRY(wf_copy(trial->context, checksum, sum, sizeof *checksum, NULL));
    return wf_wait(trial->context, NULL);
}

wf_status wfi_trial_checksum(const wfi_trial *trial, uint64_t *checksum) {
    *checksum = 0;
    for (int64_t count = most_items(trial) - 1; count > 0; count /= 7)
        WFI_TRY(add_checksum(trial, count, checksum));
    return WF_OK;
}

wf_status wfi_trial_time(const wfi_trial *trial, double *microseconds) {
    double best = INFINITY;
    for (int round = 0, calls = 1; round <= ROUNDS; round++) {
        const double start = wfi_milliseconds();
        WFI_TRY(call(trial, most_items(trial), calls));
        best = fmin(best, (wfi_milliseconds() - start) / calls);
        calls = (int)fmin(ceil(ROUND_MILLISECONDS / best), MOST_CALLS);
    }
    *microseconds = 1000 * best;
    return WF_OK;
}
