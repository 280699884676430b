#include "engines/cuda/sort/reorder.h"

#include "support/numbers.h"

enum { GATHER_BLOCK_BYTES = 16 << 10 };

static const wfi_engine *choose_sort(const wfi_workload *workload) {
    return workload->image_bits ? &wfi_radix_sort_cuda : &wfi_merge_sort_cuda;
}

const wfi_engine wfi_sort_cuda = {.choose = choose_sort};

static bool gathers(const wfi_workload *workload) {
    return workload->gathers_keys || workload->gathers_values;
}

wfi_entry_sizes wfi_entry_sizes_of(const wfi_workload *workload) {
    wfi_entry_sizes sizes = {.key_bytes = workload->item_bytes,
                             .key_alignment = workload->item_alignment,
                             .payload_bytes = workload->value_bytes,
                             .payload_alignment = workload->value_alignment};
    if (workload->gathers_keys)
        sizes.key_bytes = sizes.key_alignment = 0;
    if (gathers(workload))
        sizes.payload_bytes = sizes.payload_alignment = workload->index_bytes;
    return sizes;
}

static char *spare_or_scratch(const wf_iter *spare, const wf_type *type, int64_t count, wfi_arena *arena) {
    char *dense = wfi_dense_data(spare, type);
    return dense ? dense : wfi_arena_take(arena, count * (int64_t)type->size);
}

/* Positions end in scratch. Their other buffer is dead before the gather, so it may borrow the gather's target. */
static void lay_out_positions(const wfi_run *run, int64_t count, bool takes_steps, wfi_arena *arena,
                              wfi_reordering *made) {
    const wfi_job *job = run->job;
    const wfi_ordering *order = &job->order;
    const bool gathers_keys = order->gathers_keys && !run->program->workload.drops_keys;
    const wf_type *widest =
        gathers_keys && (!order->value || job->item->size > order->value->size) ? job->item : order->value;
    const int64_t bytes = count * (int64_t)order->index->size;
    wf_columns targets = {wfi_dense_data(job->out, job->item), wfi_dense_data(order->out_values, order->value)};
    if (run->aliasing.out_is_in) {
        made->staging.keys = gathers_keys ? spare_or_scratch(order->spare, job->item, count, arena) : NULL;
        made->staging.payloads =
            order->value ? spare_or_scratch(order->spare_values, order->value, count, arena) : NULL;
        targets = made->staging;
    }
    made->route.stops[WF_SINK].payloads = made->route.stops[WF_FIRST_BUFFER].payloads = wfi_arena_take(arena, bytes);
    char *target = widest == order->value ? targets.payloads : targets.keys;
    /* An output must be left alone between ragged segments. Staging has no address while scratch is measured. */
    const bool has_gaps = run->program->workload.segment_kind == WFI_RAGGED;
    const bool target_is_idle = run->aliasing.out_is_in || (target && !has_gaps);
    const bool fits = target_is_idle && widest && widest->size >= 2 * order->index->size;
    if (job->segmenting.position)
        made->begins = wfi_arena_take(arena, bytes);
    if (takes_steps)
        made->route.stops[WF_SECOND_BUFFER].payloads =
            fits ? target + -(uintptr_t)target % order->index->size : wfi_arena_take(arena, bytes);
}

wfi_reordering wfi_lay_out_reordering(const wfi_run *run, int64_t count, bool takes_steps, wfi_arena *arena) {
    const wfi_job *job = run->job;
    const wfi_ordering *order = &job->order;
    wfi_reordering made = {0};
    wf_route *route = &made.route;
    if (!order->gathers_keys) {
        route->stops[WF_SOURCE].keys = wfi_dense_data(job->in, job->item);
        made.source_other.keys = wfi_dense_data(order->other, job->item);
        route->stops[WF_SINK].keys = wfi_dense_data(job->out, job->item);
    }
    if (!order->gathers_keys && takes_steps) {
        route->stops[WF_FIRST_BUFFER].keys = spare_or_scratch(job->out, job->item, count, arena);
        route->stops[WF_SECOND_BUFFER].keys = spare_or_scratch(order->spare, job->item, count, arena);
    }
    if (gathers(&run->program->workload)) {
        lay_out_positions(run, count, takes_steps, arena, &made);
    } else if (order->value) {
        route->stops[WF_SOURCE].payloads = wfi_dense_data(order->in_values, order->value);
        made.source_other.payloads = wfi_dense_data(order->other_values, order->value);
        route->stops[WF_SINK].payloads = wfi_dense_data(order->out_values, order->value);
        if (takes_steps) {
            route->stops[WF_FIRST_BUFFER].payloads = spare_or_scratch(order->out_values, order->value, count, arena);
            route->stops[WF_SECOND_BUFFER].payloads = spare_or_scratch(order->spare_values, order->value, count, arena);
        }
    }
    return made;
}

