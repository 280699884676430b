/* The one-call form and plans. They differ only in where the program comes from. */
#include "calls/program.h"
#include "support/nvtx.h"
#include "support/settings.h"

#include <stdlib.h>
#include <string.h>

struct wf_plan {
    wf_context *context;
    const wfi_algorithm *algorithm;
    wfi_cached *programs[2]; /* by wfi_has_wide_index; the second only for a job that carries positions */
    wfi_digest digests[WFI_MAX_PARAMETERS];
};

static wf_status open_on(const wf_context *context, const wfi_algorithm *algorithm, const void *args,
                         wfi_request *request) {
    WFI_TRY(wfi_request_open(request, algorithm, args));
    return context ? WF_OK : wfi_refuse("'context' is NULL");
}

static wf_status check_memory(wf_context *context, wfi_request *request) {
    WFI_TRY(wfi_check_overlaps(request));
    const wfi_backend *backend = context->backend;
    if (!request->algorithm->inspect || !wfi_debugging(WFI_DEBUG_CHECK))
        return WF_OK;
    bool captured = false;
    if (backend->is_captured)
        WFI_TRY(backend->is_captured(context, request->args.header.stream, &captured));
    return captured ? WF_OK : request->algorithm->inspect(context, &request->args);
}

static wf_status call_once(const wfi_algorithm *algorithm, wf_context *context, const void *args,
                           wfi_request *request) {
    WFI_TRY(open_on(context, algorithm, args, request));
    WFI_TRY(wfi_check_lengths(request));
    WFI_TRY(check_memory(context, request));
    wfi_cached *program;
    WFI_TRY(wfi_program_acquire(context, request, &program));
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

static wf_status acquire_programs(wf_context *context, wfi_request *request, wf_plan *plan) {
    for (int wide = 0; wide <= (request->job.order.index != NULL); wide++) {
        WFI_TRY(wfi_request_lower(request, wide));
        WFI_TRY(wfi_program_acquire(context, request, &plan->programs[wide]));
    }
    return WF_OK;
}

wf_status wfi_plan_create(const wfi_algorithm *algorithm, wf_context *context, const void *args, wf_plan **plan) {
    wf_plan *made = calloc(1, sizeof *made);
    if (!made)
        return wfi_out_of_memory();
    wfi_request request;
    wf_status status = open_on(context, algorithm, args, &request);
    if (status == WF_OK)
        status = acquire_programs(context, &request, made);
    if (status == WF_OK) {
        made->context = context;
        made->algorithm = algorithm;
        memcpy(made->digests, request.digests, (size_t)request.parameter_count * sizeof(wfi_digest));
        *plan = made;
    } else {
        wf_plan_free(made);
    }
    return wfi_request_close(&request, status);
}

static wf_status open_planned(const wf_plan *plan, const void *args, wfi_request *request) {
    WFI_TRY(wfi_request_open(request, plan->algorithm, args));
    for (int i = 0; i < request->parameter_count; i++)
        if (!wfi_digest_equal(request->digests[i], plan->digests[i]))
            return wfi_refuse("'%s' differs from the plan's in type, operator or structure",
                              plan->algorithm->parameters[i].name);
    return wfi_check_lengths(request);
}

wf_status wf_plan_scratch_bytes(const wf_plan *plan, const void *args, size_t *bytes) {
    if (!plan || !bytes)
        return wfi_refuse("%s: '%s' is NULL", __func__, plan ? "bytes" : "plan");
    wfi_request request;
    const wf_status status = open_planned(plan, args, &request);
    if (status == WF_OK) {
        (void)wfi_check_overlaps(&request); /* for the aliasing alone: a query's addresses may be made up */
        *bytes = wfi_program_scratch_bytes(plan->context, plan->programs[wfi_has_wide_index(&request)], &request);
    }
    return wfi_request_close(&request, status);
}

wf_status wf_plan_run(const wf_plan *plan, const void *args) {
    if (!plan)
        return wfi_refuse("%s: 'plan' is NULL", __func__);
    wfi_request request;
    wfi_range_push(plan->algorithm->name);
    wf_status status = open_planned(plan, args, &request);
    if (status == WF_OK)
        status = check_memory(plan->context, &request);
    if (status == WF_OK)
        status = wfi_program_run(plan->context, plan->programs[wfi_has_wide_index(&request)], &request);
    wfi_range_pop();
    return wfi_request_close(&request, status);
}

void wf_plan_free(wf_plan *plan) {
    for (int wide = 0; plan && wide < 2 && plan->programs[wide]; wide++)
        wfi_cache_release(plan->programs[wide]);
    free(plan);
}
