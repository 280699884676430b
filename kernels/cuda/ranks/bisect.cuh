/* A block finds bounds for some ranks by bisecting the images of a source. Where too many tie with a bound, it does the
 * same with their positions. The numbers stay in registers. A source that is too long for that, as after a filter
 * has missed, is read again at each step. */
#pragma once
#include "kernels/common/sampling.h"
#include "kernels/cuda/ranks/sources.cuh"

#if WF_IMAGE_BITS > 32
typedef wf_image wf_held;
#else
typedef wf_position wf_held;
#endif

enum { WF_GROUP_ENTRIES = WF_HELD / 4 }; /* that a thread loads at once */

/* In shared memory, with a place for each warp. */
struct wf_partials {
    wf_held least[32], greatest[32];
    uint32_t counts[2][32]; /* in turn, so that a sum needs one barrier */
};

/* A thread's entries of the group that starts at `first`. Gives a bit for each that exists. Past the end it takes the
 * last again, which keeps its loads free of branches. */
WF_INLINE uint32_t wf_load_group(const wf_state *s, const wf_source &source, wf_position first, int threads,
                                 wf_entry (&entries)[WF_GROUP_ENTRIES]) {
    const wf_position last = (wf_position)source.length - 1 - first;
    const auto offset_of = [&](int j) { return (wf_position)(j * threads + wf_thread()); };
    const auto index_of = [&](int j) { return first + (offset_of(j) < last ? offset_of(j) : last); };
    if (source.stored.images) {
        WF_UNROLL
        for (int j = 0; j < WF_GROUP_ENTRIES; j++)
            entries[j] = wf_get_entry(source.stored, index_of(j));
    } else {
        WF_UNROLL
        for (int j = 0; j < WF_GROUP_ENTRIES; j++)
            entries[j] = wf_entry_of_item(s, source, index_of(j));
    }
    uint32_t existing = 0;
    WF_UNROLL
    for (int j = 0; j < WF_GROUP_ENTRIES; j++)
        existing |= offset_of(j) <= last && (!WF_SKIPS || wf_exists(entries[j])) ? 1U << j : 0;
    return existing;
}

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
    wf_position rank, below, through;

    void narrow(wf_held pivot, wf_position at_most) {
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
    int threads;
    wf_held held[WF_HELD];   /* all ones where there is nothing */
    wf_held least, greatest; /* of this thread's */

    /* Reads the images, or else the positions of the entries with the image `tied`, and counts those up to the pivot.
     * Each group moves the earlier ones up, so that one loop serves them all. */
    uint32_t read(const wf_state *s, const wf_source &source, bool of_ties, wf_image tied, wf_held pivot) {
        uint32_t at_most = 0;
        least = ~(wf_held)0;
        greatest = 0;
        WF_NO_UNROLL
        for (int64_t first = 0; first < source.length; first += WF_GROUP_ENTRIES * threads) {
            WF_UNROLL
            for (int j = WF_HELD - 1; j >= WF_GROUP_ENTRIES; j--)
                held[j] = held[j - WF_GROUP_ENTRIES];
            wf_entry entries[WF_GROUP_ENTRIES];
            const uint32_t existing = wf_load_group(s, source, (wf_position)first, threads, entries);
            WF_UNROLL
            for (int j = 0; j < WF_GROUP_ENTRIES; j++) {
                const bool counts = (existing >> j & 1) & (!of_ties | (entries[j].image == tied));
                const wf_held number = of_ties ? entries[j].position : entries[j].image;
                held[j] = counts ? number : ~(wf_held)0;
                least = held[j] < least ? held[j] : least;
                greatest = counts & (number > greatest) ? number : greatest;
                at_most += counts & (number <= pivot);
            }
        }
        return at_most;
    }

    /* The pivot is not all ones. */
    uint32_t count_held(int length, wf_held pivot) const {
        uint32_t looked = 0, above[2] = {};
        WF_UNROLL
        for (int first = 0; first < WF_HELD; first += WF_GROUP_ENTRIES) {
            if (first && first * threads >= length)
                break;
            WF_UNROLL
            for (int j = first; j < first + WF_GROUP_ENTRIES; j++)
                above[j % 2] = wf_sum_and_above(above[j % 2], 0, held[j], pivot);
            looked += WF_GROUP_ENTRIES;
        }
        return looked - above[0] - above[1];
    }

    wf_position sum_in_block(uint32_t own, int turn) const {
        const uint32_t sum = wf_warp_sum(own);
        if (threads == 32)
            return sum;
        if (!wf_lane())
            partials->counts[turn][wf_thread() / 32] = sum;
        wf_sync_block();
        const uint32_t each = wf_lane() < threads / 32 ? partials->counts[turn][wf_lane()] : 0;
        if (sizeof(wf_position) == 4)
            return wf_warp_sum(each);
        return ((wf_position)wf_warp_sum(each >> 16) << 16) + wf_warp_sum(each & 0xffff);
    }

    /* Between two calls the block meets for a sum. */
    wf_bracket whole_bracket(wf_position count) const {
        wf_bracket whole = {~wf_greatest_in_warp(~least), wf_greatest_in_warp(greatest), 0, 0, count};
        if (threads == 32)
            return whole;
        if (!wf_lane()) {
            partials->least[wf_thread() / 32] = whole.least;
            partials->greatest[wf_thread() / 32] = whole.greatest;
        }
        wf_sync_block();
        whole.least = ~wf_greatest_in_warp(~partials->least[wf_lane() & (threads / 32 - 1)]);
        whole.greatest = wf_greatest_in_warp(partials->greatest[wf_lane() & (threads / 32 - 1)]);
        return whole;
    }
};

