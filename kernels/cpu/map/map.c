/* store(i, load(i)). Where arrays are not dense, the host views them a patch at a time. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/f16_rows.h"
#include "kernels/cpu/block/stream.h"
#include "kernels/cpu/block/views.h"

#if WF_COMBINES_F16 && defined(__F16C__)
/* The left operand's array comes first in the state. */
#define WF_OPERAND_ROW(name, type, hint) rows[__builtin_offsetof(wf_state, name) > 0] = in.name;

/* Maps all but the last few of `n` items, and gives how many. */
WF_INLINE int wf_map_halves(wf_in_pack in, wf_out_pack out, int n) {
    const wf_f16 *rows[2];
    WF_EACH_IN(WF_OPERAND_ROW)
    for (int64_t j = 0; j < (n & -8); j += 8) {
        float left[8], right[8];
        wf_widen_eight(rows[0] + j, left);
        wf_widen_eight(rows[1] + j, right);
        WF_VECTOR_LOOP
        for (int lane = 0; lane < 8; lane++)
            left[lane] = wf_builtin_in_f32(left[lane], right[lane]);
        wf_narrow_eight(left, out.WF_EACH_OUT(WF_NAME_ALONE) + j);
    }
    return n & -8;
}
#else
#define wf_map_halves(in, out, n) 0
#endif

#define WF_SKIP_IN(name, type, hint) in.name += n;
#define WF_SKIP_OUT(name, type, hint) out.name += n;

WF_INLINE void wf_map_row(const wf_state *s, int64_t i, int64_t end, wf_in_pack in, wf_out_pack out, bool streaming) {
    wf_stage stage;
    for (int n; i < end; i += n) {
        n = (int)wf_least(end - i, streaming ? WF_BLOCK - (i & (WF_BLOCK - 1)) : 1 << 30);
        const bool staged = streaming && n == WF_BLOCK;
        wf_out_pack to = staged ? wf_stage_pack(&stage) : out;
        const int done = wf_map_halves(in, to, n);
        WF_INDEPENDENT
        for (int j = done; j < n; j++)
            wf_store_packed(s, i + j, &to, j, wf_load_packed(s, i + j, &in, j));
        if (staged)
            wf_stream(s, i, &stage);
        WF_EACH_IN(WF_SKIP_IN)
        WF_EACH_OUT(WF_SKIP_OUT)
    }
}

#define WF_IN_ROW(name, type, hint) in.name = (type *)wf_row_of(from, __builtin_offsetof(wf_in_pack, name), row);
#define WF_OUT_ROW(name, type, hint) out.name = (type *)wf_row_of(into, __builtin_offsetof(wf_out_pack, name), row);

/* For the pointer at this offset in a pack. */
WF_INLINE char *wf_row_of(wf_rows rows, size_t offset, int64_t row) {
    return rows.pack[offset / sizeof(char *)] + row * rows.pitches[offset / sizeof(char *)];
}

/* The one function that holds the operator. */
WF_OUTLINE void wf_map_packs(wf_state_pointer state, const wf_patch *restrict patch, wf_rows from, wf_rows into,
                             bool large) {
    const wf_state own = *state, *s = &own; /* no fault's report can reach a copy, so it stays in registers */
    const bool streaming = large && wf_out_is_dense(s) && wf_can_stream(s);
    for (int64_t row = 0, i = patch->first; row < patch->rows; row++, i += patch->period) {
        wf_in_pack in;
        wf_out_pack out;
        WF_EACH_IN(WF_IN_ROW)
        WF_EACH_OUT(WF_OUT_ROW)
        wf_map_row(s, i, i + patch->length, in, out, streaming);
    }
    if (streaming)
        wf_stream_fence();
}

/* Gives the first item that it leaves for views. */
static int64_t wf_map_range(const wf_state *s, int64_t i, int64_t end, bool large) {
    const bool is_dense = wf_in_is_dense(s) && wf_out_is_dense(s);
    /* An input that looks back cannot take item 0 from a pack. */
    const int64_t unpacked = !WF_COPIES_ITEMS && !is_dense ? end : WF_LOOKS_BACK && !i ? wf_least(end, 1) : 0;
    for (; (!WF_COPIES_ITEMS || WF_LOOKS_BACK) && i < unpacked; i++)
        wf_store(s, i, wf_load(s, i));
    if (!is_dense)
        return i;
    static int64_t no_pitches[1 WF_EACH_IN(WF_PLUS_ONE) WF_EACH_OUT(WF_PLUS_ONE)];
    wf_in_pack in = wf_in_at(s, i);
    wf_out_pack out = wf_out_at(s, i);
    wf_map_packs(s, &(wf_patch){i, end - i, 1}, (wf_rows){(char **)&in, no_pitches},
                 (wf_rows){(char **)&out, no_pitches}, large);
    return end;
}

static const wf_viewed wf_viewed_out = WF_VIEWED(OUT);

WF_ENTRY const struct {
    __typeof__(wf_map_range) *range;
    __typeof__(wf_map_packs) *packs;
    const wf_viewed *in, *out;
} wf_map_kernel = {wf_map_range, wf_map_packs, &wf_viewed_in, &wf_viewed_out};
