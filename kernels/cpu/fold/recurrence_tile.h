/* The tile of scan.c for a linear recurrence. A whole block is plain if no product of its factors needs an exponent.
 * Nearly all are. Their steps are composed, each half by itself, and a result is one multiply and add from the state
 * before its half. Any other block keeps its steps as they came, and is run through as the serial loop would. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/prefixes.h"
#include "kernels/cpu/block/views.h"

#ifdef WF_COMPOSES_MAPS
static_assert(!WF_EXCLUSIVE, "a recurrence is inclusive");
enum { WF_HALF = WF_BLOCK / 2 };

typedef struct wf_steps {
    wf_number factors[WF_BLOCK], terms[WF_BLOCK];
} wf_steps;

typedef struct wf_tile {
    wf_steps blocks[WF_TILE / WF_BLOCK];
    bool is_plain[WF_TILE / WF_BLOCK];
    wf_item total;    /* of the whole blocks filled so far */
    wf_number state;  /* after the blocks drained so far */
    wf_prefix prefix; /* all before the tile */
} wf_tile;

WF_INLINE void wf_load_steps(const wf_state *s, wf_view view, int64_t i, size_t n, wf_steps *restrict steps) {
    WF_VECTOR_LOOP
    for (size_t j = 0; j < n; j++) {
        const wf_item step = wf_seen(s, view, i, j);
        steps->factors[j] = step.factor;
        steps->terms[j] = step.term;
    }
}

/* The halves go side by side, to hide the latency. Says whether all products were of a safe size. */
WF_INLINE bool wf_compose_halves(const wf_steps *restrict steps, wf_steps *restrict maps) {
    wf_number factors[2], terms[2];
    wf_real least[2] = {INFINITY, INFINITY};
#pragma GCC unroll 16
    for (int k = 0; k < WF_BLOCK; k++) {
        const int half = k % 2, j = half * WF_HALF + k / 2;
        const wf_number a = steps->factors[j], b = steps->terms[j];
        maps->factors[j] = factors[half] = k < 2 ? a : wf_times(factors[half], a);
        maps->terms[j] = terms[half] = k < 2 ? b : wf_next_state(a, terms[half], b);
        const wf_real size = wf_size_of(factors[half]);
        least[half] = least[half] < size ? least[half] : size;
    }
    return wf_is_safe_size(least[0] < least[1] ? least[0] : least[1]) &&
           wf_size_of(factors[0]) + wf_size_of(factors[1]) < INFINITY;
}

/* For maps that failed that test, as those of a zero factor do. */
WF_OUTLINE bool wf_are_true_products(const wf_steps *steps, const wf_steps *maps) {
    int is_wrong = false;
    for (int j = 0; j < WF_BLOCK; j += WF_HALF) {
        WF_VECTOR_LOOP
        for (int k = j + 1; k < j + WF_HALF; k++)
            is_wrong |= !wf_is_safe_size(wf_size_of(maps->factors[k])) & (wf_size_of(maps->factors[k - 1]) != 0) &
                        (wf_size_of(steps->factors[k]) != 0);
    }
    return !is_wrong;
}

WF_INLINE void wf_append_at(wf_item *total, const wf_steps *steps, int j) {
    *total = wf_append_step(*total, wf_map_of(steps->factors[j], steps->terms[j]));
}

WF_OUTLINE void wf_append_steps(wf_item *restrict total, const wf_steps *restrict steps, bool starts_tile) {
    if (starts_tile)
        *total = wf_map_of(steps->factors[0], steps->terms[0]);
    WF_VECTOR_LOOP
    for (int j = starts_tile; j < WF_BLOCK; j++)
        wf_append_at(total, steps, j);
}

WF_OUTLINE void wf_load_last_steps(wf_state_pointer s, wf_view view, int64_t i, size_t n, wf_steps *restrict steps) {
    wf_load_steps(s, view, i, n, steps);
}

