#pragma once
#include "calls/program_set.h"

enum { WFI_MAX_ARCHITECTURES = 32 };

struct wf_plan {
    wf_context *context; /* NULL for a plan that can only be saved */
    const wfi_algorithm *algorithm;
    wfi_digest digests[WFI_MAX_PARAMETERS];
    wfi_text description; /* as saved */
    bool converts;        /* as for wfi_request_open_saved */
    bool has_steps;
    /* For each architecture: the job's, by wfi_has_wide_index, and then the steps'. */
    wfi_program_set programs;
};

/* What a saved plan says besides its arguments. It is zeroed for a new plan. */
typedef struct wfi_plan_origin {
    wfi_offer offer; /* tried before compiling */
    bool converts;   /* as for wfi_request_open_saved */
    bool has_steps;  /* by its lengths, which were not saved */
} wfi_plan_origin;

wf_status wfi_plan_create(const wfi_algorithm *algorithm, wf_context *context, const void *args, wfi_plan_origin origin,
                          wf_plan **plan);
/* Refuses a NULL `plan` of the public function `caller`, and otherwise clears it. */
wf_status wfi_clear_plan(const char *caller, wf_plan **plan);
/* Whether `args` select another kernel than the plan's. Those that no plan would take do not. */
bool wfi_needs_another_plan(const wf_plan *plan, const void *args);
