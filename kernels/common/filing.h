/* Finds whether any two of some intervals overlap, in time and memory that depend on their number alone. The host
 * includes this file too.
 *
 * An interval of level k has from 2^k items to below twice that. It is filed in a hash table under its level and the
 * cell of 2^k positions in which it begins. Two that share both overlap, so where none do the chains are short. Each
 * interval then looks into the few cells, of its own level and those above, from which another could reach it. */
#pragma once

typedef struct wf_interval {
    int64_t begin, end;
} wf_interval;

/* A call's segments among its `items`, or its ranges within the `room` of its output. */
typedef struct wf_intervals {
    const void *state;
    int64_t items, room;
} wf_intervals;

typedef wf_interval wf_interval_reader(wf_intervals all, int64_t r);

/* More intervals than this are filed in several rounds. */
enum { WF_MOST_FILED = 1 << 26 };
/* So many neighbouring cells have neighbouring heads, and a look at a few reads one or two cache lines. */
enum { WF_NEAR_CELLS = 8 };

/* Holds the `size` intervals from `first` on. Entries count them from 1, and 0 ends a chain. */
typedef struct wf_filing {
    uint32_t *links, *heads;
    int64_t first, size;
} wf_filing;

static inline wf_filing wf_filing_from(void *memory, int64_t first, int64_t count) {
    const int64_t size = count - first < WF_MOST_FILED ? count - first : WF_MOST_FILED;
    const wf_filing filing = {(uint32_t *)memory, (uint32_t *)memory + size, first, size};
    return filing;
}

static inline int64_t wf_head_count(int64_t size) {
    return size + WF_NEAR_CELLS - 1;
}

static inline int64_t wf_filing_bytes(int64_t count) {
    const int64_t size = count < WF_MOST_FILED ? count : WF_MOST_FILED;
    return (size + wf_head_count(size)) * (int64_t)sizeof(uint32_t);
}

/* Of two that are not empty. */
static inline bool wf_overlap(wf_interval a, wf_interval b) {
    return a.begin < b.end && b.begin < a.end;
}

/* Of one that is not empty. */
static inline int wf_level_of(wf_interval own) {
    int level = 0;
    while ((own.end - own.begin) >> level > 1)
        level++;
    return level;
}

static inline uint32_t *wf_head_of(const wf_filing *filing, int level, int64_t cell) {
    uint64_t hash = ((uint64_t)cell / WF_NEAR_CELLS * 64 + (uint64_t)level) * 0x9E3779B97F4A7C15;
    hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15 >> 32;
    return filing->heads + (hash * (uint64_t)filing->size >> 32) + (uint64_t)cell % WF_NEAR_CELLS;
}

/* Whether interval r, which is `own` and not empty, overlaps a filed one. `levels` has a bit for each level in use. */
static inline bool wf_meets_filed(const wf_filing *filing, uint64_t levels, int64_t r, wf_interval own,
                                  wf_interval_reader *read, wf_intervals all) {
    for (int level = wf_level_of(own); levels >> level; level++) {
        if (!(levels >> level & 1))
            continue;
        const int64_t own_cell = own.begin >> level;
        for (int64_t cell = own_cell > 2 ? own_cell - 2 : 0; cell << level < own.end; cell++) {
            for (uint32_t entry = *wf_head_of(filing, level, cell); entry; entry = filing->links[entry - 1]) {
                const int64_t other = filing->first + entry - 1;
                if (other != r && wf_overlap(own, read(all, other)))
                    return true;
            }
        }
    }
    return false;
}
