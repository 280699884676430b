/* A fold of the window that ends at each item, by count or by time. */
#include "engines/rolling.h"

#include "algorithms/aggregates.h"
#include "algorithms/segments.h"
#include "algorithms/skipping.h"
#include "describe/promotion.h"

#include <string.h>

static wf_status check_number(const char *argument, const wf_iter *iter, unsigned families) {
    if (iter->type->family & families && iter->type->size <= sizeof(int64_t))
        return WF_OK;
    return wfi_refuse("{'%s'} gives {%s}, not a real or an integer of up to 64 bits", argument, iter->type->name);
}

static wf_status add_times(const wf_rolling_args *args, wfi_extra *extras) {
    WFI_TRY(wfi_check_paired("times", args->times, "span", args->span));
    if (!args->times)
        return WF_OK;
    WFI_TRY(check_number("times", args->times, WFI_INTEGER | WFI_REAL));
    WFI_TRY(check_number("span", args->span, WFI_INTEGER | WFI_REAL));
    extras[WFI_TIME] = (wfi_extra){"time", WFI_READS, args->times, wfi_computing_type(args->times->type)};
    extras[WFI_SPAN] = (wfi_extra){"span", WFI_READS, args->span, wfi_computing_type(args->span->type)};
    return WF_OK;
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_rolling_args *args = raw;
    *job = (wfi_job){.in = args->in, .out = args->out, .op = args->op, .init = args->init, .window = args->window};
    WFI_TRY(wfi_choose_accumulator(scope, job, args->accumulator));
    if (args->segments)
        WFI_TRY(wfi_count_positions_in_segments(args->in, job));
    job->scans = true; /* for a scan's narrow tiles */
    WFI_TRY(wfi_skip_failing(scope, args->cond, args->flags, job));
    if (args->segments)
        wfi_add_segments(job, args->segments, NULL);
    return add_times(args, job->extras);
}

/* Whether a constant is above 0. The kernels test any other span, and a half. */
static bool may_be_positive(const wf_iter *span) {
    const wf_type *type = span->type;
    if (span->traits.kind != WFI_CONSTANT || type->family == WFI_HALF)
        return true;
    union {
        uint64_t bits;
        float f32;
        double f64;
    } x = {0};
    memcpy(&x, span->node.state.values, type->size);
    if (type->family == WFI_FLOAT)
        return type->kind == WF_KIND_F32 ? x.f32 > 0 : x.f64 > 0;
    return x.bits && !(type->family == WFI_SIGNED && x.bits >> (8 * type->size - 1));
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    (void)count;
    const wf_rolling_args *args = raw;
    if (!args->times)
        return args->window >= 1 ? WF_OK : wfi_refuse("{'window'} is %ld, but must be at least 1", args->window);
    if (args->window)
        return wfi_refuse("'window' is %ld, but must be 0 with 'times', whose windows are given by 'span'",
                          args->window);
    return may_be_positive(args->span) ? WF_OK : wfi_refuse("{'span'} must be above 0");
}

static const wfi_algorithm rolling_algorithm = {
    .id = WF_ALGORITHM_ROLLING,
    .name = "rolling",
    .args_bytes = sizeof(wf_rolling_args),
    .parameters = {WFI_REQUIRED(wf_rolling_args, in, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_rolling_args, segments, WFI_SEGMENTATION), WFI_CONDITION(wf_rolling_args),
                   WFI_OPTIONAL(wf_rolling_args, times, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_rolling_args, out, WFI_SEQUENCE_OUT),
                   WFI_REQUIRED(wf_rolling_args, op, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_rolling_args, window, WFI_LAUNCH_NUMBER),
                   WFI_OPTIONAL(wf_rolling_args, span, WFI_VALUE_IN), WFI_OPTIONAL(wf_rolling_args, init, WFI_VALUE_IN),
                   WFI_OPTIONAL(wf_rolling_args, accumulator, WFI_TYPE_CHOICE)},
    .engines = WFI_ENGINES(rolling),
    .lower = lower,
    .check_count = check_count,
};
WFI_REGISTER(rolling_algorithm)

wf_status wf_rolling(wf_context *context, const wf_rolling_args *args) {
    return wfi_call(&rolling_algorithm, context, args);
}
