/* Sorts of a few entries, from one buffer to another. An entry's place is the number of lesser keys, and of equal ones
 * before it. Counting those is quadratic, but runs in vectors and has no branch on the keys. */
#pragma once
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/order_calls.h"

#define WF_RANKS (WF_IMAGE_BITS && WF_IMAGE_BITS <= 64)

#if WF_RANKS
#include "kernels/cpu/sort/method.h"

enum {
    WF_RANK_LANES = 64 / sizeof(wf_image),
    WF_MOST_RANKED =
        WF_PACKS_WORDS && WF_WORD_LANES > 4 ? 32 : 6 * WF_RANK_LANES, /* past which the next method is faster */
    WF_FEW_RANKED = 4
};

/* Signed, as AVX2's comparisons are. */
typedef __typeof__(__builtin_choose_expr(sizeof(wf_image) == 4, 0, 0L)) wf_rank;
typedef wf_rank wf_ranks __attribute__((vector_size(32)));

WF_INLINE wf_rank wf_signed_image(wf_item key) {
    return (wf_rank)(wf_image_of(key) ^ ~(~(wf_image)0 >> 1));
}

WF_INLINE void wf_rank_few(wf_buffer from, wf_buffer to, int n) {
    wf_image images[WF_FEW_RANKED];
    int places[WF_FEW_RANKED] = {0, 1, 2, 3};
    for (int i = 0; i < WF_FEW_RANKED; i++)
        images[i] = i < n ? wf_image_of(wf_keys(from)[i]) : ~(wf_image)0;
    for (int i = 0; i < WF_FEW_RANKED; i++) {
        for (int j = i + 1; j < WF_FEW_RANKED; j++) {
            places[i] += images[j] < images[i];
            places[j] -= images[j] < images[i];
        }
    }
    for (int i = 0; i < WF_FEW_RANKED && i < n; i++)
        wf_put(to, places[i], wf_get(from, i));
}

WF_OUTLINE void wf_rank_sort(wf_buffer from, wf_buffer to, int n) {
    union {
        wf_rank each[WF_MOST_RANKED];
        wf_ranks vectors[2 * WF_MOST_RANKED / WF_RANK_LANES];
    } images, lesser;
    WF_VECTOR_LOOP
    for (int i = 0; i < n; i++)
        images.each[i] = wf_signed_image(wf_keys(from)[i]);
    for (int v = 0; v * WF_RANK_LANES < 2 * n; v += 2) {
        wf_ranks low = {0}, high = {0};
#pragma GCC unroll 4
        for (int j = 0; j < n; j++) {
            low -= images.vectors[v] > images.each[j];
            high -= images.vectors[v + 1] > images.each[j];
        }
        lesser.vectors[v] = low;
        lesser.vectors[v + 1] = high;
    }
    uint8_t equals[WF_MOST_RANKED];
    for (int i = 0; i < WF_MOST_RANKED; i += 16) /* as one memset this may become a slow string instruction */
        memset(equals + i, 0, 16);
    WF_VECTOR_LOOP
    for (int i = 0; i < n; i++)
        wf_put(to, lesser.each[i] + equals[lesser.each[i]]++, wf_get(from, i));
}
#endif
