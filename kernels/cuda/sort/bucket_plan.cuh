/* Chooses the leading places by which passes sort a segment, from the exact counts of its digits.
 *
 * Two keys share a place's digit with a chance that the counts give. If places were independent, the product of those
 * chances and the length would be the size of a key's bucket. They need not be: a bucket that is too long after all
 * takes passes for its other places, and so no key ever has more passes than it would without buckets. */
#pragma once
#include "kernels/cuda/sort/radix_route.cuh"

/* The passes that buckets must save, since sorting them costs up to about as much. */
enum { WF_LEAST_SAVED_PASSES = 3 };
enum { WF_PLAN_HEADER_WORDS = 16 }; /* of shared memory: a flag for the block, and one for each warp */
#define WF_UNEVEN_CHANCE (1.25F / WF_BINS)

/* Of the segment's keys, those with this digit. */
WF_INLINE float wf_share_of_bin(const wf_long_segments &segments, const wf_long_segment &segment, int place, int bin) {
    const uint64_t next = wf_start_at(segments, segment.number, place, (bin + 1) % WF_BINS);
    const uint64_t end = bin + 1 < WF_BINS ? next : segment.length;
    return (float)(end - wf_start_at(segments, segment.number, place, bin)) / (float)segment.length;
}

/* For the block. Leaves in `shares` those of every place and digit. */
WF_INLINE void wf_find_shares(const wf_long_segments &segments, const wf_long_segment &segment, float *shares) {
    WF_UNROLL_BY(2)
    for (int at = wf_thread(); at < WF_PLACES * WF_BINS; at += WF_HISTOGRAM_THREADS)
        shares[at] = wf_share_of_bin(segments, segment, at / WF_BINS, at % WF_BINS);
    wf_sync_block();
}

struct wf_spread {
    float chance;      /* that two keys agree in the place */
    uint32_t has_gaps; /* some digit does not occur */
};

/* For a warp. */
WF_INLINE wf_spread wf_spread_of(const float *shares) {
    enum { ONE = 1 << 30 };
    float chance = 0;
    bool has_gaps = false;
    for (int bin = wf_lane(); bin < WF_BINS; bin += 32) {
        chance += shares[bin] * shares[bin];
        has_gaps |= shares[bin] == 0;
    }
    return {(float)wf_warp_sum((uint32_t)(chance * ONE)) / ONE, wf_ballot(has_gaps)};
}

/* Values that fill buckets by themselves make every place uneven. Such a bucket needs no more work if it holds no other
 * key. So where there are rare values too, and some place has no gaps, the leading digits must tell nearly all keys
 * apart. Where there are none, three places do that. */
WF_INLINE void wf_choose_leading_places(const wf_radix_launch &launch, int64_t length, const wf_spread *spreads,
                                        wf_findings *findings) {
    bool has_frequent_values = length > 64L * launch.most_bucket_entries, has_rare_values = false;
    WF_NO_UNROLL
    for (int place = 0; place < WF_PLACES; place++) {
        has_frequent_values &= spreads[place].chance > WF_UNEVEN_CHANCE;
        has_rare_values |= !spreads[place].has_gaps;
    }
    const bool isolates = has_frequent_values && has_rare_values;
    const int most_places = has_frequent_values && !has_rare_values && launch.is_surveyed ? 3 : WF_PLACES;
    float bucket = (float)length, neighbours = isolates ? bucket : 0;
    uint32_t left = (uint32_t)findings->varying;
    WF_NO_UNROLL
    for (int taken = 0, uneven = 0; left && taken < most_places; taken++) {
        const int place = 31 - wf_leading_zeros32(left);
        const float chance = spreads[place].chance;
        uneven += chance > WF_UNEVEN_CHANCE;
        /* Two uneven places tend to depend on each other, as a real's sign and exponent do. */
        bucket *= chance > WF_UNEVEN_CHANCE && uneven == 2 && chance < 0.1F ? 2.5F * chance : chance;
        neighbours /= WF_BINS;
        left ^= 1U << place;
        if (bucket <= 0.6F * (float)launch.most_bucket_entries && neighbours <= 0.002F)
            break;
    }
    findings->loose_places = wf_popcount(left) >= WF_LEAST_SAVED_PASSES ? 32 - wf_leading_zeros32(left) : 0;
    findings->expects_order = has_frequent_values;
}

