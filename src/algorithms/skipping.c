/* No engine knows of skipping. A skipped item is read as one that changes nothing: a built-in's identity, or for other
 * operators an accumulator that is marked as absent. */
#include "algorithms/skipping.h"

#include "algorithms/extras.h"
#include "describe/aggregates.h"

static bool seeks_position(const wf_op *op) {
    return op->builtin && wfi_is_first_extreme(op->builtin);
}

/* The limits of one type are no identity for a minimum or maximum that compares in another. */
static bool has_identity(const wf_op *op, const wf_type *held) {
    if (!op->builtin)
        return false;
    for (int i = 0; i < op->member_count; i++)
        if (!has_identity(op->members[i], held->fields[i].type))
            return false;
    const bool is_extreme = op->builtin->kind == WF_MINIMUM || op->builtin->kind == WF_MAXIMUM;
    return !is_extreme || wfi_same_type(wfi_op_parameter(op, 0, held), held);
}

/* The input's own type where that has the identity too, so that a scan can stage narrow items. */
static const wf_type *type_with_identity(const wfi_job *job) {
    const wf_type *given = job->in->type;
    const int kind = job->op->builtin->kind;
    if (given->family == WFI_HALF)
        return job->scans && job->item == WF_F32 ? given : job->item;
    /* The factors of a product may carry exponents, which the accumulator has yet to be given. */
    return kind == WF_MULTIPLIES || (kind == WF_PLUS && given->family & WFI_NUMBER) ? given : job->item;
}

static wf_status skip_by_identity(wf_scope *scope, const wf_op *cond, const wf_iter *flags, wfi_job *job) {
    static const char zeros[WF_MAX_ACCUMULATOR_BYTES];
    job->in = wfi_skipping(scope, job->in, flags, cond, job->op, type_with_identity(job));
    /* A skipped real is -0.0, which changes no sum, but a sum of no items is +0.0. */
    if (job->op->builtin->kind == WF_PLUS && !job->init)
        job->init = wf_constant(scope, job->item, zeros);
    if (seeks_position(job->op))
        job->out = wfi_after_skipping(scope, job->out, job->op);
    return WF_OK;
}

static wf_status skip_by_marking(wf_scope *scope, const wf_op *cond, const wf_iter *flags, wfi_job *job) {
    const wf_field fields[] = {{"value", job->item, 0}, {"is_present", WF_BOOL, 0}};
    const wf_type *optional = wf_struct(scope, "wf_optional", fields, WFI_COUNT(fields));
    WFI_TRY(wf_check(optional));
    if (optional->size > WF_MAX_ACCUMULATOR_BYTES)
        return wfi_refuse("the accumulator, {%s}, has %zu bytes with the mark of a skipped item, past the limit of %d",
                          job->item->name, optional->size, WF_MAX_ACCUMULATOR_BYTES);
    job->item = optional;
    job->marks_absence = true;
    job->in = wfi_skipping(scope, job->in, flags, cond, NULL, optional);
    job->out = wfi_after_skipping(scope, job->out, NULL);
    return WF_OK;
}

wf_status wfi_skip_failing(wf_scope *scope, const wf_op *cond, const wf_iter *flags, wfi_job *job) {
    if (!cond && !flags)
        return WF_OK;
    WFI_TRY(wf_check(job->in));
    WFI_TRY(wf_check(job->out));
    const wf_type *item = seeks_position(job->op) ? job->in->type->fields[0].type : wfi_without_position(job->in->type);
    wfi_extra unused;
    WFI_TRY(wfi_add_test(&unused, "passes", "cond", cond, flags ? flags->type : item));
    WFI_TRY((has_identity(job->op, job->item) ? skip_by_identity : skip_by_marking)(scope, cond, flags, job));
    WFI_TRY(wf_check(job->in));
    return wf_check(job->out);
}
