/* Packs of arrays that need not be dense or aligned, N-d arrays among them. Each array of a batch takes the widest
 * loads that its addresses allow. Whatever must wait for a load is left to `settled`, so that many packs are in flight.
 * A warp that loads in two ways pays for both, so its lanes choose together. */
#pragma once

/* Packs from any index. */
struct wf_pack_walk {
    int64_t first, step;
    int items;     /* of each pack: at most WF_PACK */
    bool is_wide;  /* the arrays are, and each pack is whole and at a multiple of WF_PACK */
    int64_t count; /* that the arrays have at least */
};

template <class T> WF_INLINE bool wf_is_whole_run(const char *at, int64_t stride, int items) {
    return items == WF_PACK && stride == sizeof(T) && (uintptr_t)at % wf_run<T, WF_PACK>::ALIGNMENT == 0;
}

/* `fetch_dense` takes adjacent items at any alignment, and may read up to OVERREAD bytes past them. */
template <class T, int HINT, bool IS_NARROW = sizeof(T) <= 2 && sizeof(T) * WF_PACK % 8 == 0> struct wf_loose {
    enum { OVERREAD = 0 };
    wf_run<T, WF_PACK> run;

    void fetch_whole(const char *at) {
        run.template read<HINT>(at);
    }
    void fetch_dense(const char *at, int items) {
        gather(items, [&](int j) { return at + j * sizeof(T); });
    }
    template <class PLACE> void gather(int items, PLACE place_of) {
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++) {
            if (j < items)
                run[j] = WF_READ(T, HINT, place_of(j));
        }
    }
    const wf_run<T, WF_PACK> &settled() const {
        return run;
    }
};

/* Items of one or two bytes come in the aligned 8-byte words that hold them, and are shifted into place. N-d arrays
 * are often gathered instead, and each item then waits in a word of its own if the registers allow. */
template <class T, int HINT> struct wf_loose<T, HINT, true> {
    enum { WORDS = sizeof(T) * WF_PACK / 4, SPREADS = WF_PACKS_ND_ARRAYS && WF_PACK <= 8, IS_SPREAD = -1 };
    enum { OVERREAD = 7 };
    uint32_t words[SPREADS ? WF_PACK : WORDS + 2];
    int skipped_bytes; /* or IS_SPREAD */

    static void place(uint32_t *packed, int j, uint32_t bits) {
        packed[j * sizeof(T) / 4] |= bits << j * sizeof(T) % 4 * 8;
    }
    void fetch_whole(const char *at) {
        wf_run<uint32_t, WORDS> run;
        run.template read<HINT>(at);
        memcpy(words, &run, sizeof run);
    }
    void fetch_dense(const char *at, int items) {
        const int bytes = items * (int)sizeof(T);
        skipped_bytes = (int)((uintptr_t)at % 8);
        const wf_word<8>::type *pairs = (const wf_word<8>::type *)(at - skipped_bytes);
        WF_UNROLL
        for (int k = 0; k <= WORDS; k += 2) {
            if (4 * k >= skipped_bytes + bytes)
                continue;
            const wf_word<8>::type pair = wf_load_word<HINT>(pairs + k / 2);
            memcpy(&words[k], &pair, sizeof pair);
        }
    }
    template <class PLACE> void gather(int items, PLACE place_of) {
        skipped_bytes = SPREADS ? IS_SPREAD : 0;
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++) {
            if (j >= items)
                continue;
            const uint32_t bits = wf_load_word<HINT>((const typename wf_word<sizeof(T)>::type *)place_of(j));
            if constexpr (SPREADS)
                words[j] = bits;
            else
                place(words, j, bits);
        }
    }
    wf_run<T, WF_PACK> settled() const {
        uint32_t packed[WORDS] = {};
        if (SPREADS && skipped_bytes == IS_SPREAD) {
            WF_UNROLL
            for (int j = 0; j < WF_PACK; j++)
                place(packed, j, words[SPREADS ? j : 0]);
        } else {
            WF_UNROLL
            for (int k = 0; k < WORDS; k++) {
                const uint32_t low = skipped_bytes & 4 ? words[k + 1] : words[k];
                const uint32_t high = skipped_bytes & 4 ? words[k + 2] : words[k + 1];
                packed[k] = (uint32_t)(((uint64_t)high << 32 | low) >> (skipped_bytes & 3) * 8);
            }
        }
        wf_run<T, WF_PACK> run;
        memcpy(&run, packed, sizeof run);
        return run;
    }
};

