/* One thread's radix sort of entries that fit in its caches, where vectors of words would not win.
 *
 * It sorts by as many of the highest varying bits as tell
 * most entries apart, from the lowest digit up, and then sorts each run that those bits leave tied.
 *
 * Digits are worked out a block at a time in vector registers, so the loops that count and move never see an image. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/buckets.h"
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/order_calls.h"
#include "kernels/cpu/sort/runs.h"

enum {
    WF_FEW = 24, /* entries that are sorted by insertion */
    WF_MAX_DIGIT_BITS = 11,
    WF_SURPLUS_BITS = 3 /* past the logarithm of the count, so that at most 1 entry in 8 is tied */
};

WF_INLINE void wf_insertion_sort(wf_buffer from, wf_buffer to, int64_t n, wf_image mask) {
    WF_VECTOR_LOOP
    for (int64_t i = 0; i < n; i++) {
        const wf_entry entry = wf_get(from, i);
        const wf_image image = wf_image_of(entry.key) & mask;
        int64_t j = i;
        for (; j && (wf_image_of(wf_keys(to)[j - 1]) & mask) > image; j--)
            wf_put(to, j, wf_get(to, j - 1));
        wf_put(to, j, entry);
    }
}

/* The bits in which keys differ, and how many keys come before the one on their left. */
WF_OUTLINE wf_image wf_varying_bits(const wf_item *keys, int64_t n, wf_image mask, int64_t *falls) {
    wf_image varying = 0, fallen = 0;
    WF_VECTOR_LOOP
    for (int64_t i = 1; i < n; i++) {
        const wf_image left = wf_image_of(keys[i - 1]) & mask, right = wf_image_of(keys[i]) & mask;
        varying |= left ^ right;
        fallen += right < left;
    }
    *falls = (int64_t)fallen;
    return varying;
}

WF_OUTLINE void wf_digits(const wf_item *keys, int n, int shift, unsigned mask, uint32_t *restrict digits) {
    WF_VECTOR_LOOP
    for (int j = 0; j < n; j++)
        digits[j] = (uint32_t)(wf_image_of(keys[j]) >> shift) & mask;
}

WF_OUTLINE void wf_sort_by_digit(wf_buffer from, wf_buffer to, int64_t n, int shift, unsigned mask) {
    uint32_t next[1 << WF_MAX_DIGIT_BITS], digits[WF_BLOCK];
    memset(next, 0, (mask + 1) * sizeof *next);
    for (int64_t i = 0; i < n; i += WF_BLOCK) {
        const int some = (int)wf_least(n - i, WF_BLOCK);
        wf_digits(wf_keys(from) + i, some, shift, mask, digits);
#pragma GCC unroll 4
        for (int j = 0; j < some; j++)
            next[digits[j]]++;
    }
    for (uint32_t digit = 0, sum = 0; digit <= mask; digit++) {
        sum += next[digit];
        next[digit] = sum - next[digit];
    }
    for (int64_t i = 0; i < n; i += WF_BLOCK) {
        const int some = (int)wf_least(n - i, WF_BLOCK);
        wf_digits(wf_keys(from) + i, some, shift, mask, digits);
        wf_place_block(wf_after(from, i), digits, some, next, to, wf_are_far(n));
    }
}

/* Sorts by the highest bits of `varying`, and gives those that are left. */
WF_OUTLINE wf_image wf_sort_by_high_bits(wf_buffer from, wf_buffer temporary, wf_buffer to, int64_t n,
                                         wf_image varying) {
    const int widest = (int)wf_least(wf_width(n), WF_MAX_DIGIT_BITS);
    const int all = wf_popcount((uint64_t)varying) + wf_popcount((uint64_t)((wf_wide_image)varying >> 64));
    const int wanted = (int)wf_least(all, wf_width(n - 1) + WF_SURPLUS_BITS);
    const int most = (wanted + widest - 1) / widest;
    /* Wide digits cost counters, and repay that only by leaving no ties. */
    const int taken = all <= most * widest ? all : wanted + WF_SURPLUS_BITS;
    const int bits = (int)wf_least((taken + most - 1) / most, widest);

    int shifts[4], passes = 0;
    wf_image left = varying;
    for (; left && passes < most; passes++) {
        shifts[passes] = wf_width(left) - (int)wf_least(wf_width(left), bits);
        left &= wf_bits_below(shifts[passes]);
    }
    for (varying ^= left; passes--;) {
        const unsigned mask = (unsigned)(varying >> shifts[passes]) & ((1U << bits) - 1);
        const wf_buffer target = !passes && from.keys != to.keys ? to : temporary;
        wf_sort_by_digit(from, target, n, shifts[passes], mask);
        varying ^= (wf_image)mask << shifts[passes];
        temporary = from;
        from = target;
    }
    wf_move(to, from, n);
    return left;
}

WF_OUTLINE void wf_sort_entries(wf_buffer from, wf_buffer temporary, wf_buffer to, int64_t n, wf_image mask) {
    if (n <= WF_FEW) {
        wf_insertion_sort(from, to, n, mask);
        return;
    }
    int64_t falls;
    const wf_image varying = wf_varying_bits(wf_keys(from), n, mask, &falls);
    if (!falls) {
        wf_move(to, from, n);
        return;
    }
    if (falls == n - 1) {
        wf_reverse_entries(from, to, n);
        return;
    }
    const wf_image left = wf_sort_by_high_bits(from, temporary, to, n, varying);
    wf_sort_tied_runs(to, temporary.keys == to.keys ? from : temporary, n, mask, left);
}
