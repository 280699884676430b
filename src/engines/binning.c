#include "engines/binning.h"

enum { KIND_BITS = 8, KIND_MASK = (1 << KIND_BITS) - 1 };

int wfi_binning_mode(wfi_binning binning) {
    return (int)(binning.sample | binning.limit << KIND_BITS | binning.tally << 2 * KIND_BITS) | binning.closed
                                                                                                     << 3 * KIND_BITS;
}

static wfi_binning binning_of(const wfi_workload *workload) {
    const int mode = workload->mode;
    return (wfi_binning){(wf_kind)(mode & KIND_MASK), (wf_kind)(mode >> KIND_BITS & KIND_MASK),
                         (wf_kind)(mode >> 2 * KIND_BITS & KIND_MASK), mode >> 3 * KIND_BITS};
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
