#include "algorithms/extras.h"
#include "engines/groups.h"
#include "support/numbers.h"

#include <math.h>
#include <string.h>

/* ---- Types ---- */

static int channels_of(const wf_type *type) {
    return type->field_count ? type->field_count : 1;
}

/* A number serves every channel. */
static const wf_type *channel_type(const wf_type *type, int channel) {
    return type->field_count ? type->fields[channel].type : type;
}

/* The narrowest type that holds the values of both, as far as i128 or f64 does. */
static const wf_type *common_type(const wf_type *a, const wf_type *b) {
    if ((a->family | b->family) & WFI_REAL) {
        const bool narrow = (a->size <= 2 || a->kind == WF_KIND_F32) && (b->size <= 2 || b->kind == WF_KIND_F32);
        return narrow ? WF_F32 : WF_F64;
    }
    const bool is_signed = (a->family | b->family) & WFI_SIGNED;
    const int64_t bytes = wfi_max((int64_t)a->size << (is_signed && a->family != WFI_SIGNED),
                                  (int64_t)b->size << (is_signed && b->family != WFI_SIGNED));
    return wf_primitive(
        (wf_kind)((is_signed ? WF_KIND_I8 : WF_KIND_U8) + __builtin_ctzl((uint64_t)wfi_min(bytes, 16))));
}

/* Widens `*common` for each channel of an argument. `like` is the type of the items. */
static wf_status join_channels(const char *argument, const wf_type *type, const wf_type *like, const wf_type **common) {
    if (type->field_count && type->field_count != like->field_count)
        return wfi_refuse("{'%s'} has %d fields, but the items of {'in'} have %d", argument, type->field_count,
                          like->field_count);
    for (int c = 0; c < channels_of(type); c++) {
        const wf_type *number = channel_type(type, c);
        if (!(number->family & WFI_ORDERED) || (type->field_count && type->fields[c].length))
            return wfi_refuse("{'%s'} gives {%s}, but must give real numbers or integers, or a struct of single ones",
                              argument, type->name);
        *common = common_type(*common, number);
    }
    return WF_OK;
}

/* `number`, or a struct of as many of them as `like` has fields. */
static const wf_type *shaped(wf_scope *scope, const wf_type *number, const wf_type *like) {
    const wf_type *fields[WFI_MAX_CHANNELS];
    for (int c = 0; c < like->field_count; c++)
        fields[c] = number;
    return like->field_count ? wfi_zip_type(scope, fields, like->field_count) : number;
}

static wf_status add_limits(wf_scope *scope, wfi_extra *extra, const char *name, const wf_iter *limits,
                            const wf_type *number) {
    if (!limits)
        return WF_OK;
    *extra = (wfi_extra){name, WFI_READS, limits, shaped(scope, number, limits->type)};
    return wf_check(extra->type);
}

/* No real type holds integer edges of 64 bits, so real samples are brought to theirs. */
static wf_status choose_edge_type(const wf_histogram_args *args, const wf_type **limit) {
    const wf_type *edges = args->edges->type, *own = channel_type(edges, 0);
    WFI_TRY(join_channels("edges", edges, args->in->type, limit));
    WFI_TRY(join_channels("edges", edges, args->in->type, &own));
    if ((*limit)->family == WFI_FLOAT && own->family & WFI_INTEGER && own->size >= sizeof(int64_t))
        *limit = own;
    return WF_OK;
}

static bool holds_only_f32(const wf_iter *bound) {
    for (int c = 0; c < channels_of(bound->type); c++)
        if (channel_type(bound->type, c)->kind != WF_KIND_F32)
            return false;
    return true;
}

static bool has_f32_steps(const wf_histogram_args *args) {
    return args->f32_edges && holds_only_f32(args->lower) && holds_only_f32(args->upper);
}

