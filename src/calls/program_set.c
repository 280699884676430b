#include "calls/program_set.h"

#include "support/log.h"
#include "support/vocabulary.h"

#include <pthread.h>
#include <stdlib.h>

static wfi_cached *find(const wfi_program_set *set, wfi_digest key) {
    for (int i = 0; i < set->count; i++)
        if (wfi_digest_equal(set->held[i].key, key))
            return set->held[i].program;
    return NULL;
}

wfi_cached *wfi_program_in(const wfi_program_set *set, const wf_context *context, const wfi_request *request) {
    return find(set, wfi_program_key(context, request));
}

/* Takes over the hold on `program`, even if it fails. */
static wf_status hold(wfi_program_set *set, wfi_digest key, wfi_cached *program) {
    wfi_held_program *held = realloc(set->held, (size_t)(set->count + 1) * sizeof *held);
    if (!held) {
        wfi_cache_release(program);
        return wfi_out_of_memory();
    }
    set->held = held;
    held[set->count++] = (wfi_held_program){key, program};
    return WF_OK;
}

wf_status wfi_add_program(wfi_program_set *set, wf_context *context, const wfi_request *request, wfi_offer offer) {
    const wfi_digest key = wfi_program_key(context, request);
    if (find(set, key))
        return WF_OK;
    wfi_cached *program;
    WFI_TRY(wfi_program_acquire(context, request, offer, &program));
    return hold(set, key, program);
}

enum { MOST_AT_ONCE = 16 };

/* A program that is built on a thread of its own, with all that belongs to the caller's thread. */
typedef struct build {
    wf_context *context;
    const wfi_request *request;
    unsigned vocabulary;
    pthread_t thread;

    wf_status status;
    wfi_cached *program;
    wfi_text log;
    wfi_saved_error error;
} build;

static void *build_aside(void *argument) {
    build *own = argument;
    wfi_use_vocabulary(own->vocabulary);
    wfi_keep_log(&own->log);
    own->status = wfi_program_acquire(own->context, own->request, (wfi_offer){0}, &own->program);
    if (own->status != WF_OK)
        wfi_save_error(&own->error);
    return NULL;
}

/* `status` is that of the earlier builds, whose failure stands. */
static wf_status finish_build(wfi_program_set *set, build *own, wf_status status) {
    pthread_join(own->thread, NULL);
    wfi_pass_log_on(&own->log);
    if (own->status == WF_OK && status == WF_OK)
        return hold(set, wfi_program_key(own->context, own->request), own->program);
    if (own->status == WF_OK)
        wfi_cache_release(own->program);
    else if (status == WF_OK)
        wfi_restore_error(&own->error);
    return status == WF_OK ? own->status : status;
}

static bool repeats(const wf_context *context, const wfi_request *const *requests, int index) {
    for (int earlier = 0; earlier < index; earlier++)
        if (wfi_digest_equal(wfi_program_key(context, requests[earlier]), wfi_program_key(context, requests[index])))
            return true;
    return false;
}

wf_status wfi_build_at_once(wfi_program_set *set, wf_context *context, const wfi_request *const *requests, int count) {
    const wfi_request *missing[MOST_AT_ONCE];
    int wanted = 0, started = 0;
    for (int i = 0; i < count && wanted < MOST_AT_ONCE; i++)
        if (!wfi_program_is_loaded(context, requests[i]) && !repeats(context, requests, i))
            missing[wanted++] = requests[i];
    if (wanted < 2)
        return WF_OK;
    build *builds = calloc((size_t)wanted, sizeof *builds);
    if (!builds)
        return wfi_out_of_memory();
    for (; started < wanted; started++) {
        build *own = &builds[started];
        own->context = context;
        own->request = missing[started];
        own->vocabulary = wfi_vocabulary();
        if (pthread_create(&own->thread, NULL, build_aside, own) != 0)
            break;
    }
    wf_status status = WF_OK;
    for (int i = 0; i < started; i++)
        status = finish_build(set, &builds[i], status);
    free(builds);
    return status;
}

wf_status wfi_add_every_width(wfi_program_set *set, wf_context *context, wfi_request *request, wfi_offer offer) {
    const bool carries_positions = request->job.order.index;
    for (int wide = 0; wide <= carries_positions; wide++) {
        WFI_TRY(wfi_request_lower(request, wide));
        WFI_TRY(wfi_add_program(set, context, request, offer));
    }
    return WF_OK;
}

void wfi_release_programs(wfi_program_set *set) {
    for (int i = 0; i < set->count; i++)
        wfi_cache_release(set->held[i].program);
    free(set->held);
    *set = (wfi_program_set){0};
}
