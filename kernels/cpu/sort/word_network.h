/* Sorts up to 16 vectors of words in registers, by Batcher's networks ("Sorting networks and their applications").
 *
 * The vectors are the rows of a matrix that is sorted column after column, since most comparisons are then between
 * whole vectors. Only the loops over rows are unrolled, which keeps the code quick to compile. */
#pragma once
#include "kernels/cpu/sort/word_vectors.h"

enum { WF_NETWORK_ROWS = 16, WF_NETWORK_WORDS = WF_NETWORK_ROWS * WF_WORD_LANES };

/* Where a function has `reals`, that constant says whether the rows stand as those. */
#if WF_WORD_LANES == 4 && defined(WF_NUMBERS_ALONE) && WF_NUMBERS_ALONE
#include "kernels/cpu/sort/real_words.h"
#define WF_COMPARES_REALS 1
#define WF_ORDER(i, j) (reals ? wf_order_reals(rows + (i), rows + (j)) : wf_order_words(rows + (i), rows + (j)))
#else
#define WF_COMPARES_REALS 0
#define WF_ORDER(i, j) wf_order_words(rows + (i), rows + (j))
#endif

/* The odd-even merge of 2, 4, 8 or 16 rows from `i`, that lie `d` apart, and the sorts made of those. */
#define WF_MERGE_2(i, d) WF_ORDER(i, (i) + (d))
#define WF_MERGE_4(i, d) WF_MERGE_2(i, 2 * (d)), WF_MERGE_2((i) + (d), 2 * (d)), WF_MERGE_2((i) + (d), d)
#define WF_MERGE_8(i, d)                                                                                            \
    WF_MERGE_4(i, 2 * (d)), WF_MERGE_4((i) + (d), 2 * (d)), WF_MERGE_2((i) + (d), d), WF_MERGE_2((i) + 3 * (d), d), \
        WF_MERGE_2((i) + 5 * (d), d)
#define WF_MERGE_16                                                                                     \
    WF_MERGE_8(0, 2), WF_MERGE_8(1, 2), WF_ORDER(1, 2), WF_ORDER(3, 4), WF_ORDER(5, 6), WF_ORDER(7, 8), \
        WF_ORDER(9, 10), WF_ORDER(11, 12), WF_ORDER(13, 14)
#define WF_SORT_4(i) WF_MERGE_2(i, 1), WF_MERGE_2((i) + 2, 1), WF_MERGE_4(i, 1)
#define WF_SORT_8(i) WF_SORT_4(i), WF_SORT_4((i) + 4), WF_MERGE_8(i, 1)

WF_INLINE void wf_sort_columns(wf_word_vector *rows, int height, bool reals) {
    if (height == 2)
        WF_MERGE_2(0, 1);
    if (height == 4)
        WF_SORT_4(0);
    if (height >= 8)
        WF_SORT_8(0);
    if (height == 16)
        WF_SORT_8(8), WF_MERGE_16;
}

#if WF_WORD_LANES > 1
WF_INLINE void wf_order_rows_apart(wf_word_vector *rows, int height, bool reals, int distance) {
    const int pairs = distance < height ? height / 2 : 0;
    WF_UNROLLED
    for (int pair = 0; pair < pairs; pair++) {
        const int row = pair + (pair & -distance);
        WF_ORDER(row, row + distance);
    }
}

/* Sorts each column that is bitonic. */
WF_INLINE void wf_order_rows(wf_word_vector *rows, int height, bool reals) {
    wf_order_rows_apart(rows, height, reals, 8);
    wf_order_rows_apart(rows, height, reals, 4);
    wf_order_rows_apart(rows, height, reals, 2);
    wf_order_rows_apart(rows, height, reals, 1);
}

/* The bitonic merge of each two sorted runs of `width` columns. */
WF_INLINE void wf_merge_columns(wf_word_vector *rows, int height, wf_word width) {
    const wf_word_vector mirror = wf_lane_numbers() ^ (wf_word)(2 * width - 1);
    WF_UNROLLED
    for (int row = 0; row < (height + 1) / 2; row++) {
        const wf_word_vector top = rows[row], bottom = rows[height - 1 - row];
        rows[row] = wf_greater_words_at(width, top, wf_pick_lanes(mirror, bottom));
        rows[height - 1 - row] = wf_greater_words_at(width, bottom, wf_pick_lanes(mirror, top));
    }
    WF_ROLLED
    for (wf_word distance = width >> 1; distance; distance >>= 1) {
        const wf_word_vector partner = wf_lane_numbers() ^ distance;
        WF_UNROLLED
        for (int row = 0; row < height; row++)
            rows[row] = wf_greater_words_at(distance, rows[row], wf_pick_lanes(partner, rows[row]));
    }
    wf_order_rows(rows, height, false);
}

