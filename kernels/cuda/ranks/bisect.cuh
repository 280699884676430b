/* A block holds the images of a source in registers, and finds bounds for some ranks by bisection. Where too many tie
 * with a bound, it does the same with their positions. */
#pragma once
#include "kernels/common/sampling.h"
#include "kernels/cuda/ranks/entries.cuh"

#if WF_IMAGE_BITS > 32
typedef wf_image wf_held;
#else
typedef wf_position wf_held;
#endif

enum { WF_HELD_GROUP = WF_HELD / 4 }; /* a short source leaves out whole groups */

/* In shared memory, with a place for each warp. */
struct wf_partials {
    wf_held least[32], greatest[32];
    uint32_t counts[2][32]; /* in turn, so that a sum needs one barrier */
};

WF_INLINE wf_held wf_greatest_in_warp(wf_held x) {
    if (sizeof x == 4)
        return wf_warp_max((uint32_t)x);
    WF_NO_UNROLL
    for (int distance = 1; distance < 32; distance *= 2) {
        const wf_held rival = wf_shuffle_number(x, wf_lane() ^ distance);
        x = rival > x ? rival : x;
    }
    return x;
}

/* The number of rank `rank` lies from `least` to `greatest`. So many are below the first, and up to the second. */
struct wf_bracket {
    wf_held least, greatest;
    int rank, below, through;

    void narrow(wf_held pivot, int at_most) {
        if (at_most > rank && pivot < greatest) {
            greatest = pivot;
            through = at_most;
        } else if (at_most <= rank && pivot >= least) {
            least = pivot + 1;
            below = at_most;
        }
    }
};

struct wf_bisector {
    wf_partials *partials;
    int threads, length;
    wf_held held[WF_HELD]; /* all ones where there is nothing */

    /* Takes the images, or else the positions of the entries with the image `tied`. Each group moves the earlier ones
     * up, so that one loop serves them all. */
    wf_bracket hold(const wf_state *s, const wf_source &source, bool of_ties, wf_image tied, int count) {
        wf_held least = ~(wf_held)0, greatest = 0;
        WF_NO_UNROLL
        for (int first = 0; first < length; first += WF_HELD_GROUP * threads) {
            WF_UNROLL
            for (int j = WF_HELD - 1; j >= WF_HELD_GROUP; j--)
                held[j] = held[j - WF_HELD_GROUP];
            /* Past the end a thread takes the last one again, which keeps its loads free of branches. */
            const auto wanted = [&](int j) { return (uint32_t)(first + j * threads + wf_thread()); };
            const auto index_of = [&](int j) { return wanted(j) < (uint32_t)length - 1 ? wanted(j) : length - 1; };
            wf_entry entries[WF_HELD_GROUP];
            if (source.entries) {
                WF_UNROLL
                for (int j = 0; j < WF_HELD_GROUP; j++)
                    entries[j] = source.entries[index_of(j)];
            } else {
                WF_UNROLL
                for (int j = 0; j < WF_HELD_GROUP; j++)
                    entries[j] = wf_entry_of_item(s, source, index_of(j));
            }
            WF_UNROLL
            for (int j = 0; j < WF_HELD_GROUP; j++) {
                const wf_entry &entry = entries[j];
                const bool counts = wanted(j) < (uint32_t)length && (!WF_SKIPS || wf_exists(entry)) &&
                                    (!of_ties || entry.image == tied);
                held[j] = !counts ? ~(wf_held)0 : of_ties ? entry.position : entry.image;
                least = held[j] < least ? held[j] : least;
                greatest = counts && held[j] > greatest ? held[j] : greatest;
            }
        }
        least = ~wf_greatest_in_warp(~least);
        greatest = wf_greatest_in_warp(greatest);
        if (threads > 32) {
            wf_sync_block();
            if (!wf_lane()) {
                partials->least[wf_thread() / 32] = least;
                partials->greatest[wf_thread() / 32] = greatest;
            }
            wf_sync_block();
            least = ~wf_greatest_in_warp(~partials->least[wf_lane() & (threads / 32 - 1)]);
            greatest = wf_greatest_in_warp(partials->greatest[wf_lane() & (threads / 32 - 1)]);
        }
        return {least, greatest, 0, 0, count};
    }

