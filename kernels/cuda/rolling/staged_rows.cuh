/* A block's copy of its tile, and of the first rows before the tile that its windows hold. It serves items and times.
 * Rows lie as in the matrix, a strip wide. WF_RUN is odd, so the threads of a warp read their runs from different
 * banks. */
#pragma once
#include "kernels/cuda/block/staged.cuh"
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/rolling/place.cuh"

struct wf_item_source {
    typedef wf_staged type;
    static constexpr bool is_staged = WF_STAGES_ITEMS;

    static type load(const wf_state *s, int64_t i) {
        return wf_load_staged(s, i);
    }
#ifdef WF_STAGED_FROM
    static constexpr bool is_plain = WF_GIVEN_ALIGNMENT >= alignof(type);
    static const wf_array_state &array(const wf_state *s) {
        return s->WF_STAGED_FROM;
    }
#else
    static constexpr bool is_plain = false;
#endif
};

template <class T> WF_INLINE bool wf_are_whole_words(const T *global, const T *shared, int count) {
    return WF_RUNS == WF_THREADS &&
           ((uint32_t)(uintptr_t)global | (uint32_t)(uintptr_t)shared | count * sizeof(T)) % 16 == 0;
}

/* Shares words of 16 bytes among the block. */
template <class VISIT> WF_INLINE void wf_for_each_word(int bytes, VISIT visit) {
    enum { AT_ONCE = 4 };
    WF_NO_UNROLL
    for (int lead = wf_thread(); lead < bytes >> 4; lead += AT_ONCE * WF_THREADS) {
        WF_UNROLL
        for (int k = 0; k < AT_ONCE; k++) {
            if (lead + k * WF_THREADS < bytes >> 4)
                visit(lead + k * WF_THREADS);
        }
    }
}

template <class SOURCE> struct wf_staged_rows {
    typedef typename SOURCE::type type;

    const wf_state *s;
    const wf_place &place;
    type *tile; /* at row 0 of this thread's column */
    /* The staged earlier rows lie just before `tile`, and end at this row. Any from there up to 0 are hidden. */
    int64_t earlier_end;

    type &at(int row) const {
        return tile[row * (1 << place.shift)];
    }

    /* For the whole block: starts copying `count` rows from `first` on, to the rows from `to`. */
    void fetch(int64_t first, int count, int to) const {
        enum { BATCH = WF_RUN < 8 ? WF_RUN : 8 };
        if (!SOURCE::is_staged || !count)
            return;
        if constexpr (SOURCE::is_plain && !WF_IN_COLUMNS) {
            const wf_array_state &array = SOURCE::array(s);
            const type *from = (const type *)array.data + place.index(first);
            if (array.stride == sizeof(type) && wf_are_whole_words(from, &at(to), count)) {
                wf_for_each_word(count * (int)sizeof(type), [&](int word) {
                    wf_start_copy((wf_word<16>::type *)&at(to) + word, (const wf_word<16>::type *)from + word);
                });
                return;
            }
        }
        if (place.run >= count)
            return;
        const int64_t i = place.index(first + place.run), step = wf_index_at(&place.launch.lines, place.runs, 0);
        const int turns = (count - place.run + place.runs - 1) >> wf_trailing_zeros32(place.runs);
        type *own = &at(to + place.run);
        if constexpr (SOURCE::is_plain && WF_HAS_ASYNC_COPY && alignof(type) >= 4) {
            const wf_array_state &array = SOURCE::array(s);
            const char *from = array.data + i * array.stride;
            WF_NO_UNROLL
            for (int left = turns; left > 0; left -= WF_RUN, own += WF_RUN * WF_RUNS) {
                WF_UNROLL
                for (int k = 0; k < WF_RUN; k++, from += step * array.stride) {
                    if (k < left)
                        wf_start_copy(own + k * WF_RUNS, (const type *)from);
                }
            }
        } else {
            WF_NO_UNROLL
            for (int lead = 0; lead < turns; lead += BATCH) {
                type batch[BATCH];
                WF_UNROLL
                for (int k = 0; k < BATCH; k++)
                    batch[k] = SOURCE::load(s, i + (lead + k < turns ? lead + k : lead) * step);
                WF_UNROLL
                for (int k = 0; k < BATCH; k++) {
                    if (lead + k < turns)
                        own[(lead + k) * WF_RUNS] = batch[k];
                }
            }
        }
    }

    /* The tile, and as many as fit of the `reach` rows before it. No iterator is read in a gap. */
    void fetch_all(const wf_run_lines &lines, int64_t reach) {
        if (SOURCE::is_staged && !SOURCE::is_plain && lines.has_gaps) {
            WF_NO_UNROLL
            for (int j = 0; j < WF_RUN; j++) {
                if (lines.inside >> j & 1)
                    at(place.own_row() + j) = SOURCE::load(s, place.index(place.own_row() + j));
            }
        } else {
            fetch(0, place.rows, 0);
        }
        if (SOURCE::is_plain && !WF_IN_COLUMNS) /* for whole words */
            reach = wf_earlier((reach + WF_WORD_ROWS - 1) & -WF_WORD_ROWS, place.first_row);
        const int earlier_rows = wf_within(reach, place.launch.earlier_rows);
        earlier_end = earlier_rows - reach;
        fetch(-reach, earlier_rows, -earlier_rows);
    }

    void await() const {
        wf_finish_copies();
        wf_sync_block();
    }
};

