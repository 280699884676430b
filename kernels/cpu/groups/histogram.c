/* Histograms: the steps that engines/cpu/groups/tables.c puts together. A block of items is placed by vector loops, and
 * then added to a table, which has a counter for each bin and then each channel. */
#include "kernels/common/bins.h"
#include "kernels/common/ruler.h"
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/groups/partition.h"

enum { WF_BLOCK = 128 };

typedef struct wf_block {
    const wf_sample *samples[WF_CHANNELS]; /* in the input, or else in `room` */
    wf_sample room[WF_CHANNELS][WF_BLOCK];
    wf_tally weights[WF_BLOCK];
} wf_block;

#if WF_HAS_WEIGHT
typedef wf_tally wf_counter;
enum { WF_CARRIED_BYTES = sizeof(wf_tally) };
#define WF_WEIGHT_AT(block, k) (block)->weights[k]
#else
typedef uint32_t wf_counter;
enum { WF_CARRIED_BYTES = 0 };
#define WF_WEIGHT_AT(block, k) 1
#endif
enum { WF_BIN_BYTES = WF_CHANNELS * sizeof(wf_counter), WF_RECORD_BYTES = sizeof(uint16_t) + WF_CARRIED_BYTES };

/* Successive samples go to different copies of a small table, so that equal ones do not wait for each other. */
enum { WF_COPIED_BINS = WF_SAMPLE_BYTES == 1 ? 0 : (9 << 10) / WF_BIN_BYTES };

WF_INLINE int wf_copies_of(int64_t bins) {
    return bins <= WF_COPIED_BINS ? WF_COPIES : 1;
}

WF_INLINE wf_counter *wf_copy_at(char *table, int64_t bins, int copy) {
    return (wf_counter *)(table + copy * (bins + WF_SPARE_BINS) * WF_BIN_BYTES);
}

static void wf_clear(const void *state, char *table, int64_t bins) {
    memset(table, 0, wf_copies_of(bins) * (bins + WF_SPARE_BINS) * WF_BIN_BYTES);
}

WF_INLINE void wf_read_items(const wf_state *s, int64_t i, int n, wf_block *restrict block, bool dense) {
    const wf_in_pack in = wf_in_at(s, i);
    bool copies = true;
    for (int c = 0; c < WF_CHANNELS; c++)
        block->samples[c] = block->room[c];
#if defined(WF_IN_PLAIN) && WF_CHANNELS == 1
    copies = !dense;
    block->samples[0] = copies ? block->room[0] : (const wf_sample *)in.WF_IN_PLAIN;
#endif
    WF_EACH(k, n) {
        const wf_item item = dense ? wf_load_packed(s, i + k, &in, k) : wf_load(s, i + k);
        for (int c = 0; copies && c < WF_CHANNELS; c++)
            block->room[c][k] = wf_sample_of(item, c);
#if WF_HAS_WEIGHT
        block->weights[k] = dense ? wf_load_weight_packed(s, i + k, &in, k) : wf_load_weight(s, i + k);
#endif
    }
}

/* Gives the number of items. */
WF_OUTLINE int wf_read_block(wf_state_pointer s, int64_t i, int64_t end, wf_block *restrict block) {
    const int n = (int)wf_least(end - i, WF_BLOCK);
    if (n == WF_BLOCK && wf_in_is_dense(s)) {
        wf_prefetch(s, i, WF_BLOCK);
        wf_read_items(s, i, WF_BLOCK, block, true);
    } else {
        if (n < WF_BLOCK) /* so that it can be placed as a whole one is */
            memset(block->room, 0, sizeof block->room);
        wf_read_items(s, i, n, block, false);
    }
    return n;
}

#if !WF_HAS_EDGE && !WF_REAL_LIMITS
/* A count of each integer needs no multiplication. */
WF_INLINE bool wf_place_in_unit_bins(wf_ruler ruler, uint32_t bins, const wf_sample *samples, uint32_t *places) {
    if (ruler.slope.whole != 1 || ruler.slope.high || ruler.slope.low)
        return false;
    WF_EACH(k, WF_BLOCK) {
        const wf_digit distance = (wf_digit)samples[k] - ruler.first;
        places[k] = distance > ruler.span ? bins : wf_at_most((uint32_t)distance + ruler.start.whole, ruler.last_bin);
    }
    return true;
}
#else
#define wf_place_in_unit_bins(ruler, bins, samples, places) false
#endif

/* Of a whole block. A sample that is dropped gets `bins`, which is a spare one. */
WF_OUTLINE void wf_place_block(wf_state_pointer s, const wf_ruler *given, int channel, uint32_t bins,
                               const wf_sample *restrict samples, uint32_t *restrict places) {
    const wf_ruler ruler = *given;
    if (ruler.is_odd) {
        WF_EACH(k, WF_BLOCK) {
            places[k] = wf_place_one(s, ruler, channel, bins, samples[k]);
        }
    } else if (wf_place_in_unit_bins(ruler, bins, samples, places)) {
        return;
    } else {
        wf_place(s, ruler, channel, bins, samples, places, WF_BLOCK);
    }
    WF_EACH(k, WF_BLOCK) {
        places[k] = wf_at_most(places[k], bins);
    }
}

