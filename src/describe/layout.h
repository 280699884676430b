/* Where the items of an array of any rank lie in memory, and how its axes are merged and reordered. */
#pragma once
#include <stdbool.h>
#include <warpfold.h>

typedef struct wfi_axis {
    int64_t extent, stride; /* the stride is in bytes */
} wfi_axis;

/* Items in C order: the last axis is the innermost. Only the first `rank` axes are set, so use wfi_copy_layout. */
typedef struct wfi_layout {
    int64_t base; /* the address of the first item */
    int64_t item_bytes;
    int rank;
    wfi_axis axes[WF_MAX_RANK];
} wfi_layout;

/* The addresses from the lowest byte to just past the highest. */
typedef struct wfi_span {
    int64_t low, high;
} wfi_span;

static inline bool wfi_spans_meet(wfi_span a, wfi_span b) {
    return a.low < b.high && b.low < a.high;
}

/* Widens a span by the further items along an axis, which is not empty. */
static inline void wfi_extend_span(wfi_span *span, wfi_axis axis) {
    *(axis.stride < 0 ? &span->low : &span->high) += (axis.extent - 1) * axis.stride;
}

/* Leaves out the `dropped` outermost axes. `to` may be `from`. */
void wfi_copy_layout(wfi_layout *to, const wfi_layout *from, int dropped);
int64_t wfi_layout_count(const wfi_layout *layout);
/* For a layout that is not empty. */
wfi_span wfi_layout_span(const wfi_layout *layout);

/* The same sequence of items by the fewest axes: none has an extent of 1, and no stride walks two. Fewer than two items
 * get one dense axis. */
void wfi_merge_axes(wfi_layout *layout);
/* The same items from the last to the first. */
void wfi_reverse_layout(wfi_layout *layout);
/* The axes from the widest stride to the narrowest. Equal ones keep their order, and those with an extent below 2 keep
 * their places. */
void wfi_memory_order(const wfi_layout *layout, int order[WF_MAX_RANK]);
/* Axis k becomes what axis order[k] was. */
void wfi_reorder_axes(wfi_layout *layout, const int *order);

/* The `count` items of a layout from position `first`. */
typedef struct wfi_stretch {
    int64_t first, count;
    wfi_layout layout;
} wfi_stretch;

/* Cuts the outer axes of a merged layout down to the steps that hold the stretch, which is not empty. Two trimmed
 * stretches are then equal if they are the same part of the same axes. */
void wfi_trim_stretch(wfi_stretch *stretch);