/* Calls visit(b) for the first `wanted` of a batch, which are at least one. */
template <int BATCH, class VISIT> WF_INLINE void wf_for_wanted(int wanted, VISIT visit) {
    WF_UNROLL
    for (int b = 0; b < BATCH; b++) {
        if (b == 0 || b < wanted)
            visit(b);
    }
}

/* Packs of adjacent items. Gives false if a word would reach `end`, where the array may end. */
template <int BATCH, class T, int HINT>
WF_INLINE bool wf_fetch_adjacent(wf_loose<T, HINT> *loose, const char *const *at, int wanted, int items,
                                 const char *end) {
    enum { OVERREAD = wf_loose<T, HINT>::OVERREAD };
    uintptr_t any_bits = 0;
    WF_UNROLL
    for (int b = 0; b < BATCH; b++)
        any_bits |= (uintptr_t)at[b];
    if (WF_PACK > 1 && wf_running_lanes_agree(items == WF_PACK && any_bits % wf_run<T, WF_PACK>::ALIGNMENT == 0)) {
        wf_for_wanted<BATCH>(wanted, [&](int b) { loose[b].fetch_whole(at[b]); });
        return true;
    }
    bool has_room = true;
    wf_for_wanted<BATCH>(wanted, [&](int b) { has_room &= !OVERREAD || at[b] <= end - items * sizeof(T) - OVERREAD; });
    if (has_room)
        wf_for_wanted<BATCH>(wanted, [&](int b) { loose[b].fetch_dense(at[b], items); });
    return has_room;
}

template <int BATCH, class LOOSE>
WF_INLINE void wf_gather_strided(LOOSE *loose, const char *const *at, int wanted, int items, int64_t stride) {
    wf_for_wanted<BATCH>(wanted, [&](int b) { loose[b].gather(items, [&](int j) { return at[b] + j * stride; }); });
}

template <int BATCH, class T, int HINT>
WF_INLINE void wf_fetch_array(wf_loose<T, HINT> *loose, const wf_array_state &array, const wf_pack_walk &walk,
                              int wanted) {
    const char *at[BATCH];
    WF_UNROLL
    for (int b = 0; b < BATCH; b++)
        at[b] = array.data + walk.first * array.stride + b * (walk.step * array.stride);
    if (WF_PACK > 1 && array.stride == sizeof(T) &&
        wf_fetch_adjacent<BATCH>(loose, at, wanted, walk.items, array.data + walk.count * sizeof(T)))
        return;
    wf_gather_strided<BATCH>(loose, at, wanted, walk.items, array.stride);
}

/* In some loops the compiler would cut a plain store of a wide word into several. */
template <class RUN> WF_INLINE void wf_write_uncut(void *to, const RUN &run) {
    WF_UNROLL_BY(RUN::WORDS <= 64 ? RUN::WORDS : 1)
    for (int w = 0; w < RUN::WORDS; w++)
        wf_store_uncut((typename RUN::word *)to + w, run.words[w]);
}

template <class T> WF_INLINE void wf_scatter_run(char *at, int64_t stride, const wf_run<T, WF_PACK> &run) {
    if (wf_is_whole_run<T>(at, stride, WF_PACK)) {
        wf_write_uncut(at, run);
        return;
    }
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++)
        *(T *)(at + j * stride) = run[j];
}

#if WF_PACKS_ND_ARRAYS
#include "kernels/cuda/block/nd_view.cuh"

