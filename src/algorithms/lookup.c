/* The public functions that take any algorithm's arguments. */
#include "algorithms/algorithms.h"
#include "calls/saved.h"

static wf_status find_by_id(uint64_t id, const wfi_algorithm **found) {
#define ADDRESS(name) &wfi_##name,
    static const wfi_algorithm *const algorithms[] = {WFI_ALGORITHMS(ADDRESS) NULL};
    for (int i = 0; algorithms[i]; i++) {
        *found = algorithms[i];
        if (algorithms[i]->id == id)
            return WF_OK;
    }
    return wfi_refuse("unknown 'algorithm' %lu", id);
}

static wf_status find(const char *caller, const wfi_args_header *args, const wfi_algorithm **found) {
    if (!args)
        return wfi_refuse("%s: 'args' is NULL", caller);
    if (find_by_id(args->algorithm, found) != WF_OK)
        return wfi_refuse("%s: %s: begin the arguments with an algorithm's macro", caller, wf_last_error());
    return WF_OK;
}

static wf_status clear(const char *caller, wf_plan **plan) {
    if (!plan)
        return wfi_refuse("%s: 'plan' is NULL", caller);
    *plan = NULL;
    return WF_OK;
}

wf_status wf_run(wf_context *context, const void *args) {
    const wfi_algorithm *algorithm;
    WFI_TRY(find(__func__, args, &algorithm));
    return wfi_call(algorithm, context, args);
}

wf_status wf_check_args(const void *args) {
    const wfi_algorithm *algorithm;
    WFI_TRY(find(__func__, args, &algorithm));
    wfi_request request;
    wf_status status = wfi_request_open(&request, algorithm, args);
    if (status == WF_OK)
        status = wfi_check_lengths(&request);
    return wfi_request_close(&request, status == WF_OK ? wfi_check_overlaps(&request) : status);
}

static wf_status accumulator_of(const wfi_request *request, const wf_type **type) {
    for (int i = 0; i < request->parameter_count; i++) {
        if (request->algorithm->parameters[i].role == WFI_TYPE_CHOICE) {
            *type = request->job.item;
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
    WFI_TRY(find(__func__, args, &algorithm));
    wfi_request request;
    const wf_status status = wfi_request_open(&request, algorithm, args);
    return wfi_request_close(&request, status == WF_OK ? accumulator_of(&request, type) : status);
}

wf_status wf_plan_create(wf_context *context, const void *args, wf_plan **plan) {
    const wfi_algorithm *algorithm;
    WFI_TRY(clear(__func__, plan));
    WFI_TRY(find(__func__, args, &algorithm));
    return wfi_plan_create(algorithm, context, args, (wfi_offer){0}, plan);
}

wf_status wf_plan_compile(const void *args, const int *architectures, int architecture_count, wf_plan **plan) {
    const wfi_algorithm *algorithm;
    WFI_TRY(clear(__func__, plan));
    WFI_TRY(find(__func__, args, &algorithm));
    return wfi_plan_compile(algorithm, args, architectures, architecture_count, plan);
}

wf_status wf_plan_save(const wf_plan *plan, void *saved, size_t capacity, size_t *bytes) {
    if (!plan || !bytes)
        return wfi_refuse("%s: '%s' is NULL", __func__, plan ? "bytes" : "plan");
    return wfi_plan_save(find_by_id, plan, saved, capacity, bytes);
}

wf_status wf_plan_load(wf_context *context, const void *saved, size_t bytes, wf_plan **plan) {
    WFI_TRY(clear(__func__, plan));
    if (!context || (!saved && bytes))
        return wfi_refuse("%s: '%s' is NULL", __func__, context ? "saved" : "context");
    return wfi_plan_load(find_by_id, context, (wfi_bytes){saved, bytes}, plan);
}

wf_status wf_plan_verify(const void *saved, size_t bytes) {
    if (!saved && bytes)
        return wfi_refuse("%s: 'saved' is NULL", __func__);
    return wfi_plan_load(find_by_id, NULL, (wfi_bytes){saved, bytes}, NULL);
}