char *wfi_idle_keys(const wfi_run *run, wfi_arena *arena) {
    const wfi_job *job = run->job;
    const bool may_use_out = !run->aliasing.out_is_in && wfi_dense_data(job->out, job->item);
    const wf_iter *spare = run->aliasing.spare_is_in ? NULL : job->order.spare;
    return spare_or_scratch(may_use_out ? job->out : spare, job->item, run->count.capacity, arena);
}

bool wfi_is_sink(const wfi_workload *workload, const wf_route *route, int stop) {
    const wf_columns at = route->stops[stop], sink = route->stops[WF_SINK];
    const bool has_keys = workload->drops_keys || (at.keys && at.keys == sink.keys);
    return has_keys && (!workload->value_bytes || (at.payloads && at.payloads == sink.payloads));
}

/* Between plain arrays the threads share out words; otherwise each takes whole items. */
static int gather_items(const wfi_workload *workload) {
    const bool moves_keys = workload->gathers_keys && !workload->drops_keys;
    const bool plain = (!moves_keys || workload->plain_keys) && (!workload->gathers_values || workload->plain_values);
    const int64_t bytes = wfi_max(moves_keys ? workload->item_bytes : 1, workload->value_bytes);
    return (int)wfi_clamp(GATHER_BLOCK_BYTES / bytes, plain ? 1 : 256, 1024);
}

void wfi_define_gather(const wfi_workload *workload, wfi_text *defines) {
    wfi_define_int(defines, "WF_GATHER_ITEMS", gather_items(workload));
    wfi_define_int(defines, "WF_DROPS_KEYS", workload->drops_keys);
    wfi_define_int(defines, "WF_PLAIN_KEYS", workload->plain_keys);
    wfi_define_int(defines, "WF_PLAIN_VALUES", workload->plain_values);
}

wf_status wfi_bind_gather(wf_context *context, const wfi_program *program, int threads, wfi_kernel **gather) {
    if (!gathers(&program->workload))
        return WF_OK;
    return wfi_cuda_find_kernel(context, program->module, "wf_gather", threads, 0, gather);
}

static wf_strided_data strided(const wf_iter *array) {
    return array ? (wf_strided_data){(char *)wfi_array_data(array), array->node.state.words[1]} : (wf_strided_data){0};
}

static wf_gathered_column column_of(bool plain, const wf_iter *in, const wf_iter *other, const wf_iter *out) {
    return plain ? (wf_gathered_column){strided(in), strided(other), strided(out)} : (wf_gathered_column){0};
}

wf_status wfi_queue_gather(wfi_cuda_call *call, const wfi_run *run, const wfi_kernel *gather,
                           const wfi_reordering *reordering) {
    const wfi_workload *workload = &run->program->workload;
    const wfi_ordering *order = &run->job->order;
    if (!gathers(workload))
        return WF_OK;
    const int items = gather_items(workload);
    const wfi_count other_count = order->other ? run->other_count : (wfi_count){0};
    const int64_t blocks = wfi_divide_up(run->count.capacity + other_count.capacity, items);
    const wfi_grid grid = {.blocks = wfi_min(blocks, INT32_MAX), .tile = items, .overlaps = true};
    wf_gather_launch launch = {
        .count = wfi_cuda_count(&run->count),
        .other_count = wfi_cuda_count(&other_count),
        .positions = reordering->route.stops[WF_SINK].payloads,
        .keys = column_of(workload->plain_keys, run->job->in, order->other, run->job->out),
        .values = column_of(workload->plain_values, order->in_values, order->other_values, order->out_values),
        .sorted = reordering->route.stops[WF_SINK].payloads,
        .begins = reordering->begins};
    if (run->aliasing.out_is_in) {
        wf_gather_launch staging = launch;
        staging.keys.to = launch.keys.from = (wf_strided_data){reordering->staging.keys, workload->item_bytes};
        staging.values.to = launch.values.from = (wf_strided_data){reordering->staging.payloads, workload->value_bytes};
        launch.positions = NULL;
        WFI_TRY(wfi_cuda_launch(call, gather, grid, &staging, run->state));
    }
    return wfi_cuda_launch(call, gather, grid, &launch, run->state);
}
