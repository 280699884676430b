/* Bounds for the items of some ranks, from a sample (Floyd and Rivest, 1975). The host includes this file too. */
#pragma once

/* From `first` to `last`, both included. */
typedef struct wf_ranks {
    int64_t first, last;
} wf_ranks;

/* With so many standard deviations to spare, a bound misses less than once in ten million calls. */
#define WF_SAFE_DEVIATIONS 5.3f

static inline uint32_t wf_scrambled(uint32_t number) {
    number = (number + 1) * 0x9e3779b1U;
    number = (number ^ number >> 15) * 0x85ebca77U;
    return (number ^ number >> 13) * 0xc2b2ae3dU;
}

/* A sample has one item from each `stride` consecutive ones. Its place among them varies, so that no period in the data
 * can mislead it. */
static inline int64_t wf_sampled_position(int64_t sample, int64_t stride) {
    return sample * stride + (int64_t)((uint64_t)wf_scrambled((uint32_t)sample) * (uint32_t)stride >> 32);
}

/* For a count of samples with this variance. The second term covers the long tail of a small count. */
static inline float wf_margin(float variance, float deviations) {
    return deviations * (sqrtf(variance > 0 ? variance : 0) + deviations / 8);
}

/* The ranks in a sample between whose items those of `wanted`, among `count`, are likely to lie. One that is outside
 * the sample stands for no bound. */
static inline wf_ranks wf_ranks_in_sample(wf_ranks wanted, int64_t count, int samples, float deviations) {
    const float each = 1 / (float)count, low = (float)wanted.first * each, high = (float)(wanted.last + 1) * each;
    const float before = low * (float)samples, through = high * (float)samples;
    const wf_ranks ranks = {(int)floorf(before - wf_margin(before * (1 - low), deviations)) - 1,
                            (int)ceilf(through + wf_margin(through * (1 - high), deviations))};
    return ranks;
}

/* Room for the items between safe bounds with about so many samples between them. */
static inline double wf_room_between(float samples, double stride) {
    return stride * (samples + 4 + WF_SAFE_DEVIATIONS * (sqrtf(samples + 4) + WF_SAFE_DEVIATIONS / 3));
}

/* Likewise for the bounds of any one rank, from a sample of so many. They lie furthest apart in the middle. */
static inline double wf_room_around_rank(float samples, double stride) {
    return wf_room_between(2 * wf_margin(samples / 4, WF_SAFE_DEVIATIONS), stride);
}
