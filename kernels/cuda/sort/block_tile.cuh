/* A medium segment in the shared memory of the block that sorts it. The keys never move there. Sorting leaves in the
 * slot of each rank the index of the entry that has it. The block may have any number of warps. */
#pragma once
#include "kernels/cuda/sort/digits.cuh"

/* Rows of 32 entries are taken a group at a time, so that their loads overlap. */
enum { WF_TILE_GROUP = 4, WF_TILE_GROUP_ENTRIES = 32 * WF_TILE_GROUP };
enum { WF_INDEX_BITS = 14, WF_INDEX_MASK = (1 << WF_INDEX_BITS) - 1 };
static_assert(WF_MOST_BLOCK_THREADS * WF_THREAD_ENTRIES <= 1 << WF_INDEX_BITS, "an index must fit");

struct wf_block_tile {
    wf_bit_choice choice;
    int threads, count;
    int groups, first; /* of this thread's entries, which lie 32 apart */
    const wf_item *keys;

    int capacity(void) const {
        return threads * WF_THREAD_ENTRIES;
    }
    /* A word for each warp. */
    uint32_t *totals(void) const {
        return (uint32_t *)wf_shared_memory();
    }
    static uint64_t *load_barrier(void) {
        return (uint64_t *)wf_shared_memory() + 16;
    }
    /* A word for each entry that there is room for. */
    uint32_t *slots(void) const {
        return (uint32_t *)(wf_shared_memory() + WF_BLOCK_SORT_HEADER_BYTES);
    }
    char *column_room(void) const {
        return (char *)(slots() + capacity());
    }
    /* Entries past the end fill the last group. They sort after all others, and have no keys. */
    int padded(void) const {
        return (count + WF_TILE_GROUP_ENTRIES - 1) & -WF_TILE_GROUP_ENTRIES;
    }
    wf_image bits_at(uint32_t index) const {
        return wf_bits_of(choice, keys[index]);
    }
    /* Those past the end stand for the last, so that reading needs no branch. */
    int held(int index) const {
        return index < count ? index : count - 1;
    }
};

/* Each warp has one stretch of whole groups. */
WF_INLINE wf_block_tile wf_tile_for(const wf_block_sort_launch &launch, int count) {
    const int per_round = launch.threads * WF_TILE_GROUP;
    const int most = 1 + (count > per_round) + (count > 2 * per_round) + (count > 3 * per_round);
    static_assert(WF_THREAD_ENTRIES == 4 * WF_TILE_GROUP, "there are four rounds");
    const int first = wf_warp() * most * WF_TILE_GROUP_ENTRIES;
    const int groups = wf_within((count - first + WF_TILE_GROUP_ENTRIES - 1) / WF_TILE_GROUP_ENTRIES, most);
    return {launch.bits, launch.threads, count, groups, first + wf_lane()};
}

/* Calls `visit(k, index)` for each of this thread's entries. `k` is a constant once unrolled. */
template <class VISIT> WF_INLINE void wf_for_own_entries(const wf_block_tile &tile, VISIT visit) {
    WF_UNROLL
    for (int k = 0; k < WF_THREAD_ENTRIES; k++) {
        if (k % WF_TILE_GROUP == 0 && k >= tile.groups * WF_TILE_GROUP)
            break;
        visit(k, tile.first + 32 * k);
    }
}

typedef uint32_t wf_own_words[WF_THREAD_ENTRIES];

/* Replaces each of this thread's words by `change(word, index)`. The words move through the first group's registers,
 * which costs a little time and compiles four times as fast. */
template <class CHANGE>
WF_INLINE void wf_change_own_words(const wf_block_tile &tile, wf_own_words &words, CHANGE change) {
    enum { LAST = WF_THREAD_ENTRIES - WF_TILE_GROUP };
    WF_NO_UNROLL
    for (int group = 0; group < WF_THREAD_ENTRIES / WF_TILE_GROUP; group++) {
        uint32_t changed[WF_TILE_GROUP] = {};
        if (group < tile.groups) {
            WF_UNROLL
            for (int row = 0; row < WF_TILE_GROUP; row++)
                changed[row] = change(words[row], tile.first + group * WF_TILE_GROUP_ENTRIES + 32 * row);
        }
        WF_UNROLL
        for (int k = 0; k < WF_THREAD_ENTRIES; k++)
            words[k] = k < LAST ? words[(k + WF_TILE_GROUP) % WF_THREAD_ENTRIES] : changed[k % WF_TILE_GROUP];
    }
}

struct WF_ALIGNED(16) wf_four_words {
    uint32_t word[4];
};
