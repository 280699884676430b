/* Merge, and the set operations, which are merges that drop items. */
#include "algorithms/order.h"
#include "engines/sets.h"
#include "engines/sort.h"

static wf_status check_alike(const char *name, const wf_iter *in, const char *other_name, const wf_iter *other) {
    WFI_TRY(wfi_check_paired(name, in, other_name, other));
    if (in && other && !wfi_same_type(in->type, other->type))
        return wfi_refuse("{'%s'} gives {%s} and {'%s'} gives {%s}: convert one with {wf_map}", name, in->type->name,
                          other_name, other->type->name);
    return WF_OK;
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_merge_args *args = raw;
    WFI_TRY(check_alike("in", args->in, "other", args->other));
    WFI_TRY(check_alike("in_values", args->in_values, "other_values", args->other_values));
    job->allows_unsorted = args->allow_unsorted;
    job->in = args->in;
    job->out = args->out;
    job->order.in_values = args->in_values;
    job->order.out_values = args->out_values;
    job->order.other = args->other;
    job->order.other_values = args->other_values;
    return wfi_lower_reordering(scope, job, args->less, args->key, args->descending);
}

static int64_t out_length(const void *raw) {
    const wf_merge_args *args = raw;
    return args->in->count.capacity + args->other->count.capacity;
}

static const wfi_algorithm merge_algorithm = {
    .id = WF_ALGORITHM_MERGE,
    .name = "merge",
    .args_bytes = sizeof(wf_merge_args),
    .parameters = {WFI_REQUIRED(wf_merge_args, in, WFI_SEQUENCE_IN), WFI_REQUIRED(wf_merge_args, other, WFI_OTHER_IN),
                   WFI_OPTIONAL(wf_merge_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_merge_args, in_values, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_merge_args, other_values, WFI_OTHER_IN),
                   WFI_OPTIONAL(wf_merge_args, out_values, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_merge_args, less, WFI_OPERATOR), WFI_OPTIONAL(wf_merge_args, key, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_merge_args, descending, WFI_FLAG),
                   WFI_OPTIONAL(wf_merge_args, allow_unsorted, WFI_LAUNCH_NUMBER)},
    .engines = WFI_ENGINES(merge),
    .lower = lower,
    .out_length = out_length,
};
WFI_REGISTER(merge_algorithm)

wf_status wf_merge(wf_context *context, const wf_merge_args *args) {
    return wfi_call(&merge_algorithm, context, args);
}

static wfi_set_keeping keeping_of(const wf_set_args *args) {
    const bool unites = args->algorithm == WF_ALGORITHM_SET_UNION;
    const bool intersects = args->algorithm == WF_ALGORITHM_SET_INTERSECTION;
    return (wfi_set_keeping){.pairs = unites || intersects,
                             .unpaired_in = !intersects,
                             .unpaired_other = unites || args->algorithm == WF_ALGORITHM_SET_SYMMETRIC_DIFFERENCE};
}

static wf_status lower_set(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_set_args *args = raw;
    const wfi_set_keeping keeps = keeping_of(args);
    const wf_merge_args merged = {.in = args->in,
                                  .other = args->other,
                                  .out = args->out,
                                  .in_values = args->in_values,
                                  .other_values = keeps.unpaired_other ? args->other_values : args->in_values,
                                  .out_values = args->out_values,
                                  .less = args->less,
                                  .key = args->key,
                                  .descending = args->descending};
    if (args->other_values)
        WFI_TRY(wfi_check_paired("in_values", args->in_values, "other_values", args->other_values));
    WFI_TRY(lower(scope, &merged, job));
    job->order.index = NULL; /* nothing moves twice */
    job->options.set = keeps;
    job->truncates = args->truncate;
    job->order.k = wfi_min(args->out ? args->out->count.capacity : WF_ENDLESS,
                           args->out_values ? args->out_values->count.capacity : WF_ENDLESS);
    return wfi_add_output(&job->extras[WFI_SET_TALLY], "tally", "out_count", args->out_count, WF_I64);
}

static int64_t most_results(const void *raw) {
    const wf_set_args *args = raw;
    return wfi_most_kept(keeping_of(args), args->in->count.capacity, args->other->count.capacity);
}

static wf_status check_set(const void *raw, const wfi_count *count) {
    (void)count;
    return wfi_check_holds("out_count", ((const wf_set_args *)raw)->out_count, most_results(raw));
}

#define SET_OPERATION(id_, name_)                                                                              \
    {                                                                                                          \
        .id = (id_), .name = (name_), .args_bytes = sizeof(wf_set_args),                                       \
        .parameters = {WFI_REQUIRED(wf_set_args, in, WFI_SEQUENCE_IN),                                         \
                       WFI_REQUIRED(wf_set_args, other, WFI_OTHER_IN),                                         \
                       WFI_OPTIONAL(wf_set_args, out, WFI_ROOM_OUT),                                           \
                       WFI_REQUIRED(wf_set_args, out_count, WFI_VALUE_OUT),                                    \
                       WFI_OPTIONAL(wf_set_args, in_values, WFI_SEQUENCE_IN),                                  \
                       WFI_OPTIONAL(wf_set_args, other_values, WFI_OTHER_IN),                                  \
                       WFI_OPTIONAL(wf_set_args, out_values, WFI_ROOM_OUT),                                    \
                       WFI_OPTIONAL(wf_set_args, less, WFI_OPERATOR),                                          \
                       WFI_OPTIONAL(wf_set_args, key, WFI_OPERATOR),                                           \
                       WFI_OPTIONAL(wf_set_args, descending, WFI_FLAG),                                        \
                       WFI_OPTIONAL(wf_set_args, truncate, WFI_LAUNCH_NUMBER)},                                \
        .engines = WFI_ENGINES(sets), .lower = lower_set, .out_length = most_results, .check_count = check_set \
    }

static const wfi_algorithm union_algorithm = SET_OPERATION(WF_ALGORITHM_SET_UNION, "set_union");
WFI_REGISTER(union_algorithm)
static const wfi_algorithm intersection_algorithm = SET_OPERATION(WF_ALGORITHM_SET_INTERSECTION, "set_intersection");
WFI_REGISTER(intersection_algorithm)
static const wfi_algorithm difference_algorithm = SET_OPERATION(WF_ALGORITHM_SET_DIFFERENCE, "set_difference");
WFI_REGISTER(difference_algorithm)
static const wfi_algorithm symmetric_difference_algorithm =
    SET_OPERATION(WF_ALGORITHM_SET_SYMMETRIC_DIFFERENCE, "set_symmetric_difference");
WFI_REGISTER(symmetric_difference_algorithm)

wf_status wf_set_union(wf_context *context, const wf_set_args *args) {
    return wfi_call(&union_algorithm, context, args);
}

wf_status wf_set_intersection(wf_context *context, const wf_set_args *args) {
    return wfi_call(&intersection_algorithm, context, args);
}

wf_status wf_set_difference(wf_context *context, const wf_set_args *args) {
    return wfi_call(&difference_algorithm, context, args);
}

wf_status wf_set_symmetric_difference(wf_context *context, const wf_set_args *args) {
    return wfi_call(&symmetric_difference_algorithm, context, args);
}
