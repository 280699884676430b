#include "describe/aggregates.h"

#include "describe/scaled.h"

/* The name gives a marked type its own digest. */
static const wf_type *marked_struct(wf_scope *scope, const char *name, const wf_field *fields, int count,
                                    int partial_of) {
    wf_type *type = (wf_type *)wfi_unchecked_struct(scope, name, fields, count);
    WFI_VET(type, WFI_TYPE);
    type->partial_of = partial_of;
    type->is_positioned = !partial_of;
    return type;
}

const wf_type *wfi_aggregate_type(wf_scope *scope, int kind, const wf_type *item) {
    const wf_type *number = item->family == WFI_COMPLEX ? WF_C128 : WF_F64;
    const wf_field count[] = {{"count", WF_I64, 0}};
    const wf_field mean[] = {{"sum", number, 0}, {"count", WF_I64, 0}};
    const wf_field spread[] = {{"sum", number, 0}, {"count", WF_U64, 0}, {"pivot", number, 0}, {"squares", number, 0}};
    const wf_field end[] = {{"value", item, 0}, {"is_present", WF_BOOL, 0}};
    const wf_field extreme[] = {{"field_0", item, 0}, {"field_1", WF_I64, 0}}; /* as for WFI_FIRST_MINIMUM */
    const char *name = wfi_builtin_op(kind)->builtin->name;
    switch (kind) {
    case WF_AGGREGATE_COUNT:
        return marked_struct(scope, name, count, WFI_COUNT(count), kind);
    case WF_AGGREGATE_MEAN:
        return marked_struct(scope, name, mean, WFI_COUNT(mean), kind);
    case WF_AGGREGATE_VARIANCE:
    case WF_AGGREGATE_DEVIATION:
        return marked_struct(scope, name, spread, WFI_COUNT(spread), kind);
    case WF_AGGREGATE_FIRST:
    case WF_AGGREGATE_LAST:
        return marked_struct(scope, name, end, WFI_COUNT(end), kind);
    default:
        return marked_struct(scope, name, extreme, WFI_COUNT(extreme), kind);
    }
}

const wf_type *wfi_joined_type(wf_scope *scope, const wf_type *const *members, int count) {
    wf_field fields[WF_MAX_MEMBERS];
    for (int i = 0; i < count; i++)
        fields[i] = (wf_field){.type = members[i]};
    return marked_struct(scope, "wf_joined", fields, count, WFI_JOINED);
}

const wf_type *wfi_aggregate_result(const wf_type *partial) {
    if (wfi_is_arg_aggregate(partial->partial_of))
        return WF_I64;
    return wfi_is_spread(partial->partial_of) ? WF_F64 : partial->fields[0].type;
}

const wf_type *wfi_finished_type(wf_scope *scope, const wf_type *accumulator) {
    if (wfi_is_aggregate(accumulator->partial_of))
        return wfi_aggregate_result(accumulator);
    if (wfi_is_scaled(accumulator))
        return wfi_unscaled_type(accumulator);
    const wf_type *fields[WF_MAX_MEMBERS];
    bool differs = accumulator->partial_of;
    for (int i = 0; i < accumulator->field_count; i++) {
        fields[i] = wfi_finished_type(scope, accumulator->fields[i].type);
        WFI_VET(fields[i], WFI_TYPE);
        differs |= fields[i] != accumulator->fields[i].type;
    }
    if (!differs)
        return accumulator;
    return accumulator->partial_of ? wfi_zip_type(scope, fields, accumulator->field_count)
                                   : wfi_with_field_types(scope, accumulator, fields);
}

int wfi_positions_sought(const wf_op *op) {
    int sought = op->builtin && wfi_is_arg_aggregate(op->builtin->kind);
    for (int i = 0; i < op->member_count; i++)
        sought += wfi_positions_sought(op->members[i]);
    return sought;
}

const wf_iter *wfi_with_positions(wf_scope *scope, const wf_op *op, const wf_iter *in, const wf_iter *positions) {
    WFI_VET(in, WFI_ITER);
    if (!wfi_positions_sought(op) || in->type->is_positioned || in->type->partial_of)
        return in;
    const wf_field fields[] = {{"item", in->type, 0}, {"position", WF_I64, 0}};
    const wf_type *positioned = marked_struct(scope, "wf_positioned", fields, WFI_COUNT(fields), 0);
    positions = positions ? wfi_without_length(scope, positions) : wf_counting(scope, WF_I64, NULL, NULL);
    return wf_map(scope, wf_zip2(scope, in, positions), wf_builtin_on(scope, WF_IDENTITY, positioned));
}

static wf_status check_lift_to_members(const wf_type *item, const wf_type *joined) {
    if (item->field_count && item->field_count != joined->field_count)
        return wfi_refuse("%d operators cannot be paired with the %d members of {%s}", joined->field_count,
                          item->field_count, item->name);
    for (int i = 0; i < joined->field_count; i++) {
        if (item->field_count && item->fields[i].length)
            return wfi_refuse("field %d of {%s} is an array, which no operator takes", i, item->name);
        WFI_TRY(wfi_check_conversion(wfi_share_of(item, i), joined->fields[i].type));
    }
    return WF_OK;
}

wf_status wfi_check_lift(const wf_type *from, const wf_type *partial) {
    const wf_type *item = wfi_without_position(from);
    const int kind = partial->partial_of;
    if (kind == WFI_JOINED)
        return check_lift_to_members(item, partial);
    if (kind == WF_AGGREGATE_COUNT)
        return WF_OK;
    return wfi_check_conversion(item, partial->fields[0].type);
}
