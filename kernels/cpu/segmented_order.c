/* One thread puts whole segments in order, in buffers of its own. So segments that overlap can spoil each other's
 * results, but not the counts and positions on which bounds depend. */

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

/* Sorts the segment's `n` entries into `home`. */
WF_INLINE void wf_sort_segment(const wf_state *s, int64_t n, wf_buffer home, wf_buffer away) {
    WF_VECTOR_LOOP
    for (int64_t i = 0; i < n; i++)
        wf_put(home, i, wf_load_entry(s, i));
#if WF_IMAGE_BITS
    wf_radix_sort(home, away, home, n, ~(wf_image)0);
#else
    wf_merge_sort(s, home, away, n, false);
#endif
}

#ifdef WF_TOP_K
/* As wf_sort_segment, but only the first k are sure to be there. */
WF_INLINE void wf_select(const wf_state *s, int64_t n, int64_t k, wf_buffer home, wf_buffer away, int64_t room) {
    if (n <= room) {
        wf_sort_segment(s, n, home, away);
        return;
    }
    const wf_wide_image none = ~(wf_wide_image)0;
    wf_radix_sort(home, away, home, wf_filter(s, (wf_buffer){0}, 0, n, &none, k, home, away, room), ~(wf_image)0);
}
#endif

static int64_t wf_work(const void *state, const wf_layout *layout, int64_t r, int64_t end, const wf_room *room) {
    const wf_buffer home = {room->keys[0], room->carried[0]}, away = {room->keys[1], room->carried[1]};
    const wf_delivery delivery = {true, true, {room->staged_keys, room->staged_values}};
    wf_windowed windowed = {.state = *(const wf_state *)state};
    const wf_state *s = &windowed.state;
    for (wf_layout left = *layout; r < end; r++) {
        windowed.window = wf_window_on(s, &left, r);
        const int64_t n = windowed.window.length;
        if (!wf_takes_on(&left, n))
            break;
#ifdef WF_TOP_K
        wf_select(s, n, left.k, home, away, room->entries);
        wf_deliver(s, home, 0, wf_least(n, left.k), &delivery);
        wf_pad(s, n, left.k);
#else
        wf_sort_segment(s, n, home, away);
        if (WF_GATHERS && (delivery.staged.keys || delivery.staged.carried))
            wf_stage_wide(s, 0, n, delivery.staged);
        wf_deliver(s, home, 0, n, &delivery);
#endif
    }
    return r;
}

WF_ENTRY const wf_segment_kernel wf_segments = {WF_UNIT_CALLS, .work = wf_work};
