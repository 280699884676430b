/* The segmented sort and top-k on the CPU. The scratch is first cut into rooms, in each of which a thread orders whole
 * segments. Then it serves the flat engine, for each long segment in turn. */
#include "engines/cpu/segments/walk.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/sort/sorter.h"
#include "engines/segments.h"
#include "support/numbers.h"

enum {
    LONG_BYTES = 128 << 10,
    MAX_ALONE_BYTES = 2 << 20,
    BUDGET_ITEMS = 1024,
    TOP_K_BUDGET_ITEMS = 4096,
    TOP_K_SLACK = 512,
    MAX_ROOMS = 256
};

typedef struct order_setup {
    wfi_order_setup flat; /* first, since the flat engine runs with this program */
    const wf_segment_kernel *segments;
} order_setup;

static bool is_top_k(const wfi_run *run) {
    return run->program->engine == &wfi_segmented_top_k_cpu;
}

static const wfi_engine *flat_engine(const wfi_run *run) {
    return is_top_k(run) ? &wfi_top_k_cpu : wfi_sort_cpu.choose(&run->program->workload);
}

static int64_t longest_possible(const wfi_run *run) {
    return wfi_min(run->count.capacity, run->job->segmenting.segments->length);
}

/* The items that fill `bytes`, if a segment can have as many. */
static int64_t items_in(const wfi_run *run, int64_t bytes) {
    const wfi_workload *workload = &run->program->workload;
    const int64_t each = workload->item_bytes + (is_top_k(run) ? 0 : workload->value_bytes);
    return wfi_min(wfi_divide_up(bytes, each), longest_possible(run));
}

/* Which threads merge must not show, even under a comparator that is no order. A top-k only streams its segment. */
static int64_t most_alone(const wfi_run *run) {
    if (is_top_k(run))
        return longest_possible(run);
    return items_in(run, run->program->workload.image_bits ? MAX_ALONE_BYTES : LONG_BYTES);
}

static wf_room room_in(const wfi_run *run, int64_t length, wfi_arena *arena) {
    const wfi_workload *workload = &run->program->workload;
    const wfi_sorter sorter = wfi_sorter_of(&(wfi_run){.program = run->program, .job = run->job});
    wf_room room = {.entries = is_top_k(run) ? wfi_min(length, 2 * run->job->order.k + TOP_K_SLACK) : length};
    for (int i = 0; i < 2; i++) {
        room.keys[i] = wfi_take_staggered(arena, room.entries * sorter.key_bytes);
        room.carried[i] = wfi_take_staggered(arena, room.entries * sorter.carried_bytes);
    }
    if (run->aliasing.out_is_in && workload->gathers_keys)
        room.staged_keys = wfi_take_staggered(arena, length * workload->item_bytes);
    if (run->aliasing.out_is_in && workload->gathers_values)
        room.staged_values = wfi_take_staggered(arena, length * workload->value_bytes);
    return room;
}

static int64_t room_bytes(const wfi_run *run, int64_t length) {
    wfi_arena arena = {0};
    room_in(run, length, &arena);
    return (int64_t)arena.used;
}

/* Several rooms together take at most one copy of what moves. */
static size_t scratch_bytes(const wfi_run *run) {
    wfi_run longest = *run;
    longest.count.capacity = longest_possible(run);
    longest.state = NULL;
    const wfi_workload *workload = &run->program->workload;
    const wfi_sorter sorter = wfi_sorter_of(&longest);
    const int64_t staged = run->aliasing.out_is_in ? workload->item_bytes + workload->value_bytes : 0;
    const int64_t copy = run->count.capacity * wfi_max(sorter.key_bytes + sorter.carried_bytes, staged);
    const int64_t rooms = MAX_ROOMS * wfi_min(room_bytes(run, most_alone(run)), copy / MAX_ROOMS);
    return (size_t)wfi_max((int64_t)flat_engine(run)->scratch_bytes(&longest),
                           wfi_max(rooms, room_bytes(run, items_in(run, LONG_BYTES))));
}

static wf_room room_of(const wfi_walk *walk, int thread) {
    const wfi_run *run = walk->run;
    wfi_arena arena = {run->queue.scratch, (size_t)(thread * room_bytes(run, walk->most_alone))};
    return room_in(run, walk->most_alone, &arena);
}

static void order_segments(const wfi_run *given, wfi_arena *arena) {
    const order_setup *setup = given->program->setup;
    wfi_run run = *given;
    run.queue.scratch = arena->base;
    const int64_t bytes = (int64_t)scratch_bytes(&run), longest = items_in(&run, LONG_BYTES);
    wfi_walk walk = wfi_walk_of(&run, setup->segments, flat_engine(&run)->run);
    walk.layout.k = run.job->order.k;
    walk.layout.longest = longest;
    walk.layout.budget = is_top_k(&run) ? TOP_K_BUDGET_ITEMS : BUDGET_ITEMS;
    walk.threads = (int)wfi_clamp(bytes / wfi_max(room_bytes(&run, longest), 1), 1, walk.threads);
    walk.most_alone = most_alone(&run);
    while (walk.threads * room_bytes(&run, walk.most_alone) > bytes)
        walk.most_alone = wfi_max(walk.most_alone / 2, longest);
    walk.room_of = room_of;
    (void)wfi_walk_units(&walk); /* with their scratch given, the flat engines cannot fail */
}

static wf_status run_order(const wfi_run *run) {
    const int64_t results = is_top_k(run) ? run->job->order.k : run->count.capacity;
    return results && run->other_count.capacity ? wfi_with_scratch(run, order_segments) : WF_OK;
}

static wf_status bind(wf_context *context, wfi_program *program) {
    order_setup *setup = program->setup;
    WFI_TRY(wfi_order_bind(context, program));
    return wfi_cpu_find_entry(program, "wf_segments", &setup->segments);
}

static void tune_sort(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    wfi_order_tune(target, workload, setup, defines);
    wfi_text_add(defines, "#define WF_WINDOWED\n");
}

static void tune_top_k(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    tune_sort(target, workload, setup, defines);
    wfi_text_add(defines, "#define WF_TOP_K\n");
}

const wfi_engine wfi_segmented_sort_cpu = {
    .kernel = "kernels/cpu/segments/segmented_order.c",
    .setup_bytes = sizeof(order_setup),
    .tune = tune_sort,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_order,
    .needs_disjoint = wfi_refuses_overlaps,
};

const wfi_engine wfi_segmented_top_k_cpu = {
    .kernel = "kernels/cpu/segments/segmented_order.c",
    .setup_bytes = sizeof(order_setup),
    .tune = tune_top_k,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_order,
};