/* A pack lies in one run or two, unless they are tiny. */
template <int BATCH, class T, int HINT>
WF_INLINE void wf_fetch_nd_array(wf_loose<T, HINT> *loose, const wf_nd_view &view, const wf_pack_walk &walk,
                                 int wanted) {
    const int64_t stride = view.array->stride;
    const char *at[BATCH];
    int in_first[BATCH];
    view.locate<BATCH>(walk.first, walk.step, at, in_first);
    bool is_unbroken = true;
    wf_for_wanted<BATCH>(wanted, [&](int b) { is_unbroken &= in_first[b] >= walk.items; });
    if (WF_PACK == 1 || wf_running_lanes_agree(is_unbroken)) {
        if (WF_PACK > 1 && stride == sizeof(T) &&
            wf_fetch_adjacent<BATCH>(loose, at, wanted, walk.items, (const char *)view.nd->end))
            return;
        return wf_gather_strided<BATCH>(loose, at, wanted, walk.items, stride);
    }
    wf_for_wanted<BATCH>(wanted, [&](int b) {
        const int64_t i = walk.first + b * walk.step;
        if (WF_PACK > 2 && view.nd->run < WF_PACK - 1)
            return loose[b].gather(walk.items, [&](int j) { return view.address(i + j); });
        const char *second = at[b];
        if (in_first[b] < walk.items)
            second = view.address(i + in_first[b]) - in_first[b] * stride;
        loose[b].gather(walk.items, [&](int j) { return (j < in_first[b] ? at[b] : second) + j * stride; });
    });
}

template <class T> WF_INLINE void wf_scatter_nd_run(const wf_nd_view &view, int64_t i, const wf_run<T, WF_PACK> &run) {
    const char *at;
    int in_first;
    view.locate<1>(i, 0, &at, &in_first);
    if (in_first >= WF_PACK)
        return wf_scatter_run((char *)at, view.array->stride, run);
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++)
        *(T *)view.address(i + j) = run[j];
}

#define WF_FOR_ND_ARRAYS(arrays, row) arrays(row)
#else
#define WF_FOR_ND_ARRAYS(arrays, row)
#endif

/* Loads the first `wanted` packs of a batch, which are at least one. */
template <int BATCH>
WF_INLINE void wf_fetch_loose(const wf_state *s, const wf_pack_walk &walk, int wanted, wf_in_pack *packs) {
#define WF_FETCH_LOOSE(name, type, hint)   \
    wf_loose<type, hint> name[BATCH] = {}; \
    wf_fetch_array<BATCH>(name, s->name, walk, wanted);
#define WF_FETCH_ND(name, type, hint)      \
    wf_loose<type, hint> name[BATCH] = {}; \
    wf_fetch_nd_array<BATCH>(name, {WF_ND_ARRAY(s, name)}, walk, wanted);
#define WF_SETTLE(name, type, hint) packs[b].name = name[b].settled();
    WF_IN_ARRAYS(WF_FETCH_LOOSE)
    WF_FOR_ND_ARRAYS(WF_IN_ND_ARRAYS, WF_FETCH_ND)
    WF_UNROLL
    for (int b = 0; b < BATCH; b++) {
        WF_IN_ARRAYS(WF_SETTLE)
        WF_FOR_ND_ARRAYS(WF_IN_ND_ARRAYS, WF_SETTLE)
    }
}

WF_INLINE void wf_flush_loose(const wf_state *s, int64_t i, const wf_out_pack *pack) {
#define WF_FLUSH_LOOSE(name, type, hint) wf_scatter_run(s->name.data + i * s->name.stride, s->name.stride, pack->name);
#define WF_FLUSH_ND(name, type, hint) wf_scatter_nd_run({WF_ND_ARRAY(s, name)}, i, pack->name);
    WF_OUT_ARRAYS(WF_FLUSH_LOOSE)
    WF_FOR_ND_ARRAYS(WF_OUT_ND_ARRAYS, WF_FLUSH_ND)
}
