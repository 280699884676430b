#include "inspect/inspect.h"

#include "inspect/probe.h"

static const wfi_extra *find_extra(const wfi_job *job, wfi_use use) {
    for (const wfi_extra *extra = job->extras; extra < job->extras + WFI_MAX_EXTRAS; extra++)
        if (extra->name && extra->use == use)
            return extra;
    return NULL;
}

/* What a fold reads in step with its items are keys if it equates them, and otherwise bins. */
static wf_status inspect_fold(wfi_probe *probe, const wfi_job *job, wfi_population in) {
    const wfi_extra *labels = find_extra(job, WFI_READS_IN_STEP), *equality = find_extra(job, WFI_EQUATES);
    if (labels && equality) {
        in.keys = labels->description;
        in.equal = equality->description;
    } else if (labels) {
        in.bins = labels->description;
        in.bin_count = job->out->count.capacity;
    }
    return wfi_inspect_fold(probe, job->op, &in);
}

static wf_status inspect(wfi_probe *probe, const wfi_job *job, const wfi_count *count) {
    const wfi_ordering *order = &job->order;
    if (job->item->size > WF_MAX_ACCUMULATOR_BYTES)
        return WF_OK;
    const wfi_population in = {"'in'", job->in, job->item, *count, .segmenting = job->segmenting};
    if (job->op && job->op->function && !job->marks_absence)
        WFI_TRY(inspect_fold(probe, job, in));
    if (!order->less)
        return WF_OK;
    const bool searches = order->other && order->out_values && !order->in_values;
    if (!searches) /* the keys that are sought never meet each other */
        WFI_TRY(wfi_inspect_order(probe, order->less, &in));
    if (!order->other)
        return WF_OK;
    const wfi_population other = {"the second input", order->other, job->item,
                                  job->segmenting.segments ? *count : order->other->count,
                                  .segmenting = job->segmenting};
    return wfi_inspect_order(probe, order->less, &other);
}

wf_status wfi_inspect_job(wf_context *context, void *stream, const wfi_job *job, const wfi_count *count) {
    wfi_probe probe = {.context = context, .stream = stream, .scope.is_internal = true};
    const wf_status status = inspect(&probe, job, count);
    wfi_probe_close(&probe);
    return status;
}
