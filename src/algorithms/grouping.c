#include "algorithms/grouping.h"

#include "algorithms/group_numbering.h"
#include "algorithms/outputs.h"

/* Of a box that the host knows. A type with more than the second gets one only for a long input. */
enum { MOST_KNOWN_CODES = 1 << 16, FEW_CODES = 1 << 8 };

wf_status wfi_check_group_keys(const wf_scope *scope, const char *name, const wf_iter *keys, const char *out_name,
                               const wf_iter *out) {
    if (!wfi_image_bits(keys->type))
        return wfi_refuse("{'%s'} gives {%s}, which holds a pointer and so has no built-in order", name,
                          keys->type->name);
    return wfi_check_keeps(scope, out_name, out, keys, WF_ENDLESS);
}

const wf_iter *wfi_passes_within_range(const wfi_grouping *groups) {
    wf_scope *scope = groups->composer->scope;
    const wf_iter *const operands[] = {wfi_without_length(scope, groups->keys),
                                       wfi_without_length(scope, groups->least_key),
                                       wfi_without_length(scope, groups->greatest_key)};
    const wf_iter *inside = wf_map(scope, wf_zip(scope, operands, 3), wfi_group_operator(groups, WFI_KEY_IS_INSIDE));
    if (!groups->passes)
        return inside;
    return wf_map(scope, wf_zip2(scope, wfi_without_length(scope, groups->passes), inside), wf_builtin(WF_LOGICAL_AND));
}

/* The scratch must not shrink where the table takes over from the sort, so it keeps room for that sort. */
static wf_status group_narrow_keys(const wfi_grouping *groups, const wf_key_box *box, int64_t codes) {
    wfi_composer *composer = groups->composer;
    if (codes <= FEW_CODES)
        return wfi_group_in_box(groups, box, codes);
    const int64_t least_long = wfi_least_numbered(composer->target, wfi_sorts_keys_alone(groups));
    if (wfi_takes_route(composer, composer->count.capacity < least_long))
        WFI_TRY(wfi_group_by_sorting(groups, composer->count));
    if (!wfi_takes_route(composer, composer->count.capacity >= least_long))
        return WF_OK;
    const size_t mark = wfi_mark_temporaries(composer);
    WFI_TRY(
        wf_check(wfi_temporary(composer, WF_U8, (int64_t)wfi_entry_bytes(groups) * least_long * 5 / 2 + (1 << 20))));
    wfi_drop_temporaries(composer, mark);
    return wfi_group_in_box(groups, box, codes);
}

wf_status wfi_compose_groups(wfi_grouping groups) {
    wfi_composer *composer = groups.composer;
    const wf_type *key = groups.keys->type;
    wf_key_box box;
    const int64_t codes = wfi_known_box(key, groups.least_key, groups.greatest_key, MOST_KNOWN_CODES, &box);
    if (codes && !groups.least_key)
        return group_narrow_keys(&groups, &box, codes);
    const bool has_codes = wfi_can_number(key), can_number = has_codes && wfi_affordable_passes(&groups);
    if (groups.least_key) {
        groups.passes = wfi_passes_within_range(&groups);
        if (has_codes && wfi_takes_route(composer, codes))
            WFI_TRY(wfi_group_in_box(&groups, &box, codes));
    }
    const bool numbers =
        can_number && composer->count.capacity >= wfi_least_numbered(composer->target, wfi_sorts_keys_alone(&groups));
    if (can_number && wfi_takes_route(composer, !codes && numbers))
        WFI_TRY(wfi_group_by_numbering(&groups));
    return wfi_takes_route(composer, !codes && !numbers) ? wfi_group_by_sorting(&groups, composer->count) : WF_OK;
}
