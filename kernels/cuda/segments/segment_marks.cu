/* Tells a scan which items of a thread's stretch begin a segment, and which lie in one. The segments are first marked
 * in a bitmap, which makes their order and their lengths of no account. */
#include "kernels/common/segments.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/segments/segmented_scan_launch.h"

enum { WF_STRETCH = WF_GRAIN * WF_CHUNK_ITEMS, WF_PART_ITEMS = 32 * WF_STRETCH };
static_assert(WF_STRETCH <= (int)WF_MOST_STRETCH, "a stretch's marks must fit a word");

struct wf_flags {
    uint64_t heads, covered;
};

WF_INLINE uint64_t wf_bits_below(int count) {
    return count < 64 ? ((uint64_t)1 << count) - 1 : ~(uint64_t)0;
}

/* For a warp. This lane's stretch begins at item `first`, and has `share` items. */
WF_INLINE wf_flags wf_flags_of(const wf_segmented_scan_launch &launch, int64_t first, int share) {
    const uint64_t stretch = (uint64_t)first / WF_STRETCH;
    const wf_marks marks = share ? launch.marks[stretch] : wf_marks();
    const bool continued = share && launch.continued[stretch / 32];
    const uint64_t stops = marks.stops & ~marks.heads;
    const uint32_t marked = wf_ballot(marks.heads | stops) & ((1U << wf_lane()) - 1);
    const uint32_t opening = wf_ballot(marks.heads > stops);
    const bool is_open = marked ? opening >> (31 - wf_leading_zeros32(marked)) & 1 : continued;
    /* Adding a head carries it up to the next stop. */
    const uint64_t starts = (marks.heads | is_open) & ~stops;
    return {marks.heads, wf_bits_below(share) & (((~stops + starts) ^ ~stops) | starts) & ~stops};
}

#if WF_IN_PART(1)
enum { WF_MARKS_AT_ONCE = 4, WF_FEW_MARKS = 4 };

/* Positions have 32 bits if the offsets do, which spares shuffles. */
WF_INLINE int64_t wf_shuffle_offset(int64_t x, int lane) {
    const bool narrow = sizeof(wf_begin) <= 4 && sizeof(wf_end) <= 4 && !WF_MIRRORED;
    return narrow ? wf_shuffle_word((uint32_t)x, lane) : wf_shuffle_length(x, lane);
}

/* For a warp. Atomics on one word take turns, so neighbouring lanes with the same word first pool their bits. */
WF_INLINE void wf_mark(uint64_t wf_marks::*field, wf_marks *marks, int64_t position, bool wanted) {
    const int lane = wf_lane();
    const int64_t stretch = (int64_t)((uint64_t)position / WF_STRETCH);
    const uint64_t bit = (uint64_t)wanted << (int)(position - stretch * WF_STRETCH);
    uint32_t low = (uint32_t)bit, high = (uint32_t)(bit >> 32);
    bool posts = true;
    if (wf_popcount(wf_ballot(wanted)) > WF_FEW_MARKS) {
        const uint32_t firsts = wf_ballot(wf_shuffle_offset(stretch, lane - 1) != stretch) | 1;
        const int lowest = 31 - wf_leading_zeros32(firsts & ~0U >> (31 - lane));
        WF_UNROLL
        for (int distance = 1; distance < 32; distance *= 2) {
            bool found;
            low |= wf_shuffle_word_up(low, distance, lowest, &found);
            if (WF_STRETCH > 32)
                high |= wf_shuffle_word_up(high, distance, lowest, &found);
        }
        posts = (firsts >> 1 | 1U << 31) >> lane & 1;
    }
    if (posts && (low | high))
        wf_atomic_or_u64(&(marks[stretch].*field), (uint64_t)high << 32 | low);
}

/* For a warp: flags the parts that begin within its lanes' segments. */
WF_INLINE void wf_mark_continued(uint8_t *continued, const wf_segment &own) {
    const int64_t first = (int64_t)((uint64_t)own.begin / WF_PART_ITEMS) + 1;
    const int64_t reach = own.begin + own.length - first * WF_PART_ITEMS;
    if (reach > 0)
        continued[first] = 1;
    WF_NO_UNROLL
    for (uint32_t pending = wf_ballot(reach > WF_PART_ITEMS); pending; pending &= pending - 1) {
        const int owner = wf_trailing_zeros32(pending);
        const int64_t from = wf_shuffle_length(first, owner), items = wf_shuffle_length(reach, owner);
        WF_NO_UNROLL
        for (int64_t k = wf_lane(); k * WF_PART_ITEMS < items; k += 32)
            continued[from + k] = 1;
    }
}

WF_INLINE void wf_mark_segment(const wf_segmented_scan_launch &launch, int64_t r, const wf_segment &own,
                               int64_t count) {
    const int64_t end = own.begin + own.length;
    const int64_t next_head = wf_shuffle_offset(own.length ? own.begin : 0, wf_lane() + (WF_MIRRORED ? -1 : 1));
    wf_mark(&wf_marks::heads, launch.marks, own.begin, own.length);
    wf_mark(&wf_marks::stops, launch.marks, end, own.length && end < count && end != next_head);
    wf_mark_continued(launch.continued, own);
    if (WF_OWN_INITS && own.length)
        launch.owners[own.begin] = (uint32_t)r;
}

WF_KERNEL(wf_mark_segments, WF_THREADS, 0, wf_segmented_scan_launch) {
    wf_admit_next_launch();
    wf_zero_stale(launch.scan.scratch);
    const int64_t count = wf_resolve_count(launch.scan.count), segments = wf_resolve_count(launch.segments);
    const int64_t step = (int64_t)wf_blocks() * WF_THREADS;
    WF_NO_UNROLL
    for (int64_t lead = (int64_t)wf_block() * WF_THREADS + wf_thread(); lead - wf_lane() < segments;
         lead += WF_MARKS_AT_ONCE * step) {
        wf_begin begins[WF_MARKS_AT_ONCE] = {};
        wf_end ends[WF_MARKS_AT_ONCE] = {};
        WF_UNROLL
        for (int b = 0; b < WF_MARKS_AT_ONCE; b++) {
            if (lead + b * step < segments) {
                begins[b] = wf_load_begin(&state, lead + b * step);
                ends[b] = wf_load_end(&state, lead + b * step);
            }
        }
        /* Unrolled, this loop would take most of the time to compile. Registers cannot be indexed, so they shift. */
        WF_NO_UNROLL
        for (int b = 0; b < WF_MARKS_AT_ONCE; b++) {
            const int64_t r = lead + b * step;
            wf_mark_segment(launch, r, wf_segment_between(&state, r, begins[0], ends[0], count), count);
            WF_UNROLL
            for (int k = 1; k < WF_MARKS_AT_ONCE; k++) {
                begins[k - 1] = begins[k];
                ends[k - 1] = ends[k];
            }
        }
    }
}
#endif
