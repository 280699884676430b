/* A segment of up to WF_FEW items is scanned from left to right. A longer one goes through the tiles of fold/scan.c,
 * whether one thread takes them all or a chain does. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/prefixes.h"
#include "kernels/cpu/block/segment_calls.h"
#include "kernels/cpu/fold/scan.c"
#include "kernels/cpu/segments/units.h"

WF_INLINE void wf_scan_few(const wf_state *s, int64_t n) {
    wf_item sum = WF_HAS_INIT ? wf_init(s) : wf_load(s, 0);
    if (!WF_HAS_INIT)
        wf_store(s, 0, sum);
    WF_VECTOR_LOOP
    for (int64_t i = !WF_HAS_INIT; i < n; i++) {
        const wf_item next = wf_extend_prefix(s, sum, wf_load(s, i));
        wf_store(s, i, WF_EXCLUSIVE ? sum : next);
        sum = next;
    }
}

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
    for (left.k = 0; r < end; r++) {
        near.window = wf_window_on(&near.state, &left, r);
        if (!wf_takes_on(&left, near.window.length))
            break;
        if (near.window.length > WF_FEW) {
            far.window = near.window;
            wf_scan_tiles(&far, left.large);
        } else if (near.window.length) {
            wf_scan_few(&near.state, near.window.length);
        }
    }
    return r;
}

WF_ENTRY const wf_segment_kernel wf_segments = {WF_UNIT_CALLS, .work = wf_work};
