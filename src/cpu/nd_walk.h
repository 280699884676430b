/* Finds and copies patches of an array, from its launch state. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "kernels/cpu/block/view_calls.h"

/* Where a position lies. */
typedef struct wfi_place {
    char *address;
    bool is_dense;                  /* its run is */
    int64_t run_items, rest_of_run; /* both endless in a 1-D array */
    int64_t runs_left, run_stride;  /* along the next axis, with this one */
} wfi_place;

wfi_place wfi_place_of(const void *s, const wf_viewed_array *array, int64_t position);
/* The first columns of a patch, if their rows are dense and evenly spaced. */
typedef struct wfi_columns {
    int64_t count; /* 0 if there are none; it may exceed the patch's length */
    char *address;
    int64_t pitch, run_items;
} wfi_columns;

wfi_columns wfi_columns_of(const void *s, const wf_viewed_array *array, const wf_patch *patch);
/* Between the array and `dense`, where the patch's rows lie end to end. */
void wfi_copy_patch(const void *s, const wf_viewed_array *viewed, const wf_patch *patch, char *dense, bool to_array);
