/* Making and freeing plans. */
#include "calls/plan.h"

#include "calls/composite.h"
#include "calls/saved.h"
#include "cuda/cuda.h"

#include <stdlib.h>
#include <string.h>

wf_status wfi_clear_plan(const char *caller, wf_plan **plan) {
    if (!plan)
        return wfi_refuse("%s: 'plan' is NULL", caller);
    *plan = NULL;
    return WF_OK;
}

static wf_status start_plan(const wfi_request *request, wf_context *context, wf_plan **plan) {
    *plan = calloc(1, sizeof **plan);
    if (!*plan)
        return wfi_out_of_memory();
    (*plan)->context = context;
    (*plan)->algorithm = request->algorithm;
    (*plan)->converts = request->scope.converts_moved_items;
    (*plan)->has_steps = request->has_steps;
    memcpy((*plan)->digests, request->digests, (size_t)request->parameter_count * sizeof(wfi_digest));
    return wfi_write_description(request, &(*plan)->description);
}

static wf_status add_programs(wf_context *context, wfi_request *request, wfi_offer offer, wf_plan *plan) {
    if (wfi_has_engine(request))
        WFI_TRY(wfi_add_every_width(&plan->programs, context, request, offer));
    if (request->algorithm->prefers_steps) /* they take no job with wide positions */
        WFI_TRY(wfi_request_lower(request, false));
    return request->has_steps ? wfi_plan_steps(context, request, offer, &plan->programs) : WF_OK;
}

static wf_status finish_plan(wfi_request *request, wf_status status, wf_plan **plan) {
    if (status != WF_OK) {
        wf_plan_free(*plan);
        *plan = NULL;
    }
    return wfi_request_close(request, status);
}

static wf_status create(wf_context *context, wfi_request *request, wfi_plan_origin origin, wf_plan **plan) {
    if (!context)
        return wfi_refuse("'context' is NULL");
    request->has_steps |= origin.has_steps || wfi_prefers_steps(request, &context->target);
    WFI_TRY(start_plan(request, context, plan));
    return add_programs(context, request, origin.offer, *plan);
}

wf_status wfi_plan_create(const wfi_algorithm *algorithm, wf_context *context, const void *args, wfi_plan_origin origin,
                          wf_plan **plan) {
    wfi_request request;
    const wf_status status = wfi_request_open_saved(&request, algorithm, args, origin.converts);
    return finish_plan(&request, status == WF_OK ? create(context, &request, origin, plan) : status, plan);
}

wf_status wf_plan_create(wf_context *context, const void *args, wf_plan **plan) {
    const wfi_algorithm *algorithm;
    WFI_TRY(wfi_clear_plan(__func__, plan));
    WFI_TRY(wfi_find_algorithm(__func__, args, &algorithm));
    return wfi_plan_create(algorithm, context, args, (wfi_plan_origin){0}, plan);
}

static wf_status compile(wfi_request *request, const int *architectures, int count, wf_plan **plan) {
    if (count < 1 || count > WFI_MAX_ARCHITECTURES)
        return wfi_refuse("%d architectures are outside the limits of 1 and %d", count, WFI_MAX_ARCHITECTURES);
    if (!architectures)
        return wfi_refuse("'architectures' is NULL");
    wf_context cards[WFI_MAX_ARCHITECTURES];
    for (int i = 0; i < count; i++)
        WFI_TRY(wfi_cuda_imagine(architectures[i], &cards[i]));
    request->has_steps |= wfi_prefers_steps(request, &cards[0].target);
    WFI_TRY(start_plan(request, NULL, plan));
    for (int i = 0; i < count; i++)
        WFI_TRY(add_programs(&cards[i], request, (wfi_offer){0}, *plan));
    return WF_OK;
}

wf_status wf_plan_compile(const void *args, const int *architectures, int architecture_count, wf_plan **plan) {
    const wfi_algorithm *algorithm;
    WFI_TRY(wfi_clear_plan(__func__, plan));
    WFI_TRY(wfi_find_algorithm(__func__, args, &algorithm));
    wfi_request request;
    const wf_status status = wfi_request_open(&request, algorithm, args);
    return finish_plan(&request, status == WF_OK ? compile(&request, architectures, architecture_count, plan) : status,
                       plan);
}

void wf_plan_free(wf_plan *plan) {
    if (!plan)
        return;
    wfi_release_programs(&plan->programs);
    wfi_text_free(&plan->description);
    free(plan);
}
