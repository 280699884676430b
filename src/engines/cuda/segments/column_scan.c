/* Launches kernels/cuda/segments/column_scan.cu. The extents alone decide the tiles, and so the grouping. */
#include "engines/cuda/segments/column_scan.h"

#include "engines/cuda/shared/tile.h"
#include "engines/segments.h"
#include "kernels/cuda/segments/column_scan_launch.h"
#include "support/numbers.h"

enum { THREADS = 256, MOST_STRETCH_ROWS = 64, LEAST_STRETCH_ROWS = 4, MOST_TOTALS_BYTES = 8 << 10 };
/* A recurrence computes longer on each tile. On an H200 it gains from larger ones, and from prefetching. */
enum { THREAD_BYTES = 128, RESIDENT = 4, STEPS_THREAD_BYTES = 256, STEPS_RESIDENT = 3, STEPS_PREFETCH_BYTES = 6 << 20 };
/* So do rows whose tiles look back. */
enum { ROWS_PREFETCH_BYTES = 8 << 20 };
enum { LINE_BYTES = 128, SECTOR_BYTES = 32, BATCH_BYTES = 128, MOST_BATCH = 8 };
/* Stretches grow once there would be more tiles than this. */
enum { SPREAD_TILES = 256 };
/* Padding adds at most one part in this many to a tile. */
enum { PADDED_SHARE = 4 };
/* A recurrence's totals are slow to join, so its look-back takes the least radix that it can. */
enum { LEAST_RADIX = 4, USUAL_RADIX = 32, BAND_BITS = 31 };

/* ---- Shared memory: a ticket, the stretches' totals, the look-back's totals, then the tile ---- */

static int after(int offset, int64_t items, int item_bytes) {
    return offset + (int)wfi_round_up(items * item_bytes, 128);
}

/* A tile begins less than a pack past its offset, and a pack is smaller than a line. */
static int tile_end(const wfi_column_setup *setup, int offset, int items) {
    return after(offset, items, setup->staged_bytes) + LINE_BYTES;
}

static int most_tile_items(const wfi_column_setup *setup) {
    return setup->tile_stretches * setup->most_stretch_rows;
}

static int most_shared_bytes(const wfi_column_setup *setup) {
    const int stretches = setup->tile_stretches;
    const int64_t levels = wfi_max(WF_USUAL_BAND_LEVELS, wfi_divide_up(BAND_BITS, wfi_floor_log2(stretches)));
    const int totals_end = after(WF_SCAN_HEADER_BYTES, stretches, setup->item_bytes);
    const int prefixes_bytes = after(0, levels * (stretches - 1), setup->item_bytes);
    const int padding_bytes = after(0, most_tile_items(setup) / PADDED_SHARE, setup->staged_bytes);
    return tile_end(setup, totals_end + (int)wfi_max(prefixes_bytes, padding_bytes), most_tile_items(setup));
}

/* Also one whose steps are a user's tuples, in arrays of their own. */
static bool is_recurrence(const wfi_workload *workload) {
    return wfi_scans_steps(workload) || (workload->rounds && !workload->commutative && workload->item_bytes <= 16 &&
                                         workload->widest_in && workload->in_bytes >= 2 * workload->widest_in);
}

static int prefetch_bytes_of(const wfi_target *target, const wfi_workload *workload) {
    /* A backward pass whose steps are narrower than their arrays may never read some of those. */
    if (target->arch < 90 || (wfi_scans_steps(workload) && workload->in_bytes > workload->staged_bytes))
        return 0;
    if (is_recurrence(workload))
        return STEPS_PREFETCH_BYTES;
    return workload->segment_kind == WFI_ROWS ? ROWS_PREFETCH_BYTES : 0;
}

/* Whether the input is rows of an N-d array whose items need no conversion, and are wide enough to be copied as they
 * lie. */
static bool copies_nd_array(const wfi_workload *workload) {
    return workload->segment_kind == WFI_ROWS && workload->fold.in_array &&
           workload->fold.in_array == workload->fold.number && workload->nd.in_bytes >= 4 &&
           workload->nd.in_bytes == workload->item_bytes && workload->staged_bytes == workload->item_bytes;
}

/* Loads that bypass the registers leave room for one block more, which the compiler would not find for an N-d array. */
static int resident_blocks(const wfi_workload *workload) {
    if (workload->item_bytes > 16)
        return 0;
    return RESIDENT + (copies_nd_array(workload) && workload->item_bytes == 4);
}