    /* The pivot is not all ones. */
    int count_at_most(wf_held pivot, int turn) const {
        uint32_t looked = 0, above[2] = {};
        WF_UNROLL
        for (int first = 0; first < WF_HELD; first += WF_HELD_GROUP) {
            if (first && first * threads >= length)
                break;
            WF_UNROLL
            for (int j = first; j < first + WF_HELD_GROUP; j++)
                above[j % 2] = wf_sum_and_above(above[j % 2], 0, held[j], pivot);
            looked += WF_HELD_GROUP;
        }
        const uint32_t count = wf_warp_sum(looked - above[0] - above[1]);
        if (threads == 32)
            return (int)count;
        if (!wf_lane())
            partials->counts[turn][wf_thread() / 32] = count;
        wf_sync_block();
        return (int)wf_warp_sum(wf_lane() < threads / 32 ? partials->counts[turn][wf_lane()] : 0);
    }
};

/* Bounds that hold the `wanted` among the `count` entries that exist, and at most `slack` more on each side. The source
 * has from 1 to `threads * WF_HELD`. */
WF_INLINE wf_bounds wf_bisect(const wf_state *s, const wf_source &source, int count, wf_ranks wanted, int slack,
                              int threads, wf_partials *partials) {
    enum { OF_IMAGES, OF_LOW_TIES, OF_HIGH_TIES, DONE };
    wf_bisector own = {partials, threads, (int)source.length};
    wf_bounds bounds = wf_no_bounds();
    int low_rank = (int)wanted.first, high_rank = (int)wanted.last, high_ties = 0, high_tie_rank = 0;
    WF_NO_UNROLL
    for (int phase = OF_IMAGES;;) {
        const wf_image tied = phase == OF_LOW_TIES ? bounds.low.image : bounds.high.image;
        wf_bracket low = own.hold(s, source, phase != OF_IMAGES, tied, count), high = low;
        low.rank = low_rank;
        high.rank = high_rank;
        const auto low_is_loose = [&] { return low.rank - low.below > slack; };
        const auto high_is_loose = [&] { return high.through - 1 - high.rank > slack; };
        WF_NO_UNROLL
        for (int turn = 0;; turn ^= 1) {
            const bool splits_high = high_is_loose() && high.least < high.greatest;
            if (!splits_high && !(low_is_loose() && low.least < low.greatest))
                break;
            const wf_held from = splits_high ? high.least : low.least, to = splits_high ? high.greatest : low.greatest;
            const wf_held pivot = from + (to - from) / 2;
            const int at_most = own.count_at_most(pivot, turn);
            low.narrow(pivot, at_most);
            high.narrow(pivot, at_most);
        }
        if (phase == OF_IMAGES) {
            bounds.low.image = (wf_image)low.least;
            bounds.high.image = (wf_image)high.greatest;
            high_ties = high_is_loose() ? high.through - high.below : 0;
            high_tie_rank = high.rank - high.below;
        } else if (phase == OF_LOW_TIES) {
            bounds.low.position = (wf_position)low.least;
        } else {
            bounds.high.position = (wf_position)high.greatest;
        }
        phase = phase == OF_IMAGES && low_is_loose() ? OF_LOW_TIES
                : phase != OF_HIGH_TIES && high_ties ? OF_HIGH_TIES
                                                     : DONE;
        if (phase == DONE)
            return bounds;
        count = phase == OF_LOW_TIES ? low.through - low.below : high_ties;
        low_rank = phase == OF_LOW_TIES ? low.rank - low.below : 0;
        high_rank = phase == OF_LOW_TIES ? count - 1 : high_tie_rank;
    }
}