/* The items from `begin` are next. Whoever has the first also checks the edges. */
WF_OUTLINE void wf_make_rulers(wf_state_pointer s, uint32_t bins, int64_t begin, wf_ruler *rulers) {
    if (begin == 0)
        wf_check_edges(s, bins, 0, 1);
    WF_EACH(c, WF_RULERS) {
        rulers[c] = wf_make_ruler(s, c, bins);
    }
}

/* Of a table's counters from some channel on. */
WF_INLINE void wf_join_stand_ins(wf_counter *counters, int64_t bins, int64_t hot) {
    wf_counter sum = 0;
    for (int eighth = 0; eighth < WF_STAND_INS; eighth++) {
        sum += counters[wf_stand_in(bins, eighth) * WF_CHANNELS];
        counters[wf_stand_in(bins, eighth) * WF_CHANNELS] = 0;
    }
    counters[hot * WF_CHANNELS] += sum;
}

#if WF_SAMPLE_BYTES == 1
/* Bytes are counted by their values, and only those are placed. */
static void wf_enter_items(const void *state, char *table, int64_t bins, int64_t begin, int64_t end) {
    enum { WAYS = WF_CHANNELS > 2 ? 1 : WF_COPIES };
    wf_counter tallies[WF_CHANNELS][WAYS][WF_BYTE_VALUES + 16] = {0}; /* padded, so that copies differ in cache set */
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        wf_block block;
        const int n = wf_read_block(state, i, end, &block);
        int k = 0;
        for (; k + WF_COPIES <= n; k += WF_COPIES)
            for (int j = 0; j < WF_COPIES; j++)
                for (int c = 0; c < WF_CHANNELS; c++)
                    tallies[c][j % WAYS][(uint8_t)block.samples[c][k + j]] += WF_WEIGHT_AT(&block, k + j);
        for (; k < n; k++)
            for (int c = 0; c < WF_CHANNELS; c++)
                tallies[c][0][(uint8_t)block.samples[c][k]] += WF_WEIGHT_AT(&block, k);
    }
    wf_ruler rulers[WF_RULERS];
    wf_make_rulers(state, (uint32_t)bins, begin, rulers);
    wf_sample values[WF_BYTE_VALUES];
    for (int value = 0; value < WF_BYTE_VALUES; value++)
        values[value] = (wf_sample)value;
    for (int c = 0; c < WF_CHANNELS; c++) {
        uint32_t places[WF_BYTE_VALUES];
        for (int first = 0; first < WF_BYTE_VALUES; first += WF_BLOCK)
            wf_place_block(state, &rulers[c % WF_RULERS], c, (uint32_t)bins, values + first, places + first);
        WF_EACH(value, WF_BYTE_VALUES) {
            for (int way = 1; way < WAYS; way++)
                tallies[c][0][value] += tallies[c][way][value];
            ((wf_counter *)table)[(int64_t)places[value] * WF_CHANNELS + c] += tallies[c][0][value];
        }
    }
}
#else
static void wf_enter_items(const void *state, char *table, int64_t bins, int64_t begin, int64_t end) {
    wf_ruler rulers[WF_RULERS];
    wf_make_rulers(state, (uint32_t)bins, begin, rulers);
    wf_counter *copies[WF_COPIES];
    for (int j = 0; j < WF_COPIES; j++)
        copies[j] = wf_copy_at(table, bins, j % wf_copies_of(bins));
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        wf_block block;
        const int n = wf_read_block(state, i, end, &block);
        WF_EACH(c, WF_CHANNELS) {
            uint32_t places[WF_BLOCK];
            wf_place_block(state, &rulers[c % WF_RULERS], c, (uint32_t)bins, block.samples[c], places);
            const int64_t hot = wf_copies_of(bins) > 1 ? WF_NO_BIN : WF_HOT_AMONG(places, n);
            if (hot != WF_NO_BIN)
                WF_EACH(k, WF_BLOCK) {
                    places[k] = places[k] == (uint32_t)hot ? (uint32_t)wf_stand_in(bins, k % WF_STAND_INS) : places[k];
                }
            int k = 0;
            for (; k + 2 * WF_COPIES <= n; k += 2 * WF_COPIES)
                for (int j = 0; j < 2 * WF_COPIES; j++)
                    copies[j % WF_COPIES][(int64_t)places[k + j] * WF_CHANNELS + c] += WF_WEIGHT_AT(&block, k + j);
            for (; k < n; k++)
                copies[0][(int64_t)places[k] * WF_CHANNELS + c] += WF_WEIGHT_AT(&block, k);
            if (hot != WF_NO_BIN)
                wf_join_stand_ins(copies[0] + c, bins, hot);
        }
    }
}
#endif

