/* Quantiles and the median, of the whole input or of each segment. */
#include "algorithms/order.h"
#include "algorithms/segments.h"
#include "calls/composer.h"
#include "engines/ranks.h"
#include "support/numbers.h"

_Static_assert((int)WF_QUANTILE_LINEAR == WF_TAKES_LINEAR && (int)WF_QUANTILE_LOWER == WF_TAKES_LOWER &&
                   (int)WF_QUANTILE_HIGHER == WF_TAKES_HIGHER && (int)WF_QUANTILE_NEAREST == WF_TAKES_NEAREST &&
                   (int)WF_QUANTILE_MIDPOINT == WF_TAKES_MIDPOINT,
               "kernels repeat the methods");

static wfi_quantiles quantiles_of(const wf_quantile_args *args) {
    static const double half = 0.5;
    return args->q ? (wfi_quantiles){args->q, args->q_count, (int)args->method, args->is_sorted, (int)args->q_bits}
                   : (wfi_quantiles){&half, 1, WF_TAKES_MEDIAN, args->is_sorted, 0};
}

/* NULL unless it is an array. */
static const wf_type *stored_type(const wf_iter *out) {
    return wfi_is_array(out) ? out->type : NULL;
}

static wf_status add_condition(const wf_quantile_args *args, wfi_extra *extras) {
    if (!args->cond && !args->flags)
        return WF_OK;
    wfi_add_in_step(&extras[WFI_QUANTILE_FLAG], "flag", args->flags);
    return wfi_add_test(&extras[WFI_QUANTILE_PASSES], "passes", "cond", args->cond,
                        (args->flags ? args->flags : args->in)->type);
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    (void)scope;
    const wf_quantile_args *args = raw;
    const wf_type *item = args->in->type;
    if (!(item->family & WFI_ORDERED) || item->size > sizeof(int64_t))
        return wfi_refuse("{'in'} gives {%s}, which is not a bool, a real, or an integer of up to 64 bits", item->name);
    job->in = args->in;
    job->out = args->out;
    job->item = item;
    job->options.quantile.item = item->kind;
    job->quantiles = quantiles_of(args);
    /* As NumPy does, so that the bits agree. */
    const bool stays_f32 = item == WF_F32 && stored_type(args->out) == WF_F32;
    WFI_TRY(wfi_check_writable("out", args->out, item));
    WFI_TRY(
        wfi_add_output(&job->extras[WFI_QUANTILE_BETWEEN], "between", "out", args->out, stays_f32 ? WF_F32 : WF_F64));
    WFI_TRY(add_condition(args, job->extras));
    if (args->segments)
        wfi_add_segments(job, args->segments, NULL);
    return wfi_choose_order(job, "in", NULL, false);
}

static int64_t segment_count(const wf_quantile_args *args) {
    return args->segments ? args->segments->count.capacity : 1;
}

static int64_t out_length(const void *raw) {
    return quantiles_of(raw).count * segment_count(raw);
}

static wf_status check_quantiles(const wf_quantile_args *args) {
    const int64_t most = WF_MAX_COUNT / (segment_count(args) ? segment_count(args) : 1);
    if (!args->q && (args->q_count || args->method))
        return wfi_refuse("{'q'} is {NULL}, which asks for the median, but {'q_count'} or {'method'} is set");
    if (args->q_count < 0 || args->q_count > most)
        return wfi_refuse("{'q_count'} is %ld, but must be from 0 to %ld, for at most 2^48 results", args->q_count,
                          most);
    if (args->method < WF_QUANTILE_LINEAR || args->method > WF_QUANTILE_MIDPOINT)
        return wfi_refuse("{'method'} is %ld, which is no wf_quantile_method", args->method);
    if (args->q_bits && args->q_bits != 32)
        return wfi_refuse("{'q_bits'} is %ld, but must be 0 or 32", args->q_bits);
    if (args->is_sorted && (args->cond || args->flags))
        return wfi_refuse("{'is_sorted'} is set, so there can be no {'cond'} or {'flags'}");
    for (int64_t j = 0; j < args->q_count; j++)
        if (!(args->q[j] >= 0 && args->q[j] <= 1))
            return wfi_refuse("{'q'} holds %.17g, but quantiles must be in the range [0, 1]", args->q[j]);
    return WF_OK;
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    const wf_quantile_args *args = raw;
    WFI_TRY(check_quantiles(args));
    if (!wf_interpolates(quantiles_of(args).method))
        return wfi_check_keeps(&(wf_scope){0}, "out", args->out, args->in, count->capacity);
    const wf_type *stored = stored_type(args->out);
    if (stored && !(stored->family & (WFI_REAL | WFI_COMPLEX)))
        return wfi_refuse("{'out'} stores {%s}, but a result between two items needs a real type", stored->name);
    return WF_OK;
}