/* A tile's first block is never plain, since its total starts there, and no state may precede it. */
WF_INLINE void wf_fill(const wf_state *s, wf_tile *tile, int64_t begin, size_t at, size_t end, wf_copies *copies) {
    if (at >= end)
        return;
    wf_view view = wf_view_of(s, begin + at, end - at, copies, 0);
    for (; at + WF_BLOCK <= end; at += WF_BLOCK, view = wf_view_after(view, WF_BLOCK)) {
        const size_t block = at / WF_BLOCK;
        wf_steps steps, *kept = tile->blocks + block;
        wf_prefetch_past(view, 0, WF_BLOCK);
        wf_load_steps(s, view, begin + at, WF_BLOCK, &steps);
        tile->is_plain[block] = at && (wf_compose_halves(&steps, kept) || wf_are_true_products(&steps, kept));
        if (tile->is_plain[block]) {
            wf_append_at(&tile->total, kept, WF_HALF - 1);
            wf_append_at(&tile->total, kept, WF_BLOCK - 1);
        } else {
            *kept = steps;
            wf_append_steps(&tile->total, kept, !at);
        }
    }
    if (at < end) {
        tile->is_plain[at / WF_BLOCK] = false;
        wf_load_last_steps(s, view, begin + at, end - at, tile->blocks + at / WF_BLOCK);
    }
}

#define wf_begin_turn(tile, at) (void)0
#define wf_tile_total(tile) (tile)->total

WF_INLINE void wf_add_prefix(const wf_state *s, wf_tile *tile, int64_t begin, size_t count) {
    tile->state = wf_has_prefix(begin) ? tile->prefix.term : tile->blocks[0].terms[0];
}

WF_INLINE void wf_plain_results(wf_tile *restrict tile, size_t block, wf_number *restrict results) {
    const wf_steps *maps = tile->blocks + block;
    const wf_number first = tile->state;
    const wf_number middle = wf_next_state(maps->factors[WF_HALF - 1], first, maps->terms[WF_HALF - 1]);
    tile->state = wf_next_state(maps->factors[WF_BLOCK - 1], middle, maps->terms[WF_BLOCK - 1]);
    WF_VECTOR_LOOP
    for (int j = 0; j < WF_HALF; j++) {
        results[j] = wf_next_state(maps->factors[j], first, maps->terms[j]);
        results[WF_HALF + j] = wf_next_state(maps->factors[WF_HALF + j], middle, maps->terms[WF_HALF + j]);
    }
}

/* Of the first `n` items of any block. */
WF_OUTLINE void wf_any_results(wf_tile *restrict tile, int64_t begin, size_t block, size_t n,
                               wf_number *restrict results) {
    if (tile->is_plain[block]) {
        wf_plain_results(tile, block, results);
        return;
    }
    const wf_steps *steps = tile->blocks + block;
    wf_number state = results[0] = tile->state;
    WF_VECTOR_LOOP
    for (size_t j = !block && !wf_has_prefix(begin); j < n; j++)
        results[j] = state = wf_next_state(steps->factors[j], state, steps->terms[j]);
    tile->state = state;
}

/* Any block, with any strides. */
WF_OUTLINE void wf_drain_block(wf_state_pointer s, wf_tile *restrict tile, int64_t begin, size_t at, size_t end) {
    wf_number results[WF_BLOCK];
    wf_any_results(tile, begin, at / WF_BLOCK, end - at, results);
    WF_VECTOR_LOOP
    for (size_t j = 0; j < end - at; j++)
        wf_store(s, begin + at + j, wf_prefix_with(results[j]));
}

WF_INLINE void wf_drain_whole(const wf_state *s, wf_tile *tile, int64_t begin, size_t at, wf_out_pack out) {
    const size_t block = at / WF_BLOCK;
    wf_number results[WF_BLOCK];
    if (tile->is_plain[block])
        wf_plain_results(tile, block, results);
    else
        wf_any_results(tile, begin, block, WF_BLOCK, results);
    WF_INDEPENDENT
    WF_VECTOR_LOOP
    for (int j = 0; j < WF_BLOCK; j++)
        wf_store_packed(s, begin + at + j, &out, j, wf_prefix_with(results[j]));
}
#endif
