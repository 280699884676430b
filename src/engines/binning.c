#include "engines/binning.h"

int64_t wfi_bins(const wfi_run *run) {
    return wfi_extra_length(run->job, WFI_TOTAL);
}

int wfi_channels(const wfi_workload *workload) {
    return workload->item_bytes / (int)wf_primitive(workload->options.histogram.sample)->size;
}

bool wfi_counts_bytes(const wfi_workload *workload) {
    return wfi_channels(workload) == workload->item_bytes;
}

void wfi_define_binning(const wfi_workload *workload, wfi_text *defines) {
    const wfi_binning binning = workload->options.histogram;
    const wf_type *sample = wf_primitive(binning.sample), *limit = wf_primitive(binning.limit);
    bool shared_limits = true;
    for (int extra = WFI_LOWER; extra <= WFI_EDGE; extra++)
        shared_limits &= workload->extra_bytes[extra] <= (int)limit->size;
    wfi_text_addf(defines, "#define WF_SAMPLE %s\n#define WF_LIMIT %s\n", sample->c_name, limit->c_name);
    wfi_define_int(defines, "WF_SAMPLE_BYTES", (int64_t)sample->size);
    wfi_define_int(defines, "WF_CHANNELS", wfi_channels(workload));
    wfi_define_int(defines, "WF_RULERS", shared_limits ? 1 : wfi_channels(workload));
    wfi_define_int(defines, "WF_REAL_SAMPLES", sample->family == WFI_FLOAT);
    wfi_define_int(defines, "WF_REAL_LIMITS", limit->family == WFI_FLOAT);
    wfi_define_int(defines, "WF_REAL_TALLY", binning.tally == WF_KIND_F64);
    wfi_define_int(defines, "WF_CLOSED", binning.closed);
    wfi_define_int(defines, "WF_F32_EDGES", binning.f32_edges);
    wfi_define_int(defines, "WF_F32_STEPS", binning.f32_steps);
}

static bool can_accumulate(const wf_type *total, wf_kind tally) {
    if (tally == WF_KIND_F64)
        return total->kind == WF_KIND_F64;
    return total->family & WFI_INTEGER && (total->size == 4 || total->size == 8);
}

char *wfi_totals_in_output(const wfi_run *run, int *total_bytes) {
    const wfi_workload *workload = &run->program->workload;
    const wf_iter *out = run->job->extras[WFI_TOTAL].description;
    if (out->traits.kind != WFI_ARRAY)
        return NULL;
    const wf_type *type = out->type, *total = type->field_count ? type->fields[0].type : type;
    bool suits = can_accumulate(total, workload->options.histogram.tally);
    suits &= type->size == total->size * (size_t)wfi_channels(workload);
    for (int i = 0; i < type->field_count; i++)
        suits &= wfi_same_type(type->fields[i].type, total);
    char *data = suits ? wfi_dense_data(out, type) : NULL;
    if (data)
        *total_bytes = (int)total->size;
    return data;
}
