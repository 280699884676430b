#include "calls/bools.h"

static inline void make_indirect(wf_scope *scope, const wf_iter **iter, const wf_type *read_as) {
    if (!read_as || !(read_as->family & (WFI_BOOLEAN | WFI_STRUCT)))
        return;
    /* The lowering may have left a failure here, which is reported later. */
    if (*iter && (*iter)->node.class == WFI_ITER && wfi_is_plain(*iter, read_as) && wfi_holds_bool(read_as))
        *iter = wf_map(scope, *iter, wf_builtin(WF_IDENTITY));
}

void wfi_read_bools_indirectly(wf_scope *scope, wfi_job *job) {
    wfi_ordering *order = &job->order;
    make_indirect(scope, &job->in, job->item);
    make_indirect(scope, &order->other, job->item);
    make_indirect(scope, &order->in_values, order->value);
    make_indirect(scope, &order->other_values, order->value);
    for (wfi_extra *extra = job->extras; extra < job->extras + WFI_MAX_EXTRAS; extra++) {
        if (!extra->description || (extra->use != WFI_READS && extra->use != WFI_READS_IN_STEP))
            continue;
        const wf_iter *iter = extra->description;
        make_indirect(scope, &iter, extra->type);
        extra->description = iter;
    }
}

void wfi_fold_bools_as_bytes(wf_scope *scope, wfi_job *job) {
    if (!job->op || !job->op->builtin || !job->op->builtin->gives_bool)
        return;
    const wf_op *to_bool = wf_builtin_on(scope, WF_IDENTITY, WF_BOOL);
    job->op = wf_builtin(job->op->builtin->kind == WF_LOGICAL_AND ? WF_MINIMUM : WF_MAXIMUM);
    job->item = WF_U8;
    job->in = wf_map(scope, job->in, to_bool);
    job->init = job->init ? wf_map(scope, job->init, to_bool) : NULL;
    job->out = wf_output_map(scope, job->out, to_bool);
}
