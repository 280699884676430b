/* The built-in minimum, maximum, arg-min and arg-max of numbers, if WF_SEEKS. No grouping shows in them, and an item
 * may be seen twice, so the last vector of a block just overlaps the one before. A position is looked for only in the
 * block that won. */
#pragma once
#include "kernels/cpu/block/views.h"

#if WF_SEEKS
typedef WF_NUMBER wf_sought;
#ifdef __AVX2__
typedef wf_sought wf_soughts __attribute__((vector_size(32)));
#else
typedef wf_sought wf_soughts __attribute__((vector_size(16)));
#endif
typedef __typeof__(((wf_soughts){0} < (wf_soughts){0})[0]) wf_flag; /* 0 or all ones, and as wide as a number */
typedef wf_flag wf_flags __attribute__((vector_size(sizeof(wf_soughts))));
enum {
    WF_SOUGHT_LANES = sizeof(wf_soughts) / sizeof(wf_sought),
    WF_SOUGHT_BLOCK = 1024 * (sizeof(wf_sought) < 4 ? 4 : 1)
};
enum { WF_SEEK_ITEMS = WF_SOUGHT_BLOCK < WF_VIEW_ITEMS ? WF_SOUGHT_BLOCK : WF_VIEW_ITEMS };

/* These three suit numbers and vectors. A NaN beats any number, and nothing beats it. */
#if WF_SEEKS_LEAST
#define WF_IS_BEYOND(a, b) ((a) < (b))
#define WF_IS_SHORT_OF(a, b) ((a) >= (b))
#else
#define WF_IS_BEYOND(a, b) ((a) > (b))
#define WF_IS_SHORT_OF(a, b) ((a) <= (b))
#endif
#define WF_BEATS(a, b) ((WF_IS_SHORT_OF(a, b) == 0) & ((b) == (b)))

#if WF_SEEKS_POSITION
typedef __typeof__(((wf_item *)0)->field_0) wf_paired;
WF_INLINE wf_paired wf_as_it_is(wf_paired x) {
    return x;
}

WF_INLINE wf_sought wf_sought_in(wf_item item) {
    return _Generic(item.field_0, wf_f16
                    : wf_f16_to_f32, wf_bf16
                    : wf_bf16_to_f32, default
                    : wf_as_it_is)(item.field_0);
}
#else
#define wf_sought_in(item) (item)
#endif

/* The numbers of the `n` items that a view shows from item `i`: where they lie, or else in `room`. */
WF_INLINE const wf_sought *wf_soughts_of(const wf_state *s, wf_view view, int64_t i, int n, wf_sought *restrict room) {
#if WF_WIDENS_HALVES
    return view.widened;
#elif WF_SEEKS_IN_ARRAY
    return WF_ONLY_ARRAY(view);
#else
    for (int j = 0; j < n; j++)
        room[j] = wf_sought_in(wf_seen(s, view, i, j));
    return room;
#endif
}

WF_INLINE wf_soughts wf_soughts_at(const wf_sought *numbers) {
    wf_soughts x;
    memcpy(&x, numbers, sizeof x);
    return x;
}

WF_INLINE wf_flags wf_choose(wf_flags first, wf_flags a, wf_flags b) {
    return (a & first) | (b & ~first);
}

/* Lane by lane, ignoring the NaNs of `x`. Each compiler finds the one instruction for this only in its own spelling. */
WF_INLINE wf_soughts wf_farther(wf_soughts x, wf_soughts best) {
#ifdef __clang__
    return (wf_soughts)wf_choose(WF_IS_BEYOND(x, best), (wf_flags)x, (wf_flags)best);
#else
    union {
        wf_soughts vector;
        wf_sought lanes[WF_SOUGHT_LANES];
    } a = {x}, b = {best}, farther;
    WF_VECTOR_LOOP
    for (int lane = 0; lane < WF_SOUGHT_LANES; lane++)
        farther.lanes[lane] = WF_IS_BEYOND(a.lanes[lane], b.lanes[lane]) ? a.lanes[lane] : b.lanes[lane];
    return farther.vector;
#endif
}

/* The first lane whose top bit is set, or WF_SOUGHT_LANES. */
WF_INLINE int wf_first_flag(wf_flags flags) {
    enum { BYTES = sizeof(wf_sought) };
#ifdef __AVX2__
    typedef char bytes __attribute__((vector_size(32)));
    const uint32_t tops = BYTES == 1 ? 0xFFFFFFFF : BYTES == 2 ? 0xAAAAAAAA : BYTES == 4 ? 0x88888888 : 0x80808080;
    return (unsigned)wf_trailing_zeros32(__builtin_ia32_pmovmskb256((bytes)flags) & tops) / BYTES;
#else
    uint64_t words[2];
    flags = flags < 0;
    memcpy(words, &flags, sizeof words);
    return (words[0] ? wf_trailing_zeros64(words[0]) : 64 + wf_trailing_zeros64(words[1])) / (8 * BYTES);
#endif
}