/* Puts the words, as read column after column, in the order of memory. */
WF_INLINE void wf_transpose_words(wf_word_vector *rows, int height) {
    WF_ROLLED
    for (int done = 1; done < height; done *= 2) {
        wf_word_vector mixed[WF_NETWORK_ROWS];
        WF_UNROLLED
        for (int row = 0; row < height; row++)
            mixed[row] = wf_interleaved_words(rows[row / 2], rows[row / 2 + height / 2], row % 2);
        WF_UNROLLED
        for (int row = 0; row < height; row++)
            rows[row] = mixed[row];
    }
}
#endif

/* Any lanes past the first `n` words hold the greatest. */
WF_INLINE void wf_sort_rows(wf_word_vector *rows, int n, int height) {
    wf_sort_columns(rows, height, false);
#if WF_WORD_LANES > 1
    const int columns = height > 1 ? WF_WORD_LANES : n;
    WF_ROLLED
    for (int width = 1; width < columns; width *= 2)
        wf_merge_columns(rows, height, (wf_word)width);
    wf_transpose_words(rows, height);
#endif
}

/* The words fill more than half of the rows. */
WF_INLINE wf_word_vector wf_load_row(const wf_word *from, int n, int height, int row, wf_word padding) {
    const int64_t at = (int64_t)row * WF_WORD_LANES;
    return row < height / 2 ? wf_load_words(from + at)
                            : wf_load_first_words(from + at, n - (int)at, wf_every_lane(padding));
}

WF_INLINE void wf_store_row(wf_word *to, int n, int height, int row, wf_word_vector words) {
    const int64_t at = (int64_t)row * WF_WORD_LANES;
    if (row < height / 2)
        wf_store_words(to + at, words);
    else
        wf_store_first_words(to + at, n - (int)at, words);
}

WF_INLINE void wf_sort_in_rows(wf_word *words, int n, int height) {
    wf_word_vector rows[WF_NETWORK_ROWS];
    WF_UNROLLED
    for (int row = 0; row < height; row++)
        rows[row] = wf_load_row(words, n, height, row, WF_GREATEST_WORD);
    wf_sort_rows(rows, n, height);
    WF_UNROLLED
    for (int row = 0; row < height; row++)
        wf_store_row(words, n, height, row, rows[row]);
}

#if WF_COMPARES_REALS
/* As wf_merge_columns, but with a constant width, since instructions that take their lanes from a register are slow. */
WF_INLINE void wf_merge_real_columns(wf_word_vector *rows, int width) {
    WF_UNROLLED
    for (int row = 0; row < WF_NETWORK_ROWS / 2; row++)
        wf_order_mirrored_reals(rows + row, rows + WF_NETWORK_ROWS - 1 - row, width);
    WF_UNROLLED
    for (int row = 0; row < WF_NETWORK_ROWS; row++)
        if (width == 2)
            wf_order_mirrored_reals(rows + row, rows + row, 1);
    wf_order_rows(rows, WF_NETWORK_ROWS, true);
}

/* For the tallest matrix. Gives whether the words could stand as reals. */
WF_OUTLINE bool wf_sort_as_reals(wf_word *words, int n) {
    const wf_word bias = wf_bias_of(words[0]), greatest = words[0] | WF_LOWER_BITS;
    wf_word_vector rows[WF_NETWORK_ROWS], varying = {0};
    WF_UNROLLED
    for (int row = 0; row < WF_NETWORK_ROWS; row++) {
        const wf_word_vector loaded = wf_load_row(words, n, WF_NETWORK_ROWS, row, greatest);
        varying |= loaded ^ greatest;
        rows[row] = loaded + bias;
    }
    if (wf_lanes_at_most((varying & ~WF_LOWER_BITS) != 0, wf_every_lane(-1)))
        return false;
    wf_sort_columns(rows, WF_NETWORK_ROWS, true);
    wf_merge_real_columns(rows, 1);
    wf_merge_real_columns(rows, 2);
    WF_UNROLLED
    for (int row = 0; row < WF_NETWORK_ROWS; row++)
        wf_store_row(words, n, WF_NETWORK_ROWS, row, wf_column_of(rows + row % 4 * 4, row / 4) - bias);
    return true;
}
#endif

/* At most WF_NETWORK_WORDS. */
WF_OUTLINE void wf_sort_by_network(wf_word *words, int n) {
#if WF_COMPARES_REALS
    if (n > 8 * WF_WORD_LANES && wf_sort_as_reals(words, n))
        return;
#endif
    if (n > 8 * WF_WORD_LANES)
        wf_sort_in_rows(words, n, 16);
    else if (n > 4 * WF_WORD_LANES)
        wf_sort_in_rows(words, n, 8);
    else if (n > 2 * WF_WORD_LANES)
        wf_sort_in_rows(words, n, 4);
    else if (n > WF_WORD_LANES)
        wf_sort_in_rows(words, n, 2);
    else
        wf_sort_in_rows(words, n, 1);
}
