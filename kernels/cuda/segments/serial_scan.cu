/* Scans many rows or columns of a recurrence or a backward pass, each by the serial loop, which needs no products of
 * factors or other totals. A block takes 32 lines from end to end, a tile at a time. One warp steps through a tile in
 * shared memory. Meanwhile the others store the tile before it, stage the next in its place, and start to load one
 * more. Fewer lines go to column_scan.cu. */
#include "kernels/cuda/block/tile.cuh"
#include "kernels/cuda/segments/serial_scan_launch.h"

#if WF_IN_PART(0)
#include "kernels/cuda/segments/column_scan.cu"
#endif

#if WF_IN_PART(1)
static_assert(!WF_EXCLUSIVE, "a recurrence gives the state after each step");

/* A tile is runs of adjacent items. Those of rows are padded, which keeps the lanes on different banks. */
enum {
    WF_RUN_ITEMS = WF_LINES_ARE_ROWS ? WF_TILE_STEPS : WF_SERIAL_LINES,
    WF_RUNS = WF_LINES_ARE_ROWS ? WF_SERIAL_LINES : WF_TILE_STEPS,
    WF_RUN_PITCH = WF_RUN_ITEMS + WF_RUN_PADDING,
    WF_RUN_PACKS = WF_RUN_ITEMS / WF_PACK,
    WF_RUNS_AT_ONCE = WF_MOVERS / WF_RUN_PACKS,
    WF_THREAD_PACKS = (WF_RUNS + WF_RUNS_AT_ONCE - 1) / WF_RUNS_AT_ONCE,
    WF_STAGED_STEP = WF_RUNS_AT_ONCE * WF_RUN_PITCH,
    WF_MOVES_PACKS = WF_USES_PACKS && WF_PACK <= WF_SERIAL_PITCH_UNIT
};

struct wf_line_tile {
    int64_t first, pitch; /* in the arrays */
    int lines, steps;
    wf_staged *staged;

    int runs() const {
        return WF_LINES_ARE_ROWS ? lines : steps;
    }
    int run_items() const {
        return WF_LINES_ARE_ROWS ? steps : lines;
    }
};

/* The packs of a tile that a thread moves. It takes the same places of every tile, and so waits for no other mover. */
struct wf_own_packs {
    int64_t first, step;
    wf_staged *staged;
    int count;

    explicit wf_own_packs(const wf_line_tile &tile) {
        const int run = (uint32_t)wf_thread() / WF_RUN_PACKS, place = (uint32_t)wf_thread() % WF_RUN_PACKS * WF_PACK;
        first = tile.first + run * tile.pitch + place;
        step = WF_RUNS_AT_ONCE * tile.pitch;
        staged = tile.staged + run * WF_RUN_PITCH + place;
        count = place < tile.run_items() ? (uint32_t)(tile.runs() - run + WF_RUNS_AT_ONCE - 1) / WF_RUNS_AT_ONCE : 0;
    }
    /* Calls visit(k, index, staged) for each. */
    template <class VISIT> void visit(VISIT visit) const {
        if (count)
            wf_for_wanted<WF_THREAD_PACKS>(count,
                                           [&](int k) { visit(k, first + k * step, staged + k * WF_STAGED_STEP); });
    }
};

/* Calls visit(index, staged) for each item of those packs. */
template <class VISIT> WF_INLINE void wf_visit_own_items(const wf_line_tile &tile, VISIT visit) {
    const wf_own_packs own(tile);
    const int items = wf_within(tile.run_items() - (int)((uint32_t)wf_thread() % WF_RUN_PACKS * WF_PACK), WF_PACK);
    WF_NO_UNROLL
    for (int k = 0; k < own.count; k++) {
        WF_NO_UNROLL
        for (int j = 0; j < items; j++)
            visit(own.first + k * own.step + j, own.staged + k * WF_STAGED_STEP + j);
    }
}

WF_INLINE bool wf_fetches_lines(const wf_state *s) {
    return WF_MOVES_PACKS && !WF_PACKS_ND_ARRAYS && (wf_in_is_wide(s) || wf_in_is_backward(s));
}

/* A pack, and for a backward pass a second with the item that follows each of those in its line. Of a row, only the
 * last of these needs a load. The compiler drops the loads of arrays that are not read from it. */
