#include "cpu/views.h"

#include "cpu/nd_walk.h"
#include "support/numbers.h"

#include <stddef.h>

/* It is cheaper to copy shorter runs together than to visit each. */
enum { LONG_RUN_BYTES = 2048 };

/* Where the patch lies in the array, if its items are dense there and its rows a period apart; else NULL. */
static char *find_patch(const void *s, const wf_viewed_array *array, const wf_patch *patch) {
    const wfi_place place = wfi_place_of(s, array, patch->first);
    const int64_t span = (patch->rows - 1) * patch->period + patch->length;
    return span == 1 || (place.is_dense && span <= place.rest_of_run) ? place.address : NULL;
}

static void point_at_patch(const void *s, const wf_viewed *viewed, const wf_patch *patch, char *copies, int64_t at,
                           bool reads, char **pack) {
    for (int k = 0; k < viewed->count; k++) {
        const wf_viewed_array *array = &viewed->arrays[k];
        char *found = find_patch(s, array, patch);
        pack[k] = found ? found : copies + at * array->item_bytes;
        if (reads && !found)
            wfi_copy_patch(s, array, patch, pack[k], false);
        copies += (ptrdiff_t)viewed->items * array->item_bytes;
    }
}

static void read_patch(const void *s, const wf_viewed *viewed, const wf_patch *patch, char *copies, int64_t at,
                       char **pack) {
    point_at_patch(s, viewed, patch, copies, at, true, pack);
}

void wfi_open_patch(const void *s, const wf_viewed *viewed, const wf_patch *patch, char *copies, char **pack) {
    point_at_patch(s, viewed, patch, copies, 0, false, pack);
}

void wfi_write_patch(const void *s, const wf_viewed *viewed, const wf_patch *patch, char *copies) {
    for (int k = 0; k < viewed->count; k++) {
        const wf_viewed_array *array = &viewed->arrays[k];
        if (!find_patch(s, array, patch))
            wfi_copy_patch(s, array, patch, copies, true);
        copies += (ptrdiff_t)viewed->items * array->item_bytes;
    }
}

void wfi_patch_pitches(const void *s, const wf_viewed *viewed, const wf_patch *patch, int64_t *pitches) {
    for (int k = 0; k < viewed->count; k++) {
        const wf_viewed_array *array = &viewed->arrays[k];
        pitches[k] = array->item_bytes * (find_patch(s, array, patch) ? patch->period : patch->length);
    }
}

static int64_t reach(const void *s, const wf_viewed *viewed, int64_t i, int64_t n) {
    for (int k = 0; k < viewed->count; k++) {
        const wfi_place place = wfi_place_of(s, &viewed->arrays[k], i);
        if (place.is_dense && place.run_items >= LONG_RUN_BYTES / viewed->arrays[k].item_bytes)
            n = wfi_min(n, place.rest_of_run);
    }
    return n;
}

static int64_t rows_in_place(const void *s, const wf_viewed *viewed, int64_t i, int64_t length) {
    int64_t rows = INT64_MAX;
    for (int k = 0; k < viewed->count; k++) {
        const wfi_place place = wfi_place_of(s, &viewed->arrays[k], i);
        const bool is_whole_run = place.run_items == length && place.rest_of_run == length;
        if (!place.is_dense || (viewed->arrays[k].outer_axes && !is_whole_run))
            return 0;
        rows = wfi_min(rows, place.runs_left);
    }
    return rows;
}

const wf_view_calls wfi_view_calls = {read_patch, reach, rows_in_place};
