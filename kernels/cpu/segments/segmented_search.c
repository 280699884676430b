/* Lower and upper bounds in segments, each of which has `k` sought items. */
#include "kernels/common/segments.h"
#include "kernels/cpu/sort/bisect.h"

/* Rows are equally long, so searches of different ones can run in step. */
WF_INLINE void wf_search_across_rows(const wf_state *s, int64_t begin, int64_t end, int64_t sorted_count, int64_t k) {
    wf_compared sought[WF_SEARCHES];
    int64_t origins[WF_SEARCHES], passed[WF_SEARCHES];
    const int64_t length = wf_segment_at(s, 0, sorted_count).length;
    int64_t row = begin / k, left = k - begin % k;
    for (int64_t i = begin; i < end; i += WF_SEARCHES) {
        const int n = (int)wf_least(end - i, WF_SEARCHES);
        wf_load_sought(s, i, n, sought);
        for (int j = 0; j < n; j++) {
            passed[j] = origins[j] = row * length;
            row += left == 1;
            left = left == 1 ? k : left - 1;
        }
        wf_bisect(s, sought, n, length + 1, passed);
        for (int j = 0; j < n; j++)
            wf_store_value(s, i + j, passed[j] - origins[j]);
    }
}

WF_ENTRY void wf_search_range(wf_state_pointer s, int64_t begin, int64_t end, int64_t sorted_count, int64_t k) {
    if (!WF_RAGGED && k < 4 * WF_SEARCHES) {
        wf_search_across_rows(s, begin, end, sorted_count, k);
        return;
    }
    for (int64_t r = begin / k; begin < end; begin = ++r * k) {
        const wf_segment segment = wf_segment_at(s, r, sorted_count);
        wf_search_sequence(s, begin, wf_least((r + 1) * k, end), segment.begin, segment.length);
    }
}
