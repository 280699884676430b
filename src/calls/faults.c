/* Wording faults in the data, and the waits that report them. */
#include "calls/faults.h"

#include "calls/algorithm.h"
#include "support/vocabulary.h"

_Static_assert(WFI_ALGORITHM_IDS <= (1 << 16) / WFI_VOCABULARIES, "a record has 16 bits for the caller");

/* An operator may give any cause with any site. */
#define BY_SITE(fault, ...) \
    ((const char *const[]){__VA_ARGS__}[(fault).site % WFI_COUNT(((const char *const[]){__VA_ARGS__}))])

uint32_t wfi_faulting_call(wf_algorithm algorithm) {
    return wfi_vocabulary() * WFI_ALGORITHM_IDS + (uint32_t)algorithm;
}

/* Leaves only the algorithm of the latest fault's caller in its failure. */
static unsigned take_vocabulary(void) {
    wf_failure fault = wf_last_failure();
    const unsigned vocabulary = fault.algorithm / WFI_ALGORITHM_IDS;
    fault.algorithm %= WFI_ALGORITHM_IDS;
    wf_set_last_failure(fault);
    return vocabulary;
}

static void word_operators_fault(wf_failure fault) {
    const bool has_value = fault.value != INT64_MIN;
    if (fault.cause == WF_FAULT_INDEX && has_value)
        wfi_reword_error("index %ld is out of range in an operator", fault.value);
    else if (fault.cause == WF_FAULT_INDEX)
        wfi_reword_error("an index is out of range in an operator");
    else if (has_value)
        wfi_reword_error("an operator refused a value (%ld)", fault.value);
    else
        wfi_reword_error("an operator refused a value");
    if (fault.site < WFI_FIRST_BINDING_SITE)
        wfi_reword_error("%s, at site %u", wf_last_error(), fault.site);
}

static void word_cause(wf_failure fault) {
    const int64_t value = fault.value;
    switch (fault.cause) {
    case WF_FAULT_PERMUTATION:
        wfi_reword_error("index %ld is out of range, in the 'indices' of {a permutation} that is %s", value,
                         BY_SITE(fault, [WF_WHEN_READ] = "read", [WF_WHEN_WRITTEN] = "written"));
        break;
    case WF_FAULT_RESULT_INDEX:
        wfi_reword_error("index %ld of {'indices'} is out of range for the results: set {'drop'} to skip such items",
                         value);
        break;
    case WF_FAULT_SEGMENT:
        wfi_reword_error("the offsets of segment %ld %s", value,
                         BY_SITE(fault, [WF_IS_NEGATIVE] = "are negative", [WF_FALLS] = "fall",
                                 [WF_LEAVES_IN] = "pass the end of the input"));
        break;
    case WF_FAULT_RANGE:
        if (fault.site == WF_IS_NEGATIVE)
            wfi_reword_error("item %ld of {'lengths'} is negative", value);
        else
            wfi_reword_error("range %ld lies outside %s", value,
                             fault.site == WF_LEAVES_IN ? "the input: see 'in_offsets'" : "'out': see 'out_offsets'");
        break;
    case WF_FAULT_OVERLAP:
        if (fault.algorithm == WF_ALGORITHM_COPY_RANGES)
            wfi_reword_error("range %ld overlaps another in {'out'}: see {'out_offsets'}, or set {'allow_overlaps'}",
                             value);
        else
            wfi_reword_error("the offsets of segment %ld make it overlap another", value);
        break;
    case WF_FAULT_UNSORTED:
        wfi_reword_error("the %s input is not sorted: item %ld comes before item %ld",
                         BY_SITE(fault, [WF_IN_IS_UNSORTED] = "first", [WF_OTHER_IS_UNSORTED] = "second"), value,
                         value - 1);
        break;
    case WF_FAULT_NO_ROOM:
        wfi_reword_error("{%s} is too short: the result has %ld items",
                         BY_SITE(fault, [WF_OUT_IS_SHORT] = "'out'", [WF_REST_IS_SHORT] = "the output for the rest",
                                 [WF_SECOND_IS_SHORT] = "the second output", [WF_ANY_IS_SHORT] = "an output"),
                         value);
        break;
    case WF_FAULT_BINS:
        if (fault.site == WF_IN_EDGES)
            wfi_reword_error("the edges must ascend, but edge %ld is not at or above edge %ld", value, value - 1);
        else
            wfi_reword_error("{'lower'} is not below {'upper'}, or they are too large");
        break;
    case WF_FAULT_NO_ITEMS:
        if (fault.algorithm == WF_ALGORITHM_QUANTILE)
            wfi_reword_error("row or segment %ld has no items, and its quantile cannot be NaN, since it is an integer: "
                             "use a method that interpolates, and write {'q'} as a float",
                             value);
        else
            wfi_reword_error("no item passes for some result, which then needs an initial value, {'init'}, since the "
                             "operator has no known identity");
        break;
    case WF_FAULT_TIMES:
        if (fault.site == WF_SPAN_IS_EMPTY)
            wfi_reword_error("{'span'} must be above 0");
        else
            wfi_reword_error("item %ld of {'times'} is %s", value,
                             fault.site == WF_TIME_IS_NAN ? "NaN" : "below the one before it, but times must not fall");
        break;
    default:
        word_operators_fault(fault);
        break;
    }
}

wf_status wfi_word_own_fault(wf_status status) {
    if (status != WF_ERROR_DATA)
        return status;
    (void)take_vocabulary(); /* which is the thread's */
    word_cause(wf_last_failure());
    return status;
}

static wf_status word_named_fault(wf_status status) {
    if (status != WF_ERROR_DATA)
        return status;
    const unsigned own = wfi_use_vocabulary(take_vocabulary());
    word_cause(wf_last_failure());
    const wfi_algorithm *algorithm = wfi_algorithm_of(wf_last_failure().algorithm);
    wfi_reword_error("{function|%s}: %s", algorithm ? algorithm->name : "call", wf_last_error());
    (void)wfi_use_vocabulary(own);
    return status;
}

wf_status wfi_word_earlier_fault(wf_status status) {
    if (word_named_fault(status) != WF_ERROR_DATA)
        return status;
    return wfi_pass_on(status, "not run, because of a fault in an earlier %s", wf_last_error());
}

wf_status wf_wait(wf_context *context, void *stream) {
    if (!context)
        return wfi_refuse("%s: 'context' is NULL", __func__);
    return word_named_fault(context->backend->wait(context, stream));
}

wf_status wf_wait_all(wf_context *context) {
    if (!context)
        return wfi_refuse("%s: 'context' is NULL", __func__);
    return context->backend->wait_all ? word_named_fault(context->backend->wait_all(context)) : WF_OK;
}

wf_status wfi_poll_faults(wf_context *context) {
    return context->backend->poll_faults ? word_named_fault(context->backend->poll_faults(context)) : WF_OK;
}
