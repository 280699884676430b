/* Running the one-call form and plans. They differ only in where the program comes from. */
#include "calls/composite.h"
#include "calls/plan.h"
#include "inspect/inspect.h"
#include "support/nvtx.h"
#include "support/settings.h"

static wf_status inspect(wf_context *context, const wfi_request *request) {
    const wfi_args_header *header = &request->args.header;
    const wfi_parameter *parameters = request->algorithm->parameters;
    WFI_TRY(wfi_inspect_address(context, "scratch", header->scratch_bytes ? header->scratch : NULL));
    for (int i = 0; i < request->parameter_count; i++)
        if (wfi_takes_description(parameters[i].role))
            WFI_TRY(wfi_inspect_addresses(context, parameters[i].name, request->arguments[i]));
    return wfi_has_engine(request) ? wfi_inspect_job(context, header->stream, &request->job, &request->count) : WF_OK;
}

static wf_status check_memory(wf_context *context, wfi_request *request) {
    WFI_TRY(wfi_check_overlaps(request));
    const wfi_backend *backend = context->backend;
    if (!wfi_debugging(WFI_DEBUG_CHECK))
        return WF_OK;
    bool captured = false;
    if (backend->is_captured)
        WFI_TRY(backend->is_captured(context, request->args.header.stream, &captured));
    return captured ? WF_OK : inspect(context, request);
}

static wf_status call_once(const wfi_algorithm *algorithm, wf_context *context, const void *args,
                           wfi_request *request) {
    WFI_TRY(wfi_request_open(request, algorithm, args));
    if (!context)
        return wfi_refuse("'context' is NULL");
    WFI_TRY(wfi_check_lengths(request));
    WFI_TRY(check_memory(context, request));
    WFI_TRY(wfi_take_preferred_steps(context, request, NULL));
    if (request->has_steps)
        return wfi_run_steps(context, request, NULL);
    wfi_cached *program;
    WFI_TRY(wfi_program_acquire(context, request, (wfi_offer){0}, &program));
    const wf_status status = wfi_program_run(context, program, request);
    wfi_cache_release(program);
    return status;
}

wf_status wfi_call(const wfi_algorithm *algorithm, wf_context *context, const void *args) {
    wfi_request request;
    wfi_range_push(algorithm->name);
    const wf_status status = call_once(algorithm, context, args, &request);
    wfi_range_pop();
    return wfi_request_close(&request, status);
}

wf_status wf_run(wf_context *context, const void *args) {
    const wfi_algorithm *algorithm;
    WFI_TRY(wfi_find_algorithm(__func__, args, &algorithm));
    return wfi_call(algorithm, context, args);
}

/* The name of the first argument that would select another kernel, or NULL. */
static const char *first_difference(const wf_plan *plan, const wfi_request *request) {
    for (int i = 0; i < request->parameter_count; i++)
        if (!wfi_digest_equal(request->digests[i], plan->digests[i]))
            return plan->algorithm->parameters[i].name;
    return NULL;
}

bool wfi_needs_another_plan(const wf_plan *plan, const void *args) {
    wfi_request request;
    const bool differs = wfi_request_open_saved(&request, plan->algorithm, args, plan->converts) == WF_OK &&
                         first_difference(plan, &request);
    (void)wfi_request_close(&request, WF_OK);
    return differs;
}

static wf_status open_planned(const wf_plan *plan, const void *args, wfi_request *request) {
    WFI_TRY(wfi_request_open_saved(request, plan->algorithm, args, plan->converts));
    if (!plan->context)
        return wfi_refuse("a plan from wf_plan_compile has no device: save it, and load it on a context");
    const char *different = first_difference(plan, request);
    if (different)
        return wfi_refuse("{'%s'} differs from {the plan's} in type, operator or structure", different);
    return wfi_check_lengths(request);
}

static wfi_cached *program_of_job(const wf_plan *plan, const wfi_request *request) {
    return plan->programs.held[wfi_has_wide_index(request)].program;
}

/* Steps may stop where positions widen, but the scratch must not shrink there. */
static wf_status measure_preferred_steps(const wf_plan *plan, wfi_request *request, size_t *bytes) {
    const wfi_target *target = &plan->context->target;
    if (request->count.capacity > UINT32_MAX && !wfi_prefers_steps(request, target)) {
        request->count.capacity = UINT32_MAX;
        WFI_TRY(wfi_request_lower(request, false));
    }
    return wfi_prefers_steps(request, target) ? wfi_steps_scratch_bytes(plan->context, request, &plan->programs, bytes)
                                              : WF_OK;
}

static wf_status measure_planned(const wf_plan *plan, const void *args, wfi_request *request, size_t *bytes) {
    WFI_TRY(open_planned(plan, args, request));
    (void)wfi_check_overlaps(request); /* for the aliasing alone: a query's addresses may be made up */
    if (request->has_steps)
        return wfi_steps_scratch_bytes(plan->context, request, &plan->programs, bytes);
    *bytes = wfi_program_scratch_bytes(plan->context, program_of_job(plan, request), request);
    size_t for_steps = 0;
    if (plan->has_steps && plan->algorithm->prefers_steps)
        WFI_TRY(measure_preferred_steps(plan, request, &for_steps));
    *bytes = for_steps > *bytes ? for_steps : *bytes;
    return WF_OK;
}

wf_status wf_plan_scratch_bytes(const wf_plan *plan, const void *args, size_t *bytes) {
    if (!plan || !bytes)
        return wfi_refuse("%s: '%s' is NULL", __func__, plan ? "bytes" : "plan");
    wfi_request request;
    return wfi_request_close(&request, measure_planned(plan, args, &request, bytes));
}

static wf_status run_planned(const wf_plan *plan, const void *args, wfi_request *request) {
    WFI_TRY(open_planned(plan, args, request));
    WFI_TRY(check_memory(plan->context, request));
    if (plan->has_steps)
        WFI_TRY(wfi_take_preferred_steps(plan->context, request, &plan->programs));
    if (request->has_steps)
        return wfi_run_steps(plan->context, request, &plan->programs);
    return wfi_program_run(plan->context, program_of_job(plan, request), request);
}

wf_status wf_plan_run(const wf_plan *plan, const void *args) {
    if (!plan)
        return wfi_refuse("%s: 'plan' is NULL", __func__);
    wfi_request request;
    wfi_range_push(plan->algorithm->name);
    const wf_status status = run_planned(plan, args, &request);
    wfi_range_pop();
    return wfi_request_close(&request, status);
}
