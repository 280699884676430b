/* A chunk is WF_CHUNK_ITEMS staged items in shared memory, which fill whole 16-byte words. */
#pragma once
#include "kernels/cuda/block/staged.cuh"

struct wf_chunk {
    wf_staged items[WF_CHUNK_ITEMS];
};

#if WF_ITEM_IS_NUMBER && WF_ITEM_BYTES == 1
WF_INLINE wf_chunk wf_read_chunk(const wf_staged *from) {
    wf_run<uint32_t, 4> run;
    run.read(from);
    wf_chunk chunk;
    WF_UNROLL
    for (int j = 0; j < WF_CHUNK_ITEMS; j++)
        chunk.items[j] = wf_byte_of<wf_staged>(run[j / 4], j % 4);
    return chunk;
}

WF_INLINE void wf_write_chunk(wf_staged *to, const wf_chunk &chunk) {
    wf_run<uint32_t, 4> run;
    WF_UNROLL
    for (int j = 0; j < WF_CHUNK_ITEMS; j += 4)
        run[j / 4] = wf_word_of_bytes(chunk.items[j], chunk.items[j + 1], chunk.items[j + 2], chunk.items[j + 3]);
    run.write(to);
}
#else
WF_INLINE wf_chunk wf_read_chunk(const wf_staged *from) {
    wf_run<wf_chunk, 1> run;
    run.read(from);
    return run[0];
}

WF_INLINE void wf_write_chunk(wf_staged *to, const wf_chunk &chunk) {
    wf_run<wf_chunk, 1> run;
    run[0] = chunk;
    run.write(to);
}
#endif
