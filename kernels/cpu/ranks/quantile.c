/* A segment that fits the room is copied there as words, among which the ranks are selected. A longer one gets a window
 * for each quantile, with bounds from a sample, and the ranks are selected among the few words in that. */
#include "kernels/cpu/ranks/windows.h"
#include "kernels/cpu/sort/word_sort.h"
#ifdef WF_HAS_BEGIN
#include "kernels/common/segments.h"
#endif

enum { WF_MOST_SELECTED = 16 }; /* with more quantiles, a copied segment is sorted */

typedef struct wf_subject {
    const wf_quantile_call *call;
    const wf_quantile_crew *crew;
    int64_t segment, first, length;
} wf_subject;

WF_INLINE wf_quantile_place wf_place_in(const wf_subject *subject, int64_t j, int64_t present) {
    return wf_place_of_quantile(subject->call->q[j], subject->call->q_bits, subject->call->method, present);
}

/* `words` are those of the place's two ranks, or NULL if there is no result. */
WF_OUTLINE void wf_deliver(const wf_subject *subject, int64_t j, double weight, const wf_word *words) {
    const wf_quantile_call *call = subject->call;
    const int64_t i = j * call->most_segments + subject->segment;
    if (words)
        wf_store_quantile(call->state, i, call->method, weight, wf_item_of_word(words[0]), wf_item_of_word(words[1]));
    else
        wf_store_no_quantile(call->state, i, call->method, subject->segment);
}

/* Keeps the ranks in order. */
WF_INLINE void wf_add_rank(int64_t *ranks, int *count, int64_t rank) {
    int at = (*count)++;
    for (; at && ranks[at - 1] > rank; at--)
        ranks[at] = ranks[at - 1];
    ranks[at] = rank;
}

WF_INLINE void wf_select_in_copy(const wf_subject *subject) {
    const wf_quantile_call *call = subject->call;
    wf_word *words = subject->crew->room;
    const wf_census census = wf_read_words(call->state, subject->first, call->step, (int)subject->length, words);
    const int64_t present = census.has_nan ? 0 : subject->length - (int64_t)census.skipped;
    if (present && call->quantiles > WF_MOST_SELECTED) {
        wf_sort_words(words, subject->length);
    } else if (present) {
        int64_t ranks[2 * WF_MOST_SELECTED];
        int count = 0;
        for (int j = 0; j < call->quantiles; j++) {
            const wf_ranks own = wf_place_in(subject, j, present).ranks;
            wf_add_rank(ranks, &count, own.first);
            wf_add_rank(ranks, &count, own.last);
        }
        wf_select_words(words, subject->length, ranks, count);
    }
    for (int64_t j = 0; j < call->quantiles; j++) {
        const wf_quantile_place place = wf_place_in(subject, j, present);
        wf_deliver(subject, j, place.weight,
                   present ? (wf_word[]){words[place.ranks.first], words[place.ranks.last]} : NULL);
    }
}

WF_INLINE wf_filter wf_filter_of(const wf_subject *subject, int windows) {
    return (wf_filter){subject->call->state, subject->first, subject->call->step, subject->length, .count = windows};
}

/* For the quantiles from `j` on. The sample borrows the room, which the windows then share. */
WF_INLINE void wf_place_windows(const wf_subject *subject, int64_t j, wf_filter *filter) {
    const int64_t stride = wf_stride_for(subject->length), room = subject->crew->room_words / filter->count;
    const int drawn = (int)(subject->length / stride);
    wf_word *words = subject->crew->room;
    wf_census census = {0};
    for (int i = 0; i < drawn; i++)
        words[i] = wf_word_at(filter->s, filter->first + wf_sampled_position(i, stride) * filter->step, &census);
    const int samples = drawn - (int)census.skipped;
    for (int w = 0; w < filter->count; w++) {
        const wf_ranks guess = wf_ranks_in_sample(wf_place_in(subject, j + w, subject->length).ranks, subject->length,
                                                  samples, WF_SAFE_DEVIATIONS);
        const bool has_low = guess.first >= 0, has_high = guess.last < samples;
        const int64_t ranks[] = {guess.first, guess.last};
        wf_select_words(words, drawn, ranks + !has_low, has_low + has_high);
        filter->windows[w] = (wf_window){has_low ? words[guess.first] : WF_LEAST_WORD,
                                         has_high ? words[guess.last] : WF_GREATEST_WORD, words + w * room, room};
    }
}

