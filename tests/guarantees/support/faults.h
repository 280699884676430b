/* Failing each call of one kind in turn. */
#pragma once
#include "trial.h"

typedef struct fault_source {
    void (*fail)(int nth);
    /* Gives the name of the function that failed, or NULL if there was no nth call. */
    const char *(*stop)(void);
    /* Checks a status other than WF_OK, and its message. */
    void (*check_report)(const char *function, wf_status status);
    bool may_touch_outputs; /* a call that fails */
} fault_source;

/* The last two skip the test without the stand-ins. */
extern const fault_source allocations, system_calls, thread_starts, driver_calls, nvrtc_calls;

typedef struct scenario {
    /* Makes the trial's call, on a new context each round, and releases all that it made. It calls only the library. */
    wf_status (*attempt)(trial *t);
    /* Runs after each round, if given. */
    void (*tidy)(void);
    /* After a failure, the attempt is made again at once. Otherwise the next round is the next call. */
    bool retries;
} scenario;

/* Each round must fail as the source says or give the right results, and leak nothing once unused kernels are unloaded.
 * The last round meets no failure. Gives the number of failures that were reported. */
int fail_each_in_turn(const fault_source *source, scenario work, trial *t);

/* Until the test unwinds, compilers fail at once, and fail_each_in_turn accepts that. The library answers trouble with
 * a cached kernel by compiling it, which for every row would take minutes. */
void bar_compilers(void);
bool compiler_was_barred(void);

/* An attempt: describes in a new scope, runs in the one-call form, and waits. */
wf_status describe_and_run(trial *t);
