#include "algorithms/fold.h"
#include "algorithms/skipping.h"
#include "engines/fold.h"

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_scan_args *args = raw;
    const bool exclusive = args->algorithm == WF_ALGORITHM_EXCLUSIVE_SCAN;
    *job = (wfi_job){
        .in = args->in, .out = args->out, .op = args->op, .init = args->init, .scans = true, .exclusive = exclusive};
    WFI_TRY(wfi_choose_accumulator(scope, job, args->accumulator));
    WFI_TRY(wfi_skip_failing(scope, args->cond, args->flags, job));
    return exclusive ? wfi_check_has_start(args->op, args->init, "an exclusive scan") : WF_OK;
}

#define SCAN(id_, name_)                                                          \
    {                                                                             \
        .id = (id_), .name = (name_), .args_bytes = sizeof(wf_scan_args),         \
        .parameters = {WFI_REQUIRED(wf_scan_args, in, WFI_SEQUENCE_IN),           \
                       WFI_CONDITION(wf_scan_args),                               \
                       WFI_REQUIRED(wf_scan_args, out, WFI_SEQUENCE_OUT),         \
                       WFI_REQUIRED(wf_scan_args, op, WFI_OPERATOR),              \
                       WFI_OPTIONAL(wf_scan_args, init, WFI_VALUE_IN),            \
                       WFI_OPTIONAL(wf_scan_args, accumulator, WFI_TYPE_CHOICE)}, \
        .in_place = true, .engines = WFI_ENGINES(scan), .lower = lower            \
    }

static const wfi_algorithm inclusive_scan_algorithm = SCAN(WF_ALGORITHM_INCLUSIVE_SCAN, "inclusive_scan");
WFI_REGISTER(inclusive_scan_algorithm)
static const wfi_algorithm exclusive_scan_algorithm = SCAN(WF_ALGORITHM_EXCLUSIVE_SCAN, "exclusive_scan");
WFI_REGISTER(exclusive_scan_algorithm)

wf_status wf_inclusive_scan(wf_context *context, const wf_scan_args *args) {
    return wfi_call(&inclusive_scan_algorithm, context, args);
}

wf_status wf_exclusive_scan(wf_context *context, const wf_scan_args *args) {
    return wfi_call(&exclusive_scan_algorithm, context, args);
}
