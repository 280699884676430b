#include "calls/steps.h"

#include "calls/composer.h"
#include "describe/scaled.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Past any real address, so that the checks of overlap hold before there is scratch. */
static const uintptr_t unplaced_scratch = (uintptr_t)1 << 60;
static const int64_t most_temporary_bytes = (int64_t)1 << 59;

const wf_iter *wfi_temporary(wfi_composer *composer, const wf_type *type, int64_t length) {
    wf_scope *scope = composer->scope;
    wfi_steps *steps = composer->steps;
    WFI_VET(type, WFI_TYPE);
    const size_t at = steps->temporary_bytes;
    if (length > (most_temporary_bytes - (int64_t)at) / (int64_t)type->size)
        WFI_REJECT("scratch for %ld items of %s does not fit in memory", length, type->name);
    steps->temporary_bytes += (size_t)wfi_round_up(length * (int64_t)type->size, WFI_SCRATCH_ALIGNMENT);
    if (steps->temporary_bytes > steps->most_temporary_bytes)
        steps->most_temporary_bytes = steps->temporary_bytes;
    const uintptr_t base =
        steps->scratch && steps->temporary_bytes <= steps->room ? (uintptr_t)steps->scratch : unplaced_scratch;
    return wf_array(scope, (void *)(base + at), type, length); // NOLINT(performance-no-int-to-ptr)
}

size_t wfi_mark_temporaries(const wfi_composer *composer) {
    return composer->steps->temporary_bytes;
}

void wfi_drop_temporaries(wfi_composer *composer, size_t mark) {
    composer->steps->temporary_bytes = mark;
}

bool wfi_only_measures(const wfi_composer *composer) {
    return composer->steps->purpose == WFI_FOR_QUERY;
}

bool wfi_takes_route(const wfi_composer *composer, bool is_chosen) {
    return is_chosen || composer->steps->purpose == WFI_FOR_PLAN;
}

void wfi_begin_route(wfi_composer *composer, const wf_iter *taken) {
    composer->before_route = composer->steps->last;
    composer->route_taken = taken;
}

void wfi_end_route(wfi_composer *composer) {
    wfi_listed_step *first = composer->before_route->next;
    if (!first || composer->target->kind != WFI_CPU || wf_check(composer->route_taken) != WF_OK)
        return;
    first->taken = wf_iter_data(composer->route_taken);
    first->route_last = composer->steps->last;
}

/* Gives the cause of a description that could not be made, without the step's name for it. */
static wf_status check_descriptions(const wfi_algorithm *algorithm, const char *args) {
    for (const wfi_parameter *parameter = algorithm->parameters; parameter->name; parameter++) {
        const void *argument;
        memcpy(&argument, args + parameter->offset, sizeof argument);
        if (argument && wfi_takes_description(parameter->role))
            WFI_TRY(wf_check(argument));
    }
    return WF_OK;
}

/* They lie on the stack of `compose`, and the step may be lowered again once that has returned. */
static void keep_bits(wfi_listed_step *step) {
    wfi_request *request = &step->request;
    for (int i = 0; i < request->parameter_count; i++) {
        const wfi_parameter *parameter = &request->algorithm->parameters[i];
        if (parameter->role == WFI_BIT_RANGE && request->arguments[i]) {
            step->bits = *(const wf_bit_range *)request->arguments[i];
            request->arguments[i] = &step->bits;
            memcpy(request->args.bytes + parameter->offset, &request->arguments[i], sizeof(void *));
        }
    }
}

static wf_status check_step(wfi_request *request, wfi_purpose purpose) {
    if (purpose == WFI_FOR_PLAN)
        return WF_OK;
    WFI_TRY(wfi_check_lengths(request));
    const wf_status status = wfi_check_overlaps(request); /* a query needs the aliasing alone */
    return purpose == WFI_FOR_QUERY ? WF_OK : status;
}

wf_status wfi_unchecked_step(wfi_composer *composer, const wfi_algorithm *algorithm, const void *args) {
    wfi_steps *steps = composer->steps;
    WFI_TRY(check_descriptions(algorithm, args));
    wfi_listed_step *step = malloc(sizeof *step);
    if (!step)
        return wfi_out_of_memory();
    step->scratch_at = steps->temporary_bytes;
    step->program = NULL;
    step->scratch_bytes = 0;
    step->taken = NULL;
    step->next = NULL;
    if (steps->last)
        steps->last->next = step;
    else
        steps->first = step;
    steps->last = step;

    /* A job that compares has been checked for what its outputs keep, by lengths that its parts no longer have. */
    WFI_TRY(wfi_request_open_saved(&step->request, algorithm, args, composer->job->order.compares));
    keep_bits(step);
    return WF_OK;
}

wf_status wfi_step(wfi_composer *composer, const void *args) {
    const wfi_algorithm *algorithm;
    WFI_TRY(wfi_find_algorithm(__func__, args, &algorithm));
    return wfi_inner_step(composer, algorithm, args);
}

wf_status wfi_inner_step(wfi_composer *composer, const wfi_algorithm *algorithm, const void *args) {
    WFI_TRY(wfi_unchecked_step(composer, algorithm, args));
    wfi_steps *steps = composer->steps;
    wfi_request *request = &steps->last->request;
    WFI_TRY(check_step(request, steps->purpose));
    return request->has_steps ? wfi_list_steps(steps, request) : WF_OK;
}

wf_status wfi_list_steps(wfi_steps *steps, wfi_request *composite) {
    wfi_composer composer = {
        .scope = &composite->scope, .target = steps->target, .job = &composite->job, .steps = steps};
    if (composite->job.item)
        composer.accumulator = wfi_unscaled_type(composite->job.item);
    if (steps->purpose != WFI_FOR_PLAN) {
        composer.count = composite->count;
        composer.other_count = composite->other_count;
        composer.out_length = composite->out_length;
        composer.rows_in_place = composite->rows_in_place;
    }
    const size_t mark = wfi_mark_temporaries(&composer);
    const wfi_algorithm *algorithm = composite->algorithm;
    const wf_status status =
        (composite->row_length ? algorithm->rows->compose : algorithm->compose)(&composer, &composite->args);
    wfi_drop_temporaries(&composer, mark);
    return status;
}

void wfi_free_steps(wfi_steps *steps) {
    while (steps->first) {
        wfi_listed_step *step = steps->first;
        steps->first = step->next;
        (void)wfi_request_close(&step->request, WF_OK);
        free(step);
    }
    steps->last = NULL;
}
