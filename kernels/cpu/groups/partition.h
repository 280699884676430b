/* A stable partition by bucket, within each tile. It needs no pass beforehand, and scatters within the cache. A record
 * is a place within its bucket, in 16 bits, and then what is to be entered there. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/groups/hot_bin.h"

typedef struct wf_tile {
    char *records;
    uint32_t *starts;
} wf_tile;

/* `item_bytes` are those of an item's records. */
WF_INLINE wf_tile wf_tile_at(const wf_bucketed *partition, int64_t tile, int64_t item_bytes) {
    return (wf_tile){partition->records + tile * partition->tile_items * item_bytes,
                     partition->starts + tile * (partition->buckets + 1)};
}

/* The processor cannot foresee a scatter, so its lines are asked for while the places are worked out. */
WF_INLINE void wf_prefetch_to_write(const char *first, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += WF_LINE_BYTES)
        __builtin_prefetch(first + at, 1, 2);
}

/* Records of one bucket would wait for its cursor, so a tile is cut into lanes that take turns. Each has its own
 * cursors, and the last also has the places that are left over. This visits `k`, with its `lane`, up to `n`. */
#define WF_FOR_EACH_PLACE(k, lane, n, visit)                                                        \
    for (int64_t step = 0, lane_length = (n) / WF_LANES; step < lane_length; step++)                \
        _Pragma("GCC unroll 4") for (int lane = 0; lane < WF_LANES; lane++) {                       \
            const int64_t k = lane * lane_length + step;                                            \
            visit;                                                                                  \
        }                                                                                           \
    WF_VECTOR_LOOP for (int64_t k = (n) / WF_LANES * WF_LANES, lane = WF_LANES - 1; k < (n); k++) { \
        visit;                                                                                      \
    }

WF_INLINE uint32_t *wf_cursor_of(uint32_t *cursors, int64_t place, int bits, int64_t lane) {
    return &cursors[(place >> bits) * WF_LANES + lane];
}

/* Fills in the tile's starts, and gives the cursors: the number of the first record of each bucket and lane. Negative
 * places are left out. */
WF_OUTLINE uint32_t *wf_find_cursors(const wf_bucketed *partition, wf_tile tile, int64_t *places, int64_t n) {
    const int64_t buckets = partition->buckets;
    const int bits = partition->bucket_bits;
    uint32_t *restrict cursors = (uint32_t *)(places + n);
    memset(cursors, 0, buckets * WF_LANES * sizeof *cursors);
    WF_FOR_EACH_PLACE(k, lane, n,
                      if (__builtin_expect(places[k] >= 0, true))++ * wf_cursor_of(cursors, places[k], bits, lane))
    uint32_t before = 0;
    tile.starts[0] = 0;
    for (int64_t bucket = 0; bucket < buckets; bucket++) {
        for (int lane = 0; lane < WF_LANES; lane++) {
            const uint32_t own = cursors[bucket * WF_LANES + lane];
            cursors[bucket * WF_LANES + lane] = before;
            before += own;
        }
        tile.starts[bucket + 1] = before;
    }
    return cursors;
}

WF_INLINE void wf_write_record(char *record, int64_t place, const void *carried, size_t carried_bytes) {
    memcpy(record, &(uint16_t){(uint16_t)place}, sizeof(uint16_t));
    memcpy(record + sizeof(uint16_t), carried, carried_bytes);
}

WF_INLINE uint16_t wf_place_in(const char *record) {
    uint16_t place;
    memcpy(&place, record, sizeof place);
    return place;
}

WF_INLINE void wf_read_carried(const char *record, void *carried, size_t carried_bytes) {
    memcpy(carried, record + sizeof(uint16_t), carried_bytes);
}

typedef struct wf_records {
    const char *first;
    int64_t count;
} wf_records;

WF_INLINE wf_records wf_records_of(wf_tile tile, int64_t bucket, int64_t record_bytes) {
    return (wf_records){tile.records + tile.starts[bucket] * record_bytes,
                        tile.starts[bucket + 1] - tile.starts[bucket]};
}

/* A bucket's records in one tile. Those of a later tile, up to `end`, are asked for, since each lot is short. */
WF_INLINE wf_records wf_visit_tile(const wf_bucketed *partition, int64_t bucket, int64_t tile, int64_t end,
                                   int64_t record_bytes, int records_per_item) {
    enum { TILES_AHEAD = 2 };
    const int64_t item_bytes = record_bytes * records_per_item;
    if (tile + TILES_AHEAD < end) {
        const wf_records later =
            wf_records_of(wf_tile_at(partition, tile + TILES_AHEAD, item_bytes), bucket, record_bytes);
        const int64_t bytes = wf_least(later.count * record_bytes + WF_LINE_BYTES - 1, WF_PREFETCH_BYTES);
        for (int64_t at = 0; at < bytes; at += WF_LINE_BYTES)
            __builtin_prefetch(later.first + at, 0, 2);
    }
    return wf_records_of(wf_tile_at(partition, tile, item_bytes), bucket, record_bytes);
}

/* Of `n` records, at least one. */
WF_INLINE int64_t wf_hot_place(const char *first, int64_t n, int64_t record_bytes) {
    const int64_t step = (n - 1) / 4 * record_bytes;
    return wf_hot_bin(wf_place_in(first), wf_place_in(first + step), wf_place_in(first + 2 * step),
                      wf_place_in(first + 3 * step), wf_place_in(first + 4 * step));
}
