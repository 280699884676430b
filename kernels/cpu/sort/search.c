/* Binary searches in lock step, so that their cache misses overlap. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/compare.h"

enum { WF_SEARCHES = WF_ITEM_BYTES <= 256 ? 32 : 1 };

WF_INLINE bool wf_passes(const wf_state *s, const wf_item *sought, const wf_item *held) {
    return WF_UPPER ? !wf_less(s, sought, held) : wf_less(s, held, sought);
}

/* Narrow keys are all loaded first, so that they can be compared in vectors. Wide ones are compared where they lie. */
WF_INLINE void wf_probe(const wf_state *s, const wf_item *sought, int n, int64_t step, int64_t *passed) {
#if WF_ITEM_BYTES <= 8
    wf_item held[WF_SEARCHES];
    for (int j = 0; j < n; j++)
        held[j] = wf_load_other(s, passed[j] + step - 1);
    for (int j = 0; j < n; j++)
        passed[j] += step & -(int64_t)wf_passes(s, sought + j, held + j);
#else
    wf_item room;
    for (int j = 0; j < n; j++)
        passed[j] += wf_choose(wf_passes(s, sought + j, wf_other_key_at(s, passed[j] + step - 1, &room)), step, 0);
#endif
}

WF_ENTRY void wf_search_range(wf_state_pointer s, int64_t begin, int64_t end, int64_t sorted_count) {
    wf_item sought[WF_SEARCHES];
    int64_t passed[WF_SEARCHES];
    for (int64_t i = begin; i < end; i += WF_SEARCHES) {
        const int n = (int)wf_least(end - i, WF_SEARCHES);
        for (int j = 0; j < n; j++) {
            sought[j] = wf_load(s, i + j);
            passed[j] = 0;
        }
        /* Each answer is among the `open` numbers from passed[j]. Probes are off centre, since at powers of two they
         * would all fall in the same cache sets. */
        for (int64_t open = sorted_count + 1, step; (step = open / 2 - open / 256); open -= step)
            wf_probe(s, sought, n, step, passed);
        for (int j = 0; j < n; j++)
            wf_store_value(s, i + j, passed[j]);
    }
}
