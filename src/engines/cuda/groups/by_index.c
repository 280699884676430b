/* Launches kernels/cuda/groups/by_index.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/groups.h"
#include "kernels/cuda/groups/by_index_launch.h"
#include "support/numbers.h"

enum { WARPS = 4, THREADS = 32 * WARPS, MOST_TABLE_BITS = 10, LEAST_WANTED_TABLE_BITS = 8 };
/* A thread's registers hold the items of its rows, and the arrays' bytes for the next. */
enum { THREAD_BYTES = 64, FETCHED_BYTES = 96, MOST_GRAIN = 4, MOST_PASS_BATCH = 8 };
/* Parts come in whole waves of an H100 or H200, whatever the card, since they decide the grouping. */
enum { MULTIPROCESSORS = 132, MOST_RESIDENT = 6, RESERVED_SHARED_BYTES = 1024 };
enum { PASS_THREADS = 512, PASS_RESIDENT = 2, PASS_THREAD_BYTES = 144, MOST_PASS_ROWS = 16, MOST_PAYLOAD_BYTES = 32 };
enum { MOST_PASS_WAVES = 8 };

typedef struct by_index_setup {
    wf_index_limits limits;
    int payload_bytes;
    int pass_shared_bytes, table_bytes;
    wfi_kernel *partitions[2], *fill_tables, *fold_tables;
} by_index_setup;

/* ---- Tuning ---- */

static int resident_blocks_for(int item_bytes) {
    if (item_bytes <= 8)
        return MOST_RESIDENT;
    if (item_bytes <= 16)
        return 5;
    return item_bytes <= 32 ? 4 : 2;
}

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
    const int slot_bytes = wf_slot_bytes_of(workload->item_bytes, workload->subtotal_bytes,
                                            workload->subtotal_levels > 1, workload->extra_bytes[WFI_BIN_LENGTH]);
    int resident = resident_blocks_for(workload->item_bytes), bits = MOST_TABLE_BITS;
    /* A large table is worth a third of the warps, and one of middling size all but one block. */
    while (bits && blocks_that_fit(target, WARPS * wf_warp_table_bytes(bits, slot_bytes)) <
                       (bits > LEAST_WANTED_TABLE_BITS ? resident * 2 / 3 : 1))
        bits--;
    setup->table_bytes = wf_warp_table_bytes(bits, slot_bytes);
    resident = (int)wfi_min(resident, blocks_that_fit(target, WARPS * setup->table_bytes));
    limits->table_bits = bits;
    limits->quick_slot_bits = workload->commutative ? (int)wfi_max(bits - 3, 0) : 8;
    limits->wave = MULTIPROCESSORS * WARPS * resident;
    limits->item_bytes = workload->item_bytes;
    limits->partial_bytes = (int)wfi_round_up(wfi_round_up(workload->item_bytes, 4) + 4, workload->item_alignment);

    const wfi_block block = {.threads = THREADS,
                             .pack_items = 1,
                             .grain = rows_at_once(workload, workload->item_bytes, MOST_GRAIN),
                             .packed_bytes = workload->in_bytes};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_int(defines, "WF_RESIDENT", resident);
    wfi_define_int(defines, "WF_TABLE_BITS", bits);
    wfi_define_int(defines, "WF_WARP_TABLE_BYTES", setup->table_bytes);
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
    limits->wanted_digit_bits = limits->digit_bits - 1;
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
    for (int pass = 0; pass < 2; pass++)
        WFI_TRY(wfi_cuda_find_kernel(context, program->module, pass ? "wf_partition_buckets" : "wf_partition_input",
                                     setup->limits.threads, setup->pass_shared_bytes, &setup->partitions[pass]));
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_fill_tables", THREADS, WARPS * setup->table_bytes,
                                 &setup->fill_tables));
    return wfi_cuda_find_kernel(context, program->module, "wf_fold_tables", THREADS, 0, &setup->fold_tables);
}