static void tune(const wfi_target *target, const wfi_workload *given, void *raw, wfi_text *defines) {
    wfi_column_setup *setup = raw;
    const wfi_workload packing = wfi_packing_nd_arrays(given, defines), *workload = &packing;
    const int staged_bytes = workload->staged_bytes;
    const bool has_steps = is_recurrence(workload), is_roomy = has_steps && target->arch >= 90;
    const int array_bytes = has_steps ? (staged_bytes + 1) / 2 : staged_bytes; /* steps lie in two arrays */
    const int thread_bytes = is_roomy ? STEPS_THREAD_BYTES : THREAD_BYTES;
    *setup = (wfi_column_setup){.pack_items = wfi_staged_pack_items(workload),
                                .tile_stretches =
                                    wfi_floor_power_of_two(wfi_min(MOST_TOTALS_BYTES / workload->item_bytes, THREADS)),
                                .most_stretch_rows = (int)wfi_clamp(thread_bytes / staged_bytes, 2, MOST_STRETCH_ROWS),
                                .line_items = wfi_floor_power_of_two(LINE_BYTES / array_bytes),
                                .usual_radix = has_steps ? LEAST_RADIX : USUAL_RADIX,
                                .item_bytes = workload->item_bytes,
                                .staged_bytes = staged_bytes,
                                .prefetch_bytes = prefetch_bytes_of(target, workload)};
    while (setup->tile_stretches > LEAST_RADIX && most_shared_bytes(setup) > target->shared_bytes)
        setup->tile_stretches /= 2;
    setup->threads = (int)wfi_max(setup->tile_stretches, 32);

    const wfi_block block = {.threads = setup->threads,
                             .pack_items = setup->pack_items,
                             .grain = setup->most_stretch_rows,
                             .packed_bytes = (int)wfi_max(workload->in_bytes, workload->out_bytes)};
    wfi_cuda_define_block(workload, block, defines);
    const int64_t read_bytes = wfi_max(workload->in_bytes, staged_bytes);
    wfi_define_int(defines, "WF_BATCH", wfi_clamp(BATCH_BYTES / (setup->pack_items * read_bytes), 1, MOST_BATCH));
    wfi_define_int(defines, "WF_ITEM_BATCH", wfi_clamp(BATCH_BYTES / 2 / read_bytes, 1, MOST_BATCH));
    wfi_define_int(defines, "WF_ROWS_AT_ONCE", workload->item_bytes > 32 ? 1 : staged_bytes > 8 ? 4 : 8);
    wfi_define_int(defines, "WF_JOINS_AT_ONCE", workload->item_bytes <= 8 ? 4 : 1);
    wfi_define_int(defines, "WF_LINES_ARE_ROWS", workload->segment_kind == WFI_ROWS);
    wfi_define_int(defines, "WF_COPIES_ND_ARRAY", copies_nd_array(given));
    wfi_define_int(defines, "WF_PREFETCHES", setup->prefetch_bytes > 0);
    wfi_define_int(defines, "WF_RESIDENT",
                   is_roomy && workload->item_bytes <= 16 ? STEPS_RESIDENT : resident_blocks(given));
}

static wf_status bind(wf_context *context, wfi_program *program) {
    wfi_column_setup *setup = program->setup;
    return wfi_cuda_find_kernel(context, program->module, "wf_scan_columns", setup->threads, most_shared_bytes(setup),
                                &setup->kernel);
}

/* ---- Tiles ---- */

static wf_small_divisor divisor_of(int64_t value) {
    return (wf_small_divisor){(int32_t)value, (uint32_t)(((1U << 31) - 1) / (uint32_t)value + 1)};
}

static wf_cut cut_of(int64_t extent, int64_t size) {
    const int64_t pieces = wfi_divide_up(extent, size);
    return (wf_cut){(uint32_t)pieces, (int32_t)(extent - (pieces - 1) * size), (uint64_t)(INT64_MAX / pieces) + 1};
}

static int64_t least_stretch_rows(const wfi_column_setup *setup) {
    return wfi_min(LEAST_STRETCH_ROWS, setup->most_stretch_rows);
}

static int64_t stretch_rows_for(const wfi_column_setup *setup, int64_t items) {
    return wfi_clamp(wfi_divide_up(items, (int64_t)setup->tile_stretches * SPREAD_TILES), least_stretch_rows(setup),
                     setup->most_stretch_rows);
}

/* Strips of about equal width, at most `most`, and of whole sectors if that allows. */
static int64_t even_width(const wfi_column_setup *setup, int64_t columns, int64_t most) {
    if (columns <= most)
        return columns;
    const int64_t sector = wfi_max(setup->line_items * SECTOR_BYTES / LINE_BYTES, 1);
    const int64_t unit = most >= 2 * setup->line_items ? setup->line_items : most >= sector ? sector : 1;
    return wfi_round_up(wfi_divide_up(columns, wfi_divide_up(columns, most / unit * unit)), unit);
}

