/* One read of a long segment by many threads, for a few windows at once. Each counts the words below it and those that
 * equal a bound, so that ties take no room, and keeps the words strictly between its bounds. */
#pragma once
#include "kernels/cpu/ranks/item_words.h"
#include "kernels/cpu/ranks/quantile_calls.h"

enum { WF_CHUNK = 1024 / WF_WORD_BYTES, WF_STAGE = 4 * WF_CHUNK, WF_TASK_ITEMS = 1 << 15, WF_TASKS_EACH = 8 };

typedef struct wf_window_counts {
    int64_t below, at_low, at_high;
} wf_window_counts;

typedef struct wf_window {
    wf_word low, high;
    wf_word *words;
    int64_t room, kept; /* the second may pass the first */
    wf_window_counts counts;
} wf_window;

typedef struct wf_filter {
    const wf_state *s;
    int64_t first, step, length, tasks;
    int count;
    wf_window windows[WF_MOST_WINDOWS];
    int64_t skipped, nans;
} wf_filter;

/* One task's words from `low` to `high`, on their way to a window. */
typedef struct wf_stage {
    wf_window_counts counts;
    int staged;
    wf_word words[WF_STAGE + WF_WORD_LANES];
} wf_stage;

WF_OUTLINE void wf_flush_stage(wf_stage *stage, wf_window *window) {
    const wf_word low = window->low, high = window->high;
    int at_low = 0, kept = 0;
    for (int j = 0; j < stage->staged; j++) {
        const wf_word word = stage->words[j];
        stage->words[kept] = word;
        at_low += word == low;
        kept += (word != low) & (word != high);
    }
    stage->counts.at_low += at_low;
    stage->counts.at_high += stage->staged - at_low - kept;
    stage->staged = 0;
    const int64_t at = kept ? wf_atomic_add_i64(&window->kept, kept) : 0;
    if (kept && at + kept <= window->room)
        memcpy(window->words + at, stage->words, kept * sizeof(wf_word));
}

WF_INLINE void wf_sift_chunk(const wf_word *chunk, wf_word low, wf_word high, wf_stage *stage) {
    int reaching = 0, staged = stage->staged;
    WF_ROLLED
    for (int j = 0; j < WF_CHUNK; j += WF_WORD_LANES) {
        const wf_word_vector words = wf_load_words(chunk + j);
        const wf_lane_set reach = wf_lanes_at_most(wf_every_lane(low), words);
        const wf_lane_set within = reach & wf_lanes_at_most(words, wf_every_lane(high));
        wf_store_words(stage->words + staged, wf_parted_words(words, within));
        reaching += wf_popcount(reach);
        staged += wf_popcount(within);
    }
    stage->counts.below += WF_CHUNK - reaching;
    stage->staged = staged;
}

static void wf_filter_share(void *argument, int64_t task) {
    wf_filter *filter = argument;
    const wf_filter own = {filter->s, filter->first, filter->step, filter->length, filter->tasks, filter->count};
    const int64_t share = (own.length / WF_CHUNK / own.tasks + 1) * WF_CHUNK,
                  end = wf_least((task + 1) * share, own.length);
    wf_word chunk[WF_CHUNK], lows[WF_MOST_WINDOWS], highs[WF_MOST_WINDOWS]; /* away from the shared counters */
    wf_stage stages[WF_MOST_WINDOWS];
    for (int w = 0; w < own.count; w++) {
        stages[w].counts = (wf_window_counts){0};
        stages[w].staged = 0;
        lows[w] = filter->windows[w].low;
        highs[w] = filter->windows[w].high;
    }
    int64_t skipped = 0, nans = 0;
    for (int64_t done = task * share; done < end; done += WF_CHUNK) {
        const int n = (int)wf_least(end - done, WF_CHUNK);
        if (!WF_OF_COLUMNS && wf_in_is_dense(own.s))
            wf_prefetch(own.s, own.first + done, WF_CHUNK);
        const wf_census census = wf_read_words(own.s, own.first + done * own.step, own.step, n, chunk);
        skipped += (int64_t)census.skipped;
        nans += (int64_t)census.has_nan;
        for (int j = n; j < WF_CHUNK; j++)
            chunk[j] = WF_GREATEST_WORD;
        for (int w = 0; w < own.count; w++) {
            wf_sift_chunk(chunk, lows[w], highs[w], &stages[w]);
            if (stages[w].staged > WF_STAGE - WF_CHUNK || done + n == end)
                wf_flush_stage(&stages[w], &filter->windows[w]);
        }
    }
    for (int w = 0; w < own.count; w++) {
        wf_window_counts *counts = &filter->windows[w].counts;
        wf_atomic_add_i64(&counts->below, stages[w].counts.below);
        wf_atomic_add_i64(&counts->at_low, stages[w].counts.at_low);
        wf_atomic_add_i64(&counts->at_high, stages[w].counts.at_high);
    }
    wf_atomic_add_i64(&filter->skipped, skipped);
    wf_atomic_add_i64(&filter->nans, nans);
}

WF_INLINE void wf_run_filter(const wf_quantile_call *call, int threads, wf_filter *filter) {
    filter->tasks = threads > 1 ? wf_least(filter->length / WF_TASK_ITEMS + 1, (int64_t)threads * WF_TASKS_EACH) : 1;
    call->pool_for((int)wf_least(threads, filter->tasks), filter->tasks, wf_filter_share, filter);
}
