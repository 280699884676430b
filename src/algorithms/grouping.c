#include "algorithms/grouping.h"

#include "algorithms/group_numbering.h"
#include "algorithms/outputs.h"

/* A box that the host knows is taken whatever the count, so that of a mere type must be small. */
enum { MOST_CODES_OF_RANGE = 1 << 16, MOST_CODES_OF_TYPE = 1 << 8 };

wf_status wfi_check_group_keys(const wf_scope *scope, const char *name, const wf_iter *keys, const char *out_name,
                               const wf_iter *out) {
    if (!wfi_image_bits(keys->type))
        return wfi_refuse("{'%s'} gives {%s}, which holds a pointer and so has no built-in order", name,
                          keys->type->name);
    return wfi_check_keeps(scope, out_name, out, keys, WF_ENDLESS);
}

static const wf_iter *passes_within_range(const wfi_grouping *groups) {
    wf_scope *scope = groups->composer->scope;
    const wf_iter *const operands[] = {wfi_without_length(scope, groups->keys),
                                       wfi_without_length(scope, groups->least_key),
                                       wfi_without_length(scope, groups->greatest_key)};
    const wf_iter *inside = wf_map(scope, wf_zip(scope, operands, 3), wfi_group_operator(groups, WFI_KEY_IS_INSIDE));
    if (!groups->passes)
        return inside;
    return wf_map(scope, wf_zip2(scope, wfi_without_length(scope, groups->passes), inside), wf_builtin(WF_LOGICAL_AND));
}

wf_status wfi_compose_groups(wfi_grouping groups) {
    wfi_composer *composer = groups.composer;
    const wf_type *key = groups.keys->type;
    wf_key_box box;
    const int64_t codes = wfi_known_box(key, groups.least_key, groups.greatest_key,
                                        groups.least_key ? MOST_CODES_OF_RANGE : MOST_CODES_OF_TYPE, &box);
    if (codes && !groups.least_key)
        return wfi_group_in_box(&groups, &box, codes);
    const bool can_number = wfi_can_number(key);
    if (groups.least_key) {
        groups.passes = passes_within_range(&groups);
        if (can_number && wfi_takes_route(composer, codes))
            WFI_TRY(wfi_group_in_box(&groups, &box, codes));
    }
    const bool numbers = can_number && wfi_numbering_pays(composer, wfi_sorts_keys_alone(&groups));
    if (can_number && wfi_takes_route(composer, !codes && numbers))
        WFI_TRY(wfi_group_by_numbering(&groups));
    return wfi_takes_route(composer, !codes && !numbers) ? wfi_group_by_sorting(&groups, composer->count) : WF_OK;
}
