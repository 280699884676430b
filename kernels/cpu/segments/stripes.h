/* A limit for a segment's top-k, from one reading of it. Items are dealt to twice k stripes, and the limit is one that
 * the first keys of k stripes meet. About 1.4 k keys then do, whether they are random or sorted. */
#pragma once
#include "kernels/cpu/sort/buckets.h"
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/order_calls.h"

enum { WF_MOST_STRIPED = 1024, WF_MAX_STRIPES = 2 * WF_MOST_STRIPED, WF_MOST_HALVINGS = 12 };

WF_INLINE int64_t wf_stripes_for(int64_t k) {
    return (2 * k + WF_IMAGE_ROW - 1) & -WF_IMAGE_ROW;
}

/* The k-th least of one row of images. */
WF_INLINE wf_image wf_limit_in_row(const wf_image *images, int k) {
    wf_image within[WF_IMAGE_ROW] = {0}, limit = ~(wf_image)0;
    for (int i = 0; i < WF_IMAGE_ROW; i++) {
        WF_VECTOR_LOOP
        for (int j = 0; j < WF_IMAGE_ROW; j++)
            within[j] += images[i] <= images[j];
    }
    WF_VECTOR_LOOP
    for (int j = 0; j < WF_IMAGE_ROW; j++) {
        const wf_image candidate = images[j] | -(wf_image)(within[j] < (wf_image)k);
        limit = candidate < limit ? candidate : limit;
    }
    return limit;
}

/* Halves the range of the images, until few more than k lie in its lower part. */
WF_INLINE wf_image wf_limit_among(const wf_image *images, int64_t count, int k) {
    wf_image low = ~(wf_image)0, high = 0;
    WF_VECTOR_LOOP
    for (int64_t j = 0; j < count; j++) {
        low = images[j] < low ? images[j] : low;
        high = images[j] > high ? images[j] : high;
    }
    for (int64_t halvings = 0, kept = count; halvings < WF_MOST_HALVINGS && kept > k + k / 16 + 1; halvings++) {
        const wf_image middle = low + (high - low) / 2;
        wf_image within = 0;
        WF_VECTOR_LOOP
        for (int64_t j = 0; j < count; j++)
            within += images[j] <= middle;
        const wf_image enough = -(wf_image)(within >= (wf_image)k);
        high ^= (high ^ middle) & enough;
        low ^= (low ^ middle) & ~enough;
        kept ^= (kept ^ (int64_t)within) & -(int64_t)(enough & 1);
    }
    return high;
}

/* The segment has at least wf_stripes_for(k) items. A long one gets more stripes, for the vectors' sake. */
WF_OUTLINE wf_image wf_limit_by_stripes(const wf_state *s, wf_buffer from, int64_t n, int k) {
    const int64_t stripes = wf_stripes_for(-wf_least(-k, -wf_least(n / 64, WF_BLOCK / 2)));
    wf_image firsts[WF_MAX_STRIPES], images[WF_BLOCK];
    wf_item room[WF_BLOCK];
    for (int64_t i = 0, stripe = 0; i < n; i += WF_BLOCK) {
        const int some = (int)wf_least(n - i, WF_BLOCK);
        wf_find_images(wf_view_keys(s, from, i, some, room), some, ~(wf_image)0, images);
        for (int64_t row = 0; row + WF_IMAGE_ROW <= some; row += WF_IMAGE_ROW) {
            const wf_image *earlier = i + row < stripes ? images + row : firsts + stripe;
            WF_INDEPENDENT
            WF_VECTOR_LOOP
            for (int64_t j = 0; j < WF_IMAGE_ROW; j++)
                firsts[stripe + j] = images[row + j] < earlier[j] ? images[row + j] : earlier[j];
            stripe = stripe + WF_IMAGE_ROW < stripes ? stripe + WF_IMAGE_ROW : 0;
        }
    }
    return stripes == WF_IMAGE_ROW ? wf_limit_in_row(firsts, k) : wf_limit_among(firsts, stripes, k);
}