/* The most lines of a tile that holds whole columns; 0 if even one is too long. */
static int64_t whole_lines(const wfi_column_setup *setup, int64_t rows, int64_t stretch_rows) {
    const int64_t stretches = setup->tile_stretches;
    return rows <= stretch_rows ? stretches * (stretch_rows / rows) : stretches / wfi_divide_up(rows, stretch_rows);
}

/* Gives false if the strips would be too narrow to read well. Tiles that need not look back may be larger. */
static bool take_whole_columns(const wfi_column_setup *setup, int64_t stretch_rows, wf_column_scan_launch *launch) {
    const bool is_small = stretch_rows < setup->most_stretch_rows;
    const int64_t least_bytes = is_small ? SECTOR_BYTES : LINE_BYTES / 2;
    const int64_t least = wfi_clamp(setup->line_items * least_bytes / LINE_BYTES, 1, launch->columns);
    if (whole_lines(setup, launch->rows, setup->most_stretch_rows) < least)
        return false;
    const int64_t lines = wfi_max(whole_lines(setup, launch->rows, stretch_rows), least);
    launch->width = divisor_of(even_width(setup, launch->columns, lines));
    launch->tile_matrices = (int32_t)wfi_clamp(lines / launch->columns, 1, launch->segments / launch->columns);
    launch->band_rows = (int32_t)launch->rows;
    return true;
}

/* Narrower strips have taller bands, and more threads for the look-back of each column. */
static void cut_bands(const wfi_column_setup *setup, int64_t stretch_rows, wf_column_scan_launch *launch) {
    const int64_t widest = setup->tile_stretches / LEAST_RADIX;
    int64_t most = launch->columns <= widest ? widest : wfi_min(setup->line_items, widest);
    for (;; most = launch->width.value / 2) {
        launch->width = divisor_of(even_width(setup, launch->columns, most));
        const int64_t stretches = setup->tile_stretches / launch->width.value;
        const int64_t bands = wfi_divide_up(launch->rows, stretches * stretch_rows);
        const int64_t needed_bits = wfi_divide_up(wfi_ceil_log2(bands), WF_USUAL_BAND_LEVELS);
        const int64_t wanted_bits = wfi_max(wfi_floor_log2(setup->usual_radix), needed_bits);
        launch->radix_bits = (int32_t)wfi_max(wfi_min(wfi_floor_log2(stretches), wanted_bits), 1);
        launch->levels = (int32_t)wfi_divide_up(wfi_ceil_log2(bands), launch->radix_bits);
        launch->band_rows = (int32_t)wfi_divide_up(launch->rows, bands);
        if (launch->levels <= WF_USUAL_BAND_LEVELS || launch->width.value == 1)
            break;
    }
    launch->tile_matrices = 1;
}

/* Stretches of an odd length keep the threads of a warp on different banks, where it spans several of them. */
static void cut_stretches(const wfi_column_setup *setup, wf_column_scan_launch *launch) {
    launch->lines = divisor_of((int64_t)launch->tile_matrices * launch->width.value);
    const int64_t most = wfi_max(setup->tile_stretches / launch->lines.value, 1);
    const int64_t rows = wfi_max(wfi_divide_up(launch->band_rows, most), LEAST_STRETCH_ROWS);
    launch->stretch_rows = divisor_of(rows | (launch->width.value * setup->staged_bytes % LINE_BYTES != 0));
    launch->stretches = divisor_of(wfi_divide_up(launch->band_rows, launch->stretch_rows.value));
}

static wf_stride stride_for(const wf_column_scan_launch *launch, int64_t items_at_once) {
    if (!launch->gap && !launch->padding)
        return (wf_stride){divisor_of(items_at_once), (int32_t)items_at_once, items_at_once};
    const int64_t runs = wfi_max(items_at_once / launch->run.value, 1), positions = runs * launch->run.value;
    return (wf_stride){divisor_of(positions), (int32_t)(positions + runs * launch->padding),
                       positions + runs * launch->gap};
}

/* Small matrices that would all begin on the same few banks are padded, by the least that keeps packs aligned. */
static void cut_runs(const wfi_column_setup *setup, wf_column_scan_launch *launch) {
    const int64_t width = launch->width.value, matrix_items = launch->band_rows * width, pack = setup->pack_items;
    const int64_t padding = wfi_min(pack, 16 / wfi_gcd(16, setup->staged_bytes));
    launch->gap = launch->columns - width;
    launch->run = divisor_of(launch->gap ? width : matrix_items);
    launch->has_packs = !launch->gap || (launch->columns % pack == 0 && width % pack == 0);
    if (launch->tile_matrices > 1 && width * launch->stretches.value < 32 && matrix_items >= PADDED_SHARE * padding &&
        matrix_items % wfi_max(pack, 2 * padding) == 0)
        launch->padding = (int32_t)padding;
    launch->pack_stride = stride_for(launch, setup->threads * pack);
    launch->item_stride = stride_for(launch, setup->threads);
}

