/* The N-d array: its constructor, and its layout as launch state. */
#include "describe/nd_array.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/common/nd_state.h"

/* A node holds as much of this as its rank needs, as i64 values. */
typedef struct nd_values {
    wf_nd_state nd;
    wf_outer_axis axes[WF_MAX_RANK - 1];
} nd_values;

/* `period` is at least 2. */
static wf_outer_axis outer_axis(wfi_axis axis, wfi_axis inside, int64_t period) {
    const int shift = 63 - __builtin_clzl((uint64_t)period - 1);
    const uint64_t rounded_down = (uint64_t)((((unsigned __int128)1 << (64 + shift)) - 1) / (uint64_t)period);
    return (wf_outer_axis){.extent = axis.extent,
                           .jump = axis.stride - inside.extent * inside.stride,
                           .reciprocal = rounded_down + 1,
                           .shift = shift};
}

/* Finishes a model that lacks only its state. The layout is merged. */
static const wf_iter *with_layout(wf_scope *scope, wfi_iter_model model, const wfi_layout *layout, int64_t origin) {
    const size_t axes_bytes = (size_t)(model.traits.rank - 1) * sizeof(wf_outer_axis);
    nd_values values;
    memset(values.axes, 0, axes_bytes);
    const wfi_axis *innermost = &layout->axes[layout->rank - 1];
    int64_t period = innermost->extent;
    for (int k = 1; k < layout->rank; k++) {
        values.axes[k - 1] = outer_axis(innermost[-k], innermost[1 - k], period);
        period *= innermost[-k].extent;
    }
    values.nd = (wf_nd_state){
        .origin = origin, .count = period, .run = innermost->extent, .end = period ? wfi_layout_span(layout).high : 0};
    model.state = (wfi_state){.has_words = true,
                              .words = {layout->base, innermost->stride},
                              .value_type = WF_I64,
                              .value_count = (int)((sizeof values.nd + axes_bytes) / sizeof(int64_t)),
                              .values = &values};
    return wfi_iter_new(scope, "wf_nd_array", &model);
}

/* The merged layout of the whole N-d array. Gives the position of the iterator's first item in it. */
static int64_t read_layout(const wf_iter *array, wfi_layout *layout) {
    const wf_nd_state *nd = array->node.state.values;
    const wf_outer_axis *outer = (const wf_outer_axis *)(nd + 1);
    int used = 0;
    while (used < array->traits.rank - 1 && outer[used].extent)
        used++;
    layout->base = array->node.state.words[0];
    layout->item_bytes = (int64_t)array->type->size;
    layout->rank = used + 1;
    wfi_axis axis = layout->axes[used] = (wfi_axis){nd->run, array->node.state.words[1]};
    for (int k = 0; k < used; k++)
        axis = layout->axes[used - 1 - k] = (wfi_axis){outer[k].extent, outer[k].jump + axis.extent * axis.stride};
    return nd->origin;
}

void wfi_stretch_of(const wf_iter *array, int64_t count, wfi_stretch *stretch) {
    wfi_layout *layout = &stretch->layout;
    stretch->count = count;
    if (array->traits.kind == WFI_ND_ARRAY) {
        stretch->first = read_layout(array, layout);
    } else {
        stretch->first = 0;
        layout->base = array->node.state.words[0];
        layout->item_bytes = (int64_t)array->type->size;
        layout->rank = 1;
        layout->axes[0] = (wfi_axis){count, array->node.state.words[1]};
    }
    wfi_trim_stretch(stretch);
}

const void *wfi_first_item(const wf_iter *array) {
    wfi_stretch item;
    wfi_stretch_of(array, 1, &item);
    return (const void *)item.layout.base; // NOLINT(performance-no-int-to-ptr)
}

