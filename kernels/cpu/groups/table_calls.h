/* What a reduce by index or a histogram offers to engines/cpu/groups/tables.c. The host includes this file too. */
#pragma once

/* The items in order of tile, then of bucket, and then of position. A bucket is a range of bins. */
typedef struct wf_bucketed {
    int64_t items, bins, buckets, tile_items;
    int bucket_bits; /* of a bin within its bucket */
    char *records;
    uint32_t *starts; /* `buckets + 1` for each tile: where each bucket begins among the tile's records */
} wf_bucketed;

/* Tables of `bins` each, which lie `stride` bytes apart, and hold successive parts of the input. */
typedef struct wf_tables {
    char *first;
    int64_t count, stride, bins;
    int64_t first_result; /* that of bin 0 */
} wf_tables;

/* A table has room for this many more bins. One takes at most 2^31 items and a tile's. */
enum { WF_SPARE_BINS = 9, WF_MOST_BUCKET_BITS = 16, WF_LANES = 4 };

typedef struct wf_table_calls {
    int bin_bytes;
    int records_per_item, record_bytes;
    int least_part;    /* the items that repay a call of `enter_items` */
    int copied_bins;   /* a table of up to this many needs room for WF_COPIES copies of itself */
    bool in_any_order; /* neither the order nor the grouping of the items shows in a result */

    void (*clear)(const void *state, char *table, int64_t bins);
    void (*enter_items)(const void *state, char *table, int64_t bins, int64_t begin, int64_t end);
    /* `room` is for a place for each of the tile's records, and then for WF_LANES cursors for each bucket. */
    void (*partition)(const void *state, const wf_bucketed *partition, int64_t tile, int64_t *room);
    /* Enters the bucket's records from the tiles between `begin` and `end`. */
    void (*enter_bucket)(const void *state, char *table, const wf_bucketed *partition, int64_t bucket, int64_t begin,
                         int64_t end);
    /* Stores the results of the bins between `begin` and `end`, and spoils those bins. */
    void (*store)(const void *state, const wf_tables *tables, int64_t begin, int64_t end);
} wf_table_calls;

enum { WF_COPIES = 4 };
