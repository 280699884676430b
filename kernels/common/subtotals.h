/* Long folds from left to right. In f32 every step rounds at the size of the whole, so the error would grow with the
 * number of steps: 1e-6 after a hundred, and 1e-3 after a hundred thousand. */
#pragma once

/* A built-in sum keeps its subtotal in f64. For any other operator that drifts, it is a counter in base 16, in which a
 * level that has folded 16 entries becomes an entry of the next. Order is kept. */
#if WF_SUBTOTAL_LEVELS > 1
typedef struct wf_subtotal {
    wf_item levels[WF_SUBTOTAL_LEVELS];
    uint32_t entries;
} wf_subtotal;

WF_INLINE void wf_begin_subtotal(wf_subtotal *subtotal, wf_item x) {
    subtotal->levels[0] = x;
    subtotal->entries = 1;
}

/* These two take `count` levels that lie `stride` apart, and have had so many `entries`. */
WF_INLINE void wf_enter_levels(const wf_state *s, wf_item *levels, int count, int stride, uint32_t entries, wf_item x) {
    for (int level = 1; entries && entries % 16 == 0 && level < count; level++, levels += stride) {
        const wf_item full = *levels;
        *levels = x;
        x = full;
        entries = entries / 16 - 1;
    }
    *levels = entries ? wf_combine(s, *levels, x) : x;
}

WF_INLINE wf_item wf_fold_levels(const wf_state *s, const wf_item *levels, int count, int stride, uint32_t entries) {
    wf_item x = levels[0];
    for (int level = 1; entries > 16 && level < count; level++) {
        x = wf_combine(s, levels[level * stride], x);
        entries = (entries - 1) / 16;
    }
    return x;
}

/* The first level is full, after `entries`. */
WF_OUTLINE void wf_spill_subtotal(const wf_state *s, wf_subtotal *subtotal, uint32_t entries, wf_item x) {
    if (entries == 1U << 31) /* no level has so high a digit, and the count must not wrap to 0 */
        subtotal->entries -= 1U << 30;
    wf_enter_levels(s, subtotal->levels, WF_SUBTOTAL_LEVELS, 1, entries, x);
}

WF_INLINE void wf_extend_subtotal(const wf_state *s, wf_subtotal *subtotal, wf_item x) {
    const uint32_t entries = subtotal->entries++;
    if (__builtin_expect(entries % 16 != 0, 1))
        subtotal->levels[0] = wf_combine(s, subtotal->levels[0], x);
    else
        wf_spill_subtotal(s, subtotal, entries, x);
}

WF_OUTLINE wf_item wf_subtotal_value(const wf_state *s, const wf_subtotal *subtotal) {
    return wf_fold_levels(s, subtotal->levels, WF_SUBTOTAL_LEVELS, 1, subtotal->entries);
}
#else
#if WF_SUMS_REALS
typedef double wf_subtotal;
#else
typedef wf_item wf_subtotal;
#endif

WF_INLINE void wf_begin_subtotal(wf_subtotal *subtotal, wf_item x) {
    *subtotal = x;
}

WF_INLINE void wf_extend_subtotal(const wf_state *s, wf_subtotal *subtotal, wf_item x) {
#if WF_SUMS_REALS
    *subtotal += x;
#else
    *subtotal = wf_combine(s, *subtotal, x);
#endif
}

WF_INLINE wf_item wf_subtotal_value(const wf_state *s, const wf_subtotal *subtotal) {
    return *subtotal;
}
#endif
static_assert(sizeof(wf_subtotal) == WF_SUBTOTAL_BYTES, "layout");

WF_INLINE void wf_enter_subtotal(const wf_state *s, wf_subtotal *subtotal, bool has_begun, wf_item x) {
    if (has_begun)
        wf_extend_subtotal(s, subtotal, x);
    else
        wf_begin_subtotal(subtotal, x);
}
