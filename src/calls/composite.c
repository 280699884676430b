#include "calls/composite.h"

#include "calls/faults.h"
#include "calls/steps.h"
#include "support/nvtx.h"

wf_status wfi_plan_steps(wf_context *context, wfi_request *request, wfi_offer offer, wfi_program_set *programs) {
    wfi_steps steps = {.purpose = WFI_FOR_PLAN, .target = &context->target};
    wf_status status = wfi_list_steps(&steps, request);
    for (wfi_listed_step *step = steps.first; step && status == WF_OK; step = step->next)
        if (wfi_has_engine(&step->request))
            status = wfi_add_every_width(programs, context, &step->request, offer);
    wfi_free_steps(&steps);
    return status;
}

wf_status wfi_check_steps(wfi_request *request) {
    wfi_steps steps = {.purpose = WFI_FOR_CALL, .target = &(wfi_target){.kind = WFI_CPU}};
    const wf_status status = wfi_list_steps(&steps, request);
    wfi_free_steps(&steps);
    return status;
}

typedef struct composite_call {
    wf_context *context;
    wfi_request *request;
    const wfi_program_set *planned; /* or else: */
    wfi_program_set acquired;

    wfi_steps steps;
    size_t scratch_bytes; /* of the temporaries and the steps together */
    wfi_queue queue;
    bool has_begun;
    bool defers_routes; /* a route gets its programs, and scratch of its own, once it is taken */
} composite_call;

/* The steps from `first` and before `end`. */
typedef struct step_range {
    wfi_listed_step *first, *end;
} step_range;

/* The first step from `step` on that is in no deferred route. */
static wfi_listed_step *next_sure(const composite_call *call, step_range range, wfi_listed_step *step) {
    while (step != range.end && step->taken && call->defers_routes)
        step = step->route_last->next;
    return step;
}

static wf_status find_program(composite_call *call, wfi_listed_step *step) {
    if (!call->planned)
        WFI_TRY(wfi_add_program(&call->acquired, call->context, &step->request, (wfi_offer){0}));
    step->program = wfi_program_in(call->planned ? call->planned : &call->acquired, call->context, &step->request);
    return step->program ? WF_OK : wfi_refuse("the plan has no kernel for these lengths: make one from such arguments");
}

static wf_status build_at_once(composite_call *call, step_range range) {
    const wfi_request *requests[32];
    int count = 0;
    for (wfi_listed_step *step = range.first; step != range.end; step = next_sure(call, range, step->next))
        if (!step->request.has_steps && count < WFI_COUNT(requests))
            requests[count++] = &step->request;
    return call->planned ? WF_OK : wfi_build_at_once(&call->acquired, call->context, requests, count);
}

/* Raises `*bytes` to where the scratch of any of them ends. */
static wf_status find_programs(composite_call *call, step_range range, size_t *bytes) {
    for (wfi_listed_step *step = range.first; step != range.end; step = next_sure(call, range, step->next)) {
        if (step->request.has_steps)
            continue;
        WFI_TRY(find_program(call, step));
        step->scratch_bytes = wfi_program_scratch_bytes(call->context, step->program, &step->request);
        if (step->scratch_at + step->scratch_bytes > *bytes)
            *bytes = step->scratch_at + step->scratch_bytes;
    }
    return WF_OK;
}

/* Lists the steps anew, each with its program, and measures the scratch. */
static wf_status prepare(composite_call *call, wfi_purpose purpose, void *scratch, size_t room) {
    wfi_steps *steps = &call->steps;
    wfi_free_steps(steps);
    *steps = (wfi_steps){.purpose = purpose, .target = &call->context->target, .scratch = scratch, .room = room};
    WFI_TRY(wfi_list_steps(steps, call->request));
    const step_range all = {steps->first, NULL};
    if (!call->acquired.count)
        WFI_TRY(build_at_once(call, all));
    call->scratch_bytes = steps->most_temporary_bytes;
    return find_programs(call, all, &call->scratch_bytes);
}

wf_status wfi_steps_scratch_bytes(wf_context *context, wfi_request *request, const wfi_program_set *planned,
                                  size_t *bytes) {
    composite_call call = {.context = context, .request = request, .planned = planned};
    const wf_status status = prepare(&call, WFI_FOR_QUERY, NULL, 0);
    if (status == WF_OK)
        *bytes = wfi_with_room_to_align(call.scratch_bytes);
    wfi_free_steps(&call.steps);
    wfi_release_programs(&call.acquired);
    return status;
}

bool wfi_prefers_steps(const wfi_request *request, const wfi_target *target) {
    const wfi_algorithm *algorithm = request->algorithm;
    return algorithm->prefers_steps && !request->row_length &&
           algorithm->prefers_steps(&request->args, &request->job, target, request->count.capacity);
}