/* Successive items of a thread's column, from some row on. */
struct wf_item_rows {
    const wf_state *s;
    const wf_staged *staged;
    int shift;
    int64_t index, step;

    wf_item loaded(int row) const {
        return wf_staged_item(s, wf_load_staged(s, index + row * step));
    }
    wf_item operator[](int row) const {
        return WF_STAGES_ITEMS ? wf_staged_item(s, staged[row * (1 << shift)]) : loaded(row);
    }
    wf_item_rows moved_by(int rows) const {
        return {s, staged + rows * (1 << shift), shift, index + rows * step, step};
    }
};

/* `is_earlier` if the rows to be read lie before the tile. */
WF_INLINE wf_item_rows wf_items_from(const wf_staged_rows<wf_item_source> &items, int64_t row,
                                     bool is_earlier = false) {
    const wf_place &place = items.place;
    return {items.s, &items.at((int)(is_earlier ? row - items.earlier_end : row)), place.shift, place.index(row),
            wf_index_at(&place.launch.lines, 1, 0)};
}

WF_INLINE void wf_read_run(const wf_staged_rows<wf_item_source> &items, const wf_run_lines &lines,
                           wf_item run[WF_RUN]) {
    const wf_item_rows own = wf_items_from(items, items.place.own_row());
    WF_UNROLL_BY(WF_RUN_UNROLLING)
    for (int j = 0; j < WF_RUN; j++) {
        if (lines.inside >> j & 1)
            run[j] = own[j];
    }
}

/* After the header: the earlier rows, the tile, and then the table of runs. */
template <class SOURCE> WF_INLINE wf_staged_rows<SOURCE> wf_room_for_rows(const wf_state *s, const wf_place &place) {
    auto *room = (typename SOURCE::type *)(wf_shared_memory() + WF_WINDOW_HEADER_BYTES);
    return {s, place, room + (place.launch.earlier_rows << place.shift) + place.own_column(), 0};
}

WF_INLINE wf_item *wf_room_for_table(const wf_place &place) {
    const int staged = WF_STAGES_ITEMS ? (place.launch.earlier_rows << place.shift) + WF_RUNS * WF_RUN : 0;
    return (wf_item *)(wf_shared_memory() + WF_WINDOW_HEADER_BYTES + (staged * WF_STAGED_BYTES + 127) / 128 * 128);
}
