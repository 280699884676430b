/* The tree of a long fold: `n` things are halved, between leaves, until at most `leaf` are left. */
#pragma once

WF_INLINE int64_t wf_left_half(int64_t n, int64_t leaf) {
    return ((n - 1) / leaf + 1) / 2 * leaf;
}

/* Narrows `*n` to one of its subtrees, and gives where that begins. `parts` is a power of two, and at most the number
 * of leaves. */
WF_INLINE int64_t wf_subtree(int64_t *n, int64_t leaf, int64_t parts, int64_t part) {
    int64_t begin = 0;
    while (parts /= 2) {
        const int64_t half = wf_left_half(*n, leaf);
        begin += part & parts ? half : 0;
        *n = part & parts ? *n - half : half;
    }
    return begin;
}
