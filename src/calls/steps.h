/* A composite call, unfolded into the calls that it makes. */
#pragma once
#include "calls/request.h"

typedef enum wfi_purpose {
    WFI_FOR_CALL,
    WFI_FOR_QUERY, /* addresses may be made up */
    WFI_FOR_PLAN   /* lengths may be, too */
} wfi_purpose;

typedef struct wfi_listed_step {
    wfi_request request; /* open, and checked as far as the purpose allows; a composite's own steps follow it */
    wf_bit_range bits;   /* where its arguments have any, they point here */
    size_t scratch_at;   /* past the temporaries that are alive */
    wfi_cached *program; /* for whoever runs the steps to set, as is the next */
    size_t scratch_bytes;
    const int64_t *taken;               /* if it begins a route that the host can skip, as in wfi_begin_route */
    struct wfi_listed_step *route_last; /* of that */
    struct wfi_listed_step *next;
} wfi_listed_step;

/* The scratch is a stack: temporaries, and on top of those the scratch of whichever step is running. */
typedef struct wfi_steps {
    wfi_purpose purpose;
    const wfi_target *target;
    void *scratch;
    size_t room; /* of that; temporaries past it get addresses that no memory has */

    wfi_listed_step *first, *last;
    size_t temporary_bytes, most_temporary_bytes;
} wfi_steps;

/* Set the first three fields beforehand, and free the steps whatever this returns. */
wf_status wfi_list_steps(wfi_steps *steps, wfi_request *composite);
void wfi_free_steps(wfi_steps *steps);
