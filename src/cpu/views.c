#include "cpu/views.h"

#include "cpu/nd_walk.h"
#include "support/numbers.h"

#include <stddef.h>

/* A fold of columns pays one call for each stack of runs. */
enum { LEAST_PLACED_RUN_BYTES = 48, LEAST_PLACED_ITEMS = 256 };

/* Whether runs are dense, and a loop over each is cheaper than a copy. Narrow items leave it a long scalar end. */
static bool suits_vectors(const wfi_place *place, const wf_viewed *viewed, const wf_viewed_array *array) {
    return place->is_dense && place->run_items >= (array->item_bytes < 4 ? WF_LONG_RUN_BYTES / array->item_bytes
                                                                         : viewed->least_run_items);
}

/* Finds a patch whose rows are dense in the array, and evenly spaced. Gives NULL for any other. */
static char *find_patch(const void *s, const wf_viewed *viewed, const wf_viewed_array *array, const wf_patch *patch,
                        int64_t *pitch) {
    const wfi_place place = wfi_place_of(s, array, patch->first);
    const int64_t span = (patch->rows - 1) * patch->period + patch->length;
    *pitch = patch->period * array->item_bytes;
    if (span == 1 || (place.is_dense && span <= place.rest_of_run))
        return place.address;
    *pitch = place.run_stride;
    const bool rows_are_in_runs =
        patch->period == place.run_items && patch->length <= place.rest_of_run && patch->rows <= place.runs_left;
    return rows_are_in_runs && suits_vectors(&place, viewed, array) ? place.address : NULL;
}

static void point_at_patch(const void *s, const wf_viewed *viewed, const wf_patch *patch, char *copies, int64_t at,
                           bool reads, char **pack, int64_t *pitches) {
    for (int k = 0; k < viewed->count; k++) {
        const wf_viewed_array *array = &viewed->arrays[k];
        int64_t pitch;
        char *found = find_patch(s, viewed, array, patch, &pitch);
        pack[k] = found ? found : copies + at * array->item_bytes;
        if (pitches)
            pitches[k] = found ? pitch : patch->length * array->item_bytes;
        if (reads && !found)
            wfi_copy_patch(s, array, patch, pack[k], false);
        copies += (ptrdiff_t)viewed->items * array->item_bytes;
    }
}

static void read_items(const void *s, const wf_viewed *viewed, int64_t i, int64_t n, char *copies, int64_t at,
                       char **pack) {
    point_at_patch(s, viewed, &(wf_patch){.first = i, .length = n, .rows = 1}, copies, at, true, pack, NULL);
}

void wfi_open_patch(const void *s, const wf_viewed *viewed, const wf_patch *patch, char *copies, bool reads,
                    wf_rows *rows) {
    point_at_patch(s, viewed, patch, copies, 0, reads, rows->pack, rows->pitches);
}

void wfi_write_patch(const void *s, const wf_viewed *viewed, const wf_patch *patch, char *copies, const wf_rows *rows) {
    for (int k = 0; k < viewed->count; k++) {
        if (rows->pack[k] == copies)
            wfi_copy_patch(s, &viewed->arrays[k], patch, copies, true);
        copies += (ptrdiff_t)viewed->items * viewed->arrays[k].item_bytes;
    }
}

void wfi_fit_to_runs(const void *s, const wf_viewed *viewed, wf_patch *patch) {
    for (int k = 0; k < viewed->count && patch->rows; k++) {
        const wfi_place place = wfi_place_of(s, &viewed->arrays[k], patch->first);
        if (!suits_vectors(&place, viewed, &viewed->arrays[k])) {
            patch->rows = 0;
        } else if (place.rest_of_run < patch->length) {
            /* The arrays before this one are dense for the whole of the longer row. */
            patch->rows = patch->length / place.rest_of_run;
            patch->length = patch->period = place.rest_of_run;
        }
        const bool rows_are_runs = place.run_items == patch->length && place.rest_of_run == patch->length;
        patch->rows = wfi_min(patch->rows, rows_are_runs ? place.runs_left : place.rest_of_run / patch->length);
    }
}

int64_t wfi_reach(const void *s, const wf_viewed *viewed, int64_t i, int64_t n) {
    for (int k = 0; k < viewed->count; k++) {
        const wfi_place place = wfi_place_of(s, &viewed->arrays[k], i);
        if (place.is_dense && place.run_items >= WF_LONG_RUN_BYTES / viewed->arrays[k].item_bytes)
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

static int64_t place_columns(const void *s, const wf_viewed *viewed, const wf_patch *patch, wf_rows rows) {
    int64_t length = patch->length;
    for (int k = 0; k < viewed->count; k++) {
        const wf_viewed_array *array = &viewed->arrays[k];
        const wfi_columns columns = wfi_columns_of(s, array, patch);
        const int64_t run_items = wfi_min(columns.run_items, patch->length);
        if (!columns.count || run_items * array->item_bytes < LEAST_PLACED_RUN_BYTES ||
            run_items * patch->rows < LEAST_PLACED_ITEMS)
            return 0;
        length = wfi_min(length, columns.count);
        rows.pack[k] = columns.address;
        rows.pitches[k] = columns.pitch;
    }
    return length;
}

const wf_view_calls wfi_view_calls = {read_items, rows_in_place, place_columns};
