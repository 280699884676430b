/* Cuts long segments, which are sorted by their leading places, into shorter ones of whole buckets. A thread finds the
 * bucket that holds one of a few positions in each tile, and lists what lies between its start and the next thread's.
 */
#include "kernels/cuda/sort/radix_route.cuh"

#if WF_IN_PART(4) && WF_HAS_BUCKETS
/* How many keys beside `key`, in the direction `sign`, are in its bucket; at most `most`. Each round has three loads in
 * flight, and the steps grow fourfold until one passes the end. */
WF_INLINE int64_t wf_rest_of_bucket(wf_bit_choice choice, int loose_bits, const wf_item *key, int sign, int64_t most) {
    const wf_image own = wf_bits_of(choice, *key) >> loose_bits;
    int64_t known = 0;
    bool grows = true;
    WF_NO_UNROLL
    for (int64_t step = 256; step;) {
        int alike = 0;
        WF_UNROLL
        for (int probe = 1; probe <= 3; probe++) {
            const int64_t distance = known + probe * step;
            alike += (distance <= most) &
                     (wf_bits_of(choice, key[distance <= most ? sign * distance : 0]) >> loose_bits == own);
        }
        known += alike * step;
        grows &= alike == 3;
        step = grows ? 4 * step : step / 4;
    }
    return known;
}

/* For a warp. Lists each lane's part of a segment, if that is not empty, in the list for its length. */
WF_INLINE void wf_list_part(const wf_cut_launch &launch, int64_t begin, int64_t length, int source, int loose_bits) {
    const wf_medium medium = {begin, (int)length, (int16_t)source, (int16_t)loose_bits};
    uint32_t left = wf_ballot(length > 0);
    WF_NO_UNROLL
    for (int list = 0; list < WF_BUCKET_LISTS; list++) {
        const uint32_t fitting = left & wf_ballot(length <= launch.most_entries[list]);
        if (fitting)
            wf_list_mediums(launch.mediums[list], fitting, medium);
        left ^= fitting;
    }
    WF_NO_UNROLL
    for (; left; left &= left - 1) {
        const int lane = wf_trailing_zeros32(left);
        wf_list_long(launch.longs, wf_shuffle_length(begin, lane), wf_shuffle_length(length, lane),
                     (int)wf_shuffle_word(source, lane));
    }
}

/* For a warp. The magnitudes' starts are known, and a warp lists each. */
WF_INLINE void wf_list_magnitude(const wf_cut_launch &launch, int magnitude) {
    const wf_long_segments &segments = launch.passes.segments;
    const int64_t begin = wf_start_at(segments, 0, WF_PLACES, magnitude),
                  end = wf_start_at(segments, 0, WF_PLACES, magnitude + 1);
    wf_list_part(launch, begin, wf_lane() ? 0 : end - begin, (int)segments.findings->magnitudes_stop - 1, 0);
}

/* The last lane of a warp only serves its neighbour. Positions count from the segment's begin. */
WF_KERNEL(wf_cut_buckets, WF_CUT_THREADS, 1, wf_cut_launch) {
    const wf_radix_launch &passes = launch.passes;
    wf_await_earlier_launch();
    wf_admit_next_launch();
    if (!passes.segments.progress->has_buckets)
        return;
    if (WF_HAS_MAGNITUDES && passes.segments.findings->magnitudes_stop) {
        enum { WARPS = WF_CUT_THREADS / 32 };
        for (uint32_t magnitude = wf_block() * WARPS + wf_warp(); magnitude < 2 * WF_PLACES;
             magnitude += wf_blocks() * WARPS)
            wf_list_magnitude(launch, (int)magnitude);
        return;
    }
    const int64_t cut = ((int64_t)wf_block() * WF_CUT_THREADS + wf_thread()) / 32 * 31 + wf_lane();
    const uint32_t tile = (uint32_t)(cut / launch.tile_cuts), within = (uint32_t)(cut % launch.tile_cuts);
    const wf_long_segment segment = tile < wf_all_tiles(passes) ? wf_segment_of_tile(passes, tile) : wf_long_segment{};
    const wf_findings findings = segment.length ? passes.segments.findings[segment.number] : wf_findings{};
    const int source = wf_stop_after(passes, segment, findings, wf_steps_of(passes, segment, findings) - 1);
    const int loose_bits = (int)findings.loose_places * WF_DIGIT_BITS, tile_entries = passes.segments.tile_entries;
    const int64_t own = (int64_t)(tile - segment.first_tile) * tile_entries + within * tile_entries / launch.tile_cuts;
    const bool has_key = loose_bits && own < segment.length;
    const wf_item *key = has_key ? (const wf_item *)passes.route.stops[source].keys + segment.begin + own : NULL;

    const int64_t begin = has_key ? own - wf_rest_of_bucket(passes.bits, loose_bits, key, -1, own) : 0;
    const int64_t next = wf_shuffle_length(has_key && own ? begin : -1, wf_lane() + 1);
    /* Only keys that segments which overlap have changed can put the next bucket before this one. */
    const int64_t end = !has_key || wf_lane() == 31 ? begin : next < 0 ? segment.length : next < begin ? begin : next;
    /* What does not fit is cut after this bucket. The rest is shorter than the distance between two cuts. */
    int64_t middle = end;
    if (end - begin > launch.most_entries[0] && own < end)
        middle = own + 1 + wf_rest_of_bucket(passes.bits, loose_bits, key, 1, end - 1 - own);

    /* A block that must find the extent for itself also sees whether the keys are in order. */
    const int told_bits = findings.expects_order ? 0 : loose_bits;
    wf_list_part(launch, segment.begin + begin, middle - begin, source, told_bits);
    wf_list_part(launch, segment.begin + middle, end - middle, source, told_bits);
}
#endif
