/* Launches kernels/cuda/select/select.cu and by_key.cu. Of the shape, `ways` is the lanes of a row, `chunk` the rows
 * loaded at once, and `slot_bytes` what is staged for an item. */
#include "engines/cuda/shared/chain.h"
#include "engines/groups.h"
#include "support/numbers.h"

enum {
    MOST_CHUNK = 16,
    MOST_STAGED_KEY_BYTES = 16,
    MOST_GRAIN = 15,
    MOST_PACKED_BYTES = 128,
    PACK_BYTES = 32,
    MOST_PACK = 8
};

static bool folds_runs(const wfi_engine *engine) {
    return engine == &wfi_by_key_cuda;
}

static int total_bytes(const wfi_workload *workload, bool folds) {
    if (!folds)
        return workload->extra_bytes[WFI_SECOND] ? 16 : 8;
    const int64_t alignment = wfi_max(workload->item_alignment, 8);
    return (int)(alignment + wfi_round_up(workload->item_bytes, alignment));
}

static int shared_bytes(const wfi_shape *shape, int totals, int grain) {
    return wf_scan_tile_offset(shape->threads, totals) +
           shape->threads / 32 * wf_stage_bytes(grain * shape->chunk * shape->ways * shape->pack, shape->slot_bytes);
}

/* The shape has its `pack` and `slot_bytes`. `loaded_bytes` are those of an item in registers. */
static void tune(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload, int loaded_bytes,
                 wfi_shape *shape, wfi_text *defines) {
    const bool folds = engine != WFI_TUNED_SELECT;
    const int totals = total_bytes(workload, folds);
    const wfi_tuning tuning = wfi_find_tuning(engine, target, workload, shape->slot_bytes);
    shape->threads = tuning.threads;
    shape->max_blocks = tuning.blocks;
    shape->ways = 32;
    shape->chunk =
        (int)wfi_clamp(tuning.least_thread_bytes / wfi_round_up((int64_t)loaded_bytes * shape->pack, 4), 1, MOST_CHUNK);
    const int share = wfi_shared_bytes_for_tile(target, &tuning);
    while (shared_bytes(shape, totals, 1) > share && shape->ways > 1) {
        if (shape->chunk > 1)
            shape->chunk /= 2;
        else if (shape->threads > 32)
            shape->threads = shape->threads / 64 * 32;
        else
            shape->ways /= 2;
    }
    shape->least_grain = 1;
    shape->grain =
        wfi_odd_at_most(wfi_min(tuning.thread_bytes / (shape->chunk * shape->pack * shape->slot_bytes), MOST_GRAIN));
    while (shape->grain > 1 && shared_bytes(shape, totals, shape->grain) > share)
        shape->grain -= 2;
    shape->tile = shape->threads / 32 * shape->ways * shape->pack * shape->chunk * shape->grain;
    wfi_text_add(defines, "#define WF_TOTAL_OF_TALLIES\n");
    wfi_text_addf(defines,
                  "#define WF_THREADS %d\n#define WF_RESIDENT %d\n#define WF_PACK %d\n#define WF_USES_PACKS "
                  "%s\n#define WF_ROW %d\n#define WF_CHUNK %d\n"
                  "#define WF_GRAIN %d\n#define WF_LEAST_GRAIN 1\n#define WF_SPREAD %d\n#define WF_STAGED_BYTES %d\n"
                  "#define WF_TOTAL_BYTES %d\n#define WF_FOLDS_RUNS %d\n#define WF_PREFETCH_TILES %ld\n#define "
                  "WF_STORE_STEP %d\n",
                  shape->threads, tuning.resident, shape->pack,
                  workload->in_bytes * shape->pack <= MOST_PACKED_BYTES ? "true" : "false", shape->ways, shape->chunk,
                  shape->grain, shape->max_blocks, shape->slot_bytes, totals, folds,
                  wfi_divide_up(tuning.prefetch_bytes, shape->tile * wfi_max(workload->in_bytes, 1)),
                  workload->item_bytes <= 16 ? 2 : 1);
}

