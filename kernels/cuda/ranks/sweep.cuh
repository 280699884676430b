/* One read of a source, which counts the entries before some bounds and keeps those within them. Arithmetic limits it
 * sooner than memory does. So a thread only notes a bit for each entry, and reads again the few that it keeps. */
#pragma once
#include "kernels/common/sampling.h"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/ranks/entries.cuh"

/* The threads that share a sweep, in whole warps. */
struct wf_crew {
    int64_t warp, warps;
};

/* What a keeper's `reserve(n)`, which is for a warp, gives for n more entries. Those past its length are dropped. */
struct wf_room {
    wf_entry *entries;
    int length;
};

/* Bit j is about entry j of a thread's batch. */
struct wf_verdicts {
    uint32_t early, late, absent;
};

/* Without HAS_LOW, the low bound is ignored. */
template <bool HAS_LOW, class KEEPER> struct wf_sweeper {
    const wf_state *s;
    wf_bounds bounds;
    wf_crew crew;
    KEEPER keeper;
    uint32_t before, skipped; /* that this thread has met */
    bool has_nan;

    void judge(const wf_entry &entry, uint32_t bit, wf_verdicts *verdicts) {
        verdicts->early |= HAS_LOW && wf_precedes(entry, bounds.low) ? bit : 0;
        verdicts->late |= wf_precedes(bounds.high, entry) ? bit : 0;
        verdicts->absent |= WF_SKIPS && !wf_exists(entry) ? bit : 0;
        has_nan |= wf_spoils_result(entry.image) && (!WF_SKIPS || wf_exists(entry));
    }

    /* For a warp. Only the `loaded` bits count. */
    template <class ENTRY_OF> void settle(const wf_verdicts &verdicts, uint32_t loaded, ENTRY_OF entry_of) {
        const uint32_t present = loaded & ~verdicts.absent;
        uint32_t kept = present & ~verdicts.early & ~verdicts.late;
        before += wf_popcount(present & verdicts.early);
        skipped += wf_popcount(loaded & verdicts.absent);
        uint32_t lanes = wf_ballot(kept);
        if (!lanes)
            return;
        const wf_room room = keeper.reserve((int)wf_warp_sum(wf_popcount(kept)));
        WF_NO_UNROLL
        for (int taken = 0; lanes; kept &= kept - 1, lanes = wf_ballot(kept)) {
            const int at = taken + wf_popcount(lanes & ((1U << wf_lane()) - 1));
            if (kept && at < room.length)
                room.entries[at] = entry_of(wf_trailing_zeros32(kept));
            taken += wf_popcount(lanes);
        }
    }

    enum { BATCH = WF_GRAIN * WF_PACK, TILE = 32 * BATCH };

    /* In a tile, of item j of this thread's batch. */
    static int offset_of(int j) {
        return (j / WF_PACK * 32 + wf_lane()) * WF_PACK + j % WF_PACK;
    }

    /* The items from `from` up to `to` of the tile at `position`. All lie on one side of the position of each bound, so
     * their images decide. */
    void sweep_tile(const wf_source &segment, wf_position position, int from, int to) {
        constexpr bool HAS_PACKS = WF_USES_PACKS && !WF_OF_COLUMNS;
        const int64_t first = wf_index_in(segment, position);
        const auto index_of = [&](int j) { return wf_index_in({NULL, first, 0, segment.step}, offset_of(j)); };
        wf_in_pack fetched[WF_GRAIN];
        if (HAS_PACKS)
            wf_fetch_batch<WF_GRAIN>(s, {index_of(0), 32 * WF_PACK, WF_PACK, wf_in_is_wide(s), first + TILE}, WF_GRAIN,
                                     fetched);
        uint32_t loaded = ~0U >> (32 - BATCH);
        if (to - from < TILE) {
            WF_NO_UNROLL
            for (int b = 0; b < WF_GRAIN; b++) {
                const int offset = offset_of(b * WF_PACK);
                const uint32_t inside =
                    (1U << wf_within(to - offset, WF_PACK)) - (1U << wf_within(from - offset, WF_PACK));
                loaded ^= (inside ^ ((1U << WF_PACK) - 1)) << b * WF_PACK;
            }
        }
        const bool ties_are_in = position + from >= bounds.low.position,
                   ties_are_late = position + from > bounds.high.position;
        const wf_image last_early = bounds.low.image - ties_are_in, last_kept = bounds.high.image - ties_are_late;
        wf_verdicts verdicts = {};
        uint32_t reached = 0;
        WF_UNROLL
        for (int j = BATCH - 1; j >= 0; j--) {
            const wf_in_pack *pack = &fetched[j / WF_PACK];
            const wf_item item =
                HAS_PACKS ? wf_load_packed(s, index_of(j), pack, j % WF_PACK) : wf_load(s, index_of(j));
            const wf_image image = wf_image_of(item);
            if (HAS_LOW)
                reached = wf_sum_and_above(reached, reached, image, last_early);
            verdicts.late = wf_sum_and_above(verdicts.late, verdicts.late, image, last_kept);
            const bool is_present = HAS_PACKS ? wf_is_present_in_pack(s, index_of(j), item, pack, j % WF_PACK)
                                              : wf_is_present(s, index_of(j), item);
            verdicts.absent |= is_present ? 0 : 1U << j;
            has_nan |= is_present && wf_spoils_result(image);
        }
        /* The subtractions may have wrapped. */
        verdicts.early = HAS_LOW && last_early <= bounds.low.image ? ~reached : 0;
        verdicts.late |= last_kept > bounds.high.image ? ~0U : 0;
        settle(verdicts, loaded, [&](int j) {
            return wf_entry{position + offset_of(j), wf_image_of(wf_load(s, index_of(j)))};
        });
    }

    /* At least a tile of items, in whole packs from position `head`. The last tile overlaps the one before it, and one
     * that holds the position of a bound is read once for each side. */
    void sweep_tiles(const wf_source &segment, int head, wf_position count) {
        int from = 0;
        WF_NO_UNROLL
        for (int64_t done = crew.warp * TILE; done < (int64_t)count;) {
            const wf_position start = (wf_position)done < count - TILE ? (wf_position)done : count - TILE;
            const int overlap = (int)((wf_position)done - start);
            from = from > overlap ? from : overlap;
            int to = TILE;
            const auto cut_at = [&](wf_position offset) {
                to = offset - from - 1 < (wf_position)(to - from) ? (int)offset : to;
            };
            if (HAS_LOW)
                cut_at(bounds.low.position - (start + head));
            cut_at(bounds.high.position + 1 - (start + head));
            sweep_tile(segment, start + head, from, to);
            from = to < TILE ? to : 0;
            done += to < TILE ? 0 : crew.warps * TILE;
        }
    }

    void sweep_entries(const wf_entry *entries, int64_t count) {
        enum { EACH = 64 / sizeof(wf_entry) };
        WF_NO_UNROLL
        for (int64_t done = crew.warp * 32 * EACH; done < count; done += crew.warps * 32 * EACH) {
            const wf_entry *own = entries + done + wf_lane();
            const int loaded = (wf_within(count - done, 32 * EACH) - wf_lane() + 31) / 32;
            wf_entry batch[EACH] = {};
            WF_UNROLL
            for (int j = 0; j < EACH; j++) {
                if (j < loaded)
                    batch[j] = own[32 * j];
            }
            wf_verdicts verdicts = {};
            WF_UNROLL
            for (int j = 0; j < EACH; j++)
                judge(batch[j], 1U << j, &verdicts);
            settle(verdicts, (1U << loaded) - 1, [&](int j) { return own[32 * j]; });
        }
    }

    /* Entries `index_of(0)` to `index_of(count - 1)` of the source. */
    template <class INDEX> void sweep_singly(const wf_source &source, wf_position count, INDEX index_of) {
        WF_NO_UNROLL
        for (int64_t done = 64 * crew.warp; done < (int64_t)count; done += 64 * crew.warps) {
            const int loaded = (wf_within((int64_t)count - done, 64) - wf_lane() + 31) / 32;
            const wf_position own = (wf_position)done + wf_lane();
            const wf_position i = index_of(loaded ? own : 0), j = index_of(loaded > 1 ? own + 32 : 0);
            wf_entry first, second;
            if (source.entries)
                first = source.entries[i], second = source.entries[j];
            else
                first = wf_entry_of_item(s, source, i), second = wf_entry_of_item(s, source, j);
            wf_verdicts verdicts = {};
            judge(first, 1, &verdicts);
            judge(second, 2, &verdicts);
            settle(verdicts, (1U << loaded) - 1, [&](int is_second) { return wf_either(is_second, second, first); });
        }
    }

    /* All of the source, or with a `stride` above 1, a sample. */
    void sweep(const wf_source &source, wf_position stride, uint32_t seed) {
        const int head = WF_OF_COLUMNS ? 0 : (int)(-source.begin & (WF_PACK - 1));
        wf_position singles = (wf_position)source.length, tiled = 0;
        if (stride > 1) {
            singles = (wf_position)wf_quotient(singles, stride);
        } else if (source.entries) {
            return sweep_entries(source.entries, source.length);
        } else if (singles >= head + TILE) {
            tiled = (singles - head) & -WF_PACK;
            singles -= tiled;
            sweep_tiles(source, head, tiled);
        }
        sweep_singly(source, singles, [&](wf_position number) {
            return stride > 1 ? (wf_position)wf_sampled_position(number, stride, seed)
                              : number + (number < head ? 0 : tiled);
        });
    }
};
