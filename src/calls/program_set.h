/* The programs that a plan holds, or a composite call while it runs. */
#pragma once
#include "calls/program.h"

typedef struct wfi_held_program {
    wfi_digest key;
    wfi_cached *program;
} wfi_held_program;

/* A zeroed one is empty. */
typedef struct wfi_program_set {
    wfi_held_program *held; /* in the order of adding */
    int count;
} wfi_program_set;

/* NULL if the set lacks the request's program. */
wfi_cached *wfi_program_in(const wfi_program_set *set, const wf_context *context, const wfi_request *request);
/* Acquires the request's program, unless the set has it. */
wf_status wfi_add_program(wfi_program_set *set, wf_context *context, const wfi_request *request, wfi_offer offer);
/* The same for every count: a job that carries positions has one for narrow ones, and then one for wide ones. */
wf_status wfi_add_every_width(wfi_program_set *set, wf_context *context, wfi_request *request, wfi_offer offer);
/* Where several programs are not loaded yet, builds those on threads of their own, and adds them. It may leave any to
 * wfi_add_program. */
wf_status wfi_build_at_once(wfi_program_set *set, wf_context *context, const wfi_request *const *requests, int count);
void wfi_release_programs(wfi_program_set *set);
