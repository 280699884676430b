#include "calls/request.h"

#include "calls/bools.h"
#include "calls/products.h"
#include "support/numbers.h"

#include <string.h>

enum { MAX_ARGS_BYTES = 4096 }; /* a larger size is a struct that was never initialised */

static wf_status copy_args(wfi_request *request, const void *args) {
    const wfi_args_header *header = args;
    const size_t known = request->algorithm->args_bytes;
    if (!args)
        return wfi_refuse("'args' is NULL");
    if (header->size < sizeof *header || header->size > MAX_ARGS_BYTES || header->size % sizeof(void *))
        return wfi_refuse("'size' is %u: begin the arguments with the algorithm's macro", header->size);
    if (header->algorithm != (uint32_t)request->algorithm->id) {
        const wfi_algorithm *other = wfi_algorithm_of(header->algorithm);
        return wfi_refuse("'algorithm' is %u, not %d: the arguments begin with the macro of %s", header->algorithm,
                          request->algorithm->id, other ? other->name : "no algorithm");
    }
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

static wfi_class class_for(wfi_role role) {
    switch (role) {
    case WFI_OPERATOR:
        return WFI_OP;
    case WFI_TYPE_CHOICE:
        return WFI_TYPE;
    case WFI_SEGMENTATION:
        return WFI_SEGMENTS;
    default:
        return WFI_ITER;
    }
}

static wf_status check_argument(const wfi_parameter *parameter, const void *argument) {
    if (!wfi_takes_description(parameter->role) || (!argument && parameter->optional))
        return WF_OK;
    const wfi_class class = class_for(parameter->role);
    wf_status status = wfi_has_class(argument, class) ? WF_OK : wfi_check_class(parameter->name, argument, class);
    if (status == WF_OK && wfi_reads_iterator(parameter->role))
        status = wfi_check_readable(parameter->name, argument);
    if (status == WF_ERROR_ARGUMENT)
        wfi_set_cause(WF_ARGUMENT_INVALID, parameter->name, 0);
    return status;
}

static wf_status check_job(const wfi_job *job) {
    const wfi_node *parts[WFI_JOB_PARTS];
    wfi_job_parts(job, parts);
    size_t bytes = 0;
    for (int i = 0; i < WFI_JOB_PARTS; i++) {
        if (!parts[i])
            continue;
        if (parts[i]->class == WFI_FAILURE)
            return wf_check(parts[i]);
        bytes += parts[i]->state_bytes;
    }
    if (bytes > WF_MAX_STATE_BYTES)
        return wfi_refuse("%zu bytes of state are past the limit of %d", bytes, WF_MAX_STATE_BYTES);
    return WF_OK;
}

wf_status wfi_request_lower(wfi_request *request, bool wide_index) {
    request->job = (wfi_job){.order.index = wide_index ? WF_I64 : WF_U32};
    WFI_TRY(request->algorithm->lower(&request->scope, &request->args, &request->job));
    if (!request->job.order.compares)
        request->job.order.index = NULL;
    wfi_fold_bools_as_bytes(&request->scope, &request->job);
    wfi_read_bools_indirectly(&request->scope, &request->job);
    WFI_TRY(wfi_carry_exponents(&request->scope, &request->job));
    return check_job(&request->job);
}

bool wfi_has_wide_index(const wfi_request *request) {
    return request->job.order.index && request->job.order.index->size == sizeof(int64_t);
}

static void count_segments(wfi_request *request, const wf_segments *segments) {
    request->other_count = segments->count;
    if (segments->kind != WFI_RAGGED)
        request->count = (wfi_count){.capacity = segments->count.capacity * segments->length};
    else if (request->algorithm->takes_endless && !request->row_length && request->count.capacity == WF_ENDLESS)
        request->count.capacity = WF_MAX_COUNT;
}

static wf_status apply_types(wfi_request *request) {
    const wfi_algorithm *algorithm = request->algorithm;
    if (!algorithm->lower) {
        request->job = (wfi_job){0};
        request->has_steps = true;
        return algorithm->choose_type(&request->scope, &request->args, &request->job.item);
    }
    WFI_TRY(wfi_request_lower(request, request->count.capacity > UINT32_MAX - request->other_count.capacity));
    request->has_steps = request->row_length != 0;
    return WF_OK;
}

static bool has_other_count(const wfi_algorithm *algorithm, wfi_role role) {
    return role == WFI_OTHER_IN || (role == WFI_SEQUENCE_OUT && algorithm->counts_results);
}

bool wfi_holds_rows(const wfi_request *request, int parameter) {
    const wfi_algorithm *algorithm = request->algorithm;
    for (int i = 0; request->row_length && i < WFI_COUNT(algorithm->rows->holders); i++)
        if (algorithm->rows->holders[i] == algorithm->parameters[parameter].offset)
            return true;
    return false;
}

static wf_status read_row_length(wfi_request *request) {
    const wfi_algorithm *algorithm = request->algorithm;
    for (const wfi_parameter *parameter = algorithm->parameters; algorithm->rows && parameter->name; parameter++)
        if (parameter->role == WFI_ROW_LENGTH)
            memcpy(&request->row_length, request->args.bytes + parameter->offset, sizeof request->row_length);
    if (request->row_length < 0 || request->row_length > WF_MAX_COUNT)
        return wfi_refuse("a 'row_length' of %ld is outside the limits of 0 and 2^48", request->row_length);
    return WF_OK;
}

/* The length of a parameter's iterator, in rows if it holds those. */
static wfi_count count_of(const wfi_request *request, int parameter) {
    wfi_count count = ((const wf_iter *)request->arguments[parameter])->count;
    if (request->row_length && wfi_holds_rows(request, parameter) && count.capacity != WF_ENDLESS)
        count.capacity /= request->row_length;
    return count;
}

wf_status wfi_request_open(wfi_request *request, const wfi_algorithm *algorithm, const void *args) {
    return wfi_request_open_saved(request, algorithm, args, false);
}

wf_status wfi_request_open_saved(wfi_request *request, const wfi_algorithm *algorithm, const void *args,
                                 bool converts) {
    request->algorithm = algorithm;
    request->scope = wfi_scope_in(&request->room);
    request->scope.is_internal = true;
    request->scope.converts_moved_items = converts;
    request->count = request->other_count = (wfi_count){0};
    request->called = algorithm->id;
    request->fault_record = NULL;
    request->may_take_kept_zeros = false;
    bool has_other = false;
    request->row_length = 0;
    request->aliasing = (wfi_aliasing){0};
    WFI_TRY(copy_args(request, args));
    WFI_TRY(read_row_length(request));
    int count = 0;
    for (const wfi_parameter *parameter = algorithm->parameters; parameter->name; parameter++, count++) {
        const wfi_node *argument = NULL;
        if (parameter->role != WFI_LAUNCH_NUMBER)
            memcpy(&argument, request->args.bytes + parameter->offset, sizeof(void *));
        WFI_TRY(check_argument(parameter, argument));
        request->arguments[count] = argument;
        request->digests[count] = argument && wfi_takes_description(parameter->role)
                                      ? argument->digest
                                      : (wfi_digest){.low = argument != NULL};
        if (!count && argument)
            request->count = count_of(request, count);
        if (has_other_count(algorithm, parameter->role) && argument && !has_other) {
            request->other_count = count_of(request, count);
            has_other = true;
        }
        if (parameter->role == WFI_SEGMENTATION && argument) {
            count_segments(request, (const wf_segments *)argument);
            has_other = true;
        }
    }
    request->parameter_count = count;
    return apply_types(request);
}

wf_status wfi_request_close(wfi_request *request, wf_status status) {
    wfi_scope_clear(&request->scope);
    return status == WF_OK ? WF_OK
                           : wfi_pass_on(status, "{function|%s}: %s", request->algorithm->name, wf_last_error());
}

/* In the units of count_of. */
static int64_t touched_count(const wfi_request *request, int parameter) {
    switch (request->algorithm->parameters[parameter].role) {
    case WFI_ROOM_OUT:
        return wfi_min(request->out_length, count_of(request, parameter).capacity);
    case WFI_SEQUENCE_OUT:
    case WFI_RESULTS_IN:
        return request->out_length;
    case WFI_OTHER_IN:
        return request->other_count.capacity;
    case WFI_VALUE_IN:
    case WFI_VALUE_OUT:
        return 1;
    default:
        return request->count.capacity;
    }
}

int64_t wfi_touched_length(const wfi_request *request, int parameter) {
    const int64_t count = touched_count(request, parameter);
    if (!wfi_holds_rows(request, parameter) || count == WF_ENDLESS)
        return count;
    int64_t items;
    return __builtin_mul_overflow(count, request->row_length, &items) ? WF_ENDLESS - 1 : items;
}

static wf_status check_whole_rows(const wfi_request *request, int index) {
    const wfi_parameter *parameter = &request->algorithm->parameters[index];
    const wfi_count *count = &((const wf_iter *)request->arguments[index])->count;
    const bool gives_count = !index || (parameter->role == WFI_SEQUENCE_OUT && request->algorithm->counts_results);
    if (gives_count && count->capacity % request->row_length)
        return wfi_refuse("{'%s'} has length %ld, which is not whole rows of %ld", parameter->name, count->capacity,
                          request->row_length);
    if (count->skipped)
        return wfi_refuse("the count of {'%s'} is of rows, so take it after the offset", parameter->name);
    return WF_OK;
}

static wf_status check_length(const wfi_request *request, int index) {
    const wfi_parameter *parameter = &request->algorithm->parameters[index];
    const wf_iter *iter = request->arguments[index];
    const wfi_role role = parameter->role;
    const int64_t needed = wfi_touched_length(request, index);
    if (needed == WF_ENDLESS)
        return wfi_refuse("{'%s'} is endless: give it a length with {wf_take}", parameter->name);
    if (needed > WF_MAX_COUNT)
        return wfi_refuse("{'%s'} has length %ld, past the limit of 2^48", parameter->name, needed);
    if (request->row_length && wfi_holds_rows(request, index))
        WFI_TRY(check_whole_rows(request, index));
    if (iter->count.capacity < needed)
        return wfi_refuse_argument(WF_ARGUMENT_TOO_SHORT, parameter->name, needed,
                                   "{'%s'} has length %ld, but needs %ld", parameter->name, iter->count.capacity,
                                   needed);
    const bool follows_other = has_other_count(request->algorithm, role);
    const bool follows_count =
        follows_other || (role < WFI_ROOM_OUT && !(role == WFI_SEQUENCE_OUT && request->algorithm->out_length));
    const wfi_count *count = follows_other ? &request->other_count : &request->count;
    if (iter->count.address && !(follows_count && wfi_same_counter(&iter->count, count)))
        return wfi_refuse("the length of {'%s'} is a count in device memory, so it may be too short", parameter->name);
    return WF_OK;
}

static wf_status check_lengths_of(const wfi_request *request, bool outputs) {
    for (int i = 0; i < request->parameter_count; i++) {
        const wfi_role role = request->algorithm->parameters[i].role;
        if (request->arguments[i] && wfi_takes_iterator(role) &&
            (role == WFI_SEQUENCE_OUT || role == WFI_ROOM_OUT || role == WFI_RESULTS_IN) == outputs)
            WFI_TRY(check_length(request, i));
    }
    return WF_OK;
}

wf_status wfi_check_lengths(wfi_request *request) {
    const wfi_algorithm *algorithm = request->algorithm;
    WFI_TRY(check_lengths_of(request, false));
    if (algorithm->check_count)
        WFI_TRY(algorithm->check_count(&request->args, &request->count));
    request->out_length = algorithm->out_length ? algorithm->out_length(&request->args) : request->count.capacity;
    if (request->row_length && algorithm->counts_results)
        request->out_length = request->other_count.capacity;
    return check_lengths_of(request, true);
}