/* Each quantile costs about a tenth of a sort. Ranges are left alone, since they may overlap. */
static bool sorting_pays(const void *raw, const wfi_job *job, const wfi_target *target, int64_t count) {
    enum { MOST_SELECTED = 12, LEAST_SORTED_ON_CPU = 1 << 16 };
    (void)job;
    const wf_quantile_args *args = raw;
    const wf_segments *cut = args->segments;
    if (args->q_count <= MOST_SELECTED || args->is_sorted || args->cond || args->flags || count > UINT32_MAX)
        return false;
    if (cut && cut->kind == WFI_RAGGED && !cut->must_rise)
        return false;
    return target->kind != WFI_CPU || wfi_min(cut ? cut->length : count, count) > LEAST_SORTED_ON_CPU;
}

static wf_status sort_first(wfi_composer *composer, const void *raw) {
    const wf_quantile_args args = *(const wf_quantile_args *)raw;
    const wf_iter *room = wfi_temporary(composer, args.in->type, composer->count.capacity);
    const wf_iter *sorted = wfi_with_count(composer->scope, room, composer->count);
    if (args.segments)
        WFI_TRY(wfi_step(composer, &(wf_segmented_sort_args){WF_SEGMENTED_SORT, .in = args.in,
                                                             .segments = args.segments, .out = sorted}));
    else
        WFI_TRY(wfi_step(composer, &(wf_sort_args){WF_SORT, .in = args.in, .out = sorted}));
    return wfi_step(composer, &(wf_quantile_args){WF_QUANTILE, .in = sorted, .segments = args.segments, .out = args.out,
                                                  .q = args.q, .q_count = args.q_count, .method = args.method,
                                                  .is_sorted = true, .q_bits = args.q_bits});
}

static const wfi_algorithm quantile_algorithm = {
    .id = WF_ALGORITHM_QUANTILE,
    .name = "quantile",
    .args_bytes = sizeof(wf_quantile_args),
    .parameters = {WFI_REQUIRED(wf_quantile_args, in, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_quantile_args, segments, WFI_SEGMENTATION),
                   WFI_REQUIRED(wf_quantile_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_quantile_args, q, WFI_LAUNCH_NUMBER),
                   WFI_OPTIONAL(wf_quantile_args, q_count, WFI_LAUNCH_NUMBER),
                   WFI_OPTIONAL(wf_quantile_args, method, WFI_LAUNCH_NUMBER),
                   WFI_OPTIONAL(wf_quantile_args, cond, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_quantile_args, flags, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_quantile_args, is_sorted, WFI_LAUNCH_NUMBER),
                   WFI_OPTIONAL(wf_quantile_args, q_bits, WFI_LAUNCH_NUMBER)},
    .engines = WFI_ENGINES(quantile),
    .lower = lower,
    .compose = sort_first,
    .prefers_steps = sorting_pays,
    .out_length = out_length,
    .check_count = check_count,
};
WFI_REGISTER(quantile_algorithm)

wf_status wf_quantile(wf_context *context, const wf_quantile_args *args) {
    return wfi_call(&quantile_algorithm, context, args);
}
