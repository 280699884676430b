/* store(i, load(i)), a patch at a time. Outputs that are not dense are written as copies, as inputs are read. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/f16_rows.h"
#include "kernels/cpu/block/stream.h"
#include "kernels/cpu/block/views.h"

typedef struct wf_out_copies {
    WF_EACH_OUT(WF_COPIES_MEMBER)
    char never_empty;
} wf_out_copies;

WF_INLINE wf_out_pack wf_open_patch(const wf_state *s, wf_patch patch, wf_out_copies *copies) {
    const int at = 0;
    wf_out_pack pack = {0};
    WF_OUT_ARRAYS(WF_FIND_ARRAY)
    WF_OUT_ND_ARRAYS(WF_FIND_ND_ARRAY)
    return pack;
}

WF_INLINE void wf_write_patch(const wf_state *s, wf_patch patch, wf_out_pack pack, wf_out_copies *copies) {
    const int at = 0;
    const bool to_array = true;
    WF_OUT_ARRAYS(WF_COPY_ARRAY)
    WF_OUT_ND_ARRAYS(WF_COPY_ND_ARRAY)
}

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

/* The one loop that holds the operator. */
WF_OUTLINE void wf_map_packs(wf_state_pointer state, int64_t i, int64_t end, wf_in_pack in, wf_out_pack out,
                             bool streaming) {
    const wf_state own = *state, *s = &own; /* no fault's report can reach a copy, so it stays in registers */
    wf_stage stage;
    for (int n; i < end; i += n) {
        n = (int)wf_least(end - i, streaming ? WF_BLOCK - i % WF_BLOCK : 1 << 30);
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

#define WF_NEXT_ROW_IN(name, type, hint) in.name += read.name == in_copies.name ? patch.length : patch.period;
#define WF_NEXT_ROW_OUT(name, type, hint) out.name += written.name == out_copies.name ? patch.length : patch.period;

/* Of at most WF_VIEW_ITEMS. An input that looks back has one row, and its pack also shows the item before. */
WF_OUTLINE void wf_map_patch(const wf_state *s, wf_patch patch, bool streaming) {
    wf_copies in_copies;
    wf_out_copies out_copies;
    const wf_patch wider = {patch.first - WF_LOOKS_BACK, patch.length + WF_LOOKS_BACK, patch.rows, patch.period};
    const wf_in_pack read = wf_view_after((wf_view){wf_read_patch(s, wider, &in_copies, 0)}, WF_LOOKS_BACK).pack;
    const wf_out_pack written = wf_open_patch(s, patch, &out_copies);
    const int64_t at_once = patch.length == patch.period ? patch.rows : 1;
    wf_in_pack in = read;
    wf_out_pack out = written;
    for (int64_t row = 0, i = patch.first; row < patch.rows; row += at_once, i += patch.period) {
        wf_map_packs(s, i, i + at_once * patch.length, in, out, streaming);
        WF_EACH_IN(WF_NEXT_ROW_IN)
        WF_EACH_OUT(WF_NEXT_ROW_OUT)
    }
    wf_write_patch(s, patch, written, &out_copies);
}

static void wf_map_range(const wf_state *s, int64_t i, int64_t end, bool large) {
    const bool is_dense = wf_in_is_dense(s) && wf_out_is_dense(s);
    const bool streaming = large && wf_out_is_dense(s) && wf_can_stream(s);
    /* An input that looks back cannot take item 0 from a pack. */
    const int64_t unpacked = !WF_COPIES_ITEMS && !is_dense ? end : WF_LOOKS_BACK && !i ? wf_least(end, 1) : 0;
    for (; (!WF_COPIES_ITEMS || WF_LOOKS_BACK) && i < unpacked; i++)
        wf_store(s, i, wf_load(s, i));
    if (is_dense)
        wf_map_packs(s, i, end, wf_in_at(s, i), wf_out_at(s, i), streaming);
    for (int64_t n; WF_COPIES_ITEMS && !is_dense && i < end; i += n) {
        n = wf_reach(s, i, wf_least(end - i, WF_VIEW_ITEMS - WF_LOOKS_BACK));
        WF_OUT_ND_ARRAYS(WF_END_WITH_RUN)
        wf_map_patch(s, (wf_patch){i, n, 1}, streaming);
    }
    if (streaming)
        wf_stream_fence();
}

WF_ENTRY const struct {
    __typeof__(wf_map_range) *range;
    __typeof__(wf_map_patch) *patch;
} wf_map_kernel = {wf_map_range, wf_map_patch};
