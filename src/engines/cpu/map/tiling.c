#include "engines/cpu/map/tiling.h"

#include "describe/nd_array.h"
#include "support/numbers.h"

#include <stdlib.h>

/* What a patch reads of each column of the transposed array. */
enum { COLUMN_BYTES = 128 };

/* The axis with the least stride that does not repeat items, unless the innermost does. */
static int densest_axis(const wfi_layout *layout) {
    int densest = layout->rank - 1;
    for (int k = 0; k < layout->rank; k++)
        if (layout->axes[k].stride && labs(layout->axes[k].stride) < labs(layout->axes[densest].stride))
            densest = k;
    return densest;
}

static bool tile_array(const wf_iter *array, int64_t count, int patch_items, wfi_tiling *tiling) {
    wfi_stretch stretch;
    wfi_stretch_of(array, count, &stretch);
    const wfi_layout *layout = &stretch.layout;
    const int densest = densest_axis(layout);
    if (densest == layout->rank - 1 || wfi_layout_count(layout) != count)
        return false;
    const int64_t rows = layout->axes[densest].extent;
    int64_t period = 1;
    for (int k = densest + 1; k < layout->rank; k++)
        period *= layout->axes[k].extent;
    if (rows * period <= patch_items)
        return false;
    const int64_t column_items = wfi_divide_up(COLUMN_BYTES, layout->item_bytes);
    const int64_t patch_rows = wfi_min(rows, wfi_max(column_items, patch_items / period));
    const int64_t patch_length = wfi_min(period, patch_items / patch_rows);
    const int64_t in_matrix = wfi_divide_up(rows, patch_rows) * wfi_divide_up(period, patch_length);
    *tiling = (wfi_tiling){rows, period, patch_rows, patch_length, count / (rows * period) * in_matrix};
    return true;
}

/* By the first array that is transposed. */
static bool tile_iterator(const wf_iter *iter, int64_t count, int patch_items, wfi_tiling *tiling) {
    if (iter->traits.kind == WFI_ND_ARRAY)
        return tile_array(iter, count, patch_items, tiling);
    for (int i = 0; i < iter->followers; i++)
        if (tile_iterator(wfi_child_iter(iter, i), count, patch_items, tiling))
            return true;
    return false;
}

bool wfi_plan_tiling(const wfi_run *run, int patch_items, wfi_tiling *tiling) {
    const int64_t count = run->count.capacity;
    return count > patch_items && (tile_iterator(run->job->in, count, patch_items, tiling) ||
                                   tile_iterator(run->job->out, count, patch_items, tiling));
}

wf_patch wfi_patch_at(const wfi_tiling *tiling, int64_t index) {
    const int64_t across = wfi_divide_up(tiling->period, tiling->patch_length);
    const int64_t down = wfi_divide_up(tiling->rows, tiling->patch_rows);
    const int64_t band = index / across, column = index % across * tiling->patch_length;
    const int64_t matrix = band / down, row = band % down * tiling->patch_rows;
    return (wf_patch){.first = (matrix * tiling->rows + row) * tiling->period + column,
                      .length = wfi_min(tiling->patch_length, tiling->period - column),
                      .rows = wfi_min(tiling->patch_rows, tiling->rows - row),
                      .period = tiling->period};
}