#ifdef WF_READS_SUCCESSORS
enum { WF_FETCHED_PACKS = 2 };
#else
enum { WF_FETCHED_PACKS = 1 };
#endif
typedef wf_in_pack wf_fetched[WF_FETCHED_PACKS];

/* The arrays have at least `items`. */
WF_INLINE void wf_fetch_lines(const wf_state *s, const wf_line_tile &tile, int64_t items, wf_fetched *fetched) {
    const bool is_backward = wf_in_is_backward(s);
    wf_own_packs(tile).visit([&](int k, int64_t i, wf_staged *) {
        wf_fetch(s, wf_pack_index(i, is_backward), fetched[k]);
#ifdef WF_READS_SUCCESSORS
        const int64_t ahead = i + (WF_LINES_ARE_ROWS ? WF_PACK : tile.pitch), next = ahead < items ? ahead : i;
        if (WF_LINES_ARE_ROWS)
            wf_fetch_strided(s, next, &fetched[k][1]);
        else
            wf_fetch(s, wf_pack_index(next, is_backward), &fetched[k][1]);
#endif
    });
}

/* `next` has only the item that follows the run, at first. */
template <class T> WF_INLINE void wf_shift_run(const wf_run<T, WF_PACK> &own, wf_run<T, WF_PACK> *next) {
    (*next)[WF_PACK - 1] = (*next)[0];
    WF_UNROLL
    for (int j = 0; j + 1 < WF_PACK; j++)
        (*next)[j] = own[j + 1];
}

WF_INLINE void wf_stage_fetched(const wf_state *s, const wf_line_tile &tile, const wf_fetched *fetched) {
    wf_own_packs(tile).visit([&](int k, int64_t i, wf_staged *staged) {
        wf_fetched packs;
        WF_UNROLL
        for (int p = 0; p < WF_FETCHED_PACKS; p++) {
            packs[p] = fetched[k][p];
            if ((p == 0 || !WF_LINES_ARE_ROWS) && WF_RARELY(wf_in_is_backward(s)))
                wf_turn_in_pack(&packs[p]);
        }
#ifdef WF_READS_SUCCESSORS
#define WF_SHIFT(name, type, hint) wf_shift_run(packs[0].name, &packs[1].name);
        if (WF_LINES_ARE_ROWS) {
            WF_IN_ARRAYS(WF_SHIFT)
        }
        packs[0].has_successors = true;
#endif
        wf_stage_pack(s, i, packs, staged);
    });
}

/* For arrays whose packs cannot wait in registers as they are loaded. They have at least `items`. */
WF_INLINE void wf_load_lines(const wf_state *s, const wf_line_tile &tile, int64_t items) {
    if (!WF_MOVES_PACKS)
        return wf_visit_own_items(tile, [&](int64_t i, wf_staged *staged) { *staged = wf_load_staged(s, i); });
    const wf_own_packs own(tile);
    WF_NO_UNROLL
    for (int k = 0; k < own.count; k += 2) {
        const wf_pack_walk walk = {own.first + k * own.step, own.step, WF_PACK, false, items};
        wf_in_pack packs[2];
        wf_fetch_batch<2>(s, walk, own.count - k, packs);
        wf_for_wanted<2>(own.count - k, [&](int b) {
            wf_stage_pack(s, walk.first + b * own.step, &packs[b], own.staged + (k + b) * WF_STAGED_STEP);
        });
    }
}

#ifdef WF_COMPOSES_MAPS
/* The warp that steps has no time to spare, so where a state fits the tile it leaves the conversion to the movers. */
constexpr bool wf_stages_states = sizeof(wf_number) <= sizeof(wf_staged);

WF_INLINE wf_staged wf_staged_state(const wf_state *s, const wf_item &prefix) {
    if constexpr (wf_stages_states)
        return wf_as_staged(prefix.term);
    return wf_staged_result(s, prefix);
}

WF_INLINE wf_staged wf_result_of(const wf_state *s, wf_staged staged) {
    if constexpr (wf_stages_states)
        return wf_staged_result(s, wf_prefix_with(wf_from_staged<wf_number>(staged)));
    return staged;
}
#else
#define wf_staged_state wf_staged_result
#define wf_result_of(s, staged) (staged)
#endif

