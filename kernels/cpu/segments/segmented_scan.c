/* A segment of up to WF_FEW items is scanned from left to right. A longer one goes through the tiles of fold/scan.c,
 * whether one thread takes them all or a chain does. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/prefixes.h"
#include "kernels/cpu/block/segment_calls.h"
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/fold/scan.c"
#include "kernels/cpu/segments/units.h"

/* Where no grouping shows and no vectors help, a thread has no use for tiles. */
#define WF_NEEDS_NO_TILES (WF_EXACT && !WF_SCANS_VECTORS && !WF_PACKS_ND_ARRAYS && WF_ITEM_BYTES <= 8)

/* A built-in's step is so short that the loop's own instructions count. */
#if WF_OP_IS_BUILTIN && WF_ITEM_IS_NUMBER
#define WF_SCAN_LOOP _Pragma("GCC unroll 4")
#else
#define WF_SCAN_LOOP WF_VECTOR_LOOP
#endif

WF_INLINE void wf_scan_few(const wf_state *s, int64_t n) {
    wf_item sum = WF_HAS_INIT ? wf_init(s) : wf_load(s, 0);
    if (!WF_HAS_INIT)
        wf_store(s, 0, sum);
    WF_SCAN_LOOP
    for (int64_t i = !WF_HAS_INIT; i < n; i++) {
        const wf_item next = wf_extend_prefix(s, sum, wf_load(s, i));
        wf_store(s, i, WF_EXCLUSIVE ? sum : next);
        sum = next;
    }
}

/* Tiny rows, and short ones whose loads or stores are slow one at a time, go through a buffer, many at once. */
#define WF_BUFFERS_ROWS (!WF_RAGGED && !WF_MIRRORED && WF_ITEM_BYTES <= 8)

#if WF_BUFFERS_ROWS
enum { WF_BUFFERED = 1024, WF_BUFFERED_ROW = WF_PACKS_ND_ARRAYS || WF_CONVERTS_HALVES ? WF_FEW : 16 };

/* Of the `n` items in each row from `r` to `end`, as wf_scan_few does. The window is the whole input. */
WF_OUTLINE void wf_scan_short_rows(wf_state_pointer s, int64_t r, int64_t end, int64_t n) {
    wf_copies copies;
    wf_item results[WF_BUFFERED];
    while (r < end) {
        const int64_t first = r * n, count = wf_least(end - r, WF_BUFFERED / n) * n;
        const wf_view view = wf_view_of(s, first, count, &copies, 0);
        for (int64_t row = 0; row < count; row += n, r++) {
            wf_item sum = results[row] = WF_HAS_INIT ? (wf_init)(s, r) : wf_seen(s, view, first, row);
            WF_SCAN_LOOP
            for (int64_t j = row + !WF_HAS_INIT; j < row + n; j++) {
                const wf_item next = wf_extend_prefix(s, sum, wf_seen(s, view, first, j));
                results[j] = WF_EXCLUSIVE ? sum : next;
                sum = next;
            }
        }
        if (wf_out_is_dense(s))
            wf_store_row(s, first, wf_out_at(s, first), results, (int)count);
        for (int64_t j = 0; !wf_out_is_dense(s) && j < count; j++)
            wf_store(s, first + j, results[j]);
    }
}
#endif

WF_OUTLINE void wf_scan_tiles(const wf_windowed *windowed, bool large) {
    const wf_state *s = &windowed->state;
    const int64_t n = windowed->window.length;
    wf_tile tile;
    wf_prefix carry;
    for (int64_t begin = 0, held = 0;; begin += held) {
        const int64_t count = wf_least(n - begin, WF_TILE);
        wf_scan_exchange(s, &tile, begin - held, held, begin, count, large && n >= WF_TILE);
        if (!count)
            return;
        wf_scan_link(s, &tile, begin, count, &carry);
        held = count;
    }
}

static int64_t wf_work(const void *state, const wf_layout *layout, int64_t r, int64_t end, const wf_room *room) {
    /* The address of the first is never given away, so it can live in registers. */
    wf_windowed near = {.state = *(const wf_state *)state}, far = near;
    wf_layout left = *layout;
#if WF_BUFFERS_ROWS
    if (left.rows && left.rows <= WF_BUFFERED_ROW) {
        wf_scan_short_rows(&far.state, r, end, left.rows);
        return end;
    }
#endif
    for (left.k = 0; r < end; r++) {
        near.window = wf_window_on(&near.state, &left, r);
        if (!wf_takes_on(&left, near.window.length))
            break;
        if (!WF_NEEDS_NO_TILES && near.window.length > WF_FEW) {
            far.window = near.window;
            wf_scan_tiles(&far, left.large);
        } else if (near.window.length) {
            wf_scan_few(&near.state, near.window.length);
        }
    }
    return r;
}

WF_ENTRY const wf_segment_kernel wf_segments = {WF_UNIT_CALLS, .work = wf_work};
