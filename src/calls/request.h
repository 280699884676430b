/* One call's arguments, checked and lowered to a job. */
#pragma once
#include "calls/algorithm.h"

typedef struct wfi_args_header {
    WF_ARGS_HEADER;
} wfi_args_header;

typedef union wfi_args {
    char bytes[sizeof(wfi_args_header) + sizeof(void *) * WFI_MAX_PARAMETERS];
    wfi_args_header header;
} wfi_args;

typedef struct wfi_request {
    const wfi_algorithm *algorithm;
    wfi_args args; /* the caller's, extended with zeros */
    int parameter_count;
    const void *arguments[WFI_MAX_PARAMETERS]; /* NULL for a launch number */
    wfi_digest digests[WFI_MAX_PARAMETERS];    /* zero for an absent argument */
    wfi_count count, other_count;
    int64_t out_length;    /* set by wfi_check_lengths */
    wfi_aliasing aliasing; /* set by wfi_check_overlaps */
    bool rows_in_place;    /* likewise */
    int64_t row_length;    /* 0 unless the values are rows */
    wf_scope scope;
    wfi_job job;    /* of an algorithm without engines, only `item` is set: its accumulator */
    bool has_steps; /* they run in place of the job */

    /* A step notes faults under the name of its composite, and on a GPU in the record that the composite was given. */
    wf_algorithm called;
    wf_fault_record *fault_record;
    bool may_take_kept_zeros; /* as in the composite's wfi_queue */

    wfi_scope_room room; /* of `scope` */
} wfi_request;

/* Whether one of the algorithm's own engines can serve the request. */
static inline bool wfi_has_engine(const wfi_request *request) {
    return request->algorithm->lower && !request->row_length;
}

/* Checks all but lengths and addresses. Close the request whatever this returns. */
wf_status wfi_request_open(wfi_request *request, const wfi_algorithm *algorithm, const void *args);
/* Likewise, and if `converts`, an output may narrow the items that are moved to it. */
wf_status wfi_request_open_saved(wfi_request *request, const wfi_algorithm *algorithm, const void *args, bool converts);
/* Lowers again, for positions of 32 or 64 bits. Opening takes the narrower if the counts allow. */
wf_status wfi_request_lower(wfi_request *request, bool wide_index);
/* Whether the job carries positions, and those have 64 bits. Such a job has a kernel of its own. */
bool wfi_has_wide_index(const wfi_request *request);
/* Passes `status` on, with the algorithm's name before its message. */
wf_status wfi_request_close(wfi_request *request, wf_status status);

wf_status wfi_check_lengths(wfi_request *request);
bool wfi_holds_rows(const wfi_request *request, int parameter);
/* How many items the call touches of the iterator of a parameter. After the lengths. */
int64_t wfi_touched_length(const wfi_request *request, int parameter);
/* After the lengths. */
wf_status wfi_check_overlaps(wfi_request *request);