static int64_t chains_of(const wf_column_scan_launch *launch) {
    return (int64_t)launch->stacks.pieces * launch->strips.pieces;
}

static wf_column_scan_launch lay_out(const wfi_run *run) {
    const wfi_column_setup *setup = run->program->setup;
    const wf_segments *segments = run->job->segmenting.segments;
    wf_column_scan_launch launch = {
        .segments = segments->count.capacity, .rows = segments->length, .columns = segments->step};
    const int64_t stretch_rows = stretch_rows_for(setup, segments->count.capacity * segments->length);
    if (!take_whole_columns(setup, stretch_rows, &launch))
        cut_bands(setup, stretch_rows, &launch);
    cut_stretches(setup, &launch);
    cut_runs(setup, &launch);
    launch.stacks = cut_of(launch.segments / launch.columns, launch.tile_matrices);
    launch.strips = cut_of(launch.columns, launch.width.value);
    launch.bands = cut_of(launch.rows, launch.band_rows);

    const int64_t totals = launch.bands.pieces > 1 || launch.stretches.value > 1 ? setup->tile_stretches : 0;
    const int64_t prefix_rows = (launch.levels << launch.radix_bits) - launch.levels;
    launch.prefixes_offset = after(WF_SCAN_HEADER_BYTES, totals, setup->item_bytes);
    launch.staged_offset = after(launch.prefixes_offset, prefix_rows * launch.width.value, setup->item_bytes);
    return launch;
}

/* ---- Running ---- */

static size_t slots_bytes(const wfi_column_setup *setup, int64_t slots) {
    return WF_TICKET_BYTES + (size_t)slots * (size_t)wfi_divide_up(setup->item_bytes, 4) * 8;
}

/* For any shape of as many items. A band that posts has at least LEAST_RADIX stretches in each line. */
static size_t scratch_bytes(const wfi_run *run) {
    const wfi_column_setup *setup = run->program->setup;
    const int64_t items = run->other_count.capacity * run->job->segmenting.segments->length;
    const int64_t while_growing =
        wfi_min(items / least_stretch_rows(setup), (int64_t)setup->tile_stretches * SPREAD_TILES);
    const int64_t stretches = wfi_max(while_growing, items / setup->most_stretch_rows);
    const int64_t in_line = run->program->workload.segment_kind == WFI_ROWS ? setup->tile_stretches : LEAST_RADIX;
    return items ? slots_bytes(setup, stretches / in_line) : 0;
}

static wf_status run_scan(const wfi_run *run) {
    const wfi_column_setup *setup = run->program->setup;
    if (!run->other_count.capacity || !run->job->segmenting.segments->length)
        return WF_OK;
    wf_column_scan_launch launch = lay_out(run);
    const int64_t posting_bands = launch.bands.pieces - 1;
    const int tile_items = launch.lines.value * launch.band_rows;
    const wfi_grid grid = {
        .blocks = chains_of(&launch) * (posting_bands + 1),
        .shared_bytes = tile_end(setup, launch.staged_offset, tile_items + launch.tile_matrices * launch.padding),
        .tile = tile_items};
    launch.takes_tickets = posting_bands && grid.blocks > setup->kernel->resident_blocks;
    const bool tiles_wait = posting_bands || is_recurrence(&run->program->workload);
    if (tiles_wait && grid.blocks > setup->kernel->resident_blocks)
        launch.prefetched_ahead =
            (uint32_t)wfi_divide_up(setup->prefetch_bytes, (int64_t)tile_items * setup->staged_bytes);

    const wfi_scratch_need need = {posting_bands ? slots_bytes(setup, posting_bands * run->other_count.capacity) : 0,
                                   0};
    wfi_cuda_call call;
    wf_status status = wfi_cuda_begin(&call, run->context, run->program->name, run->cached, &run->queue, need);
    launch.scratch = call.scratch;
    if (status == WF_OK)
        status = wfi_cuda_launch(&call, setup->kernel, grid, &launch, run->state);
    return wfi_cuda_end(&call, status);
}

const wfi_engine wfi_column_scan_cuda = {
    .kernel = "kernels/cuda/segments/column_scan.cu",
    .setup_bytes = sizeof(wfi_column_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_scan,
};
