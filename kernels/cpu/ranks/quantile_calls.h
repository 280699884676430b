/* What the CPU's quantile engine passes to its kernel. The host includes this file too. */
#pragma once
#include "kernels/common/sampling.h"

enum { WF_MOST_WINDOWS = 4 }; /* quantiles that one read of a long segment serves */
enum { WF_LEAST_STRIDE = 32, WF_MOST_SAMPLES = 1 << 16 };
enum { WF_LONGEST_COPIED = WF_MOST_SAMPLES }; /* so a room that holds either holds both */

typedef struct wf_quantile_call {
    const void *state;
    int64_t count, step;
    int64_t most_segments; /* whatever a count in memory says; the results of two quantiles lie this far apart */
    const double *q;
    int64_t quantiles;
    int q_bits, method;
    bool is_sorted;
    void (*pool_for)(int threads, int64_t tasks, void (*task)(void *argument, int64_t index), void *argument);
} wf_quantile_call;

/* Who deals with which segments, and in how much memory. */
typedef struct wf_quantile_crew {
    int64_t shortest, longest; /* other segments are passed over */
    int threads;
    void *room;
    int64_t room_words;
} wf_quantile_crew;

/* Gives whether it passed over any of the segments. */
typedef bool wf_find_quantiles(const wf_quantile_call *call, const wf_quantile_crew *crew, int64_t first, int64_t end);

static inline int64_t wf_stride_for(int64_t length) {
    return length < WF_LEAST_STRIDE * WF_MOST_SAMPLES ? WF_LEAST_STRIDE : length / WF_MOST_SAMPLES + 1;
}

/* The words of one window, which never fall as the length grows. */
static inline int64_t wf_window_words(int64_t length) {
    const int64_t samples = length / WF_LEAST_STRIDE < WF_MOST_SAMPLES ? length / WF_LEAST_STRIDE : WF_MOST_SAMPLES;
    return (int64_t)wf_room_around_rank((float)samples, (double)wf_stride_for(length));
}
