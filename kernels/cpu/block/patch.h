/* How a kernel has the library copy items of an array that is not dense. The host includes this file too. */
#pragma once

/* The positions `first + r * period + j`, for each r below `rows` and j below `length`. */
typedef struct wf_patch {
    int64_t first, length, rows, period;
} wf_patch;

/* Copies between a patch of an array and `dense`, where its rows lie end to end. `array` points at the array's launch
 * state, and `outer_axes` is 0 unless it is an N-d array. */
typedef void wf_patch_copier(const void *array, int outer_axes, int64_t item_bytes, const wf_patch *patch, void *dense,
                             bool to_array);