static void tune_select(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    const bool stages_items = workload->item_bytes <= WFI_MAX_COMPACTED_BYTES;
    shape->slot_bytes = (stages_items ? workload->item_bytes : 4) * (workload->extra_bytes[WFI_SECOND] ? 2 : 1);
    shape->pack = 1;
    tune(WFI_TUNED_SELECT, target, workload, workload->item_bytes + workload->extra_bytes[WFI_KEY], shape, defines);
    wfi_text_addf(defines, "#define WF_STAGES_ITEMS %d\n", stages_items);
}

/* The shape decides the grouping, so it counts a key as staged whether or not the caller wants the runs' keys. */
static void tune_runs(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    const int key_bytes = workload->extra_bytes[WFI_KEY],
              staged_key = key_bytes <= MOST_STAGED_KEY_BYTES ? key_bytes : 4;
    shape->slot_bytes =
        (workload->mode ? 2 : workload->item_bytes) + (workload->extra_bytes[WFI_TALLY] ? staged_key : 0);
    wfi_text_add(defines, "#define WF_STAGES_ITEMS 1\n");
    const int folded_bytes = workload->mode ? 0 : workload->item_bytes;
    shape->pack = wfi_floor_power_of_two(wfi_min(PACK_BYTES / wfi_max(wfi_max(key_bytes, folded_bytes), 1), MOST_PACK));
    tune(workload->extra_bytes[WFI_TALLY] ? WFI_TUNED_KEYED_REDUCE : WFI_TUNED_KEYED_SCAN, target, workload,
         key_bytes + folded_bytes, shape, defines);
}

static int totals_of(const wfi_program *program) {
    return total_bytes(&program->workload, folds_runs(program->engine));
}

static wf_status bind(wf_context *context, wfi_program *program) {
    const wfi_shape *shape = &program->shape;
    return wfi_bind_kernel(context, program, 0, folds_runs(program->engine) ? "wf_runs" : "wf_select", shape->threads,
                           shared_bytes(shape, totals_of(program), shape->grain));
}

static size_t scratch_for(const wfi_program *program, int64_t tiles) {
    return tiles > 1 ? (size_t)wfi_chain_bytes(tiles, totals_of(program)) : 0;
}

static size_t scratch_bytes(const wfi_run *run) {
    return scratch_for(run->program, wfi_chain_most_tiles(&run->program->shape, run->count.capacity));
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_shape *shape = &run->program->shape;
    const int64_t tiles = wfi_max(wfi_chain_tiles(shape, &run->count), 1);
    const wf_compaction_launch launch = {wfi_chain_launch(call, run, tiles, totals_of(run->program)),
                                         run->job->out->count.capacity, wfi_extra_length(run->job, WFI_SECOND),
                                         wfi_extra_length(run->job, WFI_REST)};
    const int grain = launch.scan.grain;
    const wfi_grid grid = {.blocks = tiles,
                           .shared_bytes = shared_bytes(shape, totals_of(run->program), grain),
                           .tile = shape->tile / shape->grain * grain};
    return wfi_cuda_launch(call, run->program->entries[0], grid, &launch, run->state);
}

static wf_status run_compaction(const wfi_run *run) {
    if (!run->count.capacity && !run->job->extras[WFI_TALLY].name)
        return WF_OK;
    const size_t bytes = scratch_for(run->program, wfi_chain_tiles(&run->program->shape, &run->count));
    return wfi_run_launches(run, (wfi_scratch_need){.zeroed_bytes = bytes}, queue);
}

const wfi_engine wfi_select_cuda = {
    .kernel = "kernels/cuda/select/select.cu",
    .tune = tune_select,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_compaction,
};

const wfi_engine wfi_by_key_cuda = {
    .kernel = "kernels/cuda/groups/by_key.cu",
    .tune = tune_runs,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_compaction,
};
