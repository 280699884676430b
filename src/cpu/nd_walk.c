/* A patch is cut into grids, with one division an axis for the whole of it. */
#include "cpu/nd_walk.h"

#include "cpu/grid.h"
#include "support/numbers.h"

#include <warpfold.h>

#include "kernels/common/nd_state.h"

/* As the prelude declares it. A 1-D array has only the first two members. */
typedef struct array_state {
    char *data;
    int64_t stride;
    wf_nd_state nd;
    wf_outer_axis outer[];
} array_state;

typedef struct axis {
    int64_t extent, stride, index;
} axis;

/* A place in an array. Its axes go from the inside outwards, and end with one that is never full. */
typedef struct walker {
    char *address;
    int64_t item_bytes;
    bool to_array;
    int rank;
    axis axes[WF_MAX_RANK + 1];
} walker;

static void start_at(walker *walk, const array_state *array, int outer_axes, int64_t position) {
    const uint64_t origin = (uint64_t)(array->nd.origin + position);
    axis own = {array->nd.run, array->stride, (int64_t)origin};
    char *address = array->data;
    int k = 0;
    for (; k < outer_axes && array->outer[k].extent; k++) {
        const wf_outer_axis *outer = &array->outer[k];
        const int64_t steps = (int64_t)((uint64_t)((__uint128_t)origin * outer->reciprocal >> 64) >> outer->shift);
        own.index -= steps * own.extent;
        address += own.index * own.stride;
        walk->axes[k] = own;
        own = (axis){outer->extent, outer->jump + own.extent * own.stride, steps};
    }
    walk->address = address + own.index * own.stride;
    walk->axes[k] = own;
    walk->rank = k + 1;
    walk->axes[walk->rank] = (axis){INT64_MAX, 0, 0};
}

/* Takes steps along axis k, at most to its end. */
static void advance(walker *walk, int k, int64_t steps) {
    for (axis *own = &walk->axes[k];; own++, steps = 1) {
        own->index += steps;
        walk->address += steps * own->stride;
        if (own->index < own->extent)
            return;
        walk->address -= own->extent * own->stride;
        own->index = 0;
    }
}

static void copy_grid(wfi_grid array, wfi_grid dense, int64_t rows, int64_t length, int64_t item_bytes, bool to_array) {
    wfi_copy_grid(to_array ? array : dense, to_array ? dense : array, rows, length, item_bytes);
}

static void copy_from_here(const walker *walk, int64_t row_stride, char *dense, int64_t pitch, int64_t rows,
                           int64_t length) {
    copy_grid((wfi_grid){walk->address, row_stride, walk->axes[0].stride},
              (wfi_grid){dense, pitch * walk->item_bytes, walk->item_bytes}, rows, length, walk->item_bytes,
              walk->to_array);
}

/* The next `n` items. Whole runs that follow each other along the second axis are one grid. */
static void copy_stretch(walker *walk, char *dense, int64_t n) {
    const axis *run = &walk->axes[0], *second = &walk->axes[1];
    while (n) {
        const int64_t length = wfi_min(n, run->extent - run->index);
        int64_t rows = length == run->extent && walk->rank > 1 ? second->extent - second->index : 1;
        if (rows * length > n)
            rows = n / length;
        copy_from_here(walk, second->stride, dense, length, rows, length);
        advance(walk, rows > 1, rows > 1 ? rows : length);
        dense += rows * length * walk->item_bytes;
        n -= rows * length;
    }
}

/* The axis along which each row of the patch is one step from the last; NULL if there is none. */
static const axis *axis_of_rows(const walker *walk, const wf_patch *patch) {
    int64_t period = 1, within = 0;
    const axis *own = walk->axes;
    for (; own < walk->axes + walk->rank - 1 && period < patch->period; own++) {
        within += own->index * period;
        period *= own->extent;
    }
    const bool holds_patch = within + patch->length <= period && own->index + patch->rows <= own->extent;
    return period == patch->period && holds_patch ? own : NULL;
}

/* Each run of the first row, with those below it, is one grid. */
static void copy_across(walker *walk, const wf_patch *patch, int64_t row_stride, char *dense) {
    for (int64_t done = 0, length; done < patch->length; done += length) {
        length = wfi_min(patch->length - done, walk->axes[0].extent - walk->axes[0].index);
        copy_from_here(walk, row_stride, dense + done * walk->item_bytes, patch->length, patch->rows, length);
        advance(walk, 0, length);
    }
}

static const array_state *state_of(const void *s, const wf_viewed_array *array) {
    return (const array_state *)((const char *)s + array->state_offset);
}

wfi_place wfi_place_of(const void *s, const wf_viewed_array *array, int64_t position) {
    const array_state *state = state_of(s, array);
    const bool is_dense = state->stride == array->item_bytes;
    if (!array->outer_axes)
        return (wfi_place){state->data + position * state->stride, is_dense, INT64_MAX, INT64_MAX, INT64_MAX, 0};
    walker walk;
    start_at(&walk, state, array->outer_axes, position);
    const axis run = walk.axes[0], next = walk.axes[1];
    return (wfi_place){
        walk.address, is_dense, run.extent, run.extent - run.index, walk.rank > 1 ? next.extent - next.index : 1,
        next.stride};
}

wfi_columns wfi_columns_of(const void *s, const wf_viewed_array *array, const wf_patch *patch) {
    const array_state *state = state_of(s, array);
    if (state->stride != array->item_bytes)
        return (wfi_columns){0};
    if (!array->outer_axes)
        return (wfi_columns){INT64_MAX, state->data + patch->first * state->stride, patch->period * state->stride,
                             INT64_MAX};
    walker walk;
    start_at(&walk, state, array->outer_axes, patch->first);
    /* Each row is so many `steps` along one axis from the last. */
    const axis *run = walk.axes, *own = run;
    int64_t steps = patch->period;
    for (; own < run + walk.rank - 1 && steps % own->extent == 0; own++)
        steps /= own->extent;
    const int64_t beyond = own->extent - own->index - (patch->rows - 1) * steps;
    const int64_t count = own == run || beyond <= 0 ? beyond : run->extent - run->index;
    return (wfi_columns){wfi_max(count, 0), walk.address, steps * own->stride, run->extent};
}

void wfi_copy_patch(const void *s, const wf_viewed_array *viewed, const wf_patch *patch, char *dense, bool to_array) {
    const array_state *array = state_of(s, viewed);
    const int outer_axes = viewed->outer_axes;
    const int64_t item_bytes = viewed->item_bytes;
    const int64_t row_bytes = patch->length * item_bytes;
    if (!outer_axes) {
        copy_grid((wfi_grid){array->data + patch->first * array->stride, patch->period * array->stride, array->stride},
                  (wfi_grid){dense, row_bytes, item_bytes}, patch->rows, patch->length, item_bytes, to_array);
        return;
    }
    walker walk; /* the unused axes stay unset */
    walk.item_bytes = item_bytes;
    walk.to_array = to_array;
    start_at(&walk, array, outer_axes, patch->first);
    const axis *rows = patch->rows > 1 ? axis_of_rows(&walk, patch) : NULL;
    if (rows) {
        copy_across(&walk, patch, rows->stride, dense);
        return;
    }
    const int64_t at_once = patch->length == patch->period ? patch->rows : 1;
    for (int64_t row = 0; row < patch->rows; row += at_once) {
        if (row)
            start_at(&walk, array, outer_axes, patch->first + row * patch->period);
        copy_stretch(&walk, dense + row * row_bytes, at_once * patch->length);
    }
}