WF_INLINE void wf_scatter(const wf_state *s, int64_t begin, uint64_t k, int64_t place, int bits, char *records,
                          uint32_t *cursors, int64_t lane) {
    if (__builtin_expect(place < 0, false))
        return;
#if WF_HAS_WEIGHT
    const wf_counter weight = wf_load_weight(s, begin + (int64_t)(k / WF_CHANNELS));
#else
    const wf_counter weight = 1;
#endif
    const int64_t at = (*wf_cursor_of(cursors, place, bits, lane))++;
    wf_write_record(records + at * WF_RECORD_BYTES,
                    (place & ((1 << bits) - 1)) * WF_CHANNELS + (int64_t)(k % WF_CHANNELS), &weight, WF_CARRIED_BYTES);
}

/* The places of an item's channels lie together. */
static void wf_partition_tile(const void *restrict state, const wf_bucketed *partition, int64_t index,
                              int64_t *places) {
    enum { ITEM_BYTES = WF_CHANNELS * WF_RECORD_BYTES };
    const int64_t begin = index * partition->tile_items;
    const int64_t n = wf_least(partition->items - begin, partition->tile_items);
    const uint32_t bins = (uint32_t)partition->bins;
    const int bits = partition->bucket_bits;
    const wf_tile tile = wf_tile_at(partition, index, ITEM_BYTES);
    wf_ruler rulers[WF_RULERS];
    wf_make_rulers(state, bins, begin, rulers);
    for (int64_t i = 0; i < n; i += WF_BLOCK) {
        wf_prefetch_to_write(tile.records + i * ITEM_BYTES, (int64_t)WF_BLOCK * ITEM_BYTES);
        wf_block block;
        const int read = wf_read_block(state, begin + i, begin + n, &block);
        WF_EACH(c, WF_CHANNELS) {
            uint32_t own[WF_BLOCK];
            wf_place_block(state, &rulers[c % WF_RULERS], c, bins, block.samples[c], own);
            for (int k = 0; k < read; k++)
                places[(i + k) * WF_CHANNELS + c] = own[k] < bins ? own[k] : (int64_t)WF_NO_BIN;
        }
    }
    uint32_t *cursors = wf_find_cursors(partition, tile, places, n * WF_CHANNELS);
    WF_FOR_EACH_PLACE(k, lane, n * WF_CHANNELS,
                      wf_scatter(state, begin, k, places[k], bits, tile.records, cursors, lane))
}

/* A record's place is that of a counter. */
static void wf_enter_bucket(const void *state, char *table, const wf_bucketed *partition, int64_t bucket, int64_t begin,
                            int64_t end) {
    wf_counter *counters = (wf_counter *)table;
    for (int64_t tile = begin; tile < end; tile++) {
        const wf_records records = wf_visit_tile(partition, bucket, tile, end, WF_RECORD_BYTES, WF_CHANNELS);
        const int64_t bins = (int64_t)1 << partition->bucket_bits;
        const bool may_be_hot = WF_CHANNELS == 1 && records.count >= WF_BLOCK;
        const int64_t hot = may_be_hot ? wf_hot_place(records.first, records.count, WF_RECORD_BYTES) : WF_NO_BIN;
        for (uint64_t k = 0; k < (uint64_t)records.count; k++) {
            const char *record = records.first + k * WF_RECORD_BYTES;
            wf_counter weight = 1;
            wf_read_carried(record, &weight, WF_CARRIED_BYTES);
            const int64_t place = wf_place_in(record);
            counters[hot == WF_NO_BIN ? place : wf_divert(place, hot, bins, k % WF_STAND_INS)] += weight;
        }
        if (hot != WF_NO_BIN)
            wf_join_stand_ins(counters, bins, hot);
    }
}

static void wf_store_bins(const void *restrict state, const wf_tables *tables, int64_t begin, int64_t end) {
    enum { STEP = WF_BLOCK * 4 / WF_CHANNELS };
    for (; begin < end; begin += STEP) {
        const int64_t n = wf_least(end - begin, STEP), first = tables->first_result + begin;
        wf_tally sums[STEP * WF_CHANNELS];
        memset(sums, 0, n * WF_CHANNELS * sizeof *sums);
        for (int64_t part = 0; part < tables->count; part++)
            WF_EACH(copy, wf_copies_of(tables->bins)) {
                const wf_counter *counters = wf_copy_at(tables->first + part * tables->stride, tables->bins, copy);
                for (int64_t k = 0; k < n * WF_CHANNELS; k++)
                    sums[k] += counters[begin * WF_CHANNELS + k];
            }
        for (int64_t k = 0; k < n; k++)
            wf_store_tallies(state, first + k, sums + k * WF_CHANNELS);
    }
}

WF_ENTRY const wf_table_calls wf_tables_kernel = {
    .bin_bytes = WF_BIN_BYTES,
    .records_per_item = WF_CHANNELS,
    .record_bytes = WF_RECORD_BYTES,
    .least_part = WF_SAMPLE_BYTES == 1 ? 128 << 10 : 32 << 10,
    .copied_bins = WF_COPIED_BINS,
    .in_any_order = !WF_REAL_TALLY,
    .clear = wf_clear,
    .enter_items = wf_enter_items,
    .partition = wf_partition_tile,
    .enter_bucket = wf_enter_bucket,
    .store = wf_store_bins,
};
