/* wf_tune: tries each tunable's candidates on a context of its own. */
#include "tuner/trial.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { DEFAULT_BYTES = 256 << 20, LEAST_BYTES = 1 << 10, WORD_BYTES = 256, REMATCHES = 3 };
/* What a candidate must gain, so that noise does not choose. */
static const double least_speed_up = 1.02;

typedef struct search {
    wfi_trial trial;
    const char *only;
    wf_progress_function progress;
    void *user;
    int steps, steps_done;
    bool stopped;
} search;

static bool is_wanted(const search *work, const wfi_tunable *tunable) {
    return !work->only || strstr(tunable->name, work->only);
}

static int candidates_of(const wfi_tunable *tunable) {
    int count = 0;
    while (tunable->candidates[count].threads)
        count++;
    return count;
}

static void report(search *work, int candidate, const char *verdict, double microseconds) {
    const wfi_tunable *tunable = work->trial.tunable;
    char shape[80] = "the default", line[200];
    if (candidate) {
        const wfi_candidate *tried = &tunable->candidates[candidate - 1];
        const int used = snprintf(shape, sizeof shape, "%d threads of %d bytes", tried->threads, tried->thread_bytes);
        if (tried->merge_ways)
            snprintf(shape + used, sizeof shape - (size_t)used, ", %d ways", tried->merge_ways);
    }
    snprintf(line, sizeof line, "[%d/%d] %s: %s%s, %.1f us", work->steps_done, work->steps, tunable->name, verdict,
             shape, microseconds);
    if (work->progress && work->progress(work->user, line))
        work->stopped = true;
}

static void take(search *work, int candidate) {
    work->trial.context->target.choices = wfi_with_choice(0, work->trial.tunable, candidate);
}

/* The two take turns, since a card's clocks drift. */
static wf_status rematch(search *work, int *winner, double *microseconds) {
    double best[2] = {INFINITY, INFINITY};
    for (int turn = 0; turn < 2 * REMATCHES; turn++) {
        double time;
        take(work, turn % 2 ? *winner : 0);
        WFI_TRY(wfi_trial_time(&work->trial, &time));
        best[turn % 2] = fmin(best[turn % 2], time);
    }
    if (best[0] < least_speed_up * best[1])
        *winner = 0;
    *microseconds = best[*winner != 0];
    return WF_OK;
}

static wf_status tune_one(search *work) {
    const wfi_tunable *tunable = work->trial.tunable;
    uint64_t expected = 0, checksum;
    double best = INFINITY, time;
    int winner = 0;
    for (int candidate = 0; candidate <= candidates_of(tunable); candidate++) {
        take(work, candidate);
        WFI_TRY(wfi_trial_checksum(&work->trial, &checksum));
        if (candidate && checksum != expected)
            return wfi_fail(WF_ERROR_DEVICE, "shape %d gives other results than the default", candidate);
        expected = checksum;
        WFI_TRY(wfi_trial_time(&work->trial, &time));
        winner = time < best ? candidate : winner;
        best = fmin(best, time);
        work->steps_done++;
        report(work, candidate, "", time);
        if (work->stopped)
            return WF_OK;
    }
    if (winner)
        WFI_TRY(rematch(work, &winner, &best));
    wf_context *context = work->trial.context;
    WFI_TRY(wfi_store_choices(context, wfi_with_choice(wfi_load_choices(context), tunable, winner)));
    report(work, winner, "keeping ", best);
    return WF_OK;
}

static wf_status tune_all(search *work) {
    wf_context *context = work->trial.context;
    if (context->target.kind != WFI_CUDA)
        return wfi_refuse("only a GPU has shapes to tune, and the device is %s", context->device);
    if (wfi_store_choices(context, context->target.choices) != WF_OK)
        return wfi_fail(WF_ERROR_SYSTEM, "the results could not be kept: %s", wf_last_error());
    context->target.choices = 0;
    WFI_TRY(wfi_trial_open(&work->trial));
    for (const wfi_tunable *tunable = wfi_tunables; tunable->name && !work->stopped; tunable++) {
        work->trial.tunable = tunable;
        const wf_status status = is_wanted(work, tunable) ? tune_one(work) : WF_OK;
        if (status != WF_OK)
            return wfi_pass_on(status, "%s: %s", tunable->name, wf_last_error());
    }
    return WF_OK;
}

static wf_status check_and_open(search *work, const char *device) {
    if (work->trial.bytes < LEAST_BYTES)
        return wfi_refuse("'bytes' must be 0, for the default, or at least %d", LEAST_BYTES);
    work->trial.bytes -= work->trial.bytes % WORD_BYTES;
    wfi_text names = {0};
    for (const wfi_tunable *tunable = wfi_tunables; tunable->name; tunable++) {
        work->steps += is_wanted(work, tunable) ? 1 + candidates_of(tunable) : 0;
        wfi_text_addf(&names, " %s", tunable->name);
    }
    wf_status status = wfi_text_status(&names);
    if (status == WF_OK && !work->steps)
        status = wfi_refuse("\"%s\" is part of none of these names:%s", work->only, names.data);
    wfi_text_free(&names);
    return status == WF_OK ? wf_context_open(device ? device : "cuda", &work->trial.context) : status;
}

wf_status wf_tune(const char *device, const char *only, size_t bytes, wf_progress_function progress, void *user) {
    search work = {.trial.bytes = bytes ? bytes : DEFAULT_BYTES, .only = only, .progress = progress, .user = user};
    wf_status status = check_and_open(&work, device);
    if (status == WF_OK)
        status = tune_all(&work);
    wfi_trial_close(&work.trial);
    wf_context_close(work.trial.context);
    return status == WF_OK ? WF_OK : wfi_pass_on(status, "%s: %s", __func__, wf_last_error());
}
