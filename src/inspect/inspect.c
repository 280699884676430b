#include "inspect/inspect.h"

#include "inspect/probe.h"

static wf_status inspect(wfi_probe *probe, const wfi_job *job, const wfi_count *count) {
    const wfi_ordering *order = &job->order;
    const wf_segments *segments = job->segmenting.segments;
    if (segments && segments->kind == WFI_RAGGED)
        WFI_TRY(wfi_inspect_offsets(probe, segments, count->capacity));
    if (job->item->size > WF_MAX_ACCUMULATOR_BYTES)
        return WF_OK;
    const wfi_population in = {"'in'", job->in, job->item, *count, job->segmenting};
    if (job->op && job->op->function)
        WFI_TRY(wfi_inspect_fold(probe, job->op, &in));
    if (!order->less)
        return WF_OK;
    WFI_TRY(wfi_inspect_order(probe, order->less, &in));
    if (!order->other)
        return WF_OK;
    const wfi_population other = {"the second input", order->other, job->item, .count = order->other->count};
    return wfi_inspect_order(probe, order->less, &other);
}

wf_status wfi_inspect_job(wf_context *context, void *stream, const wfi_job *job, const wfi_count *count) {
    wfi_probe probe = {.context = context, .stream = stream, .scope.is_internal = true};
    const wf_status status = inspect(&probe, job, count);
    wfi_probe_close(&probe);
    return status;
}
