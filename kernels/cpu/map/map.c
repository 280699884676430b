#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/stream.h"

/* store(i, load(i)) for the items from `begin` to `end`. If `large`, `begin` is a multiple of WF_BLOCK. */
WF_ENTRY void wf_map_range(wf_state_pointer state, int64_t begin, int64_t end, bool large) {
    const wf_state own = *state, *s = &own; /* no fault's report can reach a copy, so it stays in registers */
    if (!wf_in_is_dense(s) || !wf_out_is_dense(s)) {
        for (int64_t i = begin; i < end; i++)
            wf_store(s, i, wf_load(s, i));
        return;
    }
#if WF_LOOKS_BACK
    /* An input that looks back cannot take item 0 from a pack. */
    for (const int64_t head = begin ? 0 : wf_least(end, WF_BLOCK); begin < head; begin++)
        wf_store(s, begin, wf_load(s, begin));
#endif
    const bool streaming = large && wf_can_stream(s);
    wf_stage stage;
    for (int64_t i = begin, n; i < end; i += n) {
        const bool staged = streaming && end - i >= WF_BLOCK;
        const wf_in_pack in = wf_in_at(s, i);
        wf_out_pack out = staged ? wf_stage_pack(&stage) : wf_out_at(s, i);
        n = staged ? WF_BLOCK : wf_least(end - i, 1 << 30);
        WF_INDEPENDENT
        for (int j = 0; j < (int)n; j++)
            wf_store_packed(s, i + j, &out, j, wf_load_packed(s, i + j, &in, j));
        if (staged)
            wf_stream(s, i, &stage);
    }
    if (streaming)
        wf_stream_fence();
}
