/* The balanced path (Baxter, moderngpu) through two sorted sequences: their merge, with the repeats of a key taken from
 * the two in turn. A cut of it never parts the k-th repeat in one from the k-th in the other, so the pieces between
 * cuts can be paired up independently. Whatever the order of the items, only those within the lengths are read.
 *
 * A kernel first defines the sequences, as a `wf_sequences` with the members `length` and `other_length`, and
 * wf_comes_before(sequences, is_other, i, is_other, j). On the CPU `wf_position` is a typedef too; on the GPU any such
 * types will do. */
#pragma once

#ifdef __cplusplus
#define WF_ANY_SEQUENCES template <class wf_sequences, class wf_position>
#else
#define WF_ANY_SEQUENCES
#endif

/* How many of the first `taken` items of the merge are the first sequence's, which wins ties. */
WF_ANY_SEQUENCES WF_INLINE wf_position wf_merge_cut(const wf_sequences *both, wf_position taken) {
    wf_position low = taken > both->other_length ? taken - both->other_length : 0;
    wf_position high = taken < both->length ? taken : both->length;
    while (low < high) {
        const wf_position a = (low + high) >> 1;
        const bool is_past = wf_comes_before(both, true, taken - 1 - a, false, a);
        low = is_past ? low : a + 1;
        high = is_past ? a : high;
    }
    return low;
}

/* How many items, at most `most`, equal item `b` of the other sequence: those of the first before `from`, or of the
 * other before or from `from`. Runs are mostly short, so the steps double before they halve. */
WF_ANY_SEQUENCES WF_INLINE wf_position wf_count_repeats(const wf_sequences *both, wf_position b, bool is_other,
                                                        bool forwards, wf_position from, wf_position most) {
    wf_position repeats = 0;
    bool grows = true;
    for (wf_position step = 1; step; step = grows ? 2 * step : step >> 1) {
        const wf_position tried = repeats + step;
        const bool repeats_so_far =
            tried <= most && !(forwards ? wf_comes_before(both, true, b, is_other, from + tried - 1)
                                        : wf_comes_before(both, is_other, from - tried, true, b));
        repeats = repeats_so_far ? tried : repeats;
        grows &= repeats_so_far;
    }
    return repeats;
}

/* The items of each sequence before the cut. There are `taken` in all, or one more to complete a pair. */
WF_ANY_SEQUENCES WF_INLINE void wf_balanced_cut(const wf_sequences *both, wf_position taken, wf_position *in_first,
                                                wf_position *in_other) {
    const wf_position a = wf_merge_cut(both, taken), b = taken - a;
    *in_first = a;
    *in_other = b;
    const wf_position ahead = b < both->other_length ? wf_count_repeats(both, b, false, false, a, a) : 0;
    if (!ahead)
        return;
    /* The merge has taken this many more repeats of the next key from the first sequence. Half go back. */
    const wf_position lead = ahead - wf_count_repeats(both, b, true, false, b, ahead < b ? ahead : b);
    const wf_position wanted = (lead + 1) / 2, left = both->other_length - b;
    const wf_position gained = wf_count_repeats(both, b, true, true, b, wanted < left ? wanted : left);
    *in_first -= gained < lead / 2 ? gained : lead / 2;
    *in_other += gained;
}