static wf_status choose_types(const wf_histogram_args *args, const wf_type **sample, const wf_type **limit) {
    const wf_type *items = args->in->type;
    if (items->field_count > WFI_MAX_CHANNELS)
        return wfi_refuse("{'in'} has %d channels, past the limit of %d", items->field_count, WFI_MAX_CHANNELS);
    *sample = channel_type(items, 0);
    WFI_TRY(join_channels("in", items, items, sample));
    if ((*sample)->size > sizeof(int64_t))
        return wfi_refuse("{'in'} gives {%s}, whose values no type of 64 bits holds", items->name);
    if (args->f32_edges && (args->edges || (*sample)->kind != WF_KIND_F32))
        return wfi_refuse("{'f32_edges'} needs {'lower'} and {'upper'}, and real samples of up to 32 bits");
    *limit = *sample;
    if (args->edges)
        return choose_edge_type(args, limit);
    WFI_TRY(join_channels("lower", args->lower->type, items, limit));
    WFI_TRY(join_channels("upper", args->upper->type, items, limit));
    *limit = (*limit)->family == WFI_FLOAT ? WF_F64 : WF_I128;
    if ((*limit)->family == WFI_FLOAT && (*sample)->size > 1 && (*sample)->size < sizeof(int64_t))
        *sample = common_type(*sample, WF_F32);
    return WF_OK;
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_histogram_args *args = raw;
    WFI_TRY(wfi_check_paired("lower", args->lower, "upper", args->upper));
    if (!args->lower == !args->edges)
        return wfi_refuse("give either {'lower'} and {'upper'}, or {'edges'}");
    const wf_type *items = args->in->type, *sample = NULL, *limit = NULL, *tally = WF_I64;
    WFI_TRY(choose_types(args, &sample, &limit));
    if (args->weights) {
        const wf_type *weight = args->weights->type;
        if (!(weight->family & WFI_ORDERED))
            return wfi_refuse("{'weights'} gives {%s}, but must give real numbers or integers", weight->name);
        tally = weight->family & WFI_REAL ? WF_F64 : weight->family == WFI_UNSIGNED ? WF_U64 : WF_I64;
        job->extras[WFI_WEIGHT] = (wfi_extra){"weight", WFI_READS_IN_STEP, args->weights, tally};
    }
    const wf_type *total = shaped(scope, tally, items);
    job->in = args->in;
    job->out = wf_discard(scope);
    job->item = shaped(scope, sample, items);
    job->options.histogram = (wfi_binning){.sample = sample->kind,
                                           .limit = limit->kind,
                                           .tally = tally->kind,
                                           .closed = args->closed,
                                           .f32_edges = args->f32_edges,
                                           .f32_steps = has_f32_steps(args)};
    WFI_TRY(wf_check(total));
    WFI_TRY(wf_check(job->item));
    WFI_TRY(add_limits(scope, &job->extras[WFI_LOWER], "lower", args->lower, limit));
    WFI_TRY(add_limits(scope, &job->extras[WFI_UPPER], "upper", args->upper, limit));
    WFI_TRY(add_limits(scope, &job->extras[WFI_EDGE], "edge", args->edges, limit));
    return wfi_add_output(&job->extras[WFI_TOTAL], "total", "out", args->out, total);
}

/* ---- Launch arguments ---- */

/* A bound that the host can see, as either rule takes it. */
typedef struct bound {
    double real;
    __int128 integer;
} bound;

static double half_value(wf_kind kind, unsigned bits) {
    const int digits = kind == WF_KIND_F16 ? 10 : 7, top = 0x7FFF >> digits, exponent = (int)(bits >> digits) & top;
    const unsigned fraction = (bits & ((1U << digits) - 1)) | (unsigned)(exponent > 0) << digits;
    const double magnitude =
        exponent == top ? INFINITY : ldexp(fraction, (int)wfi_max(exponent, 1) - top / 2 - digits); /* or NaN */
    return bits >> 15 ? -magnitude : magnitude;
}

static bound constant_bound(const wf_iter *constant, int channel) {
    const wf_type *whole = constant->type, *type = channel_type(whole, channel);
    union {
        unsigned __int128 bits;
        float f32;
        double f64;
    } x = {0};
    memcpy(&x, (const char *)constant->node.state.values + (whole->field_count ? whole->fields[channel].offset : 0),
           type->size);
    if (type->family == WFI_HALF)
        return (bound){.real = half_value(type->kind, (unsigned)x.bits)};
    if (type->family == WFI_FLOAT)
        return (bound){.real = type->kind == WF_KIND_F32 ? x.f32 : x.f64};
    if (type->family != WFI_SIGNED)
        return (bound){(double)x.bits, (__int128)(x.bits >> 127 ? x.bits >> 1 : x.bits)};
    const int unused = 128 - 8 * (int)type->size;
    const __int128 integer = (__int128)(x.bits << unused) >> unused;
    return (bound){(double)integer, integer};
}

