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
/* Between the array and `dense`, where the patch's rows lie end to end. */
void wfi_copy_patch(const void *s, const wf_viewed_array *viewed, const wf_patch *patch, char *dense, bool to_array);
