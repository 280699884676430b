/* One read of a source, which counts the entries before some bounds and keeps those within them. Arithmetic limits it
 * sooner than memory does. So a thread only notes a bit for each entry, and reads again the few that it keeps. */
#pragma once
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/ranks/selection_launch.h"
#include "kernels/cuda/ranks/sources.cuh"

/* The threads that share a sweep, in whole warps. */
struct wf_crew {
    int64_t warp, warps;
};

/* Entries past its length are dropped. */
struct wf_room {
    wf_stored stored;
    int length;
};

/* A warp collects entries in shared memory, so that it seldom needs the counter that all share. */
struct wf_keeper {
    enum { STAGED = WF_STAGED_BYTES_EACH / (WF_FINDS_QUANTILES ? sizeof(wf_image) : sizeof(wf_entry)) };
    wf_source room;
    uint64_t *kept;
    wf_stored_image *stage_images;
    int staged;

    wf_stored stage() const {
        return {stage_images, WF_FINDS_QUANTILES ? NULL : (wf_position *)(stage_images + STAGED)};
    }
    wf_room reserve_in_room(int count) const {
        const int64_t first = wf_shuffle_length(wf_lane() ? 0 : (int64_t)wf_atomic_add_u64(kept, count), 0);
        const int length = wf_within(room.length - first, count);
        return {wf_stored_from(room.stored, length ? first : 0), length};
    }
    void flush() {
        wf_sync_warp();
        const wf_room reserved = reserve_in_room(staged);
        WF_NO_UNROLL
        for (int i = wf_lane(); i < reserved.length; i += 32)
            wf_put_entry(reserved.stored, i, wf_get_entry(stage(), i));
        staged = 0;
        wf_sync_warp();
    }
    wf_room reserve(int count) {
        if (count > STAGED)
            return reserve_in_room(count);
        if (staged + count > STAGED)
            flush();
        staged += count;
        return {wf_stored_from(stage(), staged - count), count};
    }
};

/* Bit j is about entry j of a thread's batch. */
struct wf_verdicts {
    uint32_t early, late, absent;
};

struct wf_sweeper {
    enum { HAS_LOW = WF_FINDS_QUANTILES };
    const wf_state *s;
    wf_bounds bounds;
    wf_crew crew;
    wf_keeper keeper;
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
                wf_put_entry(room.stored, at, entry_of(wf_trailing_zeros32(kept)));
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
        const auto index_of = [&](int j) { return wf_index_in({{}, 0, first, segment.step}, offset_of(j)); };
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

    /* None or at least a tile of items, in whole packs from position `head`. The last tile overlaps the one before it,
     * and one that holds the position of a bound is read once for each side. */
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

    /* Entries `index_of(0)` to `index_of(count - 1)` of the source. */
    template <class INDEX> void sweep_singly(const wf_source &source, wf_position count, INDEX index_of) {
        enum { EACH = 4 };
        WF_NO_UNROLL
        for (int64_t done = crew.warp * 32 * EACH; done < (int64_t)count; done += crew.warps * 32 * EACH) {
            const int loaded = (wf_within((int64_t)count - done, 32 * EACH) - wf_lane() + 31) / 32;
            const auto own_index = [&](int j) {
                return index_of((wf_position)done + (j < loaded ? 32 * j + wf_lane() : 0));
            };
            wf_entry entries[EACH];
            if (source.stored.images) {
                WF_UNROLL
                for (int j = 0; j < EACH; j++)
                    entries[j] = wf_get_entry(source.stored, own_index(j));
            } else {
                WF_UNROLL
                for (int j = 0; j < EACH; j++)
                    entries[j] = wf_entry_of_item(s, source, own_index(j));
            }
            wf_verdicts verdicts = {};
            WF_UNROLL
            for (int j = 0; j < EACH; j++)
                judge(entries[j], 1U << j, &verdicts);
            settle(verdicts, (1U << loaded) - 1, [&](int j) { return wf_entry_at(s, source, own_index(j)); });
        }
    }

    void sweep(const wf_source &source) {
        const int head = WF_OF_COLUMNS ? 0 : (int)(-source.begin & (WF_PACK - 1));
        const bool has_tiles = !source.stored.images && source.length >= head + TILE;
        const wf_position tiled = has_tiles ? (wf_position)(source.length - head) & -WF_PACK : 0;
        sweep_tiles(source, head, tiled);
        sweep_singly(source, (wf_position)source.length - tiled,
                     [&](wf_position number) { return number + (number < head ? 0 : tiled); });
    }
};
