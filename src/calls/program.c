#include "calls/program.h"

#include "calls/faults.h"
#include "engines/overlaps.h"
#include "support/log.h"
#include "support/numbers.h"
#include "support/settings.h"

#include <stdlib.h>

typedef struct order {
    wf_context *context;
    const wfi_request *request;
    wfi_target target;
    wfi_offer offer;
} order;

static void destroy_program(void *value) {
    wfi_program *program = value;
    if (program->module)
        program->backend->unload(program->module);
    wfi_text_free(&program->code.binary);
    free(program);
}

static wf_status build_program(const order *ordered, void **value) {
    wf_context *context = ordered->context;
    const wfi_request *request = ordered->request;
    const wfi_workload workload = wfi_workload_of(&request->job);
    const wfi_engine *engine = request->algorithm->engines[context->target.kind];
    if (engine->choose)
        engine = engine->choose(&workload);
    wfi_program *program = calloc(1, sizeof *program + engine->setup_bytes);
    if (!program)
        return wfi_out_of_memory();
    const wfi_engine *search = wfi_overlap_search_for(engine, &request->job, context->target.kind);
    *program = (wfi_program){.name = request->algorithm->name,
                             .backend = context->backend,
                             .engine = engine,
                             .overlap_search = search,
                             .workload = workload,
                             .setup = engine->setup_bytes ? program + 1 : NULL};

    wfi_source source = {.name = program->name, .further_parts = engine->further_parts, .offer = ordered->offer};
    if (engine->tune)
        engine->tune(&ordered->target, &program->workload, program->setup, &source.text);
    const char *const roots[] = {engine->kernel, search ? search->kernel : NULL, NULL};
    wf_status status = wfi_build_kernel(context, &request->job, roots, &source, &program->code, &program->module);
    wfi_text_free(&source.text);
    if (status == WF_OK && program->module)
        status = engine->bind(context, program);
    if (status == WF_OK && program->module && search)
        status = search->bind(context, program);
    if (status == WF_OK)
        *value = program;
    else
        destroy_program(program);
    return status;
}

/* A driver that loads lazily refuses a saved plan's code only once its kernels are bound. */
static wf_status build_with_or_without_offer(void *ordered, void **value) {
    const order *given = ordered;
    const wf_status status = build_program(given, value);
    if (status != WF_ERROR_DEVICE || !given->offer.count)
        return status;
    return build_program(&(order){.context = given->context, .request = given->request, .target = given->target},
                         value);
}

wfi_digest wfi_program_key(const wf_context *context, const wfi_request *request) {
    const uint64_t kind = (uint64_t)wfi_has_wide_index(request) << 8 | context->target.kind;
    wfi_digest key = {context->module_owner, (uint64_t)request->algorithm->id << 48 | kind << 32};
    for (int i = 0; i < request->parameter_count; i++) /* a bit for each argument that is given */
        key.high |= (uint64_t)(request->arguments[i] != NULL) << i;
    key = wfi_mix((wfi_digest){0}, key);
    for (int i = 0; i < request->parameter_count; i++)
        if (request->arguments[i])
            key = wfi_mix(key, request->digests[i]);
    return key;
}

static wfi_digest cache_key(const wf_context *context, const wfi_request *request, const wfi_target *target) {
    return wfi_mix(wfi_program_key(context, request), (wfi_digest){target->choices, 0});
}

bool wfi_program_is_loaded(const wf_context *context, const wfi_request *request) {
    return wfi_cache_has(cache_key(context, request, &context->target));
}

wf_status wfi_program_acquire(wf_context *context, const wfi_request *request, wfi_offer offer, wfi_cached **program) {
    static const wfi_builder builder = {build_with_or_without_offer, destroy_program};
    order ordered = {context, request, context->target, offer};
    if (offer.count) /* saved code has the default shapes */
        ordered.target.choices = 0;
    const wfi_digest key = cache_key(context, request, &ordered.target);
    bool built;
    WFI_TRY(wfi_cache_acquire(key, &builder, &ordered, program, &built));
    if (!built && wfi_debugging(WFI_DEBUG_LOG))
        wfi_log("cache hit %s: memory, %s", request->algorithm->name, context->device);
    return WF_OK;
}

static wfi_run run_of(wf_context *context, wfi_cached *program, const wfi_request *request) {
    return (wfi_run){.context = context,
                     .program = wfi_cached_value(program),
                     .cached = program,
                     .job = &request->job,
                     .count = request->count,
                     .other_count = request->other_count,
                     .aliasing = request->aliasing};
}

