/* One thread's radix sort, for entries that fit in its caches. It sorts by as many of the highest varying bits as tell
 * most entries apart, from the lowest digit up, and then sorts each run that those bits leave tied.
 *
 * Digits are worked out a block at a time in vector registers, so the loops that count and move never see an image. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/order_calls.h"

enum {
    WF_FEW = 24, /* entries that are sorted by insertion */
    WF_MAX_DIGIT_BITS = 11,
    WF_SURPLUS_BITS = 3, /* past the logarithm of the count, so that at most 1 entry in 8 is tied */
    WF_GROUP = 4,
    WF_NEAR_BYTES = 384 << 10 /* past which two buffers outgrow the second cache */
};

WF_INLINE int wf_width(wf_wide_image x) {
    return x >> 64 ? 128 - wf_leading_zeros64(x >> 64) : 64 - wf_leading_zeros64(x);
}

WF_INLINE wf_image wf_bits_below(int bit) {
    return bit ? ~(wf_image)0 >> (8 * sizeof(wf_image) - bit) : 0;
}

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

/* Takes the places of a group before it stores any. Where digits repeat, the processor learns to hold each counter's
 * load until it knows the addresses of all stores before it. */
WF_INLINE void wf_place_group(wf_buffer from, const uint32_t *digits, int n, uint32_t *next, wf_buffer to, bool far) {
    uint32_t places[WF_GROUP];
    for (int j = 0; j < n; j++)
        places[j] = next[digits[j]]++;
    for (int j = 0; j < n; j++)
        wf_put(to, places[j], wf_get(from, j));
    for (int j = 0; far && j < n; j++) {
        __builtin_prefetch(wf_after(to, places[j]).keys + WF_LINE_BYTES, 1);
        if (WF_CARRIES)
            __builtin_prefetch(wf_after(to, places[j]).carried + WF_LINE_BYTES, 1);
    }
}

WF_OUTLINE void wf_sort_by_digit(wf_buffer from, wf_buffer to, int64_t n, int shift, unsigned mask) {
    uint32_t next[1 << WF_MAX_DIGIT_BITS], digits[WF_BLOCK];
    const bool far = n * (WF_KEY_BYTES + WF_CARRIED_BYTES) > WF_NEAR_BYTES;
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
        int j = 0;
        for (; j + WF_GROUP <= some; j += WF_GROUP)
            wf_place_group(wf_after(from, i + j), digits + j, WF_GROUP, next, to, far);
        for (; j < some; j++)
            wf_place_group(wf_after(from, i + j), digits + j, 1, next, to, false);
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

/* For under 2^32 entries. `to` may be either of the other two, whose contents are lost. */
WF_OUTLINE void wf_radix_sort(wf_buffer from, wf_buffer temporary, wf_buffer to, int64_t n, wf_image mask) {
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
        WF_VECTOR_LOOP
        for (int64_t i = 0, j = n - 1; i <= j; i++, j--) {
            const wf_entry first = wf_get(from, i), last = wf_get(from, j);
            wf_put(to, i, last);
            wf_put(to, j, first);
        }
        return;
    }
    const wf_image left = wf_sort_by_high_bits(from, temporary, to, n, varying), done = varying ^ left;
    const wf_buffer idle = temporary.keys == to.keys ? from : temporary;
    const wf_item *keys = wf_keys(to);
    for (int64_t i = 1; left && i < n; i++) {
        const wf_image image = wf_image_of(keys[i]) & mask;
        if (__builtin_expect(image >= (wf_image_of(keys[i - 1]) & mask), 1))
            continue;
        int64_t first = i - 1;
        while (first && !((wf_image_of(keys[first - 1]) ^ image) & done))
            first--;
        while (++i < n && !((wf_image_of(keys[i]) ^ image) & done))
            continue;
        wf_radix_sort(wf_after(to, first), wf_after(idle, first), wf_after(to, first), i - first, left);
    }
}
