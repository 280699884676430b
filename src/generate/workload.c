#include "generate/job.h"

#include "describe/scaled.h"
#include "support/numbers.h"

#include <limits.h>

enum { SUBTOTAL_LEVELS = 6, MOST_LEVELLED_BYTES = 64 };

/* Visits the arrays of one kind that wfi_reader and wfi_writer put in a pack. */
static void measure_arrays(const wf_iter *iter, wfi_iter_kind kind, bool written, int *bytes, int *widest) {
    if (iter->traits.kind == kind && !(written && iter->traits.hint == WFI_FIELDS_ONLY)) {
        *bytes += (int)iter->type->size;
        *widest = (int)wfi_max(*widest, (int64_t)iter->type->size);
    }
    if (written && iter->traits.kind == WFI_PERMUTATION)
        return;
    for (int i = 0; i < iter->followers; i++)
        measure_arrays(wfi_child_iter(iter, i), kind, written, bytes, widest);
}

static void measure_input(const wf_iter *in, wfi_workload *workload) {
    measure_arrays(in, WFI_ARRAY, false, &workload->in_bytes, &workload->widest_in);
    measure_arrays(in, WFI_ND_ARRAY, false, &workload->nd.in_bytes, &workload->nd.widest_in);
}

/* The bytes of the narrowest real in the type; INT_MAX if there is none. */
static int narrowest_real(const wf_type *type) {
    if (type->family & WFI_REAL)
        return (int)type->size;
    if (type->family & WFI_COMPLEX)
        return (int)type->size / 2;
    int bytes = INT_MAX;
    for (int i = 0; i < type->field_count; i++)
        bytes = (int)wfi_min(bytes, narrowest_real(type->fields[i].type));
    return bytes;
}

static const wf_type *number_or_null(const wf_type *type) {
    return type->family & (WFI_BOOLEAN | WFI_INTEGER | WFI_REAL) ? type : NULL;
}

static bool is_array(const wf_iter *iter) {
    return iter->traits.kind == WFI_ARRAY || iter->traits.kind == WFI_ND_ARRAY;
}

static bool is_f16_array(const wf_iter *iter) {
    return is_array(iter) && iter->type == WF_F16 && iter->traits.hint == WF_CACHE_DEFAULT;
}

static bool combines_f16(const wfi_job *job) {
    if (job->in->traits.kind != WFI_MAP || job->in->type != WF_F16 || job->item != WF_F16 || !is_f16_array(job->out))
        return false;
    const wf_iter *zip = wfi_child_iter(job->in, 0);
    const wf_op *op = wfi_child_op(job->in, 1);
    return op->builtin && op->builtin->arity == 2 && (!op->operand || op->operand == WF_F16) &&
           zip->traits.kind == WFI_ZIP && is_f16_array(wfi_child_iter(zip, 0)) && is_f16_array(wfi_child_iter(zip, 1));
}

/* An arg-min or arg-max reads a zip of its numbers and their rising positions. One that skips items reads no zip, and
 * is a fold like any other. */
static void measure_numbers(const wfi_job *job, bool direct, wfi_workload *workload) {
    const int kind = direct ? job->op->builtin->kind : WF_IDENTITY;
    const bool seeks_position = direct && wfi_is_first_extreme(job->op->builtin) && job->in->traits.kind == WFI_ZIP;
    const wf_iter *in = seeks_position ? wfi_child_iter(job->in, 0) : job->in;
    workload->fold.number = number_or_null(seeks_position ? wfi_computing_type(in->type) : job->item);
    workload->fold.in_array = is_array(in) ? number_or_null(in->type) : NULL;
    workload->fold.out_array = wfi_is_plain(job->out, job->out->type) ? number_or_null(job->out->type) : NULL;
    workload->fold.seeks = workload->fold.number && (seeks_position || kind == WF_MINIMUM || kind == WF_MAXIMUM);
    workload->fold.seeks_least = kind == WF_MINIMUM || kind == WFI_FIRST_MINIMUM;
    workload->fold.seeks_position = seeks_position;
    workload->fold.sums_bytes = kind == WF_PLUS && job->item->family & WFI_INTEGER && job->item->size > 2 &&
                                in->type->family & (WFI_BOOLEAN | WFI_INTEGER) && in->type->size == 1;
    workload->fold.gives_totals = direct && !job->scans;
}

static bool is_direct(const wf_op *op, const wf_type *held) {
    return op->builtin && (!op->operand || wfi_same_type(op->operand, held));
}

/* As WF_EXACT. */
static bool is_exact(const wf_op *op, const wf_type *held) {
    for (int i = 0; i < op->member_count; i++)
        if (!is_exact(op->members[i], held->fields[i].type))
            return false;
    if (!is_direct(op, held) || !wfi_commutes(op))
        return false;
    return op->member_count || narrowest_real(held) == INT_MAX || wfi_is_first_extreme(op->builtin) ||
           wfi_is_arg_aggregate(op->builtin->kind);
}

/* As WF_DRIFTS. */
static bool drifts(const wf_op *op, const wf_type *held) {
    for (int i = 0; i < op->member_count; i++)
        if (drifts(op->members[i], held->fields[i].type))
            return true;
    return (!op->builtin || op->builtin->kind == WF_PLUS) && narrowest_real(held) < (int)sizeof(double);
}

