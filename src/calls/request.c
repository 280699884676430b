#include "calls/request.h"

#include <string.h>

enum { MAX_ARGS_BYTES = 4096 }; /* a larger size is a struct that was never initialised */

static wf_status copy_args(wfi_request *request, const void *args) {
    const wfi_args_header *header = args;
    const size_t known = request->algorithm->args_bytes;
    if (!args)
        return wfi_refuse("'args' is NULL");
    if (header->size < sizeof *header || header->size > MAX_ARGS_BYTES || header->size % sizeof(void *))
        return wfi_refuse("'size' is %u: begin the arguments with the algorithm's macro", header->size);
    if (header->algorithm != (uint32_t)request->algorithm->id)
        return wfi_refuse("'algorithm' is %u, not %d: the arguments are another algorithm's", header->algorithm,
                          request->algorithm->id);
    for (size_t at = known; at < header->size; at++)
        if (((const char *)args)[at])
            return wfi_refuse("the arguments set an unknown field, at byte %zu of a 'size' of %u: they need a later "
                              "version than " WF_VERSION,
                              at, header->size);
    if (header->size < known)
        memset(&request->args, 0, known);
    memcpy(&request->args, args, header->size < known ? header->size : known);
    return WF_OK;
}

static wf_status check_argument(const wfi_parameter *parameter, const void *argument) {
    const wfi_role role = parameter->role;
    if (!argument && parameter->optional)
        return WF_OK;
    WFI_TRY(wfi_check_class(parameter->name, argument,
                            role == WFI_OPERATOR      ? WFI_OP
                            : role == WFI_TYPE_CHOICE ? WFI_TYPE
                                                      : WFI_ITER));
    return role == WFI_SEQUENCE_IN || role == WFI_VALUE_IN ? wfi_check_readable(parameter->name, argument) : WF_OK;
}

static wf_status check_job(const wfi_job *job) {
    const wfi_node *parts[WFI_JOB_PARTS];
    wfi_job_parts(job, parts);
    size_t bytes = 0;
    for (int i = 0; i < WFI_JOB_PARTS; i++) {
        if (!parts[i])
            continue;
        WFI_TRY(wf_check(parts[i]));
        bytes += parts[i]->state_bytes;
    }
    if (bytes > WF_MAX_STATE_BYTES)
        return wfi_refuse("%zu bytes of state are past the limit of %d", bytes, WF_MAX_STATE_BYTES);
    return WF_OK;
}

wf_status wfi_request_open(wfi_request *request, const wfi_algorithm *algorithm, const void *args) {
    request->algorithm = algorithm;
    request->scope = (wf_scope){0};
    request->job = (wfi_job){0};
    WFI_TRY(copy_args(request, args));
    int count = 0;
    for (const wfi_parameter *parameter = algorithm->parameters; parameter->name; parameter++, count++) {
        const wfi_node *argument;
        memcpy(&argument, request->args.bytes + parameter->offset, sizeof(void *));
        WFI_TRY(check_argument(parameter, argument));
        request->arguments[count] = argument;
        request->digests[count] = argument ? argument->digest : (wfi_digest){0};
    }
    request->parameter_count = count;
    request->count = ((const wf_iter *)request->arguments[0])->count;
    WFI_TRY(algorithm->lower(&request->scope, &request->args, &request->job));
    return check_job(&request->job);
}

wf_status wfi_request_close(wfi_request *request, wf_status status) {
    wfi_scope_clear(&request->scope);
    return status == WF_OK ? WF_OK : wfi_fail(status, "%s: %s", request->algorithm->name, wf_last_error());
}

static wf_status check_length(const wfi_parameter *parameter, const wf_iter *iter, const wfi_count *count) {
    const bool sequence = parameter->role == WFI_SEQUENCE_IN || parameter->role == WFI_SEQUENCE_OUT;
    const int64_t needed = sequence ? count->capacity : 1;
    if (iter->count.capacity < needed)
        return wfi_refuse("'%s' has length %ld, but needs %ld", parameter->name, iter->count.capacity, needed);
    if (iter->count.address && !(sequence && wfi_same_counter(&iter->count, count)))
        return wfi_refuse("the length of '%s' is a count in device memory, so it may be too short", parameter->name);
    return WF_OK;
}

wf_status wfi_check_lengths(const wfi_request *request) {
    const wfi_algorithm *algorithm = request->algorithm;
    const wfi_count *count = &request->count;
    if (count->capacity == WF_ENDLESS)
        return wfi_refuse("'%s' is endless: give it a length with wf_take", algorithm->parameters[0].name);
    if (count->capacity > WF_MAX_COUNT)
        return wfi_refuse("'%s' has length %ld, past the limit of 2^48", algorithm->parameters[0].name,
                          count->capacity);
    for (int i = 1; i < request->parameter_count; i++)
        if (request->arguments[i] && algorithm->parameters[i].role < WFI_OPERATOR)
            WFI_TRY(check_length(&algorithm->parameters[i], request->arguments[i], count));
    return algorithm->check_count ? algorithm->check_count(&request->args, count) : WF_OK;
}
