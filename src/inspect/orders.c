/* Tries whether a comparator is a strict weak order, on every pair and triple of some keys. */
#include "inspect/probe.h"

static bool meet(const wfi_samples *samples, int a, int b) {
    return samples->groups[a] == samples->groups[b];
}

/* before[a * count + b] is less(key a, key b). Keys that never meet count as a key and itself. */
static wf_status compare_all(wfi_probe *probe, const wf_op *less, const wf_type *type, const wfi_samples *samples,
                             char **before) {
    wf_scope *scope = &probe->scope;
    const int count = samples->count, pairs = count * count;
    uint8_t firsts[WFI_SAMPLED_KEYS * WFI_SAMPLED_KEYS], seconds[WFI_SAMPLED_KEYS * WFI_SAMPLED_KEYS];
    for (int i = 0; i < pairs; i++) {
        firsts[i] = (uint8_t)(i / count);
        seconds[i] = (uint8_t)(meet(samples, i / count, i % count) ? i % count : i / count);
    }
    const wf_iter *keys = wfi_probe_array(probe, type, samples->items, count);
    const wf_iter *left = wf_permutation(scope, keys, wfi_probe_array(probe, WF_U8, firsts, pairs));
    const wf_iter *right = wf_permutation(scope, keys, wfi_probe_array(probe, WF_U8, seconds, pairs));
    return wfi_probe_read(probe, wf_map(scope, wf_zip2(scope, left, right), less), WF_BOOL, before);
}

static wf_status check_pairs(const char *before, const wfi_samples *samples) {
    const int count = samples->count;
    const int64_t *at = samples->positions;
    for (int a = 0; a < count; a++)
        if (before[a * count + a])
            return wfi_refuse("item %ld comes before itself, as with <= for <", at[a]);
    for (int a = 0; a < count; a++)
        for (int b = 0; b < count; b++)
            if (before[a * count + b] && before[b * count + a])
                return wfi_refuse("items %ld and %ld each come before the other", at[a], at[b]);
    return WF_OK;
}

/* Given asymmetry, this one law is all the rest: if a comes before c, any b comes after a or before c. */
static wf_status check_triples(const char *before, const wfi_samples *samples) {
    const int count = samples->count;
    const int64_t *at = samples->positions;
    for (int a = 0; a < count; a++)
        for (int c = 0; c < count; c++)
            for (int b = 0; b < count && before[a * count + c]; b++)
                if (meet(samples, a, b) && !before[a * count + b] && !before[b * count + c])
                    return wfi_refuse("item %ld comes before item %ld, but item %ld comes neither after the one nor "
                                      "before the other, as with a NaN or a tolerance",
                                      at[a], at[c], at[b]);
    return WF_OK;
}

wf_status wfi_inspect_order(wfi_probe *probe, const wf_op *less, const wfi_population *keys) {
    wfi_samples samples;
    char *before;
    WFI_TRY(wfi_draw_keys(probe, keys, &samples));
    if (!samples.count)
        return WF_OK;
    WFI_TRY(compare_all(probe, less, keys->type, &samples, &before));
    if (check_pairs(before, &samples) != WF_OK || check_triples(before, &samples) != WF_OK)
        return wfi_refuse("{'less'} is '{%s}', which is not a strict order: in {%s}, %s", wfi_op_name(less), keys->name,
                          wf_last_error());
    return WF_OK;
}