struct wf_bisected {
    wf_position present; /* entries that exist */
    wf_position wanted;  /* ranks; 0 also if a NaN spoils the result */
    wf_position spare;   /* entries within the bounds before the first that is wanted */
    wf_bounds bounds;
};

/* No ranks, or ranks among the entries that exist. The bounds may hold `slack` more on each side. */
struct wf_sought {
    wf_ranks ranks;
    wf_position slack;
};

/* `wanted_among(present)` gives a wf_sought. */
template <class WANTED>
WF_INLINE wf_bisected wf_bisect(const wf_state *s, const wf_source &source, bool minds_nans, int threads,
                                wf_partials *partials, WANTED wanted_among) {
    enum { OF_IMAGES, OF_LOW_TIES, OF_HIGH_TIES };
    const bool is_held = source.length <= threads * WF_HELD;
    wf_bisector own = {partials, threads};
    wf_bisected found = {0, 0, 0, wf_no_bounds()};
    wf_bracket low = {}, high = {};
    wf_position slack = 0, high_tie_rank = 0;
    wf_held pivot = ~(wf_held)0; /* which opens a phase */
    bool high_is_tied = false;
    WF_NO_UNROLL
    for (int phase = OF_IMAGES, turn = 0;; turn ^= 1) {
        const wf_image tied = phase == OF_LOW_TIES ? found.bounds.low.image : found.bounds.high.image;
        const wf_position at_most = own.sum_in_block(is_held && ~pivot ? own.count_held((int)source.length, pivot)
                                                                       : own.read(s, source, phase, tied, pivot),
                                                     turn);
        if (~pivot) {
            low.narrow(pivot, at_most);
            high.narrow(pivot, at_most);
        } else {
            low = high = own.whole_bracket(at_most);
            if (phase == OF_IMAGES) {
                const wf_sought sought = wanted_among((int64_t)at_most);
                const wf_ranks wanted = sought.ranks;
                found.present = at_most;
                if (wanted.last < wanted.first || (minds_nans && wf_spoils_result((wf_image)high.greatest)))
                    return found;
                low.rank = (wf_position)wanted.first;
                high.rank = (wf_position)wanted.last;
                found.wanted = high.rank - low.rank + 1;
                slack = sought.slack;
            } else {
                low.rank = phase == OF_LOW_TIES ? found.spare : 0;
                high.rank = phase == OF_LOW_TIES ? at_most - 1 : high_tie_rank;
            }
        }
        const bool low_is_loose = low.rank - low.below > slack, high_is_loose = high.through - 1 - high.rank > slack;
        const bool splits_high = high_is_loose && high.least < high.greatest;
        if (splits_high || (low_is_loose && low.least < low.greatest)) {
            const wf_held from = splits_high ? high.least : low.least, to = splits_high ? high.greatest : low.greatest;
            pivot = high.rank ? from + (to - from) / 2 : from; /* the first rank has the least */
            continue;
        }
        pivot = ~(wf_held)0;
        if (phase == OF_HIGH_TIES) {
            found.bounds.high.position = (wf_position)high.greatest;
            return found;
        }
        found.spare = low.rank - low.below;
        if (phase == OF_IMAGES) {
            found.bounds.low.image = (wf_image)low.least;
            found.bounds.high.image = (wf_image)high.greatest;
            high_is_tied = high_is_loose;
            high_tie_rank = high.rank - high.below;
        } else {
            found.bounds.low.position = (wf_position)low.least;
        }
        if (phase == OF_IMAGES && low_is_loose)
            phase = OF_LOW_TIES;
        else if (high_is_tied)
            phase = OF_HIGH_TIES;
        else
            return found;
    }
}
