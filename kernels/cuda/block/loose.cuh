/* Packs of arrays that need not be dense or aligned, N-d arrays among them. Each array of each pack takes the widest
 * loads that its address allows. Whatever must wait for a load is left to `settled`, so that many packs are in flight.
 */
#pragma once

template <class T> WF_INLINE bool wf_is_whole_run(const char *at, int64_t stride, int items) {
    return items == WF_PACK && stride == sizeof(T) && (uintptr_t)at % wf_run<T, WF_PACK>::ALIGNMENT == 0;
}

/* `fetch_wide` gives false if the items must be gathered one by one, as those of this width then cheaply are. */
template <class T, int HINT, bool IS_NARROW = sizeof(T) <= 2 && sizeof(T) * WF_PACK % 8 == 0> struct wf_loose {
    wf_run<T, WF_PACK> run;

    bool fetch_wide(const char *at, int64_t stride, int items, const char *) {
        const bool is_whole = WF_PACK > 1 && wf_is_whole_run<T>(at, stride, items);
        if (is_whole)
            run.template read<HINT>(at);
        return is_whole;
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
    uint32_t words[SPREADS ? WF_PACK : WORDS + 2];
    int skipped_bytes; /* or IS_SPREAD */

    static void place(uint32_t *packed, int j, uint32_t bits) {
        packed[j * sizeof(T) / 4] |= bits << j * sizeof(T) % 4 * 8;
    }
    /* No word reaches `end`, where the array may end. */
    bool fetch_wide(const char *at, int64_t stride, int items, const char *end) {
        const int bytes = items * (int)sizeof(T);
        if (wf_is_whole_run<T>(at, stride, items)) {
            wf_run<uint32_t, WORDS> run;
            run.template read<HINT>(at);
            memcpy(words, &run, sizeof run);
            return true;
        }
        if (stride != sizeof(T) || at + bytes + 7 > end)
            return false;
        skipped_bytes = (int)((uintptr_t)at % 8);
        const wf_word<8>::type *pairs = (const wf_word<8>::type *)(at - skipped_bytes);
        WF_UNROLL
        for (int k = 0; k <= WORDS; k += 2) {
            if (4 * k >= skipped_bytes + bytes)
                continue;
            const wf_word<8>::type pair = wf_load_word<HINT>(pairs + k / 2);
            memcpy(&words[k], &pair, sizeof pair);
        }
        return true;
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

template <class LOOSE>
WF_INLINE void wf_fetch_array(LOOSE *loose, const wf_array_state &array, int64_t i, int items, int64_t bytes) {
    const char *at = array.data + i * array.stride;
    if (!loose->fetch_wide(at, array.stride, items, array.data + bytes))
        loose->gather(items, [&](int j) { return at + j * array.stride; });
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
/* How many of the items from i lie along the innermost axis, up to WF_PACK. */
WF_INLINE int wf_items_in_run(const wf_nd_state *nd, const wf_outer_axis *axes, int64_t i) {
    const uint64_t position = (uint64_t)(nd->origin + i),
                   left = (wf_steps_before(axes, position) + 1) * nd->run - position;
    return left < WF_PACK ? (int)left : WF_PACK;
}

/* A pack lies in one run or two, unless they are tiny. Where most warps have a pack that lies in two, all gather, since
 * a warp that loads in both ways pays for both. */
template <class LOOSE>
WF_INLINE void wf_fetch_nd_array(LOOSE *loose, const wf_array_state *array, const wf_nd_state *nd,
                                 const wf_outer_axis *axes, int outer_axes, int64_t i, int items) {
    const auto address = [&](int j) { return wf_nd_address(array, nd, axes, outer_axes, i + j); };
    if (WF_PACK == 1 || (WF_PACK > 2 && nd->run < WF_PACK - 1))
        return loose->gather(items, address);
    const int in_first = wf_items_in_run(nd, axes, i);
    const char *first = address(0), *second = first;
    if (in_first < items)
        second = address(in_first) - in_first * array->stride;
    else if ((nd->run >= 32 * WF_PACK || nd->run % WF_PACK == 0) &&
             loose->fetch_wide(first, array->stride, items, (const char *)nd->end))
        return;
    loose->gather(items, [&](int j) { return (j < in_first ? first : second) + j * array->stride; });
}

#define WF_FOR_ND_ARRAYS(arrays, row) arrays(row)
#else
#define WF_FOR_ND_ARRAYS(arrays, row)
#endif

struct wf_loose_pack {
#define WF_LOOSE_MEMBER(name, type, hint) wf_loose<type, hint> name;
    WF_IN_ARRAYS(WF_LOOSE_MEMBER)
    WF_FOR_ND_ARRAYS(WF_IN_ND_ARRAYS, WF_LOOSE_MEMBER)
};

/* Starts to load 1 to WF_PACK items from i into a pack of zeros. The arrays have at least `count` items. */
WF_INLINE void wf_fetch_loose(const wf_state *s, int64_t i, int items, int64_t count, wf_loose_pack *loose) {
#define WF_FETCH_LOOSE(name, type, hint) wf_fetch_array(&loose->name, s->name, i, items, count * sizeof(type));
#define WF_FETCH_ND(name, type, hint) wf_fetch_nd_array(&loose->name, WF_ND_ARRAY(s, name), i, items);
    WF_IN_ARRAYS(WF_FETCH_LOOSE)
    WF_FOR_ND_ARRAYS(WF_IN_ND_ARRAYS, WF_FETCH_ND)
}

WF_INLINE void wf_settle(const wf_loose_pack &loose, wf_in_pack *pack) {
#define WF_SETTLE(name, type, hint) pack->name = loose.name.settled();
    WF_IN_ARRAYS(WF_SETTLE)
    WF_FOR_ND_ARRAYS(WF_IN_ND_ARRAYS, WF_SETTLE)
}

WF_INLINE void wf_flush_loose(const wf_state *s, int64_t i, const wf_out_pack *pack) {
#define WF_FLUSH_LOOSE(name, type, hint) wf_scatter_run(s->name.data + i * s->name.stride, s->name.stride, pack->name);
#define WF_FLUSH_ND(name, type, hint)                                                       \
    if (wf_items_in_run(&s->name##_nd, s->name##_axes, i) == WF_PACK) {                     \
        wf_scatter_run(wf_nd_address(WF_ND_ARRAY(s, name), i), s->name.stride, pack->name); \
    } else {                                                                                \
        WF_UNROLL                                                                           \
        for (int j = 0; j < WF_PACK; j++)                                                   \
            *(type *)wf_nd_address(WF_ND_ARRAY(s, name), i + j) = pack->name[j];            \
    }
    WF_OUT_ARRAYS(WF_FLUSH_LOOSE)
    WF_FOR_ND_ARRAYS(WF_OUT_ND_ARRAYS, WF_FLUSH_ND)
}
