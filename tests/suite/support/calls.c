#include "suite.h"

typedef struct args_header {
    WF_ARGS_HEADER;
} args_header;

static args_header header_of(const void *args) {
    args_header header;
    memcpy(&header, args, sizeof header);
    return header;
}

static wf_status call_by_name(const void *args) {
    wf_context *context = test_context();
    switch (header_of(args).algorithm) {
    case WF_ALGORITHM_REDUCE:
        return wf_reduce(context, args);
    case WF_ALGORITHM_ARG_MIN:
        return wf_arg_min(context, args);
    case WF_ALGORITHM_ARG_MAX:
        return wf_arg_max(context, args);
    case WF_ALGORITHM_INCLUSIVE_SCAN:
        return wf_inclusive_scan(context, args);
    case WF_ALGORITHM_EXCLUSIVE_SCAN:
        return wf_exclusive_scan(context, args);
    case WF_ALGORITHM_TRANSFORM:
        return wf_transform(context, args);
    case WF_ALGORITHM_FILL:
        return wf_fill(context, args);
    case WF_ALGORITHM_FOR_EACH:
        return wf_for_each(context, args);
    case WF_ALGORITHM_SORT:
        return wf_sort(context, args);
    case WF_ALGORITHM_ARG_SORT:
        return wf_arg_sort(context, args);
    case WF_ALGORITHM_MERGE:
        return wf_merge(context, args);
    case WF_ALGORITHM_LOWER_BOUND:
        return wf_lower_bound(context, args);
    case WF_ALGORITHM_UPPER_BOUND:
        return wf_upper_bound(context, args);
    case WF_ALGORITHM_TOP_K:
        return wf_top_k(context, args);
    case WF_ALGORITHM_SELECT:
        return wf_select(context, args);
    case WF_ALGORITHM_PARTITION:
        return wf_partition(context, args);
    case WF_ALGORITHM_UNIQUE:
        return wf_unique(context, args);
    case WF_ALGORITHM_RUN_LENGTH_ENCODE:
        return wf_run_length_encode(context, args);
    case WF_ALGORITHM_REDUCE_BY_KEY:
        return wf_reduce_by_key(context, args);
    case WF_ALGORITHM_INCLUSIVE_SCAN_BY_KEY:
        return wf_inclusive_scan_by_key(context, args);
    case WF_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY:
        return wf_exclusive_scan_by_key(context, args);
    case WF_ALGORITHM_FIND:
        return wf_find(context, args);
    case WF_ALGORITHM_ADJACENT_DIFFERENCE:
        return wf_adjacent_difference(context, args);
    case WF_ALGORITHM_REPEAT:
        return wf_repeat(context, args);
    case WF_ALGORITHM_COPY_RANGES:
        return wf_copy_ranges(context, args);
    case WF_ALGORITHM_GROUP_REDUCE:
        return wf_group_reduce(context, args);
    case WF_ALGORITHM_DISTINCT:
        return wf_distinct(context, args);
    case WF_ALGORITHM_REDUCE_BY_INDEX:
        return wf_reduce_by_index(context, args);
    case WF_ALGORITHM_HISTOGRAM:
        return wf_histogram(context, args);
    case WF_ALGORITHM_SEGMENTED_REDUCE:
        return wf_segmented_reduce(context, args);
    case WF_ALGORITHM_SEGMENTED_ARG_MIN:
        return wf_segmented_arg_min(context, args);
    case WF_ALGORITHM_SEGMENTED_ARG_MAX:
        return wf_segmented_arg_max(context, args);
    case WF_ALGORITHM_SEGMENTED_INCLUSIVE_SCAN:
        return wf_segmented_inclusive_scan(context, args);
    case WF_ALGORITHM_SEGMENTED_EXCLUSIVE_SCAN:
        return wf_segmented_exclusive_scan(context, args);
    case WF_ALGORITHM_SEGMENTED_SORT:
        return wf_segmented_sort(context, args);
    case WF_ALGORITHM_SEGMENTED_ARG_SORT:
        return wf_segmented_arg_sort(context, args);
    case WF_ALGORITHM_SEGMENTED_TOP_K:
        return wf_segmented_top_k(context, args);
    case WF_ALGORITHM_SEGMENTED_SELECT:
        return wf_segmented_select(context, args);
    case WF_ALGORITHM_QUANTILE:
        return wf_quantile(context, args);
    case WF_ALGORITHM_ROLLING:
        return wf_rolling(context, args);
    case WF_ALGORITHM_LINEAR_RECURRENCE:
        return wf_linear_recurrence(context, args);
    case WF_ALGORITHM_SET_UNION:
        return wf_set_union(context, args);
    case WF_ALGORITHM_SET_INTERSECTION:
        return wf_set_intersection(context, args);
    case WF_ALGORITHM_SET_DIFFERENCE:
        return wf_set_difference(context, args);
    case WF_ALGORITHM_SET_SYMMETRIC_DIFFERENCE:
        return wf_set_symmetric_difference(context, args);
    case WF_ALGORITHM_SEGMENTED_LOWER_BOUND:
        return wf_segmented_lower_bound(context, args);
    case WF_ALGORITHM_SEGMENTED_UPPER_BOUND:
        return wf_segmented_upper_bound(context, args);
    default:
        return wf_run(context, args);
    }
}

static void free_plan(void *plan) {
    wf_plan_free(plan);
}

wf_plan *plan_for(const void *args) {
    wf_plan *plan = NULL;
    CHECK_OK(wf_plan_create(test_context(), args, &plan));
    test_defer(free_plan, plan);
    return plan;
}

