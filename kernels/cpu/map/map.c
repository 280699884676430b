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

#define WF_SLOT(type, name) (__builtin_offsetof(type, name) / sizeof(char *))
#define WF_IN_FROM(name, type, hint) in.name = (type *)from.pack[WF_SLOT(wf_in_pack, name)] + column;
#define WF_OUT_FROM(name, type, hint) out.name = (type *)into.pack[WF_SLOT(wf_out_pack, name)] + column;
#define WF_IN_BELOW(name, type, hint) in.name = (type *)((char *)in.name + from.pitches[WF_SLOT(wf_in_pack, name)]);
#define WF_OUT_BELOW(name, type, hint) out.name = (type *)((char *)out.name + into.pitches[WF_SLOT(wf_out_pack, name)]);

/* Of `n` items in each row of a patch, from `column`. */
WF_INLINE void wf_map_columns(const wf_state *s, wf_patch patch, int64_t column, int n, wf_rows from, wf_rows into,
                              wf_stage *stage) {
    wf_in_pack in;
    wf_out_pack out;
    WF_EACH_IN(WF_IN_FROM)
    WF_EACH_OUT(WF_OUT_FROM)
    if (stage)
        out = wf_stage_pack(stage);
    for (int64_t i = patch.first + column; patch.rows--; i += patch.period) {
        const int done = wf_map_halves(in, out, n);
        WF_INDEPENDENT
        for (int j = done; j < n; j++)
            wf_store_packed(s, i + j, &out, j, wf_load_packed(s, i + j, &in, j));
        WF_EACH_IN(WF_IN_BELOW)
        WF_EACH_OUT(WF_OUT_BELOW)
    }
}

/* The one function that holds the operator. Only a patch of one row may be `large`. */
WF_OUTLINE void wf_map_packs(wf_state_pointer state, const wf_patch *restrict given, wf_rows from, wf_rows into,
                             bool large) {
    const wf_state own = *state, *s = &own; /* no fault's report can reach a copy, so it stays in registers */
    const wf_patch patch = *given;
    const bool streaming = large && wf_out_is_dense(s) && wf_can_stream(s);
    wf_stage stage;
    for (int64_t column = 0, n; column < patch.length; column += n) {
        const int64_t i = patch.first + column;
        n = wf_least(patch.length - column, streaming ? WF_BLOCK - (i & (WF_BLOCK - 1)) : 1 << 30);
        const bool staged = streaming && n == WF_BLOCK;
        wf_map_columns(s, patch, column, (int)n, from, into, staged ? &stage : NULL);
        if (staged)
            wf_stream(s, i, &stage);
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
