/* Launches kernels/cuda/groups/by_index.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/groups.h"
#include "kernels/cuda/groups/by_index_launch.h"
#include "support/numbers.h"

/* Two blocks share a multiprocessor, so that one works while the other waits, unless items need its registers. */
enum { THREADS = 256, MOST_PAIRED_BYTES = 64 };
/* A thread's registers hold the items of its rows, and the arrays' bytes for the next. */
enum { THREAD_BYTES = 64, FETCHED_BYTES = 96, MOST_GRAIN = 8, MOST_PASS_BATCH = 8 };
/* Parts come in whole waves of an H100 or H200, whatever the card, since they decide the grouping. */
enum { MULTIPROCESSORS = 132, RESERVED_SHARED_BYTES = 1024 };
enum { PASS_THREADS = 512, PASS_RESIDENT = 2, PASS_THREAD_BYTES = 144, MOST_PASS_ROWS = 16, MOST_PAYLOAD_BYTES = 32 };
enum { MOST_PASS_WAVES = 8 }; /* a block of the second pass seeks through the directory for its first tile */

typedef struct by_index_setup {
    wf_index_limits limits;
    int payload_bytes;
    int pass_shared_bytes, table_bytes;
    wfi_kernel *find_route, *partitions[2], *fill_tables, *fold_tables;
} by_index_setup;

/* ---- Tuning ---- */

static int blocks_that_fit(const wfi_target *target, int shared_bytes) {
    return (target->shared_bytes + RESERVED_SHARED_BYTES) / (shared_bytes + RESERVED_SHARED_BYTES);
}

/* Rows whose loads are in flight together. */
static int rows_at_once(const wfi_workload *workload, int row_bytes, int most) {
    return (int)wfi_clamp(wfi_min(THREAD_BYTES / row_bytes, FETCHED_BYTES / wfi_max(workload->in_bytes, 1)), 1, most);
}

static void tune_tables(const wfi_target *target, const wfi_workload *workload, by_index_setup *setup,
                        wfi_text *defines) {
    wf_index_limits *limits = &setup->limits;
    const bool counts = workload->extra_bytes[WFI_BIN_LENGTH] && !workload->options.by_index.only_marks;
    const int slot_bytes =
        wf_table_slot_bytes(workload->item_bytes, workload->subtotal_bytes, workload->subtotal_levels > 1, counts);
    const int resident = workload->item_bytes <= MOST_PAIRED_BYTES ? 2 : 1;
    const int room = (target->shared_bytes + RESERVED_SHARED_BYTES) / resident / 128 * 128 - RESERVED_SHARED_BYTES;
    const int padding = (int)sizeof(uint32_t) + WF_GATES_BYTES + 2 * workload->item_alignment;
    const int slots = (room - padding) / slot_bytes / 16 * 16;
    limits->slots = slots * WF_SPREAD_UNIT / (WF_SPREAD_UNIT + WF_SPREAD);
    limits->slot_bits = wfi_floor_log2(limits->slots);
    limits->wave = MULTIPROCESSORS * resident;
    limits->item_bytes = workload->item_bytes;
    limits->partial_bytes =
        (int)wfi_round_up(wfi_round_up(workload->item_bytes, 4) + 4, wfi_max(workload->item_alignment, 8));
    setup->table_bytes = slots * slot_bytes + padding;

    const wfi_block block = {.threads = THREADS,
                             .pack_items = 1,
                             .grain = rows_at_once(workload, workload->item_bytes, MOST_GRAIN),
                             .packed_bytes = workload->in_bytes};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_int(defines, "WF_RESIDENT", resident);
    wfi_define_int(defines, "WF_COUNTS", counts);
    wfi_define_int(defines, "WF_SLOTS", slots);
    wfi_define_int(defines, "WF_TABLE_BYTES", setup->table_bytes);
    wfi_define_int(defines, "WF_PARTIAL_BYTES", limits->partial_bytes);
}

