#include "engines/binning.h"

enum { KIND_BITS = 8, KIND_MASK = (1 << KIND_BITS) - 1 };
enum { CLOSED = 1 << 3 * KIND_BITS, F32_EDGES = CLOSED << 1, F32_STEPS = CLOSED << 2 };

int wfi_binning_mode(wfi_binning binning) {
    const int kinds = (int)(binning.sample | binning.limit << KIND_BITS | binning.tally << 2 * KIND_BITS);
    return kinds | binning.closed * CLOSED | binning.f32_edges * F32_EDGES | binning.f32_steps * F32_STEPS;
}

static wfi_binning binning_of(const wfi_workload *workload) {
    const int mode = workload->mode;
    return (wfi_binning){.sample = (wf_kind)(mode & KIND_MASK),
                         .limit = (wf_kind)(mode >> KIND_BITS & KIND_MASK),
                         .tally = (wf_kind)(mode >> 2 * KIND_BITS & KIND_MASK),
                         .closed = mode & CLOSED,
                         .f32_edges = mode & F32_EDGES,
                         .f32_steps = mode & F32_STEPS};
}

int64_t wfi_bins(const wfi_run *run) {
    return wfi_extra_length(run->job, WFI_TOTAL);
}

int wfi_channels(const wfi_workload *workload) {
    return workload->item_bytes / (int)wf_primitive(binning_of(workload).sample)->size;
}

bool wfi_counts_bytes(const wfi_workload *workload) {
    return wfi_channels(workload) == workload->item_bytes;
}

void wfi_define_binning(const wfi_workload *workload, wfi_text *defines) {
    const wfi_binning binning = binning_of(workload);
    const wf_type *sample = wf_primitive(binning.sample), *limit = wf_primitive(binning.limit);
    bool shared_limits = true;
    for (int extra = WFI_LOWER; extra <= WFI_EDGE; extra++)
        shared_limits &= workload->extra_bytes[extra] <= (int)limit->size;
    wfi_text_addf(defines,
                  "#define WF_SAMPLE %s\n#define WF_SAMPLE_BYTES %zu\n#define WF_CHANNELS %d\n#define WF_RULERS %d\n"
                  "#define WF_LIMIT %s\n#define WF_REAL_LIMITS %d\n#define WF_REAL_TALLY %d\n#define WF_CLOSED %d\n",
                  sample->c_name, sample->size, wfi_channels(workload), shared_limits ? 1 : wfi_channels(workload),
                  limit->c_name, limit->family == WFI_FLOAT, binning.tally == WF_KIND_F64, binning.closed);
    wfi_text_addf(defines, "#define WF_REAL_SAMPLES %d\n#define WF_F32_EDGES %d\n#define WF_F32_STEPS %d\n",
                  sample->family == WFI_FLOAT, binning.f32_edges, binning.f32_steps);
}

char *wfi_totals_in_output(const wfi_run *run, int *total_bytes) {
    const wfi_workload *workload = &run->program->workload;
    const wf_iter *out = run->job->extras[WFI_TOTAL].description;
    if (out->traits.kind != WFI_ARRAY)
        return NULL;
    const wf_type *type = out->type, *total = type->field_count ? type->fields[0].type : type;
    bool suits = binning_of(workload).tally == WF_KIND_F64
                     ? total->kind == WF_KIND_F64
                     : total->family & WFI_INTEGER && (total->size == 4 || total->size == 8);
    suits &= type->size == total->size * (size_t)wfi_channels(workload);
    for (int i = 0; i < type->field_count; i++)
        suits &= wfi_same_type(type->fields[i].type, total);
    char *data = suits ? wfi_dense_data(out, type) : NULL;
    if (data)
        *total_bytes = (int)total->size;
    return data;
}