wf_status wfi_take_preferred_steps(wf_context *context, wfi_request *request, const wfi_program_set *planned) {
    if (!wfi_prefers_steps(request, &context->target))
        return WF_OK;
    const wfi_args_header *header = &request->args.header;
    size_t bytes = 0;
    if (header->scratch)
        WFI_TRY(wfi_steps_scratch_bytes(context, request, planned, &bytes));
    request->has_steps = bytes <= header->scratch_bytes;
    return WF_OK;
}

static wf_status run_step(const composite_call *call, wfi_listed_step *step, char *scratch) {
    wfi_request *request = &step->request;
    wfi_args_header *header = &request->args.header;
    header->stream = call->queue.stream;
    if (scratch && step->scratch_bytes) {
        header->scratch = scratch + step->scratch_at;
        header->scratch_bytes = step->scratch_bytes;
    }
    request->called = call->request->called;
    request->fault_record = call->queue.faults->record;
    request->may_take_kept_zeros = call->queue.may_take_kept_zeros;
    wfi_range_push(request->algorithm->name);
    const wf_status status = wfi_program_run(call->context, step->program, request);
    wfi_range_pop();
    return status;
}

static wf_status run_range(composite_call *call, step_range range, char *scratch);

typedef struct route_call {
    composite_call *call;
    step_range range;
    wfi_queue queue;
} route_call;

static wf_status run_in_own_scratch(void *argument) {
    const route_call *route = argument;
    return run_range(route->call, route->range, route->queue.scratch);
}

static wf_status run_deferred(composite_call *call, step_range range) {
    for (wfi_listed_step *step = range.first; step != range.end; step = step->next)
        step->scratch_at = 0;
    size_t bytes = 0;
    WFI_TRY(build_at_once(call, range));
    WFI_TRY(find_programs(call, range, &bytes));
    route_call route = {.call = call, .range = range};
    return call->context->backend->with_scratch(call->context, &route.queue, bytes, run_in_own_scratch, &route);
}

static wf_status run_range(composite_call *call, step_range range, char *scratch) {
    for (wfi_listed_step *step = range.first; step != range.end; step = step->next) {
        if (step->taken && (call->defers_routes || !*step->taken)) {
            const bool is_taken = *step->taken;
            step->taken = NULL;
            if (is_taken)
                WFI_TRY(run_deferred(call, (step_range){step, step->route_last->next}));
            step = step->route_last;
        } else if (step->program) {
            WFI_TRY(run_step(call, step, scratch));
        }
    }
    return WF_OK;
}

static wf_status run_in_scratch(void *argument) {
    composite_call *call = argument;
    call->has_begun = true;
    if (call->steps.most_temporary_bytes) /* only now do they have addresses */
        WFI_TRY(prepare(call, WFI_FOR_CALL, call->queue.scratch, SIZE_MAX));
    return run_range(call, (step_range){call->steps.first, NULL}, call->queue.scratch);
}

/* Prepares the call, and runs it if its temporaries fit the stack, which spares composing it again. The steps
 * then find their own scratch, so that must be little too. */
static __attribute__((noinline)) wf_status run_if_small(composite_call *call) {
    enum { ROOM_BYTES = 16 << 10, LITTLE_BYTES = 64 << 10 };
    _Alignas(WFI_SCRATCH_ALIGNMENT) char room[ROOM_BYTES];
    WFI_TRY(prepare(call, WFI_FOR_CALL, room, sizeof room));
    call->steps.scratch = NULL;
    call->has_begun = call->steps.most_temporary_bytes <= sizeof room && call->scratch_bytes <= LITTLE_BYTES;
    if (!call->has_begun)
        return WF_OK;
    WFI_TRY(wfi_take_queue(&call->request->args.header, 0, &call->queue));
    return run_range(call, (step_range){call->steps.first, NULL}, NULL);
}

static wf_status run(composite_call *call) {
    const bool may_be_small = call->context->target.kind == WFI_CPU && !call->request->args.header.scratch;
    WFI_TRY(may_be_small ? run_if_small(call) : prepare(call, WFI_FOR_CALL, NULL, 0));
    if (call->has_begun)
        return WF_OK;
    WFI_TRY(wfi_take_queue(&call->request->args.header, call->scratch_bytes, &call->queue));
    /* A lone step finds its own scratch. On a GPU that is kept zeroed, where shared scratch needs a memset. */
    if (call->steps.first == call->steps.last && !call->steps.most_temporary_bytes)
        return run_in_scratch(call);
    const wf_status status =
        call->context->backend->with_scratch(call->context, &call->queue, call->scratch_bytes, run_in_scratch, call);
    return call->has_begun ? status : wfi_word_earlier_fault(status);
}

wf_status wfi_run_steps(wf_context *context, wfi_request *request, const wfi_program_set *planned) {
    wf_faults faults = {0};
    composite_call call = {.context = context, .request = request, .planned = planned, .queue.faults = &faults};
    call.defers_routes = !request->args.header.scratch;
    const wf_status status = run(&call);
    wfi_free_steps(&call.steps);
    wfi_release_programs(&call.acquired);
    return status;
}
