/* One thread puts whole segments in order, in buffers of its own. So segments that overlap can spoil each other's
 * results, but not the counts and positions on which bounds depend. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/segment_calls.h"
#include "kernels/cpu/segments/rank_sort.h"
#include "kernels/cpu/segments/units.h"
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/order_calls.h"
#if defined(WF_TOP_K)
#include "kernels/cpu/sort/top_k.c"
#elif WF_IMAGE_BITS
#include "kernels/cpu/sort/radix.c"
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

WF_INLINE void wf_sort_entries(const wf_state *s, int64_t n, wf_buffer away, wf_buffer home) {
#if WF_RANKS
    if (n <= WF_FEW_RANKED)
        wf_rank_few(away, home, (int)n);
    else if (n <= WF_MOST_RANKED)
        wf_rank_sort(away, home, (int)n);
    else
#endif
#if WF_IMAGE_BITS
        wf_radix_sort(away, home, home, n, ~(wf_image)0);
#else
    wf_merge_sort(s, away, home, n, true);
#endif
}

#ifdef WF_TOP_K
enum { WF_MAX_STRIPES = 1024, WF_STRIPE_ITEMS = 1024 };

/* A limit that at least k keys meet, and about k ln k of random ones: items are dealt to k stripes, and this is the
 * last of the stripes' first keys. It works in wider rows, for the vectors' sake. */
WF_OUTLINE wf_image wf_limit_by_stripes(wf_state_pointer s, wf_buffer from, int64_t n, int k, wf_item *room) {
    const int width = (int)-wf_least(-k, -wf_least(n / 16 + 8, WF_BLOCK) & -8);
    wf_image firsts[WF_MAX_STRIPES], limit = 0;
    memset(firsts, 0xFF, width * sizeof *firsts);
    for (int64_t i = 0; i + width <= n; i += width) {
        const wf_item *keys = wf_view_keys(s, from, i, width, room);
        WF_VECTOR_LOOP
        for (int j = 0; j < width; j++)
            firsts[j] = wf_image_of(keys[j]) < firsts[j] ? wf_image_of(keys[j]) : firsts[j];
    }
    for (int stripe = 0; stripe < k; stripe++) {
        wf_image first = firsts[stripe];
        WF_VECTOR_LOOP
        for (int j = stripe + k; j < width; j += k)
            first = firsts[j] < first ? firsts[j] : first;
        limit = first > limit ? first : limit;
    }
    return limit;
}

/* Puts entries that include the first k in `kept`, equal ones in order, and gives their number. */
WF_INLINE int64_t wf_select(const wf_state *s, int64_t n, int64_t k, wf_buffer kept, wf_buffer temporary,
                            int64_t room) {
    if (n <= room && (n <= 48 || n < 6 * k)) {
        wf_load_entries(s, n, kept);
        return n;
    }
    wf_buffer from = {0};
#ifdef WF_IN_PLAIN
    from.keys = wf_in_is_dense(s) ? s->WF_IN_PLAIN.data + WF_ORIGIN * sizeof(wf_item) : NULL;
#endif
    const wf_wide_image none = ~(wf_wide_image)0;
    const wf_wide_image limit =
        k <= WF_MAX_STRIPES ? wf_limit_by_stripes(s, from, wf_least(n, k * WF_STRIPE_ITEMS), (int)k, wf_keys(kept))
                            : none;
    const int64_t held = wf_filter(s, from, 0, n, &limit, k, kept, temporary, room);
    /* Too few only if the keys changed between the two readings. */
    return held >= k ? held : wf_filter(s, from, 0, n, &none, k, kept, temporary, room);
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
        wf_sort_entries(s, wf_select(s, n, left.k, away, home, room->entries), away, home);
        wf_deliver(s, home, 0, wf_least(n, left.k), &delivery);
        wf_pad(s, n, left.k);
#else
        wf_load_entries(s, n, away);
        wf_sort_entries(s, n, away, home);
        if (WF_GATHERS && (delivery.staged.keys || delivery.staged.carried))
            wf_stage_wide(s, 0, n, delivery.staged);
        wf_deliver(s, home, 0, n, &delivery);
#endif
    }
    return r;
}

WF_ENTRY const wf_segment_kernel wf_segments = {WF_UNIT_CALLS, .work = wf_work};
