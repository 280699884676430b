/* A quickselect for every boundary between ranks at once. Items are ordered by key, rank and position, so no two tie.
 *
 * For each boundary a rank has a window of its keys in which its cut must lie. In a round, pivots are drawn evenly from
 * all the windows, the ranks count their items before each, and the windows shrink to between the two pivots nearest
 * the boundary. The windows' beginnings never add up to more than the boundary, nor their ends to less, and a pivot
 * leaves in every round. Neither depends on the comparator being an order. */
#include "distributed/split.h"

#include "support/hash.h"

#include <string.h>

enum { MOST_PIVOTS = 32, PIVOT_BYTES = 4096 }; /* for a boundary */

typedef struct window {
    int64_t boundary; /* the number of items that belong before it */
    int64_t begin, end;
} window;

typedef enum origin { FROM_LOWER_RANK, FROM_HERE, FROM_HIGHER_RANK } origin;

typedef struct pivot {
    window *window;
    origin origin;
    int64_t cut; /* this rank's items before it */
} pivot;

typedef struct splitter {
    wfi_collective *call;
    wf_bound_args search;
    int boundaries;
    window *windows;
    int64_t *width_before, *width; /* of the windows of the lower ranks and of all, for each boundary */
    int64_t pivots_each, pivot_count;
    pivot *pivots;
    int64_t *numbers; /* two for each pivot */
    char *keys;       /* of the pivots */
    wfi_column device_numbers, device_keys;
} splitter;

static wf_status prepare(splitter *s) {
    wfi_collective *call = s->call;
    WFI_TRY(wf_check(s->search.sorted));
    const wf_type *key = wf_iter_type(s->search.sorted);
    s->pivots_each = wfi_clamp(PIVOT_BYTES / (int64_t)wf_type_size(key), 1, MOST_PIVOTS);
    const int64_t most = s->boundaries * s->pivots_each, word = sizeof(int64_t);
    WFI_TRY(wfi_new_column(call, WF_I64, 2 * most, &s->device_numbers));
    WFI_TRY(wfi_new_column(call, key, most, &s->device_keys));
    WFI_TRY(wfi_new_host(call, s->boundaries * (int64_t)sizeof(window), &s->windows));
    WFI_TRY(wfi_new_host(call, s->boundaries * word, &s->width_before));
    WFI_TRY(wfi_new_host(call, s->boundaries * word, &s->width));
    WFI_TRY(wfi_new_host(call, most * (int64_t)sizeof(pivot), &s->pivots));
    WFI_TRY(wfi_new_host(call, 2 * most * word, &s->numbers));
    WFI_TRY(wfi_new_host(call, most * s->device_keys.item_bytes, &s->keys));
    int64_t boundary = 0;
    for (int b = 0; b < s->boundaries; b++) {
        boundary += wfi_count_of(call, b);
        const int64_t room_after = call->total - boundary;
        s->windows[b] = (window){
            .boundary = boundary, .begin = wfi_max(call->count - room_after, 0), .end = wfi_min(call->count, boundary)};
    }
    return WF_OK;
}

static origin origin_of(const window *w, int64_t position) {
    if (position < w->begin)
        return FROM_LOWER_RANK;
    return position < w->end ? FROM_HERE : FROM_HIGHER_RANK;
}

/* With the ranks' windows for a boundary laid end to end, every rank draws the same evenly spaced places in them.
 * A boundary whose windows are all empty is found, and gets no pivots. */
static wf_status draw_pivots(splitter *s, int round) {
    for (int b = 0; b < s->boundaries; b++)
        s->width_before[b] = s->width[b] = s->windows[b].end - s->windows[b].begin;
    WFI_TRY(wfi_sum(s->call, WFI_SUM_LOWER_RANKS, s->width_before, s->boundaries));
    WFI_TRY(wfi_sum(s->call, WFI_SUM_INTEGERS, s->width, s->boundaries));
    const uint64_t random = wfi_hash((wfi_digest){0}, &round, sizeof round).low;
    s->pivot_count = 0;
    for (int b = 0; b < s->boundaries; b++) {
        window *w = &s->windows[b];
        const int64_t width = s->width[b];
        if (!width)
            continue;
        const int64_t shift = (int64_t)(random % (uint64_t)width);
        for (int64_t j = 0; j < s->pivots_each; j++) {
            const int64_t place = (j * width + shift) / s->pivots_each;
            const int64_t position = w->begin + place - s->width_before[b];
            s->pivots[s->pivot_count++] = (pivot){w, origin_of(w, position), position};
        }
    }
    return WF_OK;
}

