#include "calls/products.h"

#include "describe/scaled.h"

wf_status wfi_carry_exponents(wf_scope *scope, wfi_job *job) {
    const wf_type *accumulator = job->item;
    if (!job->op || !job->op->builtin || job->op->builtin->kind != WF_MULTIPLIES)
        return WF_OK;
    job->item = wf_partial_type(scope, job->op, accumulator);
    if (job->item == accumulator)
        return WF_OK;
    WFI_TRY(wf_check(job->item));
    if (job->item->size > WF_MAX_ACCUMULATOR_BYTES)
        return wfi_refuse("the accumulator, {%s}, has %zu bytes with its exponents, past the limit of %d",
                          accumulator->name, job->item->size, WF_MAX_ACCUMULATOR_BYTES);
    job->op = wf_builtin(WF_MULTIPLIES);
    /* An array converts what it is given, but an operator in the output must be given a number. */
    const wf_iter *out = job->out;
    if (!wfi_is_array(out) && !(out->type && wfi_is_scaled(out->type)))
        job->out = wf_output_map(scope, out, wf_builtin_on(scope, WF_IDENTITY, accumulator));
    return WF_OK;
}
