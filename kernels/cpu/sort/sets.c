/* The set operations, as a chain of tiles of the balanced path. A tile's buffer lists the items that stay. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/compare.h"
#include "kernels/cpu/sort/merge_inputs.h"
#include "kernels/cpu/sort/set_calls.h"

typedef int64_t wf_position;

WF_INLINE bool wf_comes_before(const wf_sequences *both, bool is_other, int64_t i, bool then_other, int64_t j) {
    const wf_state *s = both->state;
    wf_item room[2];
    return wf_less(s, wf_either_key_at(s, is_other, i, room), wf_either_key_at(s, then_other, j, room + 1));
}

#include "kernels/common/balanced_path.h"

/* A place counts through the first input's piece and then the other's. */
typedef struct wf_set_buffer {
    int64_t start, other_start, results_before;
    int length, other_length, listed;
    uint16_t places[WF_SET_TILE + 2];
} wf_set_buffer;

WF_OUTLINE void wf_cut_at(const wf_sequences *both, int64_t taken, int64_t *in_first, int64_t *in_other) {
    wf_balanced_cut(both, taken, in_first, in_other);
}

/* Without branches, which interleaved inputs would mispredict. */
WF_INLINE void wf_list_places(const wf_state *s, wf_set_buffer *tile) {
    const int64_t start = tile->start, other_start = tile->other_start, length = tile->length;
    const int64_t other_length = tile->other_length;
    uint16_t *next = tile->places;
    int64_t a = 0, b = 0;
    while (a < length && b < other_length) {
        wf_item room[2];
        const wf_item *from_a = wf_key_at(s, start + a, room), *from_b = wf_other_key_at(s, other_start + b, room + 1);
        const int64_t a_leads = wf_less(s, from_a, from_b), b_leads = wf_less(s, from_b, from_a) > a_leads;
        *next = (uint16_t)(WF_KEEPS_UNPAIRED_OTHER ? wf_choose(b_leads, length + b, a) : a);
        next += WF_KEEPS_PAIRS * (1 - a_leads - b_leads) + WF_KEEPS_UNPAIRED_IN * a_leads +
                WF_KEEPS_UNPAIRED_OTHER * b_leads;
        a += 1 - b_leads;
        b += 1 - a_leads;
    }
    while (WF_KEEPS_UNPAIRED_IN && a < length)
        *next++ = (uint16_t)a++;
    while (WF_KEEPS_UNPAIRED_OTHER && b < other_length)
        *next++ = (uint16_t)(length + b++);
    tile->listed = (int)(next - tile->places);
}

WF_INLINE void wf_fill_tile(const wf_sequences *both, const wf_state *s, wf_set_buffer *tile, int64_t begin,
                            int64_t end) {
    int64_t stop, other_stop;
    wf_cut_at(both, begin, &tile->start, &tile->other_start);
    wf_cut_at(both, end, &stop, &other_stop);
    wf_check_sorted(both->state, false, tile->start, stop);
    wf_check_sorted(both->state, true, tile->other_start, other_stop);
    const bool crosses = stop < tile->start || other_stop < tile->other_start; /* only inputs in no order do that */
    tile->length = crosses ? 0 : (int)(stop - tile->start);
    tile->other_length = crosses ? 0 : (int)(other_stop - tile->other_start);
    wf_list_places(s, tile);
}

WF_INLINE void wf_store_tile(const wf_state *s, const wf_set_buffer *tile, int64_t room) {
    const int64_t start = tile->start, other_start = tile->other_start, length = tile->length;
    const int64_t before = tile->results_before, stored = wf_least(tile->listed, room - before);
    const bool mixes = WF_KEEPS_UNPAIRED_OTHER && length && tile->other_length;
    for (int64_t k = 0; mixes && k < stored; k++) {
        const int64_t place = tile->places[k], is_other = place >= length;
        wf_emit_either(s, before + k, is_other, other_start + wf_choose(is_other, place - length, 0),
                       start + wf_choose(is_other, 0, place));
    }
    for (int64_t k = 0; !mixes && k < stored; k++)
        wf_emit(s, before + k, WF_KEEPS_UNPAIRED_OTHER && !length, (length ? start : other_start) + tile->places[k]);
}

static void wf_exchange(const void *sequences, void *buffer, int64_t old_begin, size_t old_count, int64_t new_begin,
                        size_t new_count, bool output_is_large) {
    const wf_sequences *both = sequences;
    const wf_state copy = *(const wf_state *)both->state; /* which no store can change */
    if (old_count)
        wf_store_tile(&copy, buffer, both->room);
    if (new_count)
        wf_fill_tile(both, &copy, buffer, new_begin, new_begin + (int64_t)new_count);
}

static void wf_link(const void *sequences, void *buffer, int64_t begin, size_t count, void *carry) {
    wf_set_buffer *tile = buffer;
    tile->results_before = *(int64_t *)carry;
    *(int64_t *)carry += tile->listed;
}

WF_ENTRY const struct {
    size_t buffer_bytes;
    __typeof__(wf_exchange) *exchange;
    __typeof__(wf_link) *link;
} wf_sets = {sizeof(wf_set_buffer), wf_exchange, wf_link};

WF_ENTRY void wf_finish_sets(wf_state_pointer s, int64_t results, int64_t room) {
    wf_store_tally(s, 0, results);
    wf_check_room(&s->faults, WF_OUT_IS_SHORT, results, room);
}
