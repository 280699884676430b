#include "algorithms/aggregates.h"

#include "algorithms/outputs.h"
#include "describe/aggregates.h"

/* `count` is the most items that a result may have. */
static wf_status check_holds_results(int kind, const wf_iter *out, int64_t count) {
    if (kind != WF_AGGREGATE_COUNT && !wfi_is_arg_aggregate(kind))
        return WF_OK;
    if (kind != WF_AGGREGATE_COUNT)
        WFI_TRY(wfi_check_holds_absence("out", out));
    return count == WF_ENDLESS ? WF_OK : wfi_check_holds("out", out, count - (kind != WF_AGGREGATE_COUNT));
}

static wf_status choose_for_aggregate(wf_scope *scope, const wfi_fold_types *fold, int64_t count,
                                      const wf_type **partial) {
    const wfi_builtin *builtin = fold->op->builtin;
    const int kind = builtin->kind;
    if (fold->init && !fold->init->partial_of && kind != WF_AGGREGATE_LAST)
        return wfi_refuse("{%s} takes no {'init'}", builtin->name);
    WFI_TRY(check_holds_results(kind, fold->out, count));
    if (fold->item->partial_of || (fold->asked && fold->asked->partial_of)) {
        *partial = fold->item->partial_of ? fold->item : fold->asked;
        return WF_OK;
    }
    if (!(fold->item->family & builtin->aggregates))
        return wfi_refuse("{%s} does not apply to {%s}", builtin->name, fold->item->name);
    const bool keeps_item = kind == WF_AGGREGATE_FIRST || kind == WF_AGGREGATE_LAST;
    *partial = wfi_aggregate_type(scope, kind, keeps_item && fold->asked ? fold->asked : fold->item);
    return wf_check(*partial);
}

/* Engines keep the digits of a lone sum of f32, and the exponent of a lone product. A member's type has to. */
static wf_status choose_for_operator(wf_scope *scope, wfi_fold_types *fold, const wf_type **held) {
    fold->item = wfi_finished_type(scope, fold->item);
    WFI_TRY(wf_check(fold->item));
    if (fold->asked)
        WFI_TRY(wf_check(fold->asked = wfi_finished_type(scope, fold->asked)));
    WFI_TRY(wfi_accumulator_for(fold, held));
    const wf_op *op = fold->op;
    if (!op->builtin || (op->operand && op->operand->family & (WFI_BOOLEAN | WFI_INTEGER)))
        return WF_OK;
    const int kind = op->builtin->kind;
    if (kind == WF_PLUS && ((*held)->kind == WF_KIND_F32 || (*held)->kind == WF_KIND_C64))
        *held = (*held)->kind == WF_KIND_F32 ? WF_F64 : WF_C128;
    *held = wf_partial_type(scope, op, *held);
    if (kind == WF_PLUS || kind == WF_MULTIPLIES)
        fold->op = wfi_builtin_op(kind);
    return wf_check(*held);
}

static wf_status check_pairs(const char *argument, const wf_type *type, const wf_op *joined) {
    if (!type || !type->field_count || type->field_count == joined->member_count)
        return WF_OK;
    return wfi_refuse("{'op'} joins %d operators, which cannot be paired with the %d members of {'%s'}",
                      joined->member_count, type->field_count, argument);
}

static wfi_fold_types member_of(const wfi_fold_types *fold, int i) {
    const bool has_out = fold->out->traits.kind == WFI_ZIP && i < fold->out->followers;
    return (wfi_fold_types){.op = fold->op->members[i],
                            .item = wfi_share_of(fold->item, i),
                            .init = fold->init ? wfi_share_of(fold->init, i) : NULL,
                            .asked = fold->asked ? wfi_share_of(fold->asked, i) : NULL,
                            .out = has_out ? wfi_child_iter(fold->out, i) : NULL};
}

static wf_status choose_for_join(wf_scope *scope, wfi_fold_types *fold, int64_t count, const wf_type **partial) {
    const int members = fold->op->member_count;
    WFI_TRY(check_pairs("in", fold->item, fold->op));
    WFI_TRY(check_pairs("init", fold->init, fold->op));
    WFI_TRY(check_pairs("accumulator", fold->asked, fold->op));
    const wf_op *ops[WF_MAX_MEMBERS];
    const wf_type *types[WF_MAX_MEMBERS];
    for (int i = 0; i < members; i++) {
        wfi_fold_types member = member_of(fold, i);
        WFI_TRY(wfi_has_partial_type(member.op) ? choose_for_aggregate(scope, &member, count, &types[i])
                                                : choose_for_operator(scope, &member, &types[i]));
        ops[i] = member.op;
    }
    fold->op = wf_joined(scope, ops, members);
    *partial = wfi_joined_type(scope, types, members);
    WFI_TRY(wf_check(fold->op));
    return wf_check(*partial);
}

wf_status wfi_choose_partial_type(wf_scope *scope, wfi_job *job, const wfi_fold_types *given) {
    wfi_fold_types fold = *given;
    const int64_t count = job->in->count.capacity;
    WFI_TRY(job->op->member_count ? choose_for_join(scope, &fold, count, &job->item)
                                  : choose_for_aggregate(scope, &fold, count, &job->item));
    job->op = fold.op;
    job->in = wfi_with_positions(scope, job->op, job->in, NULL);
    WFI_TRY(wf_check(job->in));
    if (job->out->type && wfi_same_type(job->out->type, job->item))
        return WF_OK;
    const wf_type *finished = wfi_finished_type(scope, job->item);
    job->out = wf_output_map(scope, job->out, wf_builtin_on(scope, WF_IDENTITY, finished));
    return wf_check(job->out);
}

wf_status wfi_count_positions_in_segments(const wf_iter *given, wfi_job *job) {
    if (job->accumulator->partial_of && wfi_is_first_extreme(job->op->builtin)) /* as reduce.c left it */
        job->segmenting.position = ".field_1";
    if (!wfi_positions_sought(job->op) || given->type->is_positioned || given->type->partial_of)
        return WF_OK;
    if (job->scans)
        return wfi_refuse("{WF_AGGREGATE_ARG_MIN} and {WF_AGGREGATE_ARG_MAX} cannot scan segments or an axis");
    job->segmenting.has_own_positions = true;
    return WF_OK;
}
