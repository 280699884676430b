#include "describe/layout.h"

#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

void wfi_copy_layout(wfi_layout *to, const wfi_layout *from, int dropped) {
    to->base = from->base;
    to->item_bytes = from->item_bytes;
    to->rank = from->rank - dropped;
    memmove(to->axes, from->axes + dropped, (size_t)to->rank * sizeof(wfi_axis));
}

int64_t wfi_layout_count(const wfi_layout *layout) {
    uint64_t count = 1; /* may wrap on its way to an extent of 0 */
    for (int k = 0; k < layout->rank; k++)
        count *= (uint64_t)layout->axes[k].extent;
    return (int64_t)count;
}

wfi_span wfi_layout_span(const wfi_layout *layout) {
    wfi_span span = {layout->base, layout->base + layout->item_bytes};
    for (int k = 0; k < layout->rank; k++)
        wfi_extend_span(&span, layout->axes[k]);
    return span;
}

void wfi_merge_axes(wfi_layout *layout) {
    const int64_t count = wfi_layout_count(layout);
    if (count < 2) {
        layout->rank = 1;
        layout->axes[0] = (wfi_axis){count, layout->item_bytes};
        return;
    }
    int kept = 0;
    for (int k = 0; k < layout->rank; k++) {
        wfi_axis axis = layout->axes[k];
        if (axis.extent == 1)
            continue;
        if (kept && layout->axes[kept - 1].stride == axis.extent * axis.stride)
            axis.extent *= layout->axes[--kept].extent;
        layout->axes[kept++] = axis;
    }
    layout->rank = kept;
}

void wfi_reverse_layout(wfi_layout *layout) {
    for (wfi_axis *axis = layout->axes; axis < layout->axes + layout->rank; axis++) {
        layout->base += wfi_max(axis->extent - 1, 0) * axis->stride;
        axis->stride = -axis->stride;
    }
}

void wfi_memory_order(const wfi_layout *layout, int order[WF_MAX_RANK]) {
    const wfi_axis *axes = layout->axes;
    int sorted[WF_MAX_RANK], count = 0;
    for (int k = 0; k < layout->rank; k++) {
        if (axes[k].extent < 2)
            continue;
        int place = count++;
        for (; place && labs(axes[sorted[place - 1]].stride) < labs(axes[k].stride); place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = k;
    }
    for (int k = 0, next = 0; k < layout->rank; k++)
        order[k] = axes[k].extent < 2 ? k : sorted[next++];
}

void wfi_reorder_axes(wfi_layout *layout, const int *order) {
    wfi_layout before;
    wfi_copy_layout(&before, layout, 0);
    for (int k = 0; k < layout->rank; k++)
        layout->axes[k] = before.axes[order[k]];
}

void wfi_trim_stretch(wfi_stretch *stretch) {
    wfi_layout *layout = &stretch->layout;
    while (layout->rank) {
        wfi_axis *outermost = layout->axes;
        const int64_t period = wfi_layout_count(layout) / outermost->extent;
        layout->base += stretch->first / period * outermost->stride;
        stretch->first %= period;
        outermost->extent = wfi_divide_up(stretch->first + stretch->count, period);
        if (outermost->extent > 1)
            return;
        wfi_copy_layout(layout, layout, 1);
    }
}