/* For a window that missed or overflowed. Each read halves the range of words. */
WF_OUTLINE wf_word wf_bisect(const wf_subject *subject, int64_t rank) {
    wf_unsigned_word least = 0;
    for (wf_unsigned_word bit = wf_unsigned_of(0); bit; bit >>= 1) {
        wf_filter filter = wf_filter_of(subject, 1);
        filter.windows[0].low = filter.windows[0].high = wf_word_of(least | bit);
        wf_run_filter(subject->call, subject->crew->threads, &filter);
        least |= filter.windows[0].counts.below <= rank ? bit : 0;
    }
    return wf_word_of(least);
}

WF_OUTLINE wf_word wf_word_of_rank(const wf_subject *subject, const wf_window *window, int64_t rank) {
    const int64_t among_kept = rank - window->counts.below - window->counts.at_low;
    if (rank < window->counts.below || among_kept >= window->kept + window->counts.at_high)
        return wf_bisect(subject, rank);
    if (among_kept < 0 || among_kept >= window->kept)
        return among_kept < 0 ? window->low : window->high;
    return window->kept <= window->room ? window->words[among_kept] : wf_bisect(subject, rank);
}

WF_INLINE void wf_finish_window(const wf_subject *subject, int64_t j, int64_t present, const wf_window *window) {
    const wf_quantile_place place = wf_place_in(subject, j, present);
    const int64_t before = window->counts.below + window->counts.at_low;
    const int64_t first = place.ranks.first > before ? place.ranks.first - before : 0;
    const int64_t ranks[] = {first, wf_least(place.ranks.last - before, window->kept - 1)};
    if (ranks[0] <= ranks[1] && window->kept <= window->room)
        wf_select_words(window->words, window->kept, ranks, 2);
    const wf_word lower = wf_word_of_rank(subject, window, place.ranks.first);
    const bool is_one = place.ranks.first == place.ranks.last;
    wf_deliver(subject, j, place.weight,
               (wf_word[]){lower, is_one ? lower : wf_word_of_rank(subject, window, place.ranks.last)});
}

WF_OUTLINE void wf_select_in_windows(const wf_subject *subject) {
    const int64_t quantiles = subject->call->quantiles;
    const int64_t most = wf_least(subject->crew->room_words / wf_window_words(subject->length), WF_MOST_WINDOWS);
    for (int64_t j = 0; j < quantiles; j += most) {
        wf_filter filter = wf_filter_of(subject, (int)wf_least(quantiles - j, most));
        wf_place_windows(subject, j, &filter);
        wf_run_filter(subject->call, subject->crew->threads, &filter);
        for (int w = 0; w < filter.count; w++) {
            if (filter.nans || filter.skipped == subject->length)
                wf_deliver(subject, j + w, 0, NULL);
            else
                wf_finish_window(subject, j + w, subject->length - filter.skipped, &filter.windows[w]);
        }
    }
}

WF_INLINE void wf_pick_from_sorted(const wf_subject *subject) {
    const wf_quantile_call *call = subject->call;
    for (int64_t j = 0; j < call->quantiles; j++)
        wf_store_quantile_of_sorted(call->state, j * call->most_segments + subject->segment, call->q[j], call->q_bits,
                                    call->method, subject->segment, subject->first, subject->length, call->step);
}

WF_ENTRY bool wf_quantiles_of(const wf_quantile_call *call, const wf_quantile_crew *crew, int64_t first, int64_t end) {
    bool passed_over = false;
    for (int64_t r = first; r < end; r++) {
        wf_subject subject = {call, crew, r, 0, call->count};
#ifdef WF_HAS_BEGIN
        const wf_segment segment = wf_segment_at(call->state, r, call->count);
        subject.first = WF_OF_COLUMNS ? wf_top_of_column(r, segment.length, call->step) : segment.begin;
        subject.length = segment.length;
#endif
        if (call->is_sorted)
            wf_pick_from_sorted(&subject);
        else if (subject.length < crew->shortest || subject.length > crew->longest)
            passed_over = true;
        else if (subject.length <= WF_LONGEST_COPIED)
            wf_select_in_copy(&subject);
        else
            wf_select_in_windows(&subject);
    }
    return passed_over;
}