static wf_status check_bound(const char *argument, const wf_iter *iter, int channel, bool real, bound *value) {
    if (iter->traits.kind != WFI_CONSTANT)
        return WF_OK;
    *value = constant_bound(iter, channel);
    if (!isfinite(value->real))
        return wfi_refuse("{'%s'} is not finite", argument);
    const __int128 most = (__int128)1 << 64;
    if (!real && (value->integer > most || value->integer < -most))
        return wfi_refuse("{'%s'} is %g, further than 2^64 from 0", argument, value->real);
    return WF_OK;
}

static wf_status check_bounds(const wf_histogram_args *args) {
    const wf_type *sample = NULL, *limit = NULL;
    WFI_TRY(choose_types(args, &sample, &limit));
    const bool real = limit->family == WFI_FLOAT;
    for (int c = 0; c < channels_of(args->in->type); c++) {
        bound low = {0}, high = {0};
        WFI_TRY(check_bound("lower", args->lower, c, real, &low));
        WFI_TRY(check_bound("upper", args->upper, c, real, &high));
        if (args->lower->traits.kind != WFI_CONSTANT || args->upper->traits.kind != WFI_CONSTANT)
            continue;
        if (real ? low.real >= high.real : low.integer >= high.integer)
            return wfi_refuse("{'lower'} is %g, which is not below {'upper'}, %g", low.real, high.real);
        if (!isfinite(high.real - low.real))
            return wfi_refuse("{'upper'} minus {'lower'} is not finite");
        const double largest = fmax(fmax(-low.real, high.real), has_f32_steps(args) ? high.real - low.real : 0);
        if (args->f32_edges && !isfinite((float)largest))
            return wfi_refuse("the range from {'lower'} to {'upper'} is too large for {'f32_edges'}");
    }
    return WF_OK;
}

static wf_status check_holds_counts(const wf_iter *out, int64_t count) {
    for (int m = 0; out->traits.kind == WFI_ZIP && m < out->followers; m++)
        WFI_TRY(check_holds_counts(wfi_child_iter(out, m), count));
    for (int c = 0; wfi_is_array(out) && c < channels_of(out->type); c++)
        WFI_TRY(
            wfi_check_holds("out", &(wf_iter){.traits.kind = WFI_ARRAY, .type = channel_type(out->type, c)}, count));
    return WF_OK;
}

static int64_t bins_of(const void *raw) {
    return ((const wf_histogram_args *)raw)->out->count.capacity;
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    const wf_histogram_args *args = raw;
    const int64_t bins = bins_of(args);
    if (bins == WF_ENDLESS)
        return wfi_refuse("{'out'} is endless: give it the number of bins with {wf_take}");
    if (bins < 1 || bins > WFI_MAX_BINS)
        return wfi_refuse("{'out'} has length %ld, but there must be from 1 to 2^30 bins", bins);
    if (!args->edges)
        WFI_TRY(check_bounds(args));
    else if (args->edges->count.capacity != bins + 1)
        return wfi_refuse("{'edges'} has length %ld, but %ld bins need %ld", args->edges->count.capacity, bins,
                          bins + 1);
    else if (args->edges->count.address)
        return wfi_refuse("the length of {'edges'} is a count in device memory, so it may be too short");
    return args->weights ? WF_OK : check_holds_counts(args->out, count->capacity);
}

static const wfi_algorithm histogram_algorithm = {
    .id = WF_ALGORITHM_HISTOGRAM,
    .name = "histogram",
    .args_bytes = sizeof(wf_histogram_args),
    .parameters = {WFI_REQUIRED(wf_histogram_args, in, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_histogram_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_histogram_args, lower, WFI_VALUE_IN),
                   WFI_OPTIONAL(wf_histogram_args, upper, WFI_VALUE_IN),
                   WFI_OPTIONAL(wf_histogram_args, edges, WFI_OTHER_IN),
                   WFI_OPTIONAL(wf_histogram_args, weights, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_histogram_args, closed, WFI_FLAG),
                   WFI_OPTIONAL(wf_histogram_args, f32_edges, WFI_FLAG)},
    .engines = WFI_ENGINES(histogram),
    .lower = lower,
    .out_length = bins_of,
    .check_count = check_count,
};
WFI_REGISTER(histogram_algorithm)

wf_status wf_histogram(wf_context *context, const wf_histogram_args *args) {
    return wfi_call(&histogram_algorithm, context, args);
}
