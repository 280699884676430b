/* Launches kernels/cuda/segments/serial_scan.cu, or for too few lines the scan of columns that it includes. */
#include "engines/cuda/segments/column_scan.h"

#include "engines/cuda/shared/launch.h"
#include "engines/segments.h"
#include "kernels/cuda/segments/serial_scan_launch.h"
#include "support/numbers.h"

/* Of each line in a tile, and of those in registers. */
enum { LINE_BYTES = 1024, BATCH_BYTES = 128 };
/* Fewer blocks would leave multiprocessors idle, and with fewer tiles a block could not load one while it scans
 * another. */
enum { LEAST_BLOCKS = 128, LEAST_TILES = 2 };

typedef struct serial_setup {
    wfi_column_setup columns; /* first, since that engine takes this setup for its own */
    int tile_steps, shared_bytes;
    wfi_kernel *kernel;
} serial_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    serial_setup *setup = raw;
    wfi_column_scan_cuda.tune(target, workload, &setup->columns, defines);
    const bool has_rows = workload->segment_kind == WFI_ROWS;
    const int bytes = workload->staged_bytes, padding = has_rows ? 16 / (int)wfi_gcd(16, bytes) : 0;
    /* A block holds two tiles. */
    const int64_t line_bytes = wfi_min(LINE_BYTES, target->shared_bytes / 2 / WF_SERIAL_LINES - padding * bytes);
    setup->tile_steps = wfi_floor_power_of_two(line_bytes / bytes);
    setup->shared_bytes = 2 * WF_SERIAL_LINES * (setup->tile_steps + padding) * bytes;
    wfi_define_int(defines, "WF_STEPS_AT_ONCE",
                   wfi_min(wfi_floor_power_of_two(BATCH_BYTES / bytes), setup->tile_steps));
    wfi_define_int(defines, "WF_TILE_STEPS", setup->tile_steps);
    wfi_define_int(defines, "WF_RUN_PADDING", padding);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    serial_setup *setup = program->setup;
    WFI_TRY(wfi_column_scan_cuda.bind(context, program));
    return wfi_cuda_find_kernel(context, program->module, "wf_scan_serially", WF_SERIAL_THREADS, setup->shared_bytes,
                                &setup->kernel);
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_column_scan_cuda.scratch_bytes(run);
}

/* Gives the number of blocks, or 0 if the extents do not suit. */
static int64_t share_out(const wfi_run *run, wf_serial_scan_launch *launch) {
    const wf_segments *segments = run->job->segmenting.segments;
    const bool has_rows = run->program->workload.segment_kind == WFI_ROWS;
    *launch = (wf_serial_scan_launch){
        .steps = segments->length, .columns = segments->step, .lines = segments->count.capacity};
    const int64_t pitch = has_rows ? launch->steps : launch->columns;
    if (launch->steps * run->program->workload.staged_bytes < LEAST_TILES * LINE_BYTES || pitch < WF_SERIAL_LINES ||
        pitch % WF_SERIAL_PITCH_UNIT)
        return 0;
    const int64_t strips = wfi_divide_up(has_rows ? launch->lines : launch->columns, WF_SERIAL_LINES);
    const int64_t blocks = has_rows ? strips : launch->lines / launch->columns * strips;
    launch->strips = (uint32_t)strips;
    return blocks >= LEAST_BLOCKS && blocks <= INT32_MAX ? blocks : 0;
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const serial_setup *setup = run->program->setup;
    wf_serial_scan_launch launch;
    const wfi_grid grid = {.blocks = share_out(run, &launch),
                           .shared_bytes = setup->shared_bytes,
                           .tile = WF_SERIAL_LINES * setup->tile_steps};
    return wfi_cuda_launch(call, setup->kernel, grid, &launch, run->state);
}

static wf_status run_scan(const wfi_run *run) {
    if (!share_out(run, &(wf_serial_scan_launch){0}))
        return wfi_column_scan_cuda.run(run);
    return wfi_run_launches(run, (wfi_scratch_need){0}, queue);
}

const wfi_engine wfi_serial_scan_cuda = {
    .kernel = "kernels/cuda/segments/serial_scan.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(serial_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_scan,
};
