/* Each rank sorts its items, the sorted sequences are split exactly, each item goes to its rank, and that merges what
 * it received. Runs lie in rank order and merging is stable, so the whole is.
 *
 * There are two buffers. `home` is the output, if that is a dense array. `away` is the caller's `spare`, if there is
 * one. The local sort writes to `home` and uses `away` as its double buffer; the exchange then receives into `away`. */
#include "distributed/split.h"

enum { ITEMS, VALUES, COLUMNS };
enum { MOST_RUNS_BEFORE_RADIX = 4 }; /* a radix sort costs about as much as three passes of merging */

typedef struct buffer {
    wfi_column columns[COLUMNS];
} buffer;

typedef struct sorter {
    wfi_collective *call;
    const wf_sort_args *args;
    const wf_iter *outs[COLUMNS];
    buffer home, away;
    wfi_span *sent, *received;
} sorter;

static const wf_iter *slice(sorter *s, buffer of, int column, wfi_span span) {
    return wfi_slice(s->call, of.columns[column], span.first, span.length);
}

/* Takes `given`, which may be NULL, if it is a dense array that can hold the items as they are. */
static wf_status find_room(sorter *s, const wf_type *type, const wf_iter *given, wfi_column *column) {
    const wf_type *held = wf_iter_type(given);
    if (!wf_iter_data(given) || !wfi_same_layout(held, type) || wf_type_alignment(held) < wf_type_alignment(type))
        return wfi_new_column(s->call, type, s->call->count, column);
    *column = (wfi_column){wf_iter_data(given), type, (int64_t)wf_type_size(type)};
    return WF_OK;
}

static wf_status place_column(sorter *s, int column, const wf_iter *in, const wf_iter *spare) {
    WFI_TRY(find_room(s, wf_iter_type(in), spare, &s->away.columns[column]));
    return find_room(s, wf_iter_type(in), s->outs[column], &s->home.columns[column]);
}

static wf_status prepare(sorter *s) {
    wfi_collective *call = s->call;
    const wf_sort_args *args = s->args;
    if (args->bits)
        return wfi_refuse("'bits' is not for a distributed sort: pass a 'key' that picks them");
    WFI_TRY(wf_check_args(args));
    wfi_term_type(call, "the type of 'in'", wf_iter_type(args->in));
    wfi_term_type(call, "the type of 'in_values'", wf_iter_type(args->in_values));
    wfi_term_op(call, "'less'", args->less);
    wfi_term_op(call, "'key'", args->key);
    const wf_iter *keys = args->key ? wf_map(call->scope, args->in, args->key) : NULL;
    wfi_term_type(call, "the type of the keys", wf_iter_type(keys));
    wfi_term_number(call, "'descending'", args->descending != 0);
    WFI_TRY(place_column(s, ITEMS, args->in, args->spare));
    WFI_TRY(place_column(s, VALUES, args->in_values, args->spare_values));
    WFI_TRY(wfi_new_host(call, call->size * (int64_t)sizeof(wfi_span), &s->sent));
    WFI_TRY(wfi_new_host(call, call->size * (int64_t)sizeof(wfi_span), &s->received));
    return wfi_prepare_exchange(call);
}

static wf_status sort_home(sorter *s, const wf_iter *items, const wf_iter *values) {
    const wfi_span all = {0, s->call->count};
    wf_sort_args local = *s->args;
    local.in = items;
    local.in_values = values;
    local.out = slice(s, s->home, ITEMS, all);
    local.out_values = slice(s, s->home, VALUES, all);
    local.spare = slice(s, s->away, ITEMS, all);
    local.spare_values = slice(s, s->away, VALUES, all);
    return wf_sort(s->call->context, &local);
}

/* Allows unsorted runs: a comparator that is not an order makes them, and the sort must still keep every item. */
static wf_status merge(sorter *s, buffer from, wfi_span first, wfi_span second, buffer to) {
    const wfi_span both = {first.first, first.length + second.length};
    return wf_merge(s->call->context,
                    &(wf_merge_args){WF_MERGE, s->call->stream, .in = slice(s, from, ITEMS, first),
                                     .other = slice(s, from, ITEMS, second), .out = slice(s, to, ITEMS, both),
                                     .in_values = slice(s, from, VALUES, first),
                                     .other_values = slice(s, from, VALUES, second),
                                     .out_values = slice(s, to, VALUES, both), .less = s->args->less,
                                     .key = s->args->key, .descending = s->args->descending, .allow_unsorted = 1});
}

/* Leaves the result in `*from`, which is either buffer. */
static wf_status merge_runs(sorter *s, wfi_span *runs, int count, buffer *from) {
    for (buffer to = s->home; count > 1; count = (count + 1) / 2) {
        for (int i = 0; i < count; i += 2) {
            const wfi_span first = runs[i], second = i + 1 < count ? runs[i + 1] : (wfi_span){0};
            WFI_TRY(merge(s, *from, first, second, to));
            runs[i / 2] = (wfi_span){first.first, first.length + second.length};
        }
        const buffer merged = to;
        to = *from;
        *from = merged;
    }
    return WF_OK;
}

static wf_status deliver(sorter *s, buffer from) {
    const wfi_span all = {0, s->call->count};
    for (int column = 0; column < COLUMNS && all.length; column++) {
        const wf_iter *out = s->outs[column];
        if (out && from.columns[column].data != wf_iter_data(out))
            WFI_TRY(wfi_copy_items(s->call, slice(s, from, column, all), out));
    }
    return WF_OK;
}

static wf_status combine_received(sorter *s) {
    const wfi_span all = {0, s->call->count};
    int runs = 0;
    for (int rank = 0; rank < s->call->size; rank++)
        if (s->received[rank].length)
            s->received[runs++] = s->received[rank];
    buffer sorted = s->away;
    if (runs > MOST_RUNS_BEFORE_RADIX && !s->args->less) {
        WFI_TRY(sort_home(s, slice(s, s->away, ITEMS, all), slice(s, s->away, VALUES, all)));
        sorted = s->home;
    } else {
        WFI_TRY(merge_runs(s, s->received, runs, &sorted));
    }
    return deliver(s, sorted);
}

wf_status wfi_sort_across(wfi_collective *call, const void *raw) {
    const wf_sort_args *args = raw;
    sorter s = {call, args, .outs = {args->out, args->out_values}};
    WFI_TRY(wfi_meet(call, prepare(&s)));
    WFI_TRY(wfi_settle(call, sort_home(&s, args->in, args->in_values)));

    const wf_iter *items = slice(&s, s.home, ITEMS, (wfi_span){0, call->count});
    const wf_iter *keys = args->key ? wf_map(call->scope, items, args->key) : items;
    WFI_TRY(wfi_split(call, keys, args->less, args->descending, s.sent));
    WFI_TRY(wfi_announce(call, s.sent, s.received));
    for (int rank = 1; rank < call->size; rank++)
        s.received[rank].first = s.received[rank - 1].first + s.received[rank - 1].length;
    /* A rank that keeps all its items receives none. */
    const bool keeps_all = s.sent[call->rank].length == call->count;
    const buffer inbox = keeps_all ? s.home : s.away;
    for (int column = 0; column < COLUMNS && s.home.columns[column].type; column++)
        WFI_TRY(wfi_exchange(call, s.home.columns[column], s.sent, inbox.columns[column], s.received));
    return wfi_settle(call, keeps_all ? deliver(&s, s.home) : combine_received(&s));
}
