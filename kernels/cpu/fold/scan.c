/* A thread fills a buffer with a tile, scanned without regard to what precedes it; is given the tile's prefix; and
 * drains the buffer to the output. Draining one tile and filling the next alternate every WF_TURN items, so that memory
 * is read and written at the same time. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/prefixes.h"
#include "kernels/cpu/block/stream.h"
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/fold/recurrence_tile.h"
#include "kernels/cpu/fold/tile.h"

WF_INLINE void wf_drain(const wf_state *s, wf_tile *tile, int64_t begin, size_t at, size_t end, bool streaming) {
    for (; at < end; at += WF_BLOCK) {
        if (at && wf_out_is_dense(s)) {
            for (wf_stage stage; streaming && at + WF_BLOCK <= end; at += WF_BLOCK) {
                wf_drain_whole(s, tile, begin, at, wf_stage_pack(&stage));
                wf_stream(s, begin + at, &stage);
            }
            for (; at + WF_BLOCK <= end; at += WF_BLOCK)
                wf_drain_whole(s, tile, begin, at, wf_out_at(s, begin + at));
        }
        if (at < end)
            wf_drain_block(s, tile, begin, at, wf_least(at + WF_BLOCK, end));
    }
}

/* Drains the tile that the buffer holds, and fills it with another. Either count may be 0. */
static void wf_scan_exchange(wf_state_pointer s, wf_tile *restrict tile, int64_t old_begin, size_t old_count,
                             int64_t new_begin, size_t new_count, bool large) {
    const bool streaming = large && wf_can_stream(s);
    wf_copies copies;
    if (old_count)
        wf_add_prefix(s, tile, old_begin, old_count);
    for (size_t at = 0; at < old_count || at < new_count; at += WF_TURN) {
        wf_drain(s, tile, old_begin, at, wf_least(at + WF_TURN, old_count), streaming);
        if (at < new_count)
            wf_begin_turn(tile, at);
        wf_fill(s, tile, new_begin, at, wf_least(at + WF_TURN, new_count), &copies);
    }
    if (streaming)
        wf_stream_fence();
}

/* Takes the tile's prefix from `carry`, and leaves the next tile's there. Tiles come here one at a time, in order. */
static void wf_scan_link(wf_state_pointer s, wf_tile *tile, int64_t begin, size_t count, wf_prefix *carry) {
    if (wf_has_prefix(begin))
        tile->prefix = begin ? *carry : wf_prefix_of(wf_init(s));
    if (count < WF_TILE)
        return;
    wf_item total = wf_tile_total(tile);
    if (WF_EXCLUSIVE)
        total = wf_join_seldom(s, total, wf_load(s, begin + count - 1));
    *carry = wf_has_prefix(begin) ? wf_advance(s, tile->prefix, total) : wf_prefix_of(total);
}

WF_ENTRY const struct {
    size_t buffer_bytes;
    __typeof__(wf_scan_exchange) *exchange;
    __typeof__(wf_scan_link) *link;
} wf_scan_kernel = {sizeof(wf_tile), wf_scan_exchange, wf_scan_link};
