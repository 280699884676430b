/* One call's arguments, checked and lowered to a job. */
#pragma once
#include "calls/algorithm.h"

typedef struct wfi_args_header {
    WF_ARGS_HEADER;
} wfi_args_header;

typedef struct wfi_request {
    const wfi_algorithm *algorithm;
    union {
        wfi_args_header header;
        char bytes[sizeof(wfi_args_header) + sizeof(void *) * WFI_MAX_PARAMETERS];
    } args; /* the caller's, extended with zeros */
    int parameter_count;
    const void *arguments[WFI_MAX_PARAMETERS];
    wfi_digest digests[WFI_MAX_PARAMETERS]; /* zero for an absent argument */
    wfi_count count;
    wf_scope scope;
    wfi_job job;
} wfi_request;

/* Checks all but lengths and addresses. Close the request whatever this returns. */
wf_status wfi_request_open(wfi_request *request, const wfi_algorithm *algorithm, const void *args);
/* Passes `status` on, with the algorithm's name before its message. */
wf_status wfi_request_close(wfi_request *request, wf_status status);

wf_status wfi_check_lengths(const wfi_request *request);
/* After the lengths. */
wf_status wfi_check_overlaps(const wfi_request *request);
