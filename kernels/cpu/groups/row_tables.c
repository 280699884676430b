/* Reduces short rows by index, straight into tables. */
#include "kernels/common/subtotals.h"
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/groups/row_tables_calls.h"

enum { WF_BLOCK_ROWS = 128 };

/* Rows that belong to a task. */
typedef struct wf_own_rows {
    int count;
    int64_t rows[WF_BLOCK_ROWS], bins[WF_BLOCK_ROWS];
} wf_own_rows;

/* `dense` is a constant, and `n` may be. */
WF_INLINE void wf_enter_rows(const wf_state *s, const wf_own_rows *own, int n, bool dense, int64_t *restrict lengths,
                             wf_subtotal *restrict subtotals) {
    for (int k = 0; k < own->count; k++) {
        const int64_t first = wf_load_position(s, own->rows[k]) * n;
        wf_subtotal *row = subtotals + own->bins[k] * n;
        if (lengths[own->bins[k]]++) {
            for (int j = 0; j < n; j++)
                wf_extend_subtotal(s, &row[j], wf_load_either(s, first + j, dense));
        } else {
            for (int j = 0; j < n; j++)
                wf_begin_subtotal(&row[j], wf_load_either(s, first + j, dense));
        }
    }
}

static void wf_fill(const wf_row_tables *tables, int64_t part, int64_t begin, int64_t end, int64_t low, int64_t high) {
    const wf_state state = *(const wf_state *)tables->state, *s = &state; /* a copy stays in registers */
    const int n = (int)tables->row_length;
    int64_t *lengths = tables->lengths + part * tables->bins;
    wf_subtotal *subtotals = (wf_subtotal *)tables->subtotals + part * tables->bins * n;
    memset(lengths + low, 0, (high - low) * sizeof *lengths);
    wf_own_rows own;
    for (int64_t block = begin; block < end; block += WF_BLOCK_ROWS) {
        int count = 0;
        for (int64_t i = block; i < wf_least(block + WF_BLOCK_ROWS, end); i++) {
            own.rows[count] = i;
            own.bins[count] = wf_load_bin(s, i);
            count += (uint64_t)(own.bins[count] - low) < (uint64_t)(high - low);
        }
        own.count = count;
        for (int k = 0; (high - low) * n * WF_SUBTOTAL_BYTES > WF_CACHED_BYTES && k < count; k++) {
            __builtin_prefetch(lengths + own.bins[k]);
            __builtin_prefetch(subtotals + own.bins[k] * n);
            __builtin_prefetch(subtotals + own.bins[k] * n + n - 1);
        }
        /* A loop of so few turns would cost more than its work. */
        if (!wf_in_is_dense(s))
            wf_enter_rows(s, &own, n, false, lengths, subtotals);
        else if (n == 2 && WF_OP_IS_BUILTIN)
            wf_enter_rows(s, &own, 2, true, lengths, subtotals);
        else if (n == 3 && WF_OP_IS_BUILTIN)
            wf_enter_rows(s, &own, 3, true, lengths, subtotals);
        else
            wf_enter_rows(s, &own, n, true, lengths, subtotals);
    }
}

WF_INLINE wf_item wf_result_of(const wf_state *s, wf_item init, const wf_subtotal *total) {
    return WF_HAS_INIT ? wf_combine(s, init, wf_subtotal_value(s, total)) : wf_subtotal_value(s, total);
}

static void wf_finish(const void *given, int64_t begin, int64_t end, int64_t column, int64_t n) {
    const wf_row_tables tables = *(const wf_row_tables *)given;
    const wf_state state = *(const wf_state *)tables.state, *s = &state;
    const wf_item init = wf_init(s);
    for (int64_t bin = begin; bin < end; bin++) {
        wf_subtotal *totals = (wf_subtotal *)tables.subtotals + bin * n; /* those of the first part */
        int64_t length = tables.lengths[bin];
        for (int64_t at = bin + tables.bins; at < tables.parts * tables.bins; at += tables.bins) {
            const wf_subtotal *more = (const wf_subtotal *)tables.subtotals + at * n;
            for (int j = 0; tables.lengths[at] && j < n; j++)
                wf_enter_subtotal(s, &totals[j], length, wf_subtotal_value(s, &more[j]));
            length += tables.lengths[at];
        }
        if (wf_out_is_dense(s)) {
            wf_out_pack out = wf_out_at(s, bin * n);
            for (int j = 0; !length && j < n; j++)
                wf_store_packed(s, bin * n + j, &out, j, init);
            for (int j = 0; length && j < n; j++)
                wf_store_packed(s, bin * n + j, &out, j, wf_result_of(s, init, &totals[j]));
        } else {
            for (int j = 0; j < n; j++)
                wf_store(s, bin * n + j, length ? wf_result_of(s, init, &totals[j]) : init);
        }
#ifdef WF_HAS_LENGTH
        wf_store_length(s, bin, length);
#endif
    }
}

WF_ENTRY const wf_row_tables_calls wf_row_tables_kernel = {wf_fill, wf_finish};