static size_t scratch_bytes(const wfi_run *run) {
    const wfi_engine *engine = run->program->engine;
    size_t bytes = engine->scratch_bytes ? engine->scratch_bytes(run) : 0;
    if (wfi_searches_overlaps(run))
        bytes = (size_t)wfi_max((int64_t)bytes, (int64_t)run->program->overlap_search->scratch_bytes(run));
    return bytes;
}

size_t wfi_with_room_to_align(size_t bytes) {
    return bytes ? bytes + WFI_SCRATCH_ALIGNMENT - 1 : 0;
}

size_t wfi_program_scratch_bytes(wf_context *context, wfi_cached *program, const wfi_request *request) {
    const wfi_run run = run_of(context, program, request);
    return wfi_with_room_to_align(scratch_bytes(&run));
}

wf_status wfi_take_queue(const wfi_args_header *header, size_t bytes, wfi_queue *queue) {
    queue->stream = header->stream;
    if (!header->scratch)
        return header->scratch_bytes ? wfi_refuse("{'scratch'} is NULL, but {'scratch_bytes'} is not 0") : WF_OK;
    const size_t needed = wfi_with_room_to_align(bytes);
    if (header->scratch_bytes < needed)
        return wfi_refuse("{'scratch_bytes'} is %zu, but the scratch needs %zu", header->scratch_bytes, needed);
    queue->scratch = (char *)header->scratch + -(uintptr_t)header->scratch % WFI_SCRATCH_ALIGNMENT;
    return WF_OK;
}

static wf_faults faults_of(const wfi_request *request, wf_fault_record *record) {
    const wfi_job *job = &request->job;
    return (wf_faults){.record = record,
                       .algorithm = wfi_faulting_call(request->called) << WF_FAULT_ALGORITHM_SHIFT,
                       .offsets_must_rise = job->segmenting.segments && job->segmenting.segments->must_rise,
                       .tolerated =
                           (uint16_t)(job->truncates << WF_FAULT_NO_ROOM | job->allows_unsorted << WF_FAULT_UNSORTED)};
}

/* So that a fault is reported by the call that met it. */
static wf_status wait_if_debugging(const wfi_run *run) {
    if (!wfi_debugging(WFI_DEBUG_SYNC))
        return WF_OK;
    const wfi_backend *backend = run->context->backend;
    bool captured;
    WFI_TRY(backend->is_captured(run->context, run->queue.stream, &captured));
    return captured ? WF_OK : backend->wait(run->context, run->queue.stream);
}

/* The search comes first, so that a sort in place keeps its items. */
static wf_status run_now(wfi_run *run) {
    const wf_fault_record *record = run->queue.faults->record;
    run->count = (wfi_count){.capacity = wfi_read_count(&run->count)};
    run->other_count = (wfi_count){.capacity = wfi_read_count(&run->other_count)};
    if (wfi_searches_overlaps(run))
        WFI_TRY(run->program->overlap_search->run(run));
    if (!record->what)
        WFI_TRY(run->program->engine->run(run));
    return wfi_word_own_fault(wfi_read_fault(record));
}

static wf_status run_queued(const wfi_run *run) {
    WFI_TRY(wfi_word_earlier_fault(run->program->engine->run(run)));
    if (wfi_searches_overlaps(run))
        WFI_TRY(wfi_word_earlier_fault(run->program->overlap_search->run(run)));
    return wfi_word_own_fault(wait_if_debugging(run));
}

wf_status wfi_program_run(wf_context *context, wfi_cached *program, const wfi_request *request) {
    wfi_run run = run_of(context, program, request);
    const wfi_args_header *header = &request->args.header;
    WFI_TRY(wfi_take_queue(header, header->scratch ? scratch_bytes(&run) : 0, &run.queue));

    _Alignas(WFI_STATE_ALIGNMENT) char state[WFI_MAX_LAUNCH_STATE_BYTES];
    const wfi_node *parts[WFI_JOB_PARTS];
    wfi_job_parts(&request->job, parts);
    char *end = state;
    for (int i = 0; i < WFI_JOB_PARTS; i++)
        if (parts[i])
            end = wfi_pack_state(parts[i], end);
    run.state = state;
    run.queue.may_take_kept_zeros = request->may_take_kept_zeros;
    const bool is_cpu = context->target.kind == WFI_CPU;
    wf_fault_record record = {0};
    run.queue.faults = (wf_faults *)end;
    *run.queue.faults = faults_of(request, is_cpu ? &record : request->fault_record);
    return is_cpu ? run_now(&run) : run_queued(&run);
}