/* ---- Running ---- */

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
    for (int pass = 0; pass < passes; pass++) {
        wf_runs *runs = &launch.runs[pass];
        const int64_t entries = count + WF_ALIGNED_ITEMS * (pass * digits + 1);
        const bool has_short_keys = pass + 1 == passes && wf_bits_left(limits, results, passes) <= 16;
        runs->keys = wfi_arena_take(arena, entries * (has_short_keys ? 2 : 4));
        runs->payloads = wfi_arena_take(arena, entries * setup->payload_bytes);
        runs->directory = wfi_arena_take(arena, (tiles + pass * digits) * digits * (int64_t)sizeof(uint32_t));
        runs->totals = wfi_arena_take(arena, pass * digits * digits * (int64_t)sizeof(uint64_t));
    }
    const int64_t table_bytes = wfi_min(results, 1 << limits->table_bits) * limits->partial_bytes;
    const int64_t parts =
        wfi_min(wf_most_parts(limits, count), count / WF_LEAST_PART * (((results - 1) >> limits->table_bits) + 1));
    launch.partials = wfi_arena_take(arena, wfi_min(parts * table_bytes, wf_affordable_bytes(limits, count, results)));
    return launch;
}

static wfi_scratch_need need_of(const wfi_run *run) {
    wfi_arena arena = {0};
    const wf_by_index_launch launch = lay_out(run, &arena);
    const bool partitions = wf_index_passes(&launch.limits, run->count.capacity, run->other_count.capacity);
    return (wfi_scratch_need){partitions ? sizeof(uint64_t) << launch.limits.digit_bits : 0, arena.used};
}

static size_t scratch_bytes(const wfi_run *run) {
    return run->other_count.capacity ? wfi_scratch_total(need_of(run)) : 0;
}

static wf_status queue_round(wfi_cuda_call *call, const wfi_run *run, wf_by_index_launch *launch) {
    const by_index_setup *setup = run->program->setup;
    const wf_index_route *route = &launch->route;
    /* Counts in device memory may take another route, whose tiles and tasks the blocks then take in turn. */
    const bool is_known = !run->count.address && !run->other_count.address;
    for (int pass = 0; pass < route->passes; pass++) {
        const wfi_grid grid = {
            .blocks = wfi_min((int64_t)route->tiles + (pass ? route->parents : 0),
                              (int64_t)setup->partitions[pass]->resident_blocks * (is_known ? MOST_PASS_WAVES : 1)),
            .shared_bytes = setup->pass_shared_bytes,
            .tile = route->tile_items,
            .overlaps = pass};
        WFI_TRY(wfi_cuda_launch(call, setup->partitions[pass], grid, launch, run->state));
    }
    const int64_t parts = is_known || !launch->partials ? (int64_t)route->cuts * route->slices
                                                        : wf_most_parts(&launch->limits, route->count);
    const int64_t cells = is_known ? route->cells : wfi_min(route->cells, launch->limits.wave);
    const wfi_grid filling = {.blocks = wfi_divide_up(parts + cells, WARPS),
                              .shared_bytes = WARPS * setup->table_bytes,
                              .overlaps = route->passes};
    WFI_TRY(wfi_cuda_launch(call, setup->fill_tables, filling, launch, run->state));
    const wfi_grid folding = {.blocks = wfi_divide_up(parts, WARPS)};
    return parts ? wfi_cuda_launch(call, setup->fold_tables, folding, launch, run->state) : WF_OK;
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    wf_by_index_launch launch = lay_out(run, &(wfi_arena){.base = call->room});
    launch.scratch = call->scratch;
    launch.runs[0].totals = (uint64_t *)call->scratch.zeroed;
    for (; launch.first_result < run->other_count.capacity; launch.first_result += WF_ROUND_RESULTS) {
        const int64_t results = wfi_min(run->other_count.capacity - launch.first_result, WF_ROUND_RESULTS);
        launch.route = wf_index_route_of(&launch.limits, run->count.capacity, results);
        if (launch.first_result && launch.route.passes)
            WFI_TRY(wfi_cuda_zero(call, call->scratch.zeroed, call->need.zeroed_bytes));
        WFI_TRY(queue_round(call, run, &launch));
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
