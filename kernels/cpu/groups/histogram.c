/* A block of items is placed by vector loops, and then added to a table. */
#include "kernels/common/bins.h"
#include "kernels/common/ruler.h"
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/groups/histogram_table.h"

enum { WF_BLOCK = 128 };

typedef struct wf_block {
    const wf_sample *samples[WF_CHANNELS]; /* in the input, or else in `room` */
    wf_sample room[WF_CHANNELS][WF_BLOCK];
    wf_tally weights[WF_BLOCK];
} wf_block;

#if WF_HAS_WEIGHT
#define WF_WEIGHT_AT(block, k) (block)->weights[k]
#else
#define WF_WEIGHT_AT(block, k) 1
#endif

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
WF_INLINE int wf_read_block(const wf_state *s, int64_t i, int64_t end, wf_block *restrict block) {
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

/* For any table, and any number as the bin. */
WF_INLINE void wf_add_one(const wf_table *table, uint32_t bin, int channel, wf_tally amount) {
    const int64_t at = (int64_t)bin * WF_CHANNELS + channel;
    if (bin >= table->bins)
        return;
    if (table->total_bytes == sizeof(wf_tally))
        ((wf_tally *)table->totals)[at] += amount;
    else
        ((uint32_t *)table->totals)[at] += (uint32_t)amount;
}

#if WF_SAMPLE_BYTES == 1
/* Bytes are counted by their values, and only those are placed. */
static void wf_count_range(wf_state_pointer s, int64_t begin, int64_t end, const wf_table *table) {
    enum { WAYS = WF_CHANNELS > 2 ? 1 : WF_COPIES };
    wf_tally tallies[WF_CHANNELS][WAYS][WF_BYTE_VALUES + 8] = {0}; /* padded, so that copies differ in cache set */
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        wf_block block;
        const int n = wf_read_block(s, i, end, &block);
        int k = 0;
        for (; k + WF_COPIES <= n; k += WF_COPIES)
            for (int j = 0; j < WF_COPIES; j++)
                for (int c = 0; c < WF_CHANNELS; c++)
                    tallies[c][j % WAYS][(uint8_t)block.samples[c][k + j]] += WF_WEIGHT_AT(&block, k + j);
        for (; k < n; k++)
            for (int c = 0; c < WF_CHANNELS; c++)
                tallies[c][0][(uint8_t)block.samples[c][k]] += WF_WEIGHT_AT(&block, k);
    }
    const uint32_t bins = (uint32_t)table->bins;
    if (begin == 0)
        wf_check_edges(s, bins, 0, 1);
    for (int c = 0; c < WF_CHANNELS; c++) {
        const wf_ruler ruler = wf_make_ruler(s, c, bins);
        WF_EACH(value, WF_BYTE_VALUES) {
            for (int way = 1; way < WAYS; way++)
                tallies[c][0][value] += tallies[c][way][value];
            wf_add_one(table, wf_place_one(s, ruler, c, bins, (wf_sample)value), c, tallies[c][0][value]);
        }
    }
}
#else
/* For a thread's own table, and a whole block. */
WF_INLINE void wf_add_block(const wf_table *table, uint32_t *restrict places, int channel, const wf_block *block) {
    wf_tally *copies[WF_COPIES];
    for (int j = 0; j < WF_COPIES; j++)
        copies[j] = (wf_tally *)(table->totals + j * table->copy_bytes) + channel;
    WF_EACH(k, WF_BLOCK) {
        places[k] = wf_at_most(places[k], (uint32_t)table->bins);
    }
    for (int k = 0; k < WF_BLOCK; k += 2 * WF_COPIES)
        for (int j = 0; j < 2 * WF_COPIES; j++)
            copies[j % WF_COPIES][(int64_t)places[k + j] * WF_CHANNELS] += WF_WEIGHT_AT(block, k + j);
}

static void wf_count_range(wf_state_pointer s, int64_t begin, int64_t end, const wf_table *given) {
    const wf_table table = *given;
    const uint32_t bins = (uint32_t)table.bins;
    if (begin == 0)
        wf_check_edges(s, bins, 0, 1);
    wf_ruler rulers[WF_RULERS];
    for (int c = 0; c < WF_RULERS; c++)
        rulers[c] = wf_make_ruler(s, c, bins);
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        wf_block block;
        const int n = wf_read_block(s, i, end, &block);
        WF_EACH(c, WF_CHANNELS) {
            const wf_ruler ruler = rulers[c % WF_RULERS];
            if (table.is_output || ruler.is_odd) {
                for (int k = 0; k < n; k++)
                    wf_add_one(&table, wf_place_one(s, ruler, c, bins, block.samples[c][k]), c,
                               WF_WEIGHT_AT(&block, k));
                continue;
            }
            uint32_t places[WF_BLOCK];
            wf_place(s, ruler, c, bins, block.samples[c], places, WF_BLOCK);
            if (n == WF_BLOCK)
                wf_add_block(&table, places, c, &block);
            else
                for (int k = 0; k < n; k++)
                    wf_add_one(&table, places[k], c, WF_WEIGHT_AT(&block, k));
        }
    }
}
#endif

/* Stores the sums over `n` tables or copies, which lie `stride` bytes apart. */
static void wf_store_range(wf_state_pointer s, int64_t begin, int64_t end, const char *tables, int64_t n,
                           int64_t stride) {
    for (int64_t bin = begin; bin < end; bin++) {
        wf_tally sums[WF_CHANNELS] = {0};
        for (int64_t t = 0; t < n; t++)
            for (int c = 0; c < WF_CHANNELS; c++)
                sums[c] += ((const wf_tally *)(tables + t * stride))[bin * WF_CHANNELS + c];
        wf_store_tallies(s, bin, sums);
    }
}

WF_ENTRY const struct {
    __typeof__(wf_count_range) *count;
    __typeof__(wf_store_range) *store;
} wf_histogram_kernel = {wf_count_range, wf_store_range};