static void measure_fold(const wfi_job *job, wfi_workload *workload) {
    const wfi_builtin *builtin = job->op->builtin;
    const wf_type *item = job->item;
    const bool direct = is_direct(job->op, item);
    const bool adds = builtin && builtin->kind == WF_PLUS;
    const wf_type *held = job->marks_absence ? job->accumulator : item;
    workload->commutative = wfi_commutes(job->op);
    workload->exact = !job->marks_absence && is_exact(job->op, item);
    workload->rounds = !workload->exact && narrowest_real(item) != INT_MAX;
    workload->sums_reals = direct && adds && item->family & WFI_REAL;
    workload->drifts = drifts(job->op, held);

    measure_numbers(job, direct, workload);

    const bool has_levels = workload->drifts && !workload->sums_reals && item->size <= MOST_LEVELLED_BYTES;
    workload->subtotal_levels = has_levels ? SUBTOTAL_LEVELS : 1;
    workload->subtotal_bytes = workload->sums_reals ? (int)sizeof(double) : (int)item->size;
    if (has_levels) /* and a count of 4 bytes */
        workload->subtotal_bytes =
            (int)wfi_round_up(SUBTOTAL_LEVELS * workload->item_bytes + 4, wfi_max(workload->item_alignment, 4));
}

int wfi_job_image_bits(const wfi_job *job) {
    const bool has_image = job->order.compares && !job->order.less && job->item->size <= WF_MAX_RADIX_KEY_BYTES;
    return has_image ? wfi_image_bits(job->item) : 0;
}

static bool all_plain(const wf_iter *in, const wf_iter *other, const wf_iter *out, const wf_type *type) {
    return wfi_is_plain(in, type) && (!other || wfi_is_plain(other, type)) && wfi_is_plain(out, type);
}

static void measure_ordering(const wfi_job *job, wfi_workload *workload) {
    const wfi_ordering *order = &job->order;
    if (order->value) {
        workload->value_bytes = (int)order->value->size;
        workload->value_alignment = (int)order->value->alignment;
    }
    workload->index_bytes = order->index ? (int)order->index->size : 0;
    workload->image_bits = wfi_job_image_bits(job);
    workload->gathers_keys = order->gathers_keys;
    workload->gathers_values = order->gathers_values;
    workload->has_bits = order->has_bits;
    workload->values_count = order->in_values && order->in_values->traits.kind == WFI_COUNTING;
    workload->drops_keys = job->out->traits.kind == WFI_DISCARD;
    workload->plain_keys = all_plain(job->in, order->other, job->out, job->item);
    workload->plain_values = all_plain(order->in_values, order->other_values, order->out_values, order->value);
    const bool keys_alone = workload->image_bits && !order->value && !order->has_bits;
    workload->real_keys = job->item->family & WFI_REAL;
    workload->integer_keys = job->item->family & WFI_INTEGER;
    workload->numbers_alone = keys_alone && job->item->family & (WFI_INTEGER | WFI_REAL);
    workload->countable = keys_alone && job->item->family & (WFI_BOOLEAN | WFI_INTEGER);
}

wfi_workload wfi_workload_of(const wfi_job *job) {
    wfi_workload workload = {.item_bytes = (int)job->item->size,
                             .item_alignment = (int)job->item->alignment,
                             .given_bytes = (int)job->in->type->size,
                             .gives_counts = job->in->traits.kind == WFI_COUNTING,
                             .staged_bytes = wfi_staging_of(job).bytes};
    measure_input(job->in, &workload);
    measure_arrays(job->out, WFI_ARRAY, true, &workload.out_bytes, &workload.widest_out);
    measure_arrays(job->out, WFI_ND_ARRAY, true, &workload.nd.out_bytes, &workload.nd.widest_out);
    if (job->op)
        measure_fold(job, &workload);
    workload.combines_f16 = combines_f16(job);
    workload.options = job->options;
    workload.segment_kind = job->segmenting.segments ? job->segmenting.segments->kind : WFI_UNSEGMENTED;
    workload.own_inits = job->segmenting.own_inits;
    for (int i = 0; i < WFI_MAX_EXTRAS; i++) {
        const wfi_extra *extra = &job->extras[i];
        workload.extra_bytes[i] = extra->name ? (int)extra->type->size : 0;
        if (extra->name && extra->use == WFI_READS_IN_STEP)
            measure_input(extra->description, &workload);
    }
    measure_ordering(job, &workload);
    return workload;
}

wfi_workload wfi_packing_nd_arrays(const wfi_workload *workload, wfi_text *defines) {
    wfi_workload packing = *workload;
    packing.in_bytes += workload->nd.in_bytes;
    packing.out_bytes += workload->nd.out_bytes;
    packing.widest_in = (int)wfi_max(workload->widest_in, workload->nd.widest_in);
    packing.widest_out = (int)wfi_max(workload->widest_out, workload->nd.widest_out);
    wfi_text_addf(defines, "#define WF_PACKS_ND_ARRAYS %d\n", workload->nd.in_bytes || workload->nd.out_bytes);
    return packing;
}
