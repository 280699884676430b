/* How a failure or a mismatch on one rank becomes the same error on all. */
#include "distributed/collective.h"

/* The lowest rank that failed fills this in, and the others add zeros to it. */
typedef struct failure_report {
    int64_t status;
    wfi_saved_error error;
} failure_report;

static void write_report(int rank, int64_t failures, wf_status status, failure_report *report) {
    if (failures > 1)
        wfi_reword_error("rank %d (of %ld that failed): %s", rank, failures, wf_last_error());
    else
        wfi_reword_error("rank %d: %s", rank, wf_last_error());
    report->status = status;
    wfi_save_error(&report->error);
    report->error.failure.rank = rank;
}

wf_status wfi_agree(const wfi_transport *transport, wf_status status) {
    int64_t failures = status != WF_OK, lower_failures = failures;
    WFI_TRY(transport->sum(transport->user, WFI_SUM_INTEGERS, &failures, 1));
    if (!failures)
        return WF_OK;
    WFI_TRY(transport->sum(transport->user, WFI_SUM_LOWER_RANKS, &lower_failures, 1));
    failure_report report = {0};
    if (status != WF_OK && (transport->rank == 0 || !lower_failures))
        write_report(transport->rank, failures, status, &report);
    WFI_TRY(transport->sum(transport->user, WFI_SUM_INTEGERS, &report, sizeof report / sizeof(int64_t)));
    wfi_restore_error(&report.error);
    return (wf_status)report.status;
}

static wf_status disagreement(int lower_rank, int rank, const char *subject) {
    wf_set_last_failure((wf_failure){.cause = WF_RANKS_DISAGREE, .rank = rank});
    return wfi_pass_on(WF_ERROR_ARGUMENT, "ranks %d and %d disagree on {%s}", lower_rank, rank, subject);
}

/* Compares `rank` with the lowest rank whose operator has a source. */
static wf_status compare_sources(const wfi_collective *call, int term, int rank) {
    const wfi_greeting *greetings = call->group->greetings;
    const uint32_t own = greetings[rank].terms[term].op.source;
    if (!own)
        return WF_OK;
    int first = 0;
    while (!greetings[first].terms[term].op.source)
        first++;
    if (own == greetings[first].terms[term].op.source)
        return WF_OK;
    const wf_status status = disagreement(first, rank, call->term_labels[term].name);
    return wfi_pass_on(status, "%s: its source differs", wf_last_error());
}

static wf_status compare_term(const wfi_collective *call, int term, int rank) {
    const wfi_greeting *greetings = call->group->greetings;
    const wfi_term first = greetings[0].terms[term], own = greetings[rank].terms[term];
    const wfi_term_kind kind = call->term_labels[term].kind;
    if (kind == WFI_OPERATOR_TERM && own.op.name == first.op.name)
        return compare_sources(call, term, rank);
    if (own.value == first.value)
        return WF_OK;
    const wf_status status = disagreement(0, rank, call->term_labels[term].name);
    if (kind == WFI_NUMBER_TERM)
        wfi_reword_error("%s: %ld and %ld", wf_last_error(), first.value, own.value);
    return status;
}

wf_status wfi_greet(wfi_collective *call, wf_status status) {
    wfi_greeting *greetings = call->group->greetings;
    call->greeting.failed = status != WF_OK;
    call->greeting.count = call->count;
    greetings[call->rank] = call->greeting;
    WFI_TRY(wfi_gather(call, greetings, sizeof *greetings));
    for (int rank = 0; rank < call->size; rank++)
        if (greetings[rank].failed)
            return wfi_agree(&call->group->transport, status);
    /* Only ranks in one algorithm mean the same by their terms. */
    for (int rank = 0; rank < call->size; rank++)
        if (greetings[rank].algorithm != greetings[0].algorithm)
            return disagreement(0, rank, "the algorithm");
    for (int rank = 0; rank < call->size; rank++) {
        for (int term = 0; term < call->term_count; term++)
            WFI_TRY(compare_term(call, term, rank));
        if (rank < call->rank)
            call->before += greetings[rank].count;
        call->total += greetings[rank].count;
        if (call->total > WF_MAX_COUNT)
            return wfi_refuse("the ranks' items together are past the limit of 2^48");
    }
    return WF_OK;
}
