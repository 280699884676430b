/* Lower and upper bound. */
#include "algorithms/order.h"
#include "engines/sort.h"

/* Converting one input to the other's type unasked could change the answer, as when 2.5 is sought among integers. */
static wf_status choose_key(const wf_bound_args *args, const wf_type **key) {
    const wf_type *sought = args->in->type, *held = args->sorted->type;
    *key = held;
    if (wfi_same_type(sought, held))
        return WF_OK;
    *key = args->less && wfi_op_arity(args->less) == 2 ? wfi_op_parameter(args->less, 0, NULL) : NULL;
    if (!*key || !wfi_same_type(*key, wfi_op_parameter(args->less, 1, NULL)))
        return wfi_refuse("'in' gives %s and 'sorted' gives %s: convert one with wf_map, or pass a 'less' that takes "
                          "one type twice",
                          sought->name, held->name);
    if (wfi_check_conversion(sought, *key) != WF_OK || wfi_check_conversion(held, *key) != WF_OK)
        return wfi_refuse("'less' does not suit the keys: %s", wf_last_error());
    return WF_OK;
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_bound_args *args = raw;
    *job = (wfi_job){.in = args->in,
                     .out = wf_discard(scope),
                     .order = {.upper = args->algorithm == WF_ALGORITHM_UPPER_BOUND,
                               .other = args->sorted,
                               .value = WF_I64,
                               .out_values = args->out_index}};
    WFI_TRY(choose_key(args, &job->item));
    WFI_TRY(wfi_check_writable("out_index", args->out_index, WF_I64));
    return wfi_choose_order(job, "sorted", args->less, args->descending);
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
