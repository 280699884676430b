/* Copies row from(i) to row to(i). */
#include "kernels/cpu/block/row_arrays.h"

/* The rows of a block are all asked for before any is copied. */
enum { WF_MOST_BLOCK_ROWS = 64, WF_BLOCK_BYTES = 4096 };

#if defined(WF_IN_PLAIN) && defined(WF_OUT_PLAIN)
/* Of `width` bytes or more, up to twice that, by two moves that may overlap. */
WF_INLINE void wf_copy_ends(char *to, const char *from, int64_t bytes, int width) {
    __builtin_memcpy(to, from, width);
    __builtin_memcpy(to + bytes - width, from + bytes - width, width);
}

WF_INLINE void wf_move_dense(const wf_state *s, int64_t from, int64_t to, int n) {
    const char *source = s->WF_IN_PLAIN.data + from * WF_ITEM_BYTES;
    char *target = s->WF_OUT_PLAIN.data + to * WF_ITEM_BYTES;
    const int64_t bytes = (int64_t)n * WF_ITEM_BYTES;
    if (bytes > 64 || bytes < 4)
        memcpy(target, source, bytes);
    else if (bytes >= 32)
        wf_copy_ends(target, source, bytes, 32);
    else if (bytes >= 16)
        wf_copy_ends(target, source, bytes, 16);
    else if (bytes >= 8)
        wf_copy_ends(target, source, bytes, 8);
    else
        wf_copy_ends(target, source, bytes, 4);
}
#else
WF_INLINE void wf_move_dense(const wf_state *s, int64_t from, int64_t to, int n) {
    const wf_in_pack in = wf_in_at(s, from);
    wf_out_pack out = wf_out_at(s, to);
    WF_INDEPENDENT
    for (int j = 0; j < n; j++)
        wf_store_packed(s, to + j, &out, j, wf_load_packed(s, from + j, &in, j));
}
#endif

/* Of `n` columns from `column`, for each i from `begin` up to `end`. */
WF_ENTRY void wf_move_rows(wf_state_pointer state, int64_t row_length, int64_t begin, int64_t end, int64_t column,
                           int64_t n) {
    const wf_state own = *state, *s = &own; /* no fault's report can reach a copy, so it stays in registers */
    const bool is_dense = wf_in_is_dense(s) && wf_out_is_dense(s);
    const int64_t block_rows = wf_least(WF_BLOCK_BYTES / (n * WF_ITEM_BYTES) + 1, WF_MOST_BLOCK_ROWS);
    for (int64_t block = begin; block < end; block += block_rows) {
        const int rows = (int)wf_least(end - block, block_rows);
        int64_t from[WF_MOST_BLOCK_ROWS];
        for (int k = 0; k < rows; k++) {
            from[k] = wf_load_from(s, block + k) * row_length + column;
            wf_prefetch_row(s, from[k] < 0 ? 0 : from[k], n);
        }
        for (int k = 0; k < rows; k++) {
            const int64_t to = wf_load_to(s, block + k) * row_length + column;
            if (from[k] >= 0 && is_dense)
                wf_move_dense(s, from[k], to, (int)n);
            else
                for (int64_t j = 0; from[k] >= 0 && j < n; j++)
                    wf_store(s, to + j, wf_load(s, from[k] + j));
        }
    }
}