int64_t wfi_crossing_period(const wf_iter *iter) {
    int64_t found = 0;
    for (int i = 0; i < iter->followers && !found; i++)
        found = wfi_crossing_period(wfi_child_iter(iter, i));
    if (iter->traits.kind != WFI_ND_ARRAY)
        return found;
    wfi_layout layout;
    read_layout(iter, &layout);
    int64_t least = labs(layout.axes[layout.rank - 1].stride), period = 1;
    for (int k = layout.rank - 1; k >= 0; period *= layout.axes[k--].extent) {
        if (layout.axes[k].stride && labs(layout.axes[k].stride) < least) {
            least = labs(layout.axes[k].stride);
            found = period;
        }
    }
    return found;
}

const wf_iter *wfi_reframe_nd_array(wf_scope *scope, const wf_iter *array, int64_t first, bool flip, wfi_count count) {
    wfi_layout layout;
    int64_t origin = read_layout(array, &layout) + first;
    if (flip) {
        wfi_reverse_layout(&layout);
        origin = wfi_layout_count(&layout) - 1 - origin;
    }
    wfi_iter_model model = wfi_iter_model_of(array);
    model.count = count;
    return with_layout(scope, model, &layout, origin);
}

static wf_status check_shape(const int64_t *shape, int rank) {
    if (rank < 0 || rank > WF_MAX_RANK)
        return wfi_refuse("a 'rank' of %d is outside the limits of 0 and %d", rank, WF_MAX_RANK);
    if (rank && !shape)
        return wfi_refuse("'shape' is NULL");
    for (int k = 0; k < rank; k++)
        if (shape[k] < 0)
            return wfi_refuse("axis %d of 'shape' is negative (%ld)", k, shape[k]);
    return WF_OK;
}

static bool is_empty(const int64_t *shape, int rank) {
    for (int k = 0; k < rank; k++)
        if (!shape[k])
            return true;
    return false;
}

/* Sets the axes of an array that is not empty. Without `strides` it is dense. */
static wf_status set_axes(wfi_layout *layout, const wf_type *type, const int64_t *shape, const int64_t *strides) {
    __int128 count = 1, bytes = 0;
    for (int k = layout->rank - 1; k >= 0; k--) {
        const __int128 stride = shape[k] == 1 ? 0 : strides ? strides[k] : count * layout->item_bytes;
        const __int128 distance = stride < 0 ? -stride : stride;
        count *= shape[k];
        if (count >= WF_ENDLESS || distance > WFI_MAX_ARRAY_BYTES ||
            (bytes += distance * (shape[k] - 1)) > WFI_MAX_ARRAY_BYTES)
            return wfi_refuse("an array of this 'shape' and these strides does not fit in memory");
        layout->axes[k] = (wfi_axis){shape[k], (int64_t)stride};
        WFI_TRY(wfi_check_stride(type, layout->axes[k].stride));
    }
    return WF_OK;
}

const wf_iter *wf_nd_array(wf_scope *scope, const void *data, const wf_type *type, int rank, const int64_t *shape,
                           const int64_t *stride_bytes) {
    WFI_VET(type, WFI_TYPE);
    WFI_ENSURE(check_shape(shape, rank));
    wfi_layout layout;
    layout.base = (intptr_t)data;
    layout.item_bytes = (int64_t)type->size;
    layout.rank = rank;
    if (is_empty(shape, rank)) {
        layout.rank = 1;
        layout.axes[0] = (wfi_axis){0};
    } else {
        if (!data)
            WFI_REJECT("'data' is NULL, but the array is not empty");
        WFI_ENSURE(wfi_check_alignment(type, data));
        WFI_ENSURE(set_axes(&layout, type, shape, stride_bytes));
    }
    wfi_merge_axes(&layout);
    if (rank < 2)
        return wf_strided(scope, data, type, layout.axes[0].extent, layout.axes[0].stride);
    const wfi_iter_model model = {.traits = {.kind = WFI_ND_ARRAY, .rank = rank},
                                  .type = type,
                                  .count.capacity = wfi_layout_count(&layout),
                                  .children = (const void *[]){type},
                                  .child_count = 1};
    return with_layout(scope, model, &layout, 0);
}
