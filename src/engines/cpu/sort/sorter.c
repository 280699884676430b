#include "engines/cpu/sort/sorter.h"

#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/window.h"
#include "support/numbers.h"

enum { DELIVERY_BYTES = 128 << 10 };

void wfi_order_tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    (void)target, (void)setup;
    const int bytes = workload->item_bytes;
    const bool fill_words = workload->numbers_alone && (bytes == 2 || bytes == 4 || bytes == 8);
    wfi_define_int(defines, "WF_NUMBERS_ALONE", fill_words);
    wfi_define_int(defines, "WF_REAL_KEYS", workload->real_keys);
    wfi_define_int(defines, "WF_WORD_BYTES", fill_words ? bytes : 8);
}

wf_status wfi_order_bind(wf_context *context, wfi_program *program) {
    (void)context;
    wfi_order_setup *setup = program->setup;
    return wfi_cpu_find_entry(program, "wf_kernel", &setup->kernel);
}

char *wfi_dense_items(const wfi_run *run, const wf_iter *iter, const wf_type *type) {
    char *data = wfi_dense_data(iter, type);
    return data ? data + wfi_origin_of(run) * (int64_t)type->size : NULL;
}

wfi_sorter wfi_sorter_of(const wfi_run *run) {
    const wfi_job *job = run->job;
    const wfi_workload *workload = &run->program->workload;
    const bool gathers = workload->gathers_keys || workload->gathers_values;
    return (wfi_sorter){.run = run,
                        .kernel = wfi_order_kernel(run),
                        .count = run->count.capacity,
                        .key_bytes = workload->gathers_keys ? 0 : workload->item_bytes,
                        .carried_bytes = gathers ? workload->index_bytes : workload->value_bytes,
                        .in = {wfi_dense_items(run, job->in, job->item),
                               gathers ? NULL : wfi_dense_items(run, job->order.in_values, job->order.value)},
                        .delivers_early = !gathers};
}

static char *given_or_taken(char *given, wfi_arena *arena, int64_t bytes) {
    return given ? given : wfi_take_staggered(arena, bytes);
}

/* Positions move, and wide items are gathered at the end. Until then the arrays that will take those lie idle, and
 * have room for one column of positions. A sort in place first stages the items, where the away buffer was. */
static void place_for_gather(wfi_sorter *sorter, wfi_arena *arena, wf_buffer out, wf_buffer spare) {
    const wfi_run *run = sorter->run;
    const wfi_workload *workload = &run->program->workload;
    const int64_t count = sorter->count;
    const wf_buffer idle = run->aliasing.spare_is_in ? out : spare;
    char *lodging = workload->gathers_keys ? idle.keys : idle.carried;
    /* Values that are still to be read may be computed from the array of the keys. */
    const bool overwrites_input = run->aliasing.out_is_in || run->aliasing.spare_is_in;
    const bool keys_stay =
        workload->gathers_keys || (overwrites_input && run->job->order.in_values->traits.kind != WFI_ARRAY);
    sorter->home.keys = given_or_taken(keys_stay ? NULL : out.keys, arena, count * sorter->key_bytes);
    sorter->home.carried = wfi_take_staggered(arena, count * sorter->carried_bytes);
    sorter->delivery = (wf_delivery){.keys = keys_stay || !out.keys, .values = true};

    wfi_arena stage = *arena;
    sorter->away.keys = given_or_taken(keys_stay ? NULL : spare.keys, arena, count * sorter->key_bytes);
    sorter->away.carried = lodging ? lodging + -(uintptr_t)lodging % sizeof(int64_t)
                                   : wfi_take_staggered(arena, count * sorter->carried_bytes);
    if (run->aliasing.out_is_in) {
        if (workload->gathers_keys)
            sorter->delivery.staged.keys = given_or_taken(spare.keys, &stage, count * workload->item_bytes);
        sorter->delivery.staged.carried = given_or_taken(spare.carried, &stage, count * workload->value_bytes);
        arena->used = stage.used > arena->used ? stage.used : arena->used;
    }
}

wfi_sorter wfi_sorter_in(const wfi_run *run, wfi_arena *arena) {
    const wfi_job *job = run->job;
    const wfi_ordering *order = &job->order;
    const wf_buffer out = {wfi_dense_items(run, job->out, job->item),
                           wfi_dense_items(run, order->out_values, order->value)};
    const wf_buffer spare = {wfi_dense_data(order->spare, job->item),
                             wfi_dense_data(order->spare_values, order->value)};
    wfi_sorter sorter = wfi_sorter_of(run);
    if (!sorter.delivers_early) {
        place_for_gather(&sorter, arena, out, spare);
        return sorter;
    }
    sorter.home.keys = given_or_taken(out.keys, arena, sorter.count * sorter.key_bytes);
    sorter.home.carried = given_or_taken(out.carried, arena, sorter.count * sorter.carried_bytes);
    sorter.away.keys = given_or_taken(spare.keys, arena, sorter.count * sorter.key_bytes);
    sorter.away.carried = given_or_taken(spare.carried, arena, sorter.count * sorter.carried_bytes);
    sorter.delivery = (wf_delivery){.keys = !out.keys, .values = !out.carried};
    return sorter;
}

wf_buffer wfi_buffer_after(const wfi_sorter *sorter, wf_buffer buffer, int64_t entries) {
    return (wf_buffer){buffer.keys ? buffer.keys + entries * sorter->key_bytes : NULL,
                       buffer.carried ? buffer.carried + entries * sorter->carried_bytes : NULL};
}

int64_t wfi_share_begin(int64_t count, int64_t tasks, int64_t task) {
    return count * task / tasks;
}

void wfi_deliver_range(const wfi_sorter *sorter, int64_t begin, int64_t end) {
    if (sorter->delivers_early)
        sorter->kernel->store(sorter->run->state, sorter->home, begin, end, &sorter->delivery);
}

typedef struct gather_job {
    const wfi_sorter *sorter;
    int64_t tile;
    bool staging;
} gather_job;

static void gather_tile(void *argument, int64_t index) {
    const gather_job *job = argument;
    const wfi_sorter *sorter = job->sorter;
    const int64_t begin = index * job->tile, end = wfi_min(begin + job->tile, sorter->count);
    if (job->staging)
        sorter->kernel->stage(sorter->run->state, begin, end, sorter->delivery.staged);
    else
        sorter->kernel->store(sorter->run->state, sorter->home, begin, end, &sorter->delivery);
}

void wfi_deliver_rest(const wfi_sorter *sorter) {
    if (sorter->delivers_early)
        return;
    const wfi_workload *workload = &sorter->run->program->workload;
    const int64_t tile = wfi_divide_up(DELIVERY_BYTES, workload->item_bytes + workload->value_bytes);
    const int64_t tasks = wfi_divide_up(sorter->count, tile);
    const int threads = (int)wfi_min(tasks, wfi_cpu_threads(sorter->run->context));
    if (sorter->run->aliasing.out_is_in)
        wfi_pool_for(threads, tasks, gather_tile, &(gather_job){sorter, tile, .staging = true});
    wfi_pool_for(threads, tasks, gather_tile, &(gather_job){sorter, tile, .staging = false});
}
