/* What can be told from a call's arguments alone, without a device. */
#include "calls/composite.h"
#include "describe/scaled.h"

static wf_status check_args(const wfi_algorithm *algorithm, const void *args, wfi_request *request) {
    WFI_TRY(wfi_request_open(request, algorithm, args));
    WFI_TRY(wfi_check_lengths(request));
    WFI_TRY(wfi_check_overlaps(request));
    return request->has_steps ? wfi_check_steps(request) : WF_OK;
}

wf_status wf_check_args(const void *args) {
    const wfi_algorithm *algorithm;
    WFI_TRY(wfi_find_algorithm(__func__, args, &algorithm));
    wfi_request request;
    return wfi_request_close(&request, check_args(algorithm, args, &request));
}

static wf_status accumulator_of(const wfi_request *request, const wf_type **type) {
    for (int i = 0; i < request->parameter_count; i++) {
        if (request->algorithm->parameters[i].role == WFI_TYPE_CHOICE) {
            const wf_type *held = request->job.accumulator ? request->job.accumulator : request->job.item;
            if (held && held->partial_of)
                return wfi_refuse("{%s} keeps its accumulator to itself, and so cannot fold across ranks either",
                                  held->name);
            *type = held ? wfi_unscaled_type(held) : NULL;
            return WF_OK;
        }
    }
    return wfi_refuse("there is no accumulator");
}

wf_status wf_accumulator_type(const void *args, const wf_type **type) {
    if (!type)
        return wfi_refuse("%s: 'type' is NULL", __func__);
    *type = NULL;
    const wfi_algorithm *algorithm;
    WFI_TRY(wfi_find_algorithm(__func__, args, &algorithm));
    wfi_request request;
    const wf_status status = wfi_request_open(&request, algorithm, args);
    return wfi_request_close(&request, status == WF_OK ? accumulator_of(&request, type) : status);
}