/* Leaves zeros for the pivots of other ranks. */
static wf_status read_own_pivots(splitter *s) {
    wfi_collective *call = s->call;
    const int64_t n = s->pivot_count, bytes = s->device_keys.item_bytes;
    if (call->count) {
        for (int64_t i = 0; i < n; i++)
            s->numbers[i] = wfi_clamp(s->pivots[i].cut, 0, call->count - 1);
        WFI_TRY(wfi_upload(call, s->device_numbers, 0, s->numbers, n));
        const wf_iter *keys = wf_permutation(call->scope, s->search.sorted, wfi_slice(call, s->device_numbers, 0, n));
        WFI_TRY(wfi_copy_items(call, keys, wfi_slice(call, s->device_keys, 0, n)));
        WFI_TRY(wfi_download(call, s->keys, s->device_keys, 0, n));
    }
    for (int64_t i = 0; i < n; i++)
        if (s->pivots[i].origin != FROM_HERE)
            memset(s->keys + i * bytes, 0, (size_t)bytes);
    return WF_OK;
}

static wf_status search_for_pivots(splitter *s) {
    wfi_collective *call = s->call;
    const int64_t n = s->pivot_count;
    WFI_TRY(wfi_upload(call, s->device_keys, 0, s->keys, n));
    s->search.in = wfi_slice(call, s->device_keys, 0, n);
    wf_bound_args lower = s->search, upper = s->search;
    lower.out_index = wfi_slice(call, s->device_numbers, 0, n);
    upper.out_index = wfi_slice(call, s->device_numbers, n, n);
    upper.algorithm = WF_ALGORITHM_UPPER_BOUND;
    WFI_TRY(wf_lower_bound(call->context, &lower));
    WFI_TRY(wf_upper_bound(call->context, &upper));
    return wfi_download(call, s->numbers, s->device_numbers, 0, 2 * n);
}

/* This rank's keys that equal a pivot come before it if it is a higher rank's, and after it if it is a lower rank's.
 * Leaves the cuts in `numbers`. */
static void cut_at_pivots(splitter *s) {
    const int64_t *lower_bounds = s->numbers, *upper_bounds = s->numbers + s->pivot_count;
    for (int64_t i = 0; i < s->pivot_count; i++) {
        pivot *p = &s->pivots[i];
        const int64_t bound = p->origin == FROM_HIGHER_RANK ? upper_bounds[i] : lower_bounds[i];
        if (p->origin != FROM_HERE)
            p->cut = wfi_clamp(bound, p->window->begin, p->window->end);
        s->numbers[i] = p->cut;
    }
}

/* Shrinks one window to between the pivots nearest its boundary. `places` are theirs in the whole sorted sequence. */
static void narrow(const pivot *pivots, const int64_t *places, int64_t count) {
    window *w = pivots->window;
    int64_t below = -1, above = INT64_MAX;
    for (int64_t i = 0; i < count; i++) {
        if (places[i] < w->boundary && places[i] > below) {
            below = places[i];
            w->begin = pivots[i].origin == FROM_HERE ? pivots[i].cut + 1 : pivots[i].cut; /* past the pivot itself */
        } else if (places[i] >= w->boundary && places[i] < above) {
            above = places[i];
            w->end = pivots[i].cut;
        }
    }
    w->end = wfi_max(w->end, w->begin);
}

static wf_status run_round(splitter *s) {
    wfi_collective *call = s->call;
    WFI_TRY(wfi_settle(call, read_own_pivots(s)));
    WFI_TRY(wfi_pool_bytes(call, s->keys, s->pivot_count * s->device_keys.item_bytes));
    WFI_TRY(wfi_settle(call, call->count ? search_for_pivots(s) : WF_OK));
    cut_at_pivots(s);
    WFI_TRY(wfi_sum(call, WFI_SUM_INTEGERS, s->numbers, s->pivot_count));
    for (int64_t i = 0; i < s->pivot_count; i += s->pivots_each)
        narrow(s->pivots + i, s->numbers + i, s->pivots_each);
    return WF_OK;
}

/* Cuts cross only if the comparator is no order. Any permutation will do then, so every rank keeps its items. */
static wf_status spans_from_cuts(const splitter *s, wfi_span *sent) {
    wfi_collective *call = s->call;
    int64_t crossings = 0, first = 0;
    for (int rank = 0; rank < call->size; rank++) {
        const int64_t end = rank < s->boundaries ? s->windows[rank].begin : call->count;
        sent[rank] = (wfi_span){first, end - first};
        crossings += end < first;
        first = end;
    }
    WFI_TRY(wfi_sum(call, WFI_SUM_INTEGERS, &crossings, 1));
    for (int rank = 0; crossings && rank < call->size; rank++)
        sent[rank] = (wfi_span){0, rank == call->rank ? call->count : 0};
    return WF_OK;
}

wf_status wfi_split(wfi_collective *call, const wf_iter *keys, const wf_op *less, int64_t descending, wfi_span *sent) {
    splitter s = {call,
                  .search = {WF_LOWER_BOUND, call->stream, .sorted = keys, .less = less, .descending = descending},
                  .boundaries = call->size - 1};
    WFI_TRY(wfi_settle(call, prepare(&s)));
    for (int round = 0;; round++) {
        WFI_TRY(draw_pivots(&s, round));
        if (!s.pivot_count)
            return spans_from_cuts(&s, sent);
        WFI_TRY(run_round(&s));
    }
}
