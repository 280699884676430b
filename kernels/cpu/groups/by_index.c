/* Reduce by index: the steps that engines/cpu/groups/tables.c puts together. An item is loaded only if its index names
 * a result. */
#include "kernels/common/bin_of.h"
#include "kernels/cpu/groups/bin_table.h"
#include "kernels/cpu/groups/partition.h"

enum { WF_BLOCK = 64, WF_EIGHTH = WF_BLOCK / WF_STAND_INS };

/* What a record holds of its item. */
#if WF_CARRIES_POSITIONS
typedef uint32_t wf_carried;
#define wf_carry(s, tile_begin, k) (uint32_t)(k)
#define wf_item_carried(s, tile_begin, carried) wf_load(s, (tile_begin) + (carried))
#elif defined(WF_STAGES_NARROW)
typedef wf_given wf_carried;
#define wf_carry(s, tile_begin, k) wf_read_given(s, (tile_begin) + (k), false, NULL, 0)
#define wf_item_carried(s, tile_begin, carried) wf_widen(s, carried)
#else
typedef wf_item wf_carried;
#define wf_carry(s, tile_begin, k) wf_load(s, (tile_begin) + (k))
#define wf_item_carried(s, tile_begin, carried) (carried)
#endif
enum { WF_RECORD_BYTES = sizeof(uint16_t) + sizeof(wf_carried) };

/* In a loop that has branches, GCC reads the state again for each item, but not a copy of it. */
#define WF_STATE_IN_REGISTERS(name, s) \
    const wf_state name##_copy = *(s), *const name = sizeof(wf_state) <= 256 ? &name##_copy : (s)

WF_INLINE int64_t wf_place_of(const wf_state *s, wf_bin given, int64_t bins) {
    const uint64_t bin = wf_bin_of(s, given, bins);
    return bin < (uint64_t)bins ? (int64_t)bin : WF_NO_BIN;
}

/* The bins of the `n` items from `i`, at most a block. True if that is whole and dense, and has no item to skip. */
WF_OUTLINE bool wf_place_block(wf_state_pointer s, int64_t i, int n, int64_t bins, int64_t *restrict places) {
    if (n < WF_BLOCK || !wf_in_is_dense(s)) {
        WF_VECTOR_LOOP
        for (int k = 0; k < n; k++)
            places[k] = wf_place_of(s, wf_load_bin(s, i + k), bins);
        return false;
    }
    const wf_in_pack in = wf_in_at(s, i);
    wf_prefetch(s, i, WF_BLOCK);
    WF_STATE_IN_REGISTERS(own, s);
    int64_t signs = 0;
    WF_VECTOR_LOOP
    for (int k = 0; k < WF_BLOCK; k++) {
        places[k] = (int64_t)wf_load_bin_packed(own, i + k, &in, k);
        signs |= places[k] | (bins - 1 - places[k]);
    }
    if (signs < 0)
        for (int k = 0; k < WF_BLOCK; k++)
            places[k] = wf_place_of(s, (wf_bin)places[k], bins);
    return signs >= 0;
}

static void wf_clear(const void *state, char *memory, int64_t bins) {
    wf_clear_bins(state, wf_table_at(memory, bins), 0, bins + WF_SPARE_BINS);
}

WF_OUTLINE void wf_join_stand_ins(wf_state_pointer s, char *memory, int64_t bins, int64_t hot) {
    const wf_table table = wf_table_at(memory, bins);
    for (int eighth = 0; eighth < WF_STAND_INS; eighth++)
        wf_join(s, table, hot, table, wf_stand_in(bins, eighth));
    wf_clear_bins(s, table, wf_stand_in(bins, 0), wf_stand_in(bins, WF_STAND_INS));
}

static void wf_enter_items(const void *restrict state, char *memory, int64_t bins, int64_t begin, int64_t end) {
    wf_state_pointer s = state;
    const wf_table table = wf_table_at(memory, bins);
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        const int n = (int)wf_least(end - i, WF_BLOCK);
        int64_t places[WF_BLOCK];
        const bool is_plain = wf_place_block(s, i, n, bins, places);
        const int64_t hot = n < WF_BLOCK ? WF_NO_BIN : WF_HOT_AMONG(places, n);
        if (hot != WF_NO_BIN)
            for (int k = 0; k < WF_BLOCK; k++)
                places[k] = wf_divert(places[k], hot, bins, k / WF_EIGHTH);
        if (is_plain) {
            const wf_in_pack in = wf_in_at(s, i);
#pragma GCC unroll 4
            for (int k = 0; k < WF_BLOCK; k++)
                wf_enter(s, table, places[k], wf_load_packed(s, i + k, &in, k));
        } else {
            for (int k = 0; k < n; k++)
                if (__builtin_expect(places[k] >= 0, true))
                    wf_enter(s, table, places[k], wf_load(s, i + k));
        }
        if (hot != WF_NO_BIN)
            wf_join_stand_ins(s, memory, bins, hot);
    }
}

