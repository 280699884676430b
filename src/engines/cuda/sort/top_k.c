/* Launches kernels/cuda/sort/top_k.cu, around two merge sorts that keep only their first k entries. */
#include "engines/cuda/sort/merging.h"
#include "support/numbers.h"

#include <math.h>

enum { LEAST_CHUNKED_ITEMS = 16384, LEAST_CHUNK = 4, PACKS_AT_ONCE = 4 };
/* Ranking compares every pair of items, whose images are in shared memory. */
enum { MOST_RANKED_ITEMS = 2048, MOST_RANKED_BYTES = 16 << 10 };

typedef struct top_k_setup {
    wfi_merging merging;
    wfi_kernel *rate_chunks, *list_candidates, *store_best, *rank_few;
} top_k_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    top_k_setup *setup = raw;
    setup->merging = wfi_tune_merging(WFI_TUNED_TOP_K, target, workload, wfi_top_k_entry_sizes(workload), defines);
    wfi_text_add(defines, "#define WF_TOP_K\n");
}

static wf_status bind(wf_context *context, wfi_program *program) {
    top_k_setup *setup = program->setup;
    const int threads = setup->merging.threads;
    WFI_TRY(wfi_bind_merge_sort(context, program, &setup->merging));
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_rate_chunks", threads, 0, &setup->rate_chunks));
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_list_candidates", threads, 0, &setup->list_candidates));
    WFI_TRY(
        wfi_cuda_find_kernel(context, program->module, "wf_rank_few", threads, MOST_RANKED_BYTES, &setup->rank_few));
    return wfi_cuda_find_kernel(context, program->module, "wf_store_best", threads, 0, &setup->store_best);
}

/* Up to this count, all items are sorted. */
static int64_t most_unchunked(int64_t k) {
    return wfi_max(k * LEAST_CHUNK * LEAST_CHUNK / 2, LEAST_CHUNKED_ITEMS);
}

/* Chunks of about sqrt(count / k) items make the two sorts equally long. */
static int chunk_shift(int64_t count, int64_t k) {
    return count <= most_unchunked(k) ? 0 : wfi_floor_log2(2 * count / k) / 2;
}

/* Of either sort. Never fewer for a larger count. */
static int64_t most_entries(int64_t count, int64_t k) {
    const int64_t chunked = (int64_t)((double)(k + 1) * sqrt(2.0 * (double)count / (double)k)) + 1;
    return wfi_min(count, wfi_max(chunked, most_unchunked(k)));
}

typedef struct layout {
    wf_merge_launch sort;
    wf_columns buffers[2];
    int64_t *written;
} layout;

static layout lay_out(const wfi_run *run, wfi_arena *arena) {
    const top_k_setup *setup = run->program->setup;
    const wfi_entry_sizes sizes = wfi_top_k_entry_sizes(&run->program->workload);
    const int64_t entries = most_entries(run->count.capacity, run->job->order.k);
    layout made = {.written = wfi_arena_take(arena, sizeof(int64_t))};
    wfi_lay_out_splits(&setup->merging, entries, arena, arena, &made.sort);
    for (int i = 0; i < 2; i++) {
        made.buffers[i].keys = wfi_arena_take(arena, entries * sizes.key_bytes);
        made.buffers[i].payloads = wfi_arena_take(arena, entries * sizes.payload_bytes);
    }
    return made;
}

static int64_t bytes_of_images(const wfi_run *run) {
    return run->count.capacity * wfi_top_k_entry_sizes(&run->program->workload).key_bytes;
}

static bool has_few(const wfi_run *run) {
    return run->count.capacity <= MOST_RANKED_ITEMS && bytes_of_images(run) <= MOST_RANKED_BYTES;
}

static size_t scratch_bytes(const wfi_run *run) {
    wfi_arena arena = {0};
    if (run->job->order.k && !has_few(run))
        lay_out(run, &arena);
    return arena.used;
}

static wf_status queue_threads(wfi_cuda_call *call, const wfi_run *run, const wfi_kernel *kernel, int64_t threads,
                               const wf_top_k_launch *launch) {
    const wfi_grid grid = {.blocks = wfi_divide_up(threads, kernel->threads), .overlaps = true};
    return wfi_cuda_launch(call, kernel, grid, launch, run->state);
}

/* From the first buffer to the second. */
static wf_status queue_sort(wfi_cuda_call *call, const wfi_run *run, layout *parts, int64_t capacity) {
    const top_k_setup *setup = run->program->setup;
    const wf_route route = {{[WF_SOURCE] = parts->buffers[0],
                             [WF_SECOND_BUFFER] = parts->buffers[0],
                             [WF_FIRST_BUFFER] = parts->buffers[1],
                             [WF_SINK] = parts->buffers[1]}};
    parts->sort.count = wfi_cuda_count(&(wfi_count){capacity, parts->written, 0, WF_KIND_I64});
    return wfi_queue_merge_sort(call, run, &setup->merging, parts->sort, &route, run->job->order.k);
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const top_k_setup *setup = run->program->setup;
    const int64_t count = run->count.capacity, k = run->job->order.k;
    const int shift = chunk_shift(count, k);
    const int64_t chunk_packs = ((int64_t)1 << shift) / setup->merging.pack_items;
    layout parts = lay_out(run, &(wfi_arena){call->room, 0});
    const wf_top_k_launch launch = {.count = wfi_cuda_count(&run->count),
                                    .k = k,
                                    .from = parts.buffers[1],
                                    .to = parts.buffers[0],
                                    .written = parts.written,
                                    .chunk_shift = shift,
                                    .team = (int32_t)wfi_clamp(chunk_packs / PACKS_AT_ONCE, 1, 32)};
    if (shift) {
        WFI_TRY(queue_threads(call, run, setup->rate_chunks, (count >> shift) * launch.team, &launch));
        WFI_TRY(queue_sort(call, run, &parts, count >> shift));
    }
    const int64_t candidates = shift ? wfi_min((k + 1) << shift, count) : count;
    WFI_TRY(queue_threads(call, run, setup->list_candidates, candidates, &launch));
    WFI_TRY(queue_sort(call, run, &parts, candidates));
    return queue_threads(call, run, setup->store_best, k, &launch);
}

static wf_status queue_ranking(wfi_cuda_call *call, const wfi_run *run) {
    const top_k_setup *setup = run->program->setup;
    const wf_top_k_launch launch = {.count = wfi_cuda_count(&run->count), .k = run->job->order.k};
    const wfi_grid grid = {.blocks = wfi_divide_up(run->count.capacity * WF_RANKING_TEAM, setup->rank_few->threads),
                           .shared_bytes = (int)wfi_round_up(bytes_of_images(run), 16)};
    return wfi_cuda_launch(call, setup->rank_few, grid, &launch, run->state);
}

static wf_status run_top_k(const wfi_run *run) {
    const wfi_scratch_need need = {.room_bytes = scratch_bytes(run)};
    return run->job->order.k ? wfi_run_launches(run, need, has_few(run) ? queue_ranking : queue) : WF_OK;
}

const wfi_engine wfi_top_k_cuda = {
    .kernel = "kernels/cuda/sort/top_k.cu",
    .further_parts = 2,
    .setup_bytes = sizeof(top_k_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_top_k,
};