/* The buffer to which a pass by magnitudes goes, or -1 if it would save nothing over `passes`. It costs nearly three,
 * with its two counts and a copy for some magnitudes. */
WF_INLINE int wf_magnitudes_buffer(const wf_radix_launch &launch, const float *shares, int passes) {
    float places = WF_PLACES; /* of a key on average, without those whose digit is only its sign */
    for (int place = 0; place < WF_PLACES; place++) {
        const int zero = (uint8_t)(wf_zero_bits() >> WF_DIGIT_BITS * place);
        places -= shares[place * WF_BINS + zero] + shares[place * WF_BINS + WF_BINS - 1 - zero];
    }
    if (!WF_HAS_MAGNITUDES || !launch.may_use_magnitudes || places + 3 > (float)passes)
        return -1;
    return launch.source_buffer < 0 ? (int)(places + 0.5F) % 2 : 1 - launch.source_buffer;
}

/* For the block, with a warp for each place. Planning delays a short input by a tenth, so a block whose own keys vary
 * in few places stays out of it, and there is then no plan. */
WF_INLINE bool wf_may_gain_by_plan(const wf_radix_launch &launch, bool place_varies) {
    if (launch.is_surveyed || !wf_is_flat(launch.segments))
        return true;
    bool *told = (bool *)wf_shared_memory() + 4;
    if (!wf_lane())
        told[wf_thread() / 32] = place_varies;
    wf_sync_block();
    return wf_popcount(wf_ballot(told[wf_lane()])) > WF_LEAST_SAVED_PASSES;
}

/* For the block, which has just counted `entries` of the segment. The last to do so plans. */
WF_INLINE void wf_plan_if_counted(const wf_radix_launch &launch, const wf_long_segment &segment, int64_t entries) {
    const wf_long_segments &segments = launch.segments;
    wf_findings *findings = segments.findings + segment.number;
    static_assert(!WF_HAS_BUCKETS || WF_PLAN_HEADER_WORDS + WF_PLACES * (2 + WF_BINS) <= 4 * WF_BINS * WF_COLUMNS,
                  "layout");
    bool *is_last = (bool *)wf_shared_memory();
    wf_spread *spreads = (wf_spread *)((uint32_t *)wf_shared_memory() + WF_PLAN_HEADER_WORDS);
    float *shares = (float *)(spreads + WF_PLACES);
    if (!wf_thread())
        *is_last = wf_arrive(&findings->counted_entries, entries) + entries == (uint64_t)segment.length;
    wf_sync_block();
    const bool plans = *is_last;
    wf_findings found = plans ? *findings : wf_findings{};
    if (plans)
        wf_find_shares(segments, segment, shares);
    const int place = wf_warp();
    if (plans && place < WF_PLACES) {
        const wf_spread spread = wf_spread_of(shares + place * WF_BINS);
        if (!wf_lane())
            spreads[place] = spread;
    }
    wf_sync_block();
    if (!wf_thread() && found.varying) {
        wf_choose_leading_places(launch, segment.length, spreads, &found);
        const uint32_t loose = found.loose_places;
        const int passes = wf_popcount(found.varying >> loose) + (loose ? WF_LEAST_SAVED_PASSES - 1 : 0);
        const int buffer = wf_magnitudes_buffer(launch, shares, passes);
        findings->loose_places = loose;
        findings->expects_order = found.expects_order;
        findings->magnitudes_stop = 1 + buffer;
        wf_atomic_max_u32(&segments.progress->steps, wf_steps_of(launch, segment, found));
        if (loose || buffer >= 0)
            segments.progress->has_buckets = true;
    }
    wf_sync_block();
}