static void tune_passes(const wfi_target *target, const wfi_workload *workload, by_index_setup *setup,
                        wfi_text *defines) {
    wf_index_limits *limits = &setup->limits;
    const bool moves_positions = workload->staged_bytes > MOST_PAYLOAD_BYTES;
    setup->payload_bytes = moves_positions ? (int)sizeof(int64_t) : workload->staged_bytes;
    limits->threads = (int)wfi_min(PASS_THREADS, wfi_floor_power_of_two(target->shared_bytes / 128));
    limits->digit_bits = (int)wfi_min(8, wfi_floor_log2(limits->threads));
    const int warps = limits->threads / 32, row_bytes = limits->threads * (4 + setup->payload_bytes);
    const int fixed_bytes = 128 + warps * (4 << limits->digit_bits);
    const int64_t in_registers = PASS_THREAD_BYTES / (4 + wfi_round_up(setup->payload_bytes, 4));
    const int rows =
        (int)wfi_min(wfi_min(in_registers, MOST_PASS_ROWS), (target->shared_bytes - fixed_bytes) / row_bytes);
    int batch = rows_at_once(workload, setup->payload_bytes + 4, MOST_PASS_BATCH);
    while (rows % batch)
        batch--;
    limits->rows = rows;
    setup->pass_shared_bytes = fixed_bytes + rows * row_bytes;
    wfi_define_int(defines, "WF_MOVES_POSITIONS", moves_positions);
    wfi_define_int(defines, "WF_DIGIT_BITS", limits->digit_bits);
    wfi_define_int(defines, "WF_PASS_THREADS", limits->threads);
    wfi_define_int(defines, "WF_PASS_ROWS", rows);
    wfi_define_int(defines, "WF_PASS_BATCH", batch);
    wfi_define_int(defines, "WF_PASS_RESIDENT",
                   wfi_min(PASS_RESIDENT, blocks_that_fit(target, setup->pass_shared_bytes)));
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    wfi_define_indexing(workload, defines);
    tune_tables(target, workload, setup, defines);
    tune_passes(target, workload, setup, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    by_index_setup *setup = program->setup;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_find_route", 1 << setup->limits.digit_bits, 0,
                                 &setup->find_route));
    for (int pass = 0; pass < 2; pass++)
        WFI_TRY(wfi_cuda_find_kernel(context, program->module, pass ? "wf_partition_buckets" : "wf_partition_input",
                                     setup->limits.threads, setup->pass_shared_bytes, &setup->partitions[pass]));
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_fill_tables", THREADS, setup->table_bytes,
                                 &setup->fill_tables));
    return wfi_cuda_find_kernel(context, program->module, "wf_fold_tables", THREADS, 0, &setup->fold_tables);
}

/* ---- Running ---- */

static bool is_counted(const wfi_run *run) {
    return run->count.address || run->other_count.address;
}

/* Has room for any counts up to the capacities. */
static wf_by_index_launch lay_out(const wfi_run *run, wfi_arena *arena) {
    const by_index_setup *setup = run->program->setup;
    const int64_t count = run->count.capacity, results = wfi_min(run->other_count.capacity, WF_ROUND_RESULTS);
    wf_by_index_launch launch = {.count = wfi_cuda_count(&run->count),
                                 .results = wfi_cuda_count(&run->other_count),
                                 .limits = setup->limits,
                                 .ones = -1};
    const wf_index_limits *limits = &launch.limits;
    const int passes = wf_index_passes(limits, count, results);
    const int64_t digits = 1 << limits->digit_bits, full_tile = (int64_t)limits->threads * limits->rows;
    /* Tiles grow in steps, so fewer items can make more of them. */
    const int64_t tiles = wfi_max(count / full_tile, wfi_min(count / wf_index_tile_items(limits, 0), 512)) + 1;
    launch.found_route = wfi_arena_take(arena, is_counted(run) ? (int64_t)sizeof(wf_index_route) : 0);
    for (int pass = 0; pass < passes; pass++) {
        wf_runs *runs = &launch.runs[pass];
        const int64_t entries = count + WF_ALIGNED_ITEMS * (pass * digits + 1);
        const bool has_short_keys = pass + 1 == passes && wf_bits_left(limits, results, passes) <= 16;
        runs->keys = wfi_arena_take(arena, entries * (has_short_keys ? 2 : 4));
        runs->payloads = wfi_arena_take(arena, entries * setup->payload_bytes);
        runs->directory = wfi_arena_take(arena, (tiles + pass * digits) * digits * (int64_t)sizeof(uint32_t));
        runs->totals = wfi_arena_take(arena, (pass ? digits : is_counted(run)) * digits * (int64_t)sizeof(uint64_t));
    }
    /* Slices round the results up, to less than twice as many. */
    const int64_t cuts = wf_most_cuts(limits, count);
    const int64_t slots = wfi_min(2 * cuts * results, wfi_max(limits->wave, cuts) * limits->slots);
    const int64_t bytes = wf_parts_of_cut(passes) * slots * limits->partial_bytes;
    launch.partials = wfi_arena_take(arena, wfi_min(bytes, wf_affordable_bytes(limits, count, results)));
    return launch;
}

