/* Each rank counts its items into bins of 64 bits, and those are added up. */
#include "distributed/collective.h"

#include <stdio.h>

typedef struct histogram {
    wfi_collective *call;
    const wf_histogram_args *args;
    int64_t bins;
    const wf_type *tally;
    wfi_column totals;
    char *host_totals;
} histogram;

/* The sum of unsigned weights may pass 2^63. */
static const wf_type *tally_of(const wf_iter *weights) {
    if (!weights)
        return WF_I64;
    const wf_kind kind = wf_type_kind(wf_iter_type(weights));
    if (kind >= WF_KIND_F16)
        return WF_F64;
    return kind >= WF_KIND_U8 ? WF_U64 : WF_I64;
}

/* `tally`, or a struct of one for each channel. */
static const wf_type *bin_of(wf_scope *scope, const wf_type *item, const wf_type *tally) {
    wf_field fields[WF_MAX_MEMBERS];
    char names[WF_MAX_MEMBERS][24];
    int channels = 0;
    for (; wf_type_field(item, channels, NULL); channels++) {
        snprintf(names[channels], sizeof *names, "channel_%d", channels);
        fields[channels] = (wf_field){names[channels], tally, 0};
    }
    return channels ? wf_struct(scope, "channel_totals", fields, channels) : tally;
}

static wf_status prepare(histogram *h) {
    wfi_collective *call = h->call;
    const wf_histogram_args *args = h->args;
    WFI_TRY(wf_check_args(args));
    h->bins = wf_iter_length(args->out);
    h->tally = tally_of(args->weights);
    const wf_type *bin = bin_of(call->scope, wf_iter_type(args->in), h->tally);
    WFI_TRY(wf_check(bin));
    wfi_term_number(call, "the number of bins", h->bins);
    wfi_term_number(call, "'closed'", args->closed != 0);
    wfi_term_number(call, "'f32_edges'", args->f32_edges != 0);
    wfi_term_type(call, "the type of 'in'", wf_iter_type(args->in));
    wfi_term_type(call, "the type of 'weights'", wf_iter_type(args->weights));
    WFI_TRY(wfi_term_values(call, "'lower'", args->lower, wf_iter_type(args->lower), 1));
    WFI_TRY(wfi_term_values(call, "'upper'", args->upper, wf_iter_type(args->upper), 1));
    WFI_TRY(wfi_term_values(call, "'edges'", args->edges, wf_iter_type(args->edges), h->bins + 1));
    WFI_TRY(wfi_new_column(call, bin, h->bins, &h->totals));
    return wfi_new_host(call, h->bins * h->totals.item_bytes, &h->host_totals);
}

static wf_status count_own_items(histogram *h) {
    wfi_collective *call = h->call;
    if (!h->args->weights) { /* `out` must be able to hold the count of all ranks' items */
        wf_histogram_args whole = *h->args;
        whole.in = wfi_placeholder(call, wf_iter_type(whole.in), call->total);
        WFI_TRY(wf_check_args(&whole));
    }
    wf_histogram_args own = *h->args;
    own.out = wfi_slice(call, h->totals, 0, h->bins);
    WFI_TRY(wf_histogram(call->context, &own));
    return wfi_download(call, h->host_totals, h->totals, 0, h->bins);
}

static wf_status deliver(histogram *h) {
    WFI_TRY(wfi_upload(h->call, h->totals, 0, h->host_totals, h->bins));
    return wfi_copy_items(h->call, wfi_slice(h->call, h->totals, 0, h->bins), h->args->out);
}

wf_status wfi_histogram_across(wfi_collective *call, const void *raw) {
    histogram h = {call, .args = raw};
    WFI_TRY(wfi_meet(call, prepare(&h)));
    WFI_TRY(wfi_settle(call, count_own_items(&h)));
    WFI_TRY(wfi_sum(call, h.tally == WF_F64 ? WFI_SUM_REALS : WFI_SUM_INTEGERS, h.host_totals,
                    h.bins * h.totals.item_bytes / (int64_t)sizeof(int64_t)));
    return wfi_settle(call, deliver(&h));
}
