/* Repeat and the copy of ranges on the CPU. Tasks sum tiles of lengths, and then take equal pieces of the work, in
 * which a tile weighs as much as its lengths and its output together. The sums lie on the stack. */
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/map.h"
#include "support/numbers.h"

enum { LEAST_TILE = 2048, MOST_TILES = 2048, LEAST_PIECE_BYTES = 128 << 10, PIECES_PER_THREAD = 8 };

typedef struct expand_setup {
    int64_t (*sum_lengths)(const void *state, int64_t begin, int64_t end, int64_t source, int64_t room);
    void (*expand)(const void *state, int64_t begin, int64_t end, int64_t source, int64_t room, int64_t at, int64_t low,
                   int64_t high);
    void (*report)(const void *state, int64_t total, int64_t length_of_out);
} expand_setup;

typedef struct expand_job {
    const wfi_run *run;
    int64_t room, tile, tiles, piece;
    int64_t starts[MOST_TILES + 1]; /* of each tile's output, held to what is written */
} expand_job;

static void tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    (void)target, (void)setup;
    wfi_define_expansion(workload, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    expand_setup *setup = program->setup;
    WFI_TRY(wfi_cpu_find_entry(program, "wf_sum_lengths", &setup->sum_lengths));
    WFI_TRY(wfi_cpu_find_entry(program, "wf_expand", &setup->expand));
    return wfi_cpu_find_entry(program, "wf_report_expansion", &setup->report);
}

static int64_t tile_end(const expand_job *job, int64_t t) {
    return wfi_min((t + 1) * job->tile, job->run->count.capacity);
}

static void sum_tile(void *argument, int64_t t) {
    expand_job *job = argument;
    const wfi_run *run = job->run;
    const expand_setup *setup = run->program->setup;
    job->starts[t + 1] =
        setup->sum_lengths(run->state, t * job->tile, tile_end(job, t), run->other_count.capacity, job->room);
}

static void expand_piece(void *argument, int64_t piece) {
    const expand_job *job = argument;
    const wfi_run *run = job->run;
    const expand_setup *setup = run->program->setup;
    for (int64_t t = 0; t < job->tiles; t++) {
        const int64_t first = piece * job->piece - tile_end(job, t);
        const int64_t low = wfi_max(first, job->starts[t]), high = wfi_min(first + job->piece, job->starts[t + 1]);
        if (low < high)
            setup->expand(run->state, t * job->tile, tile_end(job, t), run->other_count.capacity, job->room,
                          job->starts[t], low, high);
    }
}

static wf_status run_expand(const wfi_run *run) {
    const expand_setup *setup = run->program->setup;
    const wfi_workload *workload = &run->program->workload;
    const int64_t count = run->count.capacity;
    expand_job job;
    job.run = run;
    job.room = wfi_expansion_room(run->job);
    job.tile = wfi_max(wfi_divide_up(count, MOST_TILES), LEAST_TILE);
    job.tiles = wfi_divide_up(count, job.tile);
    wfi_pool_for(wfi_cpu_threads_for(run, job.tiles), job.tiles, sum_tile, &job);

    const int64_t most = workload->extra_bytes[WFI_RANGE_TOTAL] ? job.room : INT64_MAX / 2;
    int64_t total = 0;
    job.starts[0] = 0;
    for (int64_t t = 1; t <= job.tiles; t++) {
        total += wfi_min(job.starts[t], INT64_MAX - total);
        job.starts[t] = wfi_min(total, most);
    }

    const int64_t work = job.starts[job.tiles] + count, cores = wfi_cpu_threads(run->context);
    job.piece = wfi_max(wfi_divide_up(work, cores * PIECES_PER_THREAD), LEAST_PIECE_BYTES / workload->item_bytes);
    const int64_t pieces = wfi_divide_up(work, job.piece);
    const int threads = (int)wfi_clamp(pieces, 1, cores);
    wfi_cpu_log_launch(run, "wf_expand", pieces, threads, job.piece);
    wfi_pool_for(threads, pieces, expand_piece, &job);
    setup->report(run->state, total, run->job->out->count.capacity);
    return WF_OK;
}

const wfi_engine wfi_expand_cpu = {
    .kernel = "kernels/cpu/map/expand.c",
    .setup_bytes = sizeof(expand_setup),
    .tune = tune,
    .bind = bind,
    .run = run_expand,
    .needs_disjoint = wfi_refuses_overlaps,
};
