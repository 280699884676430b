/* Where entries come from: a segment of the input, or scratch. */
#pragma once
#include "kernels/cuda/ranks/entries.cuh"

#if WF_IMAGE_BITS <= 8
typedef uint8_t wf_stored_image;
#elif WF_IMAGE_BITS <= 16
typedef uint16_t wf_stored_image;
#else
typedef wf_image wf_stored_image;
#endif

/* Entries in any order. A quantile needs only images, so its filters leave out the positions, and an entry's index then
 * breaks its ties. */
struct wf_stored {
    wf_stored_image *images;
    wf_position *positions;
};

WF_INLINE bool wf_has_positions(const wf_stored &stored) {
    return !WF_FINDS_QUANTILES || stored.positions;
}

WF_INLINE wf_stored wf_stored_from(const wf_stored &stored, int64_t first) {
    return {stored.images + first, wf_has_positions(stored) ? stored.positions + first : NULL};
}

WF_INLINE wf_entry wf_get_entry(const wf_stored &stored, wf_position i) {
    return {wf_has_positions(stored) ? stored.positions[i] : i, stored.images[i]};
}

WF_INLINE void wf_put_entry(const wf_stored &stored, int64_t i, const wf_entry &entry) {
    stored.images[i] = (wf_stored_image)entry.image;
    if (wf_has_positions(stored))
        stored.positions[i] = entry.position;
}

/* A segment of the input, unless it has stored images. */
struct wf_source {
    wf_stored stored;
    int64_t length;
    int64_t begin, step; /* the step is from one item of a column to the next */
};

WF_INLINE int64_t wf_index_in(const wf_source &segment, int64_t position) {
    return segment.begin + position * (WF_OF_COLUMNS ? segment.step : 1);
}

/* It does not exist if the item is skipped. */
WF_INLINE wf_entry wf_entry_of_item(const wf_state *s, const wf_source &segment, wf_position position) {
    const int64_t i = wf_index_in(segment, position);
    const wf_item item = wf_load(s, i);
    return wf_either(wf_is_present(s, i, item), {position, wf_image_of(item)}, wf_no_entry());
}

WF_INLINE wf_entry wf_entry_at(const wf_state *s, const wf_source &source, wf_position i) {
    return source.stored.images ? wf_get_entry(source.stored, i) : wf_entry_of_item(s, source, i);
}