/* The totals of the first pass must be zeros, which wf_find_route sees to if it runs. */
static wfi_scratch_need need_of(const wfi_run *run) {
    wfi_arena arena = {0};
    const wf_by_index_launch launch = lay_out(run, &arena);
    const bool partitions = wf_index_passes(&launch.limits, run->count.capacity, run->other_count.capacity);
    return (wfi_scratch_need){partitions && !is_counted(run) ? sizeof(uint64_t) << launch.limits.digit_bits : 0,
                              arena.used};
}

static size_t scratch_bytes(const wfi_run *run) {
    return run->other_count.capacity ? wfi_scratch_total(need_of(run)) : 0;
}

static wf_status queue_passes(wfi_cuda_call *call, const wfi_run *run, const wf_by_index_launch *launch) {
    const by_index_setup *setup = run->program->setup;
    const wf_index_route *route = &launch->route;
    for (int pass = 0; pass < route->passes; pass++) {
        const int64_t tiles = (int64_t)route->tiles + (pass ? route->parents : 0);
        const int64_t waves = is_counted(run) ? 1 : MOST_PASS_WAVES;
        const wfi_grid grid = {.blocks = wfi_min(tiles, waves * setup->partitions[pass]->resident_blocks),
                               .shared_bytes = setup->pass_shared_bytes,
                               .tile = route->tile_items,
                               .overlaps = pass || is_counted(run)};
        WFI_TRY(wfi_cuda_launch(call, setup->partitions[pass], grid, launch, run->state));
    }
    return WF_OK;
}

/* Counts in device memory may take any route up to that of the capacities, and the blocks then take its tasks in turn.
 */
static wf_status queue_tables(wfi_cuda_call *call, const wfi_run *run, const wf_by_index_launch *launch) {
    const by_index_setup *setup = run->program->setup;
    const wf_index_route *route = &launch->route;
    const int64_t most_cuts = wf_most_cuts(&launch->limits, route->count);
    const int64_t most_cut_tasks = most_cuts ? wfi_max(launch->limits.wave, most_cuts) : 0;
    const int64_t cut_tasks = is_counted(run) ? most_cut_tasks : wf_cut_tasks(route);
    const wfi_grid filling = {.blocks = is_counted(run)
                                            ? wfi_min(cut_tasks + route->cells, setup->fill_tables->resident_blocks)
                                            : wf_tasks(route),
                              .shared_bytes = setup->table_bytes,
                              .overlaps = route->passes || is_counted(run)};
    const wfi_grid folding = {.blocks = cut_tasks * wf_parts_of_cut(route->passes), .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, setup->fill_tables, filling, launch, run->state));
    return cut_tasks ? wfi_cuda_launch(call, setup->fold_tables, folding, launch, run->state) : WF_OK;
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const by_index_setup *setup = run->program->setup;
    wf_by_index_launch launch = lay_out(run, &(wfi_arena){.base = call->room});
    launch.scratch = call->scratch;
    if (!is_counted(run))
        launch.runs[0].totals = (uint64_t *)call->scratch.zeroed;
    for (; launch.first_result < run->other_count.capacity; launch.first_result += WF_ROUND_RESULTS) {
        const int64_t results = wfi_min(run->other_count.capacity - launch.first_result, WF_ROUND_RESULTS);
        launch.route = wf_index_route_of(&launch.limits, run->count.capacity, results);
        if (is_counted(run))
            WFI_TRY(wfi_cuda_launch(call, setup->find_route, (wfi_grid){.blocks = 1}, &launch, run->state));
        else if (launch.first_result && launch.route.passes)
            WFI_TRY(wfi_cuda_zero(call, call->scratch.zeroed, call->need.zeroed_bytes));
        WFI_TRY(queue_passes(call, run, &launch));
        WFI_TRY(queue_tables(call, run, &launch));
    }
    return WF_OK;
}

static wf_status run_by_index(const wfi_run *run) {
    return run->other_count.capacity ? wfi_run_launches(run, need_of(run), queue) : WF_OK;
}

const wfi_engine wfi_by_index_cuda = {
    .kernel = "kernels/cuda/groups/by_index.cu",
    .further_parts = 3,
    .setup_bytes = sizeof(by_index_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_by_index,
};