/* The place of the winner among `n` numbers. */
WF_INLINE int wf_place_among_few(const wf_sought *numbers, int n) {
    wf_sought best = numbers[0];
    int place = 0;
    bool has_nan = best != best;
    WF_VECTOR_LOOP
    for (int j = 1; j < n; j++) {
        const wf_sought x = numbers[j];
        place += (j - place) & -WF_IS_BEYOND(x, best); /* a branch could not be predicted */
        best = WF_IS_BEYOND(x, best) ? x : best;
        has_nan |= x != x;
    }
    if (__builtin_expect(has_nan, false))
        WF_VECTOR_LOOP
    for (place = 0; numbers[place] == numbers[place];)
        place++;
    return place;
}

/* Of the first number that is `best`. Here and below there is at least a vector of them. */
WF_OUTLINE int wf_place_of(const wf_sought *numbers, int n, wf_sought best) {
    enum { LANES = WF_SOUGHT_LANES };
    int64_t j = 0;
    if (__builtin_expect(best != best, false)) {
        WF_VECTOR_LOOP
        while (j < n - 1 && numbers[j] == numbers[j])
            j++;
        return (int)j;
    }
    for (; j + 4 * LANES < n; j += 4 * LANES) {
        wf_flags found = {0};
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            found |= wf_soughts_at(numbers + j + k * LANES) == best;
        if (wf_first_flag(found) < LANES)
            break;
    }
    /* From the back, so that no branch depends on where it is. */
    int place = n - 1;
#pragma GCC unroll 4
    for (int k = 3; k >= 0; k--) {
        const int at = (int)wf_least(j + k * LANES, n - LANES),
                  lane = wf_first_flag(wf_soughts_at(numbers + at) == best);
        place += (at + lane - place) & -(lane < LANES);
    }
    return place;
}

/* Compilers would make two comparisons of each of those below. */
typedef float wf_float_lanes __attribute__((vector_size(32)));
typedef double wf_double_lanes __attribute__((vector_size(32)));
#define WF_COMPARE_REALS(a, b, predicate)                                                         \
    (sizeof(wf_sought) == 4                                                                       \
         ? (wf_flags)__builtin_ia32_cmpps256((wf_float_lanes)(a), (wf_float_lanes)(b), predicate) \
         : (wf_flags)__builtin_ia32_cmppd256((wf_double_lanes)(a), (wf_double_lanes)(b), predicate))

/* The lanes in which either is a NaN. */
WF_INLINE wf_flags wf_are_unordered(wf_soughts a, wf_soughts b) {
#if WF_NUMBER_IS_REAL && defined(__AVX2__)
    enum { UNORDERED = 3 };
    return WF_COMPARE_REALS(a, b, UNORDERED);
#else
    return (a != a) | (b != b);
#endif
}

WF_INLINE wf_flags wf_is_zero_or_nan(wf_soughts x) {
#if WF_NUMBER_IS_REAL && defined(__AVX2__)
    enum { EQUAL_OR_UNORDERED = 8 };
    return WF_COMPARE_REALS(x, (wf_soughts){0}, EQUAL_OR_UNORDERED);
#else
    return (x == 0) | (x != x);
#endif
}

/* Of reals whose best is a zero. A minimum has a sign if any real has, and a maximum if all have. */
WF_INLINE wf_sought wf_best_zero(const wf_sought *numbers, int n) {
    enum { LANES = WF_SOUGHT_LANES };
    wf_flags signs = (wf_flags)wf_soughts_at(numbers + n - LANES);
    for (int64_t j = 0; j + LANES < n; j += LANES) {
        const wf_flags x = (wf_flags)wf_soughts_at(numbers + j);
        signs = WF_SEEKS_LEAST ? signs | x : signs & x;
    }
    const bool is_negative = WF_SEEKS_LEAST ? wf_first_flag(signs) < LANES : wf_first_flag(~signs) == LANES;
    return is_negative ? -(wf_sought)0 : 0;
}

