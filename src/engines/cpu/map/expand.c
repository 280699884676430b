/* Repeat and the copy of ranges on the CPU. Tasks sum tiles of lengths, and then take equal pieces of the work, in
 * which a tile weighs as much as its lengths and its output together. The sums lie on the stack. */
#include "cpu/cpu.h"
#include "cpu/module.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/map.h"
#include "support/numbers.h"

enum { SUM, EXPAND, REPORT };
enum { LEAST_TILE = 2048, MOST_TILES = 2048, LEAST_PIECE_BYTES = 128 << 10, PIECES_PER_THREAD = 8 };

typedef int64_t sum_lengths(const void *state, int64_t begin, int64_t end, int64_t source, int64_t room);
typedef void expand_ranges(const void *state, int64_t begin, int64_t end, int64_t source, int64_t room, int64_t at,
                           int64_t low, int64_t high);
typedef void report_expansion(const void *state, int64_t total, int64_t length_of_out);

typedef struct expand_job {
    const wfi_run *run;
    int64_t room, tile, tiles, piece;
    int64_t starts[MOST_TILES + 1]; /* of each tile's output, held to what is written */
} expand_job;

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    WFI_TRY(wfi_module_symbol(program->module, "wf_sum_lengths", &program->entries[SUM]));
    WFI_TRY(wfi_module_symbol(program->module, "wf_expand", &program->entries[EXPAND]));
    return wfi_module_symbol(program->module, "wf_report_expansion", &program->entries[REPORT]);
}

static int64_t tile_end(const expand_job *job, int64_t t) {
    return wfi_min((t + 1) * job->tile, job->run->count.capacity);
}

static void sum_tile(void *argument, int64_t t) {
    expand_job *job = argument;
    const wfi_run *run = job->run;
    job->starts[t + 1] = ((sum_lengths *)run->program->entries[SUM])(run->state, t * job->tile, tile_end(job, t),
                                                                     run->other_count.capacity, job->room);
}

static void expand_piece(void *argument, int64_t piece) {
    const expand_job *job = argument;
    const wfi_run *run = job->run;
    for (int64_t t = 0; t < job->tiles; t++) {
        const int64_t first = piece * job->piece - tile_end(job, t);
        const int64_t low = wfi_max(first, job->starts[t]), high = wfi_min(first + job->piece, job->starts[t + 1]);
        if (low < high)
            ((expand_ranges *)run->program->entries[EXPAND])(run->state, t * job->tile, tile_end(job, t),
                                                             run->other_count.capacity, job->room, job->starts[t], low,
                                                             high);
    }
}

static wf_status run_expand(const wfi_run *run) {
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
    ((report_expansion *)run->program->entries[REPORT])(run->state, total, run->job->out->count.capacity);
    return WF_OK;
}

const wfi_engine wfi_expand_cpu = {
    .kernel = "kernels/cpu/map/expand.c", .bind = bind, .run = run_expand, .needs_disjoint = wfi_refuses_overlaps};
