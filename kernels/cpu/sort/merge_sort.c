/* A merge sort without branches on keys. Each merge works from both ends, which gives the processor two chains. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/compare.h"
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/merge_path.h"
#include "kernels/cpu/sort/order_calls.h"

WF_INLINE bool wf_overtakes(const wf_state *s, wf_buffer from, int64_t middle, int64_t b, int64_t a) {
#if WF_GATHERS_KEYS
    wf_item room[2];
    return wf_less(s, wf_key_at(s, wf_carrieds(from)[b], room), wf_key_at(s, wf_carrieds(from)[a], room + 1));
#else
    return wf_less(s, wf_keys(from) + b, wf_keys(from) + a);
#endif
}

/* Entry `i` if `first`, else entry `j`. A key that fits a register is there already, from being compared. */
WF_INLINE wf_entry wf_get_either(wf_buffer from, int64_t first, int64_t i, int64_t j) {
    wf_entry entry = wf_get(from, wf_choose(first, i, j));
#if WF_ITEM_BYTES == 4 || WF_ITEM_BYTES == 8
    typedef __typeof__(__builtin_choose_expr(WF_ITEM_BYTES == 4, 0U, 0UL)) word;
    word a, b;
    memcpy(&a, wf_keys(from) + i, sizeof a);
    memcpy(&b, wf_keys(from) + j, sizeof b);
    a = (word)wf_choose(first, a, b);
    memcpy(&entry.key, &a, sizeof a);
#endif
    return entry;
}

/* Asks for a wide key some steps before it is compared, since the misses of one chain cannot overlap. */
#define WF_PREFETCH_KEY(name, type, hint) __builtin_prefetch(s->name.data + position * s->name.stride);
enum { WF_STEPS_AHEAD = 8 };
WF_INLINE void wf_look_ahead(const wf_state *s, wf_buffer from, int64_t i) {
#if WF_GATHERS_KEYS
    const int64_t position = WF_ORIGIN + wf_carrieds(from)[i];
    WF_IN_ARRAYS(WF_PREFETCH_KEY)
#endif
}

WF_INLINE void wf_merge_piece(wf_state_pointer s, wf_buffer from, wf_piece p, wf_buffer to) {
    to = wf_after(to, -p.middle);
    for (int64_t steps; (steps = wf_least(p.a_end - p.a, p.b_end - p.b)) > 0;) {
        if (steps > 16 && !wf_overtakes(s, from, 0, p.b, p.a_end - 1))
            break;
        int64_t a = p.a, b = p.b, last_a = p.a_end - 1, last_b = p.b_end - 1;
        for (const int64_t stop = a + b + steps; a + b < stop;) {
            const int64_t takes_b = wf_overtakes(s, from, 0, b, a);
            wf_look_ahead(s, from, wf_least(wf_choose(takes_b, b, a) + WF_STEPS_AHEAD, last_b));
            wf_put(to, a + b, wf_get_either(from, takes_b, b, a));
            a += takes_b ^ 1;
            b += takes_b;
            const int64_t takes_a = wf_overtakes(s, from, 0, last_b, last_a);
            wf_look_ahead(s, from, -wf_least(WF_STEPS_AHEAD - wf_choose(takes_a, last_a, last_b), -p.a));
            wf_put(to, last_a + last_b + 1, wf_get_either(from, takes_a, last_a, last_b));
            last_a -= takes_a;
            last_b -= takes_a ^ 1;
        }
        /* Both ends took one entry, so this is no strict order. Copying over these steps keeps every entry. */
        if (a > last_a + 1 || b > last_b + 1)
            break;
        p = (wf_piece){a, last_a + 1, b, last_b + 1};
    }
    if (p.a < p.a_end)
        wf_move(wf_after(to, p.a + p.b), wf_after(from, p.a), p.a_end - p.a);
    if (p.b < p.b_end)
        wf_move(wf_after(to, p.a_end + p.b), wf_after(from, p.b), p.b_end - p.b);
}

static void wf_merge(const void *s, wf_buffer from, const wf_piece *piece, wf_buffer to) {
    wf_merge_piece(s, from, *piece, to);
}

/* Exchanges only neighbours, and so is stable. */
WF_INLINE void wf_sort_few(const wf_state *s, wf_buffer entries, int64_t n) {
    for (int round = 0; round < n; round++) {
        for (int i = round & 1; i + 1 < n; i += 2) {
            const bool swap = wf_overtakes(s, entries, 0, i + 1, i);
            const wf_entry first = wf_get_either(entries, swap, i + 1, i),
                           second = wf_get_either(entries, swap, i, i + 1);
            wf_put(entries, i, first);
            wf_put(entries, i + 1, second);
        }
    }
}

WF_OUTLINE void wf_merge_sort(const void *s, wf_buffer from, wf_buffer other, int64_t n, bool into_other) {
    const wf_buffer to = into_other ? other : from;
    if (n <= 4) {
        for (int i = 0; i < n; i++)
            wf_put(to, i, wf_get(from, i));
        wf_sort_few(s, to, n);
        return;
    }
    const int64_t half = n / 2;
    wf_merge_sort(s, from, other, half, !into_other);
    wf_merge_sort(s, wf_after(from, half), wf_after(other, half), n - half, !into_other);
    wf_merge_piece(s, into_other ? from : other, (wf_piece){0, half, half, n, half}, to);
}

WF_ENTRY const wf_order_kernel wf_kernel = {WF_ENTRY_CALLS, .merge_sort = wf_merge_sort, .split = wf_split,
                                            .merge = wf_merge};