WF_OUTLINE wf_sought wf_best_of(const wf_sought *numbers, int n) {
    enum { LANES = WF_SOUGHT_LANES };
    const wf_soughts first = wf_soughts_at(numbers), last = wf_soughts_at(numbers + n - LANES);
    wf_soughts bests[4] = {first, first, last, last};
    wf_flags nans = wf_are_unordered(first, last);
    /* A vector that spans two cache lines costs two loads. Few numbers gain more from a loop of a steady length. */
    int64_t j = LANES - (n < 32 * LANES ? 0 : (uintptr_t)numbers / sizeof *numbers % LANES);
    for (; j + 4 * LANES <= n; j += 4 * LANES) {
        __builtin_prefetch((const char *)(numbers + j) + WF_PREFETCH_BYTES);
        __builtin_prefetch((const char *)(numbers + j) + WF_PREFETCH_BYTES + WF_LINE_BYTES);
#pragma GCC unroll 2
        for (int k = 0; k < 4; k += 2) {
            const wf_soughts x = wf_soughts_at(numbers + j + k * LANES),
                             y = wf_soughts_at(numbers + j + (k + 1) * LANES);
            bests[k] = wf_farther(x, bests[k]);
            bests[k + 1] = wf_farther(y, bests[k + 1]);
            nans |= wf_are_unordered(x, y);
        }
    }
    WF_VECTOR_LOOP
    for (; j + LANES < n; j += LANES) {
        const wf_soughts x = wf_soughts_at(numbers + j);
        bests[0] = wf_farther(x, bests[0]);
        nans |= wf_are_unordered(x, x);
    }
    if (WF_NUMBER_IS_REAL && wf_first_flag(nans) < LANES)
        return numbers[wf_place_of(numbers, n, (wf_sought)(WF_NUMBER_IS_REAL ? NAN : 0))];

    const union {
        wf_soughts vector;
        wf_sought lanes[LANES];
    } all = {wf_farther(wf_farther(bests[0], bests[1]), wf_farther(bests[2], bests[3]))};
    wf_sought best = all.lanes[0];
#if !WF_NUMBER_IS_REAL
    WF_VECTOR_LOOP
#endif
    for (int lane = 0; lane < LANES; lane++)
        best = WF_IS_BEYOND(all.lanes[lane], best) ? all.lanes[lane] : best;
    return WF_NUMBER_IS_REAL && !WF_SEEKS_POSITION && best == 0 ? wf_best_zero(numbers, n) : best;
}

#if !WF_SEEKS_POSITION
/* Of `n` numbers that are `step` apart. Only NaNs and zeros need the operator itself, which is slow for reals. */
WF_INLINE wf_item wf_best_of_few(const wf_state *s, const wf_sought *numbers, int64_t n, int64_t step) {
    wf_sought best = numbers[0], sum = best;
    WF_VECTOR_LOOP
    for (int64_t j = step; j < n * step; j += step) {
        best = WF_IS_BEYOND(numbers[j], best) ? numbers[j] : best;
        sum += numbers[j];
    }
    if (WF_NUMBER_IS_REAL && __builtin_expect(sum != sum || best == 0, false)) {
        WF_VECTOR_LOOP
        for (int64_t j = 0; j < n * step; j += step)
            best = wf_combine(s, best, numbers[j]);
    }
    return best;
}
#endif

/* Of the 1 to WF_SEEK_ITEMS items that a view shows from item `i`. */
WF_INLINE wf_item wf_seek_in_view(const wf_state *s, wf_view view, int64_t i, int n, wf_sought *room) {
    const wf_sought *numbers = wf_soughts_of(s, view, i, n, room);
#if WF_SEEKS_POSITION
    return wf_seen(s, view, i,
                   n < WF_SOUGHT_LANES ? wf_place_among_few(numbers, n)
                                       : wf_place_of(numbers, n, wf_best_of(numbers, n)));
#else
    return n < WF_SOUGHT_LANES ? wf_best_of_few(s, numbers, n, 1) : wf_best_of(numbers, n);
#endif
}

/* Of any number of items but none. */
WF_OUTLINE wf_item wf_fold(wf_state_pointer s, int64_t begin, int64_t count) {
    wf_copies copies;
    wf_sought room[WF_SEEK_ITEMS], best = 0;
    if (count < WF_SOUGHT_LANES)
        return wf_seek_in_view(s, wf_view_of(s, begin, count, &copies, 0), begin, (int)count, room);
    const int64_t end = begin + count;
    int64_t winner = begin, winner_items = 0;
    for (int64_t i = begin, n; i < end; i += n) {
        n = wf_reach(s, i, wf_least(end - i, WF_SEEK_ITEMS), WF_LONG_RUN_BYTES / 4);
        if (n < WF_SOUGHT_LANES) {
            i = wf_least(i, end - WF_SOUGHT_LANES);
            n = WF_SOUGHT_LANES;
        }
        const wf_sought own = wf_best_of(wf_soughts_of(s, wf_view_of(s, i, n, &copies, 0), i, n, room), n);
#if WF_SEEKS_POSITION
        if (i == begin || WF_BEATS(own, best)) {
            best = own;
            winner = i;
            winner_items = n;
        }
    }
    const wf_view view = wf_view_of(s, winner, winner_items, &copies, 0);
    return wf_seen(s, view, winner,
                   wf_place_of(wf_soughts_of(s, view, winner, winner_items, room), winner_items, best));
#else
        best = i == begin ? own : wf_combine(s, best, own);
    }
    return best;
#endif
}
#endif
