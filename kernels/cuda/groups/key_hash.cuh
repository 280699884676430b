/* A hash of 64 bits that can be undone. */
#pragma once

WF_INLINE uint64_t wf_fold_halves(uint64_t x) {
    return x ^ x >> 32;
}

WF_INLINE uint64_t wf_hash_of(uint64_t code) {
    return wf_fold_halves(wf_fold_halves(wf_fold_halves(code) * 0x9e3779b97f4a7c15UL) * 0xd6e8feb86659fd93UL);
}

WF_INLINE uint64_t wf_code_of_hash(uint64_t hash) {
    return wf_fold_halves(wf_fold_halves(wf_fold_halves(hash) * 0xcfee444d8b59a89bUL) * 0xf1de83e19937733dUL);
}

/* Where a sample takes its draw of this number. Draws are independent, so they meet equal keys that lie together. */
WF_INLINE int64_t wf_drawn_position(uint32_t draw, int64_t count) {
    return (int64_t)((wf_u128)wf_hash_of(draw) * (uint64_t)count >> 64);
}
