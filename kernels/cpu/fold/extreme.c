/* Arg-min and arg-max of one array of numbers of up to 32 bits. Each gets an integer score, so that a block's best
 * score, and then its first place, are reductions that compilers vectorise. The second is needed only where the best so
 * far is beaten. */
#include "kernels/cpu/block/arrays.h"

typedef __typeof__(((wf_item *)0)->field_0) wf_number;
#define WF_NAME_ALONE(name, type, hint) name
#define WF_ARRAY WF_IN_ARRAYS(WF_NAME_ALONE)
enum { WF_BLOCK = 256, WF_INFINITY_BITS = 0x7F800000 };

/* The highest wins. Zeros of either sign tie, and NaNs beat all. */
WF_INLINE int32_t wf_score_of(wf_number x) {
#if WF_NUMBER_IS_REAL
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    /* Masks, since GCC would turn choices into branches that keep the loops scalar. */
    const int32_t magnitude = bits & INT32_MAX, negative = bits >> 31, nan = (WF_INFINITY_BITS - magnitude) >> 31;
    const int32_t rising = (magnitude ^ negative) - negative;
    return ((WF_SEEKS_LEAST ? -rising : rising) & ~nan) | (INT32_MAX & nan);
#else
    const int32_t rising = _Generic(x, uint32_t : (int32_t)x ^ INT32_MIN, default : (int32_t)x);
    return WF_SEEKS_LEAST ? ~rising : rising;
#endif
}

/* In the array itself, or else copied to `room`. */
WF_INLINE const wf_number *wf_view_block(const wf_state *s, int64_t i, int n, wf_number *restrict room) {
    const wf_number *first = (const wf_number *)(s->WF_ARRAY.data + i * s->WF_ARRAY.stride);
    if (wf_in_is_dense(s))
        return first;
#pragma GCC unroll 8
    for (int j = 0; j < n; j++)
        room[j] = *(const volatile wf_number *)((const char *)first + j * s->WF_ARRAY.stride); /* a gather is slower */
    return room;
}

WF_INLINE int32_t wf_best_score(const wf_number *numbers, int n) {
    int32_t best = INT32_MIN;
    WF_VECTOR_LOOP
    for (int j = 0; j < n; j++) {
        const int32_t score = wf_score_of(numbers[j]);
        best = score > best ? score : best;
    }
    return best;
}

WF_INLINE int wf_first_with_score(const wf_number *numbers, int n, int32_t score) {
    int first = WF_BLOCK;
    WF_VECTOR_LOOP
    for (int j = 0; j < n; j++) {
        const int place = wf_score_of(numbers[j]) == score ? j : WF_BLOCK;
        first = place < first ? place : first;
    }
    return first;
}

/* The range is not empty. */
static void wf_search_range(wf_state_pointer s, int64_t begin, int64_t end, wf_item *winner) {
    int64_t best = INT64_MIN;
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        const int n = (int)wf_least(end - i, WF_BLOCK);
        wf_number room[WF_BLOCK];
        const wf_number *numbers = wf_view_block(s, i, n, room);
        const int32_t score = wf_best_score(numbers, n);
        if (score > best) {
            const int first = wf_first_with_score(numbers, n, score);
            *winner = (wf_item){numbers[first], i + first};
            best = score;
        }
    }
}

/* Stores the result, given the winners of `n` successive ranges. */
static void wf_store_winner(wf_state_pointer s, wf_item *winners, int64_t n) {
    wf_item result = n ? winners[0] : wf_init(s);
    for (int64_t k = 1; k < n; k++)
        if (wf_score_of(winners[k].field_0) > wf_score_of(result.field_0))
            result = winners[k];
    wf_store(s, 0, result);
}

WF_ENTRY const struct {
    __typeof__(wf_search_range) *range;
    __typeof__(wf_store_winner) *finish;
} wf_reduce_kernel = {wf_search_range, wf_store_winner};