saved_plan saved_from(const wf_plan *plan) {
    size_t bytes = 0, written = 0;
    CHECK_OK(wf_plan_save(plan, NULL, 0, &bytes));
    char *data = test_alloc(bytes);
    CHECK_OK(wf_plan_save(plan, data, bytes, &written));
    CHECK_INT(written, bytes);
    return (saved_plan){data, bytes};
}

wf_plan *loaded_from(saved_plan saved) {
    wf_plan *plan = NULL;
    CHECK_OK(wf_plan_load(test_context(), saved.data, saved.bytes, &plan));
    test_defer(free_plan, plan);
    return plan;
}

size_t scratch_bytes(const wf_plan *plan, const void *args) {
    size_t bytes = SIZE_MAX;
    CHECK_OK(wf_plan_scratch_bytes(plan, args, &bytes));
    return bytes;
}

void fetch_outputs(void) {
    for (array *out = newest_output(); out; out = out->older)
        fetch(out, out->host);
}

/* Besides noise, the garbage is small or full words: what a flag or a counter would hold. */
static const void *with_dirty_scratch(const wf_plan *plan, const void *args) {
    args_header header = header_of(args);
    size_t bytes = scratch_bytes(plan, args);
    unsigned char *garbage = random_bytes(bytes);
    int64_t style = random_below(3);
    for (size_t i = 0; style && i < bytes; i++)
        garbage[i] = style == 1 ? 0xff : garbage[i] & 3;
    header.scratch = device_buffer_at(bytes, 1 + random_below(255));
    header.scratch_bytes = bytes;
    upload(header.scratch, garbage, bytes);
    void *copy = memcpy(test_alloc(header.size), args, header.size);
    return memcpy(copy, &header, sizeof header);
}

typedef struct saved_output {
    const array *out;
    const char *bytes;
    struct saved_output *next;
} saved_output;

static saved_output *save_outputs(void) {
    saved_output *list = NULL;
    for (const array *out = newest_output(); out; out = out->older) {
        size_t bytes = out->length * out->item_bytes;
        saved_output *saved = test_alloc(sizeof *saved);
        *saved = (saved_output){out, memcpy(test_alloc(bytes), out->host, bytes), list};
        list = saved;
    }
    return list;
}

static void check_outputs_match_host(test_place place, const char *what) {
    for (const array *out = newest_output(); out; out = out->older) {
        int mark = test_mark();
        char *now = test_alloc(out->length * out->item_bytes);
        fetch(out, now);
        test_check_items(place, what, now, out->host, out->length, out->item_bytes);
        test_unwind(mark);
    }
}

static _Thread_local int fault_expectations;

static void stop_expecting_faults(void *unused) {
    (void)unused;
    fault_expectations--;
}

void expect_faults(void) {
    fault_expectations++;
    test_defer(stop_expecting_faults, NULL);
}

static wf_status once_waited_for(wf_status status) {
    return status == WF_OK ? wf_wait(test_context(), NULL) : status;
}

void check_outcome(test_place place, const char *form, wf_status status) {
    test_check_status(place, form, once_waited_for(status), fault_expectations ? WF_ERROR_DATA : WF_OK, "");
}

void check_fault(test_place place, const void *args, wf_cause cause, const char *part) {
    test_check_status(place, "the faulty call", once_waited_for(call_by_name(args)), WF_ERROR_DATA, part);
    test_check_int(place, "the cause", wf_last_failure().cause, cause);
    test_check_status(place, "a second wait", wf_wait(test_context(), NULL), WF_OK, "");
    fetch_outputs();
}

static void run_again(test_place place, const char *form, const wf_plan *plan, const void *args,
                      const saved_output *saved) {
    for (; saved; saved = saved->next)
        upload(saved->out->data, saved->bytes, saved->out->length * saved->out->item_bytes);
    check_outcome(place, form, wf_plan_run(plan, args));
    check_outputs_match_host(place, form);
}

void run_every_form(test_place place, const void *args) {
    int mark = test_mark();
    const saved_output *saved = save_outputs();
    check_outcome(place, "the one-call form", call_by_name(args));
    fetch_outputs();
    const wf_plan *plan = plan_for(args);
    run_again(place, "the planned form", plan, args, saved);
    plan = loaded_from(saved_from(plan));
    run_again(place, "a saved plan on the caller's scratch", plan, with_dirty_scratch(plan, args), saved);
    test_unwind(mark);
}

void run_one_form(test_place place, const void *args) {
    int mark = test_mark();
    const bool planned = random_below(2);
    const char *form = planned ? "a saved plan on the caller's scratch" : "the one-call form";
    const wf_plan *plan = planned ? loaded_from(saved_from(plan_for(args))) : NULL;
    check_outcome(place, form, planned ? wf_plan_run(plan, with_dirty_scratch(plan, args)) : call_by_name(args));
    fetch_outputs();
    test_unwind(mark);
}

void check_refused(test_place place, const void *args, wf_status status, const char *part) {
    test_check_status(place, "the one-call form", call_by_name(args), status, part);
    wf_plan *plan = NULL;
    wf_status planned = wf_plan_create(test_context(), args, &plan);
    if (planned == WF_OK) {
        planned = wf_plan_run(plan, args);
        test_defer(free_plan, plan);
    }
    test_check_status(place, "the planned form", planned, status, part);
    check_outputs_match_host(place, "an output of a refused call");
}