WF_INLINE void wf_scatter(const wf_state *s, int64_t begin, int64_t k, int64_t place, int bits, char *records,
                          uint32_t *cursors, int64_t lane) {
    if (__builtin_expect(place < 0, false))
        return;
    const wf_carried carried = wf_carry(s, begin, k);
    const int64_t at = (*wf_cursor_of(cursors, place, bits, lane))++;
    wf_write_record(records + at * WF_RECORD_BYTES, place & ((1 << bits) - 1), &carried, sizeof carried);
}

static void wf_partition_tile(const void *restrict state, const wf_bucketed *partition, int64_t index,
                              int64_t *places) {
    wf_state_pointer s = state;
    const int64_t begin = index * partition->tile_items;
    const int64_t n = wf_least(partition->items - begin, partition->tile_items);
    const int bits = partition->bucket_bits;
    const wf_tile tile = wf_tile_at(partition, index, WF_RECORD_BYTES);
    for (int64_t k = 0; k < n; k += WF_BLOCK) {
        wf_prefetch_to_write(tile.records + k * WF_RECORD_BYTES, (int64_t)WF_BLOCK * WF_RECORD_BYTES);
        wf_place_block(s, begin + k, (int)wf_least(n - k, WF_BLOCK), partition->bins, places + k);
    }
    uint32_t *cursors = wf_find_cursors(partition, tile, places, n);
    WF_STATE_IN_REGISTERS(own, s);
    WF_FOR_EACH_PLACE(k, lane, n, wf_scatter(own, begin, k, places[k], bits, tile.records, cursors, lane))
}

static void wf_enter_bucket(const void *restrict state, char *memory, const wf_bucketed *partition, int64_t bucket,
                            int64_t begin, int64_t end) {
    wf_state_pointer s = state;
    const int64_t bins = (int64_t)1 << partition->bucket_bits;
    const wf_table table = wf_table_at(memory, bins);
    for (int64_t tile = begin; tile < end; tile++) {
        const wf_records records = wf_visit_tile(partition, bucket, tile, end, WF_RECORD_BYTES, 1);
        for (int64_t done = 0; done < records.count; done += WF_BLOCK) {
            const char *record = records.first + done * WF_RECORD_BYTES;
            const int n = (int)wf_least(records.count - done, WF_BLOCK);
            const int64_t hot = n < WF_BLOCK ? WF_NO_BIN : wf_hot_place(record, n, WF_RECORD_BYTES);
            for (int k = 0; k < n; k++, record += WF_RECORD_BYTES) {
                wf_carried carried;
                wf_read_carried(record, &carried, sizeof carried);
                wf_enter(s, table, wf_divert(wf_place_in(record), hot, bins, k / WF_EIGHTH),
                         wf_item_carried(s, tile * partition->tile_items, carried));
            }
            if (hot != WF_NO_BIN)
                wf_join_stand_ins(s, memory, bins, hot);
        }
    }
}

static void wf_store_bins(const void *restrict state, const wf_tables *tables, int64_t begin, int64_t end) {
    wf_state_pointer s = state;
    const wf_table table = wf_table_at(tables->first, tables->bins);
    for (int64_t part = 1; part < tables->count; part++) {
        const wf_table later = wf_table_at(tables->first + part * tables->stride, tables->bins);
        WF_INDEPENDENT
        for (int64_t bin = begin; bin < end; bin++)
            wf_join(s, table, bin, later, bin);
    }
    const int64_t first = tables->first_result;
    for (int64_t bin = begin; bin < end; bin++) {
        wf_store(s, first + bin, wf_result(s, table, bin));
#ifdef WF_HAS_LENGTH
        wf_store_length(s, first + bin, table.slots[bin].length);
#endif
    }
}

WF_ENTRY const wf_table_calls wf_tables_kernel = {
    .bin_bytes = sizeof(wf_slot) + WF_MARK_BYTES,
    .records_per_item = 1,
    .record_bytes = WF_RECORD_BYTES,
    .least_part = 16384,
    .in_any_order = WF_EXACT,
    .clear = wf_clear,
    .enter_items = wf_enter_items,
    .partition = wf_partition_tile,
    .enter_bucket = wf_enter_bucket,
    .store = wf_store_bins,
};
