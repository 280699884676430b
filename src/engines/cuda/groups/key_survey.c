/* Launches kernels/cuda/groups/key_survey.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/numbering.h"
#include "kernels/cuda/groups/numbering_launch.h"
#include "support/numbers.h"

enum { THREADS = 512, THREAD_BYTES = 64, MOST_GRAIN = 4, SHARED_BYTES = 2 * WF_MOST_KEY_MEMBERS * (THREADS / 32) * 8 };

typedef struct survey_setup {
    wfi_kernel *guess, *survey;
} survey_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    (void)target;
    (void)setup;
    const int pack_items = workload->widest_in ? wfi_items_in_words(workload->widest_in) : 1;
    const int packs = (int)wfi_clamp(THREAD_BYTES / (pack_items * wfi_max(workload->in_bytes, 1)), 1, MOST_GRAIN);
    const wfi_block block = {
        .threads = THREADS, .pack_items = pack_items, .grain = packs, .packed_bytes = workload->in_bytes};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_members(workload, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    survey_setup *setup = program->setup;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_guess_route", THREADS, SHARED_BYTES, &setup->guess));
    return wfi_cuda_find_kernel(context, program->module, "wf_survey_keys", THREADS, SHARED_BYTES, &setup->survey);
}

static size_t scratch_bytes(const wfi_run *run) {
    (void)run;
    return sizeof(wf_survey_progress);
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const survey_setup *setup = run->program->setup;
    const wf_numbering_launch launch = {.count = wfi_cuda_count(&run->count),
                                        .scratch = call->scratch,
                                        .numbering = wfi_numbering_of(run->job),
                                        .most_ranged_slots = wfi_most_ranged_slots(run->job)};
    const wfi_grid guessing = {.blocks = WF_GUESSING_BLOCKS, .shared_bytes = SHARED_BYTES};
    const wfi_grid surveying = {
        .blocks = setup->survey->resident_blocks, .shared_bytes = SHARED_BYTES, .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, setup->guess, guessing, &launch, run->state));
    return wfi_cuda_launch(call, setup->survey, surveying, &launch, run->state);
}

static wf_status run_survey(const wfi_run *run) {
    return wfi_run_launches(run, (wfi_scratch_need){.zeroed_bytes = scratch_bytes(run)}, queue);
}

const wfi_engine wfi_key_survey_cuda = {
    .kernel = "kernels/cuda/groups/key_survey.cu",
    .setup_bytes = sizeof(survey_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_survey,
};
