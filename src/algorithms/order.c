#include "algorithms/order.h"

/* Past the first, a key and its value are not moved at every pass; past the second, nor is the key alone. With these,
 * the positions that move instead take under 15% of the data. */
enum { MAX_MOVED_BYTES = 32, MAX_KEY_BESIDE_INDEX_BYTES = 16 };

static wf_status check_less(const wf_op *less, const wf_type *key) {
    WFI_TRY(wfi_check_relation("less", less, key, "its first operand comes first"));
    if (less->builtin && less->builtin->kind != WF_LESS && less->builtin->kind != WF_GREATER)
        return wfi_refuse("{'less'} is {%s}, which is not a strict order", wfi_op_name(less));
    return WF_OK;
}

wf_status wfi_choose_order(wfi_job *job, const char *argument, const wf_op *less, bool descending) {
    wfi_ordering *order = &job->order;
    if (less)
        WFI_TRY(check_less(less, job->item));
    else if (!wfi_image_bits(job->item))
        return wfi_refuse("{'%s'} gives {%s}, which holds a pointer and so has no built-in order", argument,
                          job->item->name);
    /* These differ from the built-in order only where NaNs keep them from being an order at all. */
    const bool built_in = less && less->builtin && (!less->operand || wfi_same_type(less->operand, job->item));
    order->compares = true;
    order->less = built_in ? NULL : less;
    order->descending = descending != (built_in && less->builtin->kind == WF_GREATER);
    order->bits = (wf_bit_range){0, wfi_job_image_bits(job)};
    return WF_OK;
}

wf_status wfi_keys_of(wf_scope *scope, const wf_iter *in, const wf_op *key, const wf_iter **keys) {
    *keys = key ? wf_map(scope, in, key) : in;
    return wfi_check_class("key", *keys, WFI_ITER);
}

static wf_status check_keeps(const wf_scope *scope, const wfi_job *job, const wf_iter *in, const wf_iter *values) {
    WFI_TRY(wfi_check_keeps(scope, "out", job->out, in, in->count.capacity));
    return wfi_check_keeps(scope, "out_values", job->order.out_values, values, in->count.capacity);
}

static wf_status check_outputs(const wf_scope *scope, const wfi_job *job) {
    const wfi_ordering *order = &job->order;
    WFI_TRY(wfi_check_paired("in_values", order->in_values, "out_values", order->out_values));
    if (!job->out && !order->out_values)
        return wfi_refuse("{'out'} is {NULL}, and there are no values");
    WFI_TRY(check_keeps(scope, job, job->in, order->in_values));
    return order->other ? check_keeps(scope, job, order->other, order->other_values) : WF_OK;
}

/* `items`, zipped with `values` if there are any. */
static const wf_iter *with_values(wf_scope *scope, const wf_iter *items, const wf_iter *values) {
    return values ? wf_zip2(scope, wfi_without_length(scope, items), wfi_without_length(scope, values)) : items;
}

static wf_status make_items_values(wf_scope *scope, wfi_job *job) {
    wfi_ordering *order = &job->order;
    order->spare_values = order->in_values ? NULL : order->spare;
    order->in_values = with_values(scope, job->in, order->in_values);
    order->out_values = with_values(scope, job->out, order->out_values);
    order->other_values = order->other ? with_values(scope, order->other, order->other_values) : NULL;
    return wf_check(order->in_values);
}

static wf_status apply_key(wf_scope *scope, wfi_job *job, const wf_op *key) {
    if (job->out)
        WFI_TRY(make_items_values(scope, job));
    job->out = job->order.spare = NULL;
    if (job->order.other)
        WFI_TRY(wfi_keys_of(scope, job->order.other, key, &job->order.other));
    return wfi_keys_of(scope, job->in, key, &job->in);
}

wf_status wfi_lower_reordering(wf_scope *scope, wfi_job *job, const wf_op *less, const wf_op *key, bool descending) {
    wfi_ordering *order = &job->order;
    WFI_TRY(check_outputs(scope, job));
    if (key)
        WFI_TRY(apply_key(scope, job, key));
    if (!job->out)
        job->out = wf_discard(scope);
    job->item = job->in->type;
    order->value = order->in_values ? order->in_values->type : NULL;

    /* An arg-sort's positions count as wide ones, so that the method, and with it the scratch, follows from the types.
     */
    const bool counts = order->value && order->in_values->traits.kind == WFI_COUNTING;
    const bool too_wide = job->item->size + (counts ? 8 : order->value ? order->value->size : 0) > MAX_MOVED_BYTES;
    order->gathers_values = too_wide && order->value;
    order->gathers_keys = too_wide && job->item->size > MAX_KEY_BESIDE_INDEX_BYTES;
    if (!too_wide)
        order->index = NULL;
    return wfi_choose_order(job, key ? "key" : "in", less, descending);
}

wf_status wfi_choose_bits(wfi_job *job, const wf_op *less, const wf_bit_range *bits) {
    const int width = job->order.bits.end;
    if (!bits)
        return WF_OK;
    if (less)
        return wfi_refuse("{'bits'} applies to the built-in order, so {'less'} must be NULL");
    if (!width)
        return wfi_refuse("{'bits'} needs keys of at most %d bytes, and {%s} has %zu", WF_MAX_RADIX_KEY_BYTES,
                          job->item->name, job->item->size);
    if (bits->begin < 0 || bits->begin > bits->end || bits->end > width)
        return wfi_refuse("{'bits'} runs from %d to %d, which is no range within the %d bits of {%s}", bits->begin,
                          bits->end, width, job->item->name);
    job->order.has_bits = true;
    job->order.bits = *bits;
    return WF_OK;
}
