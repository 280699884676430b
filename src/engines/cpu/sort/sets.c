/* The set operations on the CPU: a chain of tiles over both inputs together, without scratch. */
#include "engines/sets.h"
#include "engines/cpu/shared/chain.h"
#include "engines/cpu/shared/launch.h"
#include "kernels/cpu/sort/set_calls.h"

typedef struct sets_setup {
    wfi_cpu_chain chain;
    void (*finish)(const void *state, int64_t results, int64_t room);
} sets_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    ((sets_setup *)raw)->chain.tile_items = WF_SET_TILE;
    wfi_define_keeping(workload->options.set, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    sets_setup *setup = program->setup;
    WFI_TRY(wfi_cpu_find_entry(program, "wf_finish_sets", &setup->finish));
    return wfi_cpu_bind_chain(program, "wf_sets", &setup->chain);
}

static wf_status run_sets(const wfi_run *run) {
    const sets_setup *setup = run->program->setup;
    const int64_t room = run->job->order.k, most_results = wfi_most_results(run);
    const wf_sequences both = {run->state, run->count.capacity, run->other_count.capacity, wfi_min(room, most_results)};
    wfi_run merged = *run;
    merged.count.capacity += run->other_count.capacity;
    merged.state = &both;
    int64_t results = 0;
    wfi_cpu_run_chain(&merged, &setup->chain, &results);
    setup->finish(run->state, wfi_min(results, most_results), room);
    return WF_OK;
}

const wfi_engine wfi_sets_cpu = {
    .kernel = "kernels/cpu/sort/sets.c",
    .setup_bytes = sizeof(sets_setup),
    .tune = tune,
    .bind = bind,
    .run = run_sets,
};
