/* Lower and upper bound, in a whole sequence or in segments. */
#include "algorithms/order.h"
#include "algorithms/segments.h"
#include "describe/promotion.h"
#include "describe/scaled.h"
#include "engines/sort.h"
#include "support/numbers.h"

/* Where no number holds both, as for i64 and f64, the key is a number like the sorted ones, and the side of it on which
 * a sought one lies (generate/neighbours.c). So a probe costs little more than in a search of one type. */
static const wf_type *number_key(wf_scope *scope, const wf_type *sought, const wf_type *held) {
    const wf_type *common = wfi_common_type(held, sought);
    if (wfi_holds_every_value(common, held) && wfi_holds_every_value(common, sought))
        return common;
    const wf_field fields[] = {{"value", held->family & WFI_INTEGER ? held : common, 0}, {"excess", WF_I64, 0}};
    return wf_struct(scope, "wf_neighbour", fields, 2);
}

static bool have_like_fields(const wf_type *a, const wf_type *b) {
    for (int i = 0; i < a->field_count && i < b->field_count; i++)
        if (a->fields[i].length != b->fields[i].length)
            return false;
    return a->field_count && a->field_count == b->field_count;
}

/* A type to which both convert without changing how any sought key compares with any sorted one. */
static wf_status exact_key(wf_scope *scope, const wf_type *sought, const wf_type *held, const wf_type **key) {
    sought = wfi_unscaled_type(sought);
    held = wfi_unscaled_type(held);
    if (sought->family & WFI_NUMBER && held->family & WFI_NUMBER) {
        *key = number_key(scope, sought, held);
        return wf_check(*key);
    }
    if (!have_like_fields(sought, held))
        return wfi_refuse("the built-in order cannot compare {%s} with {%s}", sought->name, held->name);
    const wf_type *members[WF_MAX_MEMBERS];
    bool held_serves = true;
    for (int i = 0; i < held->field_count; i++) {
        WFI_TRY(exact_key(scope, sought->fields[i].type, held->fields[i].type, &members[i]));
        held_serves &= wfi_same_type(members[i], held->fields[i].type);
    }
    *key = held_serves ? held : wfi_with_field_types(scope, held, members);
    return wf_check(*key);
}

static wf_status key_of_less(const wf_bound_args *args, const wf_type **key) {
    const wf_type *sought = args->in->type, *held = args->sorted->type;
    *key = wfi_op_arity(args->less) == 2 ? wfi_op_parameter(args->less, 0, NULL) : NULL;
    if (!*key || !wfi_same_type(*key, wfi_op_parameter(args->less, 1, NULL)))
        return wfi_refuse("{'in'} gives {%s} and {'sorted'} gives {%s}: convert one with {wf_map}, or pass a {'less'} "
                          "that takes one type twice",
                          sought->name, held->name);
    if (wfi_check_conversion(sought, *key) != WF_OK || wfi_check_conversion(held, *key) != WF_OK)
        return wfi_refuse("{'less'} does not suit the keys: %s", wf_last_error());
    return WF_OK;
}

static bool is_untyped(const wf_op *op, int builtin) {
    return op && op->builtin && op->builtin->kind == builtin && !op->operand;
}

static wf_status choose_order(wf_scope *scope, const wf_bound_args *args, wfi_job *job) {
    const wf_type *sought = args->in->type, *held = args->sorted->type;
    job->item = held;
    if (wfi_same_type(sought, held))
        return wfi_choose_order(job, "sorted", args->less, args->descending);
    const bool reverses = is_untyped(args->less, WF_GREATER);
    if (args->less && !reverses && !is_untyped(args->less, WF_LESS)) {
        WFI_TRY(key_of_less(args, &job->item));
        return wfi_choose_order(job, "sorted", args->less, args->descending);
    }
    const wf_status status = exact_key(scope, sought, held, &job->item);
    if (status != WF_OK)
        return wfi_fail(status, "{'in'} gives {%s} and {'sorted'} gives {%s}: %s", sought->name, held->name,
                        wf_last_error());
    return wfi_choose_order(job, "sorted", NULL, (args->descending != 0) != reverses);
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_bound_args *args = raw;
    *job = (wfi_job){.in = args->in,
                     .out = wf_discard(scope),
                     .order = {.upper = args->algorithm == WF_ALGORITHM_UPPER_BOUND,
                               .other = args->sorted,
                               .value = WF_I64,
                               .out_values = args->out_index}};
    WFI_TRY(wfi_check_writable("out_index", args->out_index, WF_I64));
    return choose_order(scope, args, job);
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    (void)count;
    const wf_bound_args *args = raw;
    return wfi_check_holds("out_index", args->out_index, args->sorted->count.capacity);
}