WF_INLINE void wf_store_lines(const wf_state *s, const wf_line_tile &tile) {
    const bool is_backward = wf_out_is_backward(s);
    if (!WF_MOVES_PACKS || !(is_backward || wf_out_is_wide(s)))
        return wf_visit_own_items(
            tile, [&](int64_t i, wf_staged *staged) { wf_store_staged(s, i, wf_result_of(s, *staged)); });
    wf_own_packs(tile).visit([&](int, int64_t i, wf_staged *staged) {
        wf_staged_pack results = wf_read_results(staged);
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++)
            results[j] = wf_result_of(s, results[j]);
        wf_store_pack(s, i, results, is_backward);
    });
}

/* Scans this thread's line of the tile in place. Steps past its end make results that nobody stores. */
WF_INLINE void wf_step_through(const wf_state *s, const wf_line_tile &tile, bool has_begun, wf_item *prefix) {
    enum { STEP = WF_LINES_ARE_ROWS ? 1 : WF_RUN_PITCH };
    wf_staged *place = tile.staged + wf_lane() * (WF_LINES_ARE_ROWS ? WF_RUN_PITCH : 1);
    WF_NO_UNROLL
    for (int done = 0; done < tile.steps; done += WF_STEPS_AT_ONCE, place += WF_STEPS_AT_ONCE * STEP) {
        wf_run<wf_staged, WF_STEPS_AT_ONCE> batch;
        if (WF_LINES_ARE_ROWS)
            batch.read(place);
        WF_UNROLL
        for (int b = 0; b < WF_STEPS_AT_ONCE && !WF_LINES_ARE_ROWS; b++)
            batch[b] = place[b * STEP];
        WF_UNROLL
        for (int b = 0; b < WF_STEPS_AT_ONCE; b++) {
            const wf_item step = wf_staged_item(s, batch[b]);
            *prefix = has_begun || done || b ? wf_extend_prefix(s, *prefix, step) : step;
            (WF_LINES_ARE_ROWS ? batch[b] : place[b * STEP]) = wf_staged_state(s, *prefix);
        }
        if (WF_LINES_ARE_ROWS)
            batch.write(place);
    }
}

WF_KERNEL(wf_scan_serially, WF_SERIAL_THREADS, 2, wf_serial_scan_launch) {
    const wf_state *s = &state;
    const int64_t matrix = WF_LINES_ARE_ROWS ? 0 : wf_block() / launch.strips;
    const int64_t place = (wf_block() - matrix * launch.strips) * WF_SERIAL_LINES;
    const int64_t line = matrix * launch.columns + place, pitch = WF_LINES_ARE_ROWS ? launch.steps : launch.columns;
    const int64_t first = WF_LINES_ARE_ROWS ? line * launch.steps : matrix * launch.columns * launch.steps + place;
    const int lines = wf_within((WF_LINES_ARE_ROWS ? launch.lines : launch.columns) - place, WF_SERIAL_LINES);
    /* It is empty before the first and after the last. */
    const auto tile_at = [&](int64_t step) {
        return wf_line_tile{first + step * (WF_LINES_ARE_ROWS ? 1 : pitch), pitch, lines,
                            step < 0 ? 0 : wf_within(launch.steps - step, WF_TILE_STEPS),
                            (wf_staged *)wf_shared_memory() + (step & WF_TILE_STEPS ? WF_RUNS * WF_RUN_PITCH : 0)};
    };
    const bool moves = wf_warp() < WF_MOVERS / 32, has_line = !moves && wf_lane() < lines;
    wf_item prefix = WF_HAS_INIT && has_line ? wf_init(s, line + wf_lane()) : wf_item();
    wf_fetched fetched[WF_THREAD_PACKS] = {};
    WF_NO_UNROLL
    for (int64_t step = -2 * WF_TILE_STEPS; step < launch.steps + WF_TILE_STEPS; step += WF_TILE_STEPS) {
        if (moves) {
            wf_store_lines(s, tile_at(step - WF_TILE_STEPS));
            if (wf_fetches_lines(s)) {
                wf_stage_fetched(s, tile_at(step + WF_TILE_STEPS), fetched);
                wf_fetch_lines(s, tile_at(step + 2 * WF_TILE_STEPS), launch.lines * launch.steps, fetched);
            } else {
                wf_load_lines(s, tile_at(step + WF_TILE_STEPS), launch.lines * launch.steps);
            }
        } else if (has_line) {
            wf_step_through(s, tile_at(step), WF_HAS_INIT || step, &prefix);
        }
        wf_sync_block();
    }
}
#endif
