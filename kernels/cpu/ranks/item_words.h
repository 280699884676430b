/* Items as words that sort as they do, and that give their bits back. A skipped item becomes the greatest word, which
 * leaves the ranks of the others as they were. */
#pragma once
#include "kernels/common/quantiles.h"
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/word_vectors.h"

#if WF_ITEM_IS_REAL
#if WF_ITEM_BYTES == 2
typedef int16_t wf_item_bits;
#else
typedef wf_word wf_item_bits;
#endif
#define WF_MAGNITUDE ((wf_word)(~0UL >> (65 - 8 * WF_ITEM_BYTES)))

/* Its own inverse. */
WF_INLINE wf_word wf_mirror_negative(wf_word bits) {
    return bits ^ (bits < 0 ? WF_MAGNITUDE : 0);
}

WF_INLINE wf_word wf_word_of_item(wf_item item) {
    wf_item_bits bits;
    memcpy(&bits, &item, sizeof bits);
    return wf_mirror_negative(bits);
}

WF_INLINE wf_item wf_item_of_word(wf_word word) {
    const wf_item_bits bits = (wf_item_bits)wf_mirror_negative(word);
    wf_item item;
    memcpy(&item, &bits, sizeof item);
    return item;
}

WF_INLINE bool wf_is_nan(wf_item item) {
    return (wf_mirror_negative(wf_word_of_item(item)) & WF_MAGNITUDE) > WF_INFINITY_BITS;
}
#else
WF_INLINE wf_word wf_word_of_item(wf_item item) {
    return wf_word_of(wf_image_of(item));
}

WF_INLINE wf_item wf_item_of_word(wf_word word) {
    return (wf_item)(wf_unsigned_of(word) - wf_image_of(0));
}

WF_INLINE bool wf_is_nan(wf_item item) {
    return false;
}
#endif

/* What was met on the way. The members are as wide as words, so that loops make vectors of them. */
typedef struct wf_census {
    wf_unsigned_word skipped, has_nan;
} wf_census;

WF_INLINE wf_word wf_count_in(wf_census *census, wf_item item, bool is_present) {
    census->skipped += !is_present;
    census->has_nan |= is_present & wf_is_nan(item);
    return is_present ? wf_word_of_item(item) : WF_GREATEST_WORD;
}

WF_INLINE wf_word wf_word_at(const wf_state *s, int64_t i, wf_census *census) {
    const wf_item item = wf_load(s, i);
    return wf_count_in(census, item, wf_is_present(s, i, item));
}

/* Of `n` items that lie `step` apart. */
WF_OUTLINE wf_census wf_read_words(wf_state_pointer s, int64_t first, int64_t step, int n, wf_word *restrict words) {
    wf_census census = {0};
    if (WF_OF_COLUMNS || !wf_in_is_dense(s)) {
        for (int j = 0; j < n; j++)
            words[j] = wf_word_at(s, first + j * step, &census);
        return census;
    }
    const wf_in_pack in = wf_in_at(s, first);
    WF_VECTOR_LOOP
    for (int j = 0; j < n; j++) {
        const wf_item item = wf_load_packed(s, first + j, &in, j);
        words[j] = wf_count_in(&census, item, wf_is_present_in_pack(s, first + j, item, &in, j));
    }
    return census;
}