#define BOUND(id_, name_)                                                          \
    {                                                                              \
        .id = (id_), .name = (name_), .args_bytes = sizeof(wf_bound_args),         \
        .parameters = {WFI_REQUIRED(wf_bound_args, in, WFI_SEQUENCE_IN),           \
                       WFI_REQUIRED(wf_bound_args, sorted, WFI_OTHER_IN),          \
                       WFI_REQUIRED(wf_bound_args, out_index, WFI_SEQUENCE_OUT),   \
                       WFI_OPTIONAL(wf_bound_args, less, WFI_OPERATOR),            \
                       WFI_OPTIONAL(wf_bound_args, descending, WFI_FLAG)},         \
        .engines = WFI_ENGINES(search), .lower = lower, .check_count = check_count \
    }

static const wfi_algorithm lower_bound_algorithm = BOUND(WF_ALGORITHM_LOWER_BOUND, "lower_bound");
WFI_REGISTER(lower_bound_algorithm)
static const wfi_algorithm upper_bound_algorithm = BOUND(WF_ALGORITHM_UPPER_BOUND, "upper_bound");
WFI_REGISTER(upper_bound_algorithm)

wf_status wf_lower_bound(wf_context *context, const wf_bound_args *args) {
    return wfi_call(&lower_bound_algorithm, context, args);
}

wf_status wf_upper_bound(wf_context *context, const wf_bound_args *args) {
    return wfi_call(&upper_bound_algorithm, context, args);
}

static wf_status lower_segmented(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_segmented_bound_args *args = raw;
    wf_bound_args flat = {WF_LOWER_BOUND,         .in = args->in,
                          .sorted = args->sorted, .out_index = args->out_index,
                          .less = args->less,     .descending = args->descending};
    if (args->algorithm == WF_ALGORITHM_SEGMENTED_UPPER_BOUND)
        flat.algorithm = WF_ALGORITHM_UPPER_BOUND;
    WFI_TRY(wfi_by_columns(scope, args->segments, args->segments->length, &flat.sorted));
    WFI_TRY(wfi_by_columns(scope, args->segments, args->k, &flat.in));
    WFI_TRY(wfi_by_columns(scope, args->segments, args->k, &flat.out_index));
    WFI_TRY(wfi_lower_segmented(scope, &flat, wfi_as_rows(scope, args->segments), NULL, job));
    job->order.k = args->k;
    return WF_OK;
}

static int64_t segmented_results(const void *raw) {
    return wfi_one_for_each_segment(raw) * ((const wf_segmented_bound_args *)raw)->k;
}

static wf_status check_segmented(const void *raw, const wfi_count *count) {
    const wf_segmented_bound_args *args = raw;
    const int64_t most = WF_MAX_COUNT / wfi_max(args->segments->count.capacity, 1);
    if (args->k < 0 || args->k > most)
        return wfi_refuse("{'k'} is %ld, but must be from 0 to %ld, for at most 2^48 results", args->k, most);
    return wfi_check_holds("out_index", args->out_index, wfi_min(args->segments->length, count->capacity));
}

#define SEGMENTED_BOUND(id_, name_)                                                                          \
    {                                                                                                        \
        .id = (id_), .name = (name_), .args_bytes = sizeof(wf_segmented_bound_args),                         \
        .parameters = {WFI_REQUIRED(wf_segmented_bound_args, sorted, WFI_SEQUENCE_IN),                       \
                       WFI_REQUIRED(wf_segmented_bound_args, segments, WFI_SEGMENTATION),                    \
                       WFI_REQUIRED(wf_segmented_bound_args, in, WFI_RESULTS_IN),                            \
                       WFI_REQUIRED(wf_segmented_bound_args, out_index, WFI_SEQUENCE_OUT),                   \
                       WFI_OPTIONAL(wf_segmented_bound_args, k, WFI_LAUNCH_NUMBER),                          \
                       WFI_OPTIONAL(wf_segmented_bound_args, less, WFI_OPERATOR),                            \
                       WFI_OPTIONAL(wf_segmented_bound_args, descending, WFI_FLAG)},                         \
        .engines = WFI_ENGINES(segmented_search), .lower = lower_segmented, .out_length = segmented_results, \
        .check_count = check_segmented                                                                       \
    }

static const wfi_algorithm segmented_lower_bound_algorithm =
    SEGMENTED_BOUND(WF_ALGORITHM_SEGMENTED_LOWER_BOUND, "segmented_lower_bound");
WFI_REGISTER(segmented_lower_bound_algorithm)
static const wfi_algorithm segmented_upper_bound_algorithm =
    SEGMENTED_BOUND(WF_ALGORITHM_SEGMENTED_UPPER_BOUND, "segmented_upper_bound");
WFI_REGISTER(segmented_upper_bound_algorithm)

wf_status wf_segmented_lower_bound(wf_context *context, const wf_segmented_bound_args *args) {
    return wfi_call(&segmented_lower_bound_algorithm, context, args);
}

wf_status wf_segmented_upper_bound(wf_context *context, const wf_segmented_bound_args *args) {
    return wfi_call(&segmented_upper_bound_algorithm, context, args);
}
