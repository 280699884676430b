/* Slots carry an item from one block to others. Each 8-byte word holds 4 bytes of the item beside a tag, so an item of
 * any width is whole once its tags agree, and no fence is needed. The slots of a group are interleaved, two words at a
 * time, which lets a warp read them in few sectors. A zeroed slot is empty, and gets each tag at most once. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/total.cuh"
#include "kernels/cuda/block/warp.cuh"

enum wf_tag { WF_EMPTY, WF_TOTAL, WF_PREFIX };
enum { WF_SLOT_PAIRS = (WF_TOTAL_WORDS + 1) / 2, WF_SLOT_STEP = 2, WF_PAIR_STEP = WF_SLOT_STEP * WF_GROUP };

WF_INLINE uint64_t *wf_slot(char *slots, uint32_t index) {
    return (uint64_t *)slots + (size_t)(index / WF_GROUP) * (WF_PAIR_STEP * WF_SLOT_PAIRS) +
           index % WF_GROUP * WF_SLOT_STEP;
}

/* For a warp, well ahead of posting: a slot that had left L2 would keep its readers waiting for memory. */
WF_INLINE void wf_warm_slot(const uint64_t *slot) {
    if (wf_lane() < WF_SLOT_PAIRS)
        wf_prefetch_line(slot + wf_lane() * WF_PAIR_STEP);
}

WF_INLINE void wf_post(uint64_t *slot, const wf_total &item, wf_tag tag) {
    const wf_words words = wf_words_of(item);
    WF_UNROLL_WORDS
    for (int k = 0; k < WF_SLOT_PAIRS; k++)
        wf_post_words(slot + k * WF_PAIR_STEP, (uint64_t)tag << 32 | words.word[2 * k],
                      (uint64_t)tag << 32 | words.word[2 * k + 1]);
}

/* `item` means nothing if the result is WF_EMPTY. */
WF_INLINE wf_tag wf_peek(const uint64_t *slot, wf_words *item) {
    uint32_t common = ~0U; /* the tags share no bit */
    WF_UNROLL_WORDS
    for (int k = 0; k < WF_SLOT_PAIRS; k++) {
        uint64_t first, second;
        wf_peek_words(slot + k * WF_PAIR_STEP, &first, &second);
        item->word[2 * k] = (uint32_t)first;
        item->word[2 * k + 1] = (uint32_t)second;
        common &= (uint32_t)(first >> 32) & (uint32_t)(second >> 32);
    }
    return (wf_tag)common;
}
