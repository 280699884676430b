/* A row of the table, with data on a device and the results that it should give. */
#pragma once
#include "../table/table.h"
#include "fixture.h"

typedef struct trial {
    const row *row;
    wf_context *context;
    void *stream;
    call call;
    char *before, *after, *seen; /* copies of the device's block */
} trial;

/* Enough for several tiles and launches, and on the CPU for several threads. */
int64_t usual_count(void);
void skip_on_cpu(void);

/* Runs `check` on a trial of each row, on the test's context, and releases all that it deferred. The stand-in
 * leaves out slow rows, which it runs in the test of graphs. */
void for_each_row(int64_t count, void (*check)(trial *t));

/* ---- On the test's thread; these last until it unwinds ---- */

/* Seeded, described in test_scope(), and ready to run. */
trial *new_trial(const row *of, wf_context *context, void *stream, int64_t count);
/* A stream of the current CUDA context, which is entered if there is none; NULL on the CPU. */
void *stream_if_any(void);
wf_plan *plan_of(const trial *t);
size_t scratch_needed_by(const trial *t);

/* ---- On any thread; these use only the trial's stream ---- */

/* Gives the arguments, which are also `t->call.args`. */
const void *trial_describe(trial *t, wf_scope *scope);
/* Draws new inputs, and resets. */
void trial_seed(trial *t, uint64_t seed);
/* Restores the device's block to `before`. */
void trial_reset(trial *t);
/* Waits, and copies the device's block to `seen`. */
void trial_fetch(trial *t);
/* These two fetch, and compare with `after` and with `before`. */
void trial_check(trial *t);
void trial_check_untouched(trial *t);
/* Resets, runs in the one-call form, and checks. */
void trial_run(trial *t);
