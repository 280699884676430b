/* One thread puts whole segments in order, in buffers of its own. So segments that overlap can spoil each other's
 * results, but not the counts and positions on which bounds depend. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/segment_calls.h"
#include "kernels/cpu/segments/rank_sort.h"
#include "kernels/cpu/segments/units.h"
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/order_calls.h"
#if defined(WF_TOP_K)
#include "kernels/cpu/segments/stripes.h"
#include "kernels/cpu/sort/top_k.c"
#elif WF_IMAGE_BITS
#include "kernels/cpu/sort/built_in_order.c"
#else
#include "kernels/cpu/sort/merge_sort.c"
#endif

WF_INLINE wf_entry wf_load_entry(const wf_state *s, int64_t i) {
    wf_entry entry;
#if !WF_GATHERS_KEYS
    entry.key = wf_load(s, i);
#endif
#if WF_GATHERS
    entry.carried = (wf_index)i;
#elif WF_VALUE_BYTES
    entry.carried = wf_load_value(s, i);
#endif
    return entry;
}

WF_INLINE void wf_load_entries(const wf_state *s, int64_t n, wf_buffer to) {
    WF_VECTOR_LOOP
    for (int64_t i = 0; i < n; i++)
        wf_put(to, i, wf_load_entry(s, i));
}

/* The segment's keys as a source. */
WF_INLINE wf_buffer wf_segment_keys(const wf_state *s) {
#ifdef WF_IN_PLAIN
    if (wf_in_is_dense(s))
        return (wf_buffer){s->WF_IN_PLAIN.data + WF_ORIGIN * sizeof(wf_item)};
#endif
    return (wf_buffer){0};
}

#if WF_SORTS_NUMBERS

/* Rows cannot overlap, so they are sorted where they will lie. */
WF_INLINE void wf_order_segment(const wf_state *s, int64_t n, int64_t k, const wf_room *room) {
    char *to = room->keys[0];
#if defined(WF_OUT_PLAIN) && !WF_RAGGED
    to = wf_out_is_dense(s) ? s->WF_OUT_PLAIN.data + WF_RESULTS * sizeof(wf_item) : to;
#endif
    if (n <= WF_FEW_RANKED) {
        wf_item few[WF_FEW_RANKED];
        wf_load_entries(s, n, (wf_buffer){(char *)few});
        wf_rank_few((wf_buffer){(char *)few}, (wf_buffer){to}, (int)n);
    } else {
        wf_sort_numbers(s, wf_segment_keys(s).keys, n, to, room->keys[1]);
    }
    if (to == room->keys[0])
        wf_deliver(s, (wf_buffer){to}, 0, n, &(wf_delivery){.keys = true});
}

#else

WF_INLINE void wf_sort_segment(const wf_state *s, int64_t n, wf_buffer away, wf_buffer home) {
#if WF_RANKS
    if (n <= WF_FEW_RANKED)
        wf_rank_few(away, home, (int)n);
    else if (n <= WF_MOST_RANKED)
        wf_rank_sort(away, home, (int)n);
    else
#endif
#if WF_IMAGE_BITS
        wf_sort_entries(away, home, home, n, ~(wf_image)0);
#else
    wf_merge_sort(s, away, home, n, true);
#endif
}

#ifdef WF_TOP_K

/* Puts entries that include the first k in `kept`, equal ones in order, and gives their number. */
WF_INLINE int64_t wf_select(const wf_state *s, int64_t n, int64_t k, wf_buffer kept, wf_buffer temporary,
                            int64_t room) {
    const wf_wide_image none = ~(wf_wide_image)0;
    wf_wide_image limit = none;
    if (n < 2 * wf_stripes_for(1)) {
        wf_load_entries(s, n, kept);
        return n;
    }
    if (k > WF_MOST_STRIPED)
        wf_estimate(s, n, k, kept, temporary, room, &limit);
    else if (n >= 2 * wf_stripes_for(k))
        limit = wf_limit_by_stripes(s, wf_segment_keys(s), n, (int)k);
    const int64_t held = wf_filter(s, wf_segment_keys(s), 0, n, &limit, k, kept, temporary, room);
    /* Too few if a sample misled, or if the keys changed between the two readings. */
    return held >= wf_least(k, n) ? held : wf_filter(s, wf_segment_keys(s), 0, n, &none, k, kept, temporary, room);
}

WF_INLINE void wf_order_segment(const wf_state *s, int64_t n, int64_t k, const wf_room *room) {
    const wf_buffer home = {room->keys[0], room->carried[0]}, away = {room->keys[1], room->carried[1]};
    wf_sort_segment(s, wf_select(s, n, k, away, home, room->entries), away, home);
    wf_deliver(s, home, 0, wf_least(n, k), &(wf_delivery){true, true});
    wf_pad(s, n, k);
}

#else

WF_INLINE void wf_order_segment(const wf_state *s, int64_t n, int64_t k, const wf_room *room) {
    const wf_buffer home = {room->keys[0], room->carried[0]}, away = {room->keys[1], room->carried[1]};
    const wf_delivery delivery = {true, true, {room->staged_keys, room->staged_values}};
    wf_load_entries(s, n, away);
    wf_sort_segment(s, n, away, home);
    if (WF_GATHERS && (delivery.staged.keys || delivery.staged.carried))
        wf_stage_wide(s, 0, n, delivery.staged);
    wf_deliver(s, home, 0, n, &delivery);
}

#endif
#endif

static int64_t wf_work(const void *state, const wf_layout *layout, int64_t r, int64_t end, const wf_room *given) {
    const wf_room room = *given;
    wf_windowed windowed = {.state = *(const wf_state *)state};
    const wf_state *s = &windowed.state;
    for (wf_layout left = *layout; r < end; r++) {
        windowed.window = wf_window_on(s, &left, r);
        if (!wf_takes_on(&left, windowed.window.length))
            break;
        wf_order_segment(s, windowed.window.length, left.k, &room);
    }
    return r;
}

WF_ENTRY const wf_segment_kernel wf_segments = {WF_UNIT_CALLS, .work = wf_work};
