/* A number's code is a word of its size that sorts as it does. It keeps all the number's bits, so the order of equal
 * codes cannot show. Only reals have different codes for equal keys: the two zeros, and the NaNs. A sort saves those
 * ties in the input's order, and puts them back. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/word_vectors.h"

/* The bits of a real's fraction, which are also the number of its NaNs of one sign. 0 for an integer. */
#define WF_FRACTION                                                                             \
    ((wf_word) _Generic(*(wf_item *)0, wf_bf16 : 0x7F, wf_f16 : 0x3FF, float : 0x7FFFFF, double \
                        : (1L << 52) - 1, default : 0))

/* The bits that the kind of integer and the direction turn over. */
WF_INLINE wf_word wf_flipped_bits(void) {
    return wf_word_of((wf_unsigned_word)wf_image_of((wf_item){0}));
}

WF_INLINE wf_word_vector wf_by_sign(wf_word_vector bits) {
    return bits ^ (bits >> (8 * WF_WORD_BYTES - 1) & WF_GREATEST_WORD);
}

/* The subtraction takes the negative NaNs from the bottom round to the top. */
WF_INLINE wf_word_vector wf_encoded(wf_word_vector bits) {
    return (WF_FRACTION ? wf_by_sign(bits) - WF_FRACTION : bits) ^ wf_flipped_bits();
}

WF_INLINE wf_word_vector wf_decoded(wf_word_vector codes) {
    codes ^= wf_flipped_bits();
    return WF_FRACTION ? wf_by_sign(codes + WF_FRACTION) : codes;
}

typedef struct wf_code_span {
    wf_word least, greatest;
} wf_code_span;

enum { WF_KINDS_OF_TIES = 2 };

/* The codes of the zeros, and of the NaNs. */
WF_INLINE wf_code_span wf_tied_codes(int kind) {
    const wf_word least = (wf_word)(kind ? WF_GREATEST_WORD - 2 * WF_FRACTION + (WF_FRACTION != 0) : -1 - WF_FRACTION);
    const wf_word greatest = (wf_word)(kind ? WF_GREATEST_WORD : -WF_FRACTION);
    return wf_flipped_bits() ? (wf_code_span){(wf_word)~greatest, (wf_word)~least} : (wf_code_span){least, greatest};
}

WF_INLINE wf_lane_set wf_lanes_within(wf_word_vector codes, wf_code_span span) {
    return wf_lanes_at_most(wf_every_lane(span.least), codes) & wf_lanes_at_most(codes, wf_every_lane(span.greatest));
}

/* The lanes that hold -0.0 or a NaN. */
WF_INLINE wf_lane_set wf_unusual_lanes(wf_word_vector bits) {
    if (!WF_FRACTION)
        return 0;
    return wf_lanes_at_most(bits, wf_every_lane(WF_LEAST_WORD)) |
           wf_lanes_at_most(wf_every_lane((wf_word)(WF_GREATEST_WORD - WF_FRACTION + 1)), bits & WF_GREATEST_WORD);
}

/* Gives whether there may be ties. In this and the next, `to` may be `from`. */
WF_OUTLINE bool wf_encode(const wf_word *from, wf_word *to, int64_t n) {
    wf_lane_set unusual = 0;
    int64_t i = 0;
    WF_ROLLED
    for (; i + WF_WORD_LANES <= n; i += WF_WORD_LANES) {
        const wf_word_vector bits = wf_load_words(from + i);
        __builtin_prefetch((const char *)(from + i) + WF_PREFETCH_BYTES);
        unusual |= wf_unusual_lanes(bits);
        wf_store_words(to + i, wf_encoded(bits));
    }
    const wf_word_vector bits = wf_load_first_words(from + i, (int)(n - i), wf_every_lane(0));
    wf_store_first_words(to + i, (int)(n - i), wf_encoded(bits));
    return unusual | wf_unusual_lanes(bits);
}

WF_OUTLINE void wf_decode(const void *codes, void *numbers, int64_t n) {
    const wf_word *from = codes;
    wf_word *to = numbers;
    if (!WF_FRACTION && !wf_flipped_bits() && from == to)
        return;
    int64_t i = 0;
    WF_ROLLED
    for (; i + WF_WORD_LANES <= n; i += WF_WORD_LANES)
        wf_store_words(to + i, wf_decoded(wf_load_words(from + i)));
    wf_store_first_words(to + i, (int)(n - i),
                         wf_decoded(wf_load_first_words(from + i, (int)(n - i), wf_every_lane(0))));
}

/* Where each kind of ties belongs in the result. */
typedef struct wf_ties {
    int64_t places[WF_KINDS_OF_TIES], counts[WF_KINDS_OF_TIES];
} wf_ties;

WF_OUTLINE wf_ties wf_save_ties(const wf_word *codes, int64_t n, wf_word *saved) {
    wf_ties ties;
    WF_ROLLED
    for (int kind = 0; kind < WF_KINDS_OF_TIES; kind++) {
        const wf_code_span span = wf_tied_codes(kind);
        int64_t lesser = 0, count = 0;
        WF_ROLLED
        for (int64_t i = 0; i < n; i += WF_WORD_LANES) {
            const int some = (int)wf_least(n - i, WF_WORD_LANES);
            const wf_word_vector words = wf_load_first_words(codes + i, some, wf_every_lane(0));
            const wf_lane_set tied = wf_lanes_within(words, span) & wf_first_lanes(some);
            lesser += wf_popcount(~wf_lanes_at_most(wf_every_lane(span.least), words) & wf_first_lanes(some));
            wf_store_first_words(saved + count, wf_popcount(tied), wf_parted_words(words, tied));
            count += wf_popcount(tied);
        }
        ties.places[kind] = lesser;
        ties.counts[kind] = count;
        saved += count;
    }
    return ties;
}
