/* A segment of up to WF_FEW items is scanned from left to right. A longer one goes through the tiles of fold/scan.c,
 * whether one thread takes them all or a chain does. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/prefixes.h"
#include "kernels/cpu/block/segment_calls.h"
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/fold/scan.c"
#include "kernels/cpu/segments/units.h"

/* The loop is scalar, so a view gains only where each address would take a division. Ragged segments may not read
 * ahead, into what another thread may be writing. */
#define WF_VIEWS_FEW (WF_PACKS_ND_ARRAYS && !WF_RAGGED)
#define wf_one_of_few(s, view, i) (WF_VIEWS_FEW ? wf_seen(s, view, 0, i) : wf_load(s, i))

WF_INLINE void wf_scan_few(const wf_state *s, wf_view view, int64_t n) {
    wf_item sum = WF_HAS_INIT ? wf_init(s) : wf_one_of_few(s, view, 0);
    if (!WF_HAS_INIT)
        wf_store(s, 0, sum);
    WF_VECTOR_LOOP
    for (int64_t i = !WF_HAS_INIT; i < n; i++) {
        const wf_item next = wf_extend_prefix(s, sum, wf_one_of_few(s, view, i));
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
#if WF_VIEWS_FEW
    wf_copies copies;
    wf_cursor cursor = {0, -1};
#endif
    for (left.k = 0; r < end; r++) {
        near.window = wf_window_on(&near.state, &left, r);
        if (!wf_takes_on(&left, near.window.length))
            break;
        if (near.window.length > WF_FEW) {
            far.window = near.window;
            wf_scan_tiles(&far, left.large);
        } else if (near.window.length) {
            wf_view view = {0};
#if WF_VIEWS_FEW
            /* The window of `far` is still the whole input, since all rows are short. */
            const int64_t begin = near.window.begin, n = near.window.length;
            const int64_t ahead = WF_MIRRORED ? 0 : wf_least((end - r - 1) * n, left.budget);
            view = wf_look(&far.state, &cursor, begin, n, begin + n + ahead, &copies);
#endif
            wf_scan_few(&near.state, view, near.window.length);
        }
    }
    return r;
}

WF_ENTRY const wf_segment_kernel wf_segments = {WF_UNIT_CALLS, .work = wf_work};
