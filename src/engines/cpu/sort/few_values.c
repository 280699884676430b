#include "engines/cpu/sort/few_values.h"

#include <string.h>

enum {
    MOST_SEEN_ONCE = WF_SAMPLES / 32, /* whose share of the sample estimates that of the keys it missed */
    MULTIPLIERS = 8
};

/* Gives whether every value has a slot to itself. One that lacks it is only slower to find. */
static bool fill_slots(wf_few_values *few) {
    bool apart = true;
    memset(few->rank_at, 0, sizeof few->rank_at);
    for (int rank = few->count; rank--;) {
        uint8_t *slot = &few->rank_at[wf_slot_of(few->images[rank], few->multiplier)];
        apart &= !*slot;
        *slot = (uint8_t)rank;
    }
    return apart;
}

bool wfi_list_few_values(const wf_wide_image *images, wf_few_values *few) {
    bool repeats[WF_MOST_FEW_VALUES];
    int seen_once = 0;
    few->count = 0;
    for (int j = 0; j < WF_SAMPLES; j++) {
        const uint64_t image = (uint64_t)images[j];
        const int rank = wf_values_below(few, image), later = few->count - rank;
        if (later && few->images[rank] == image) {
            seen_once -= !repeats[rank];
            repeats[rank] = true;
            continue;
        }
        if (few->count++ == WF_MOST_FEW_VALUES)
            return false;
        memmove(few->images + rank + 1, few->images + rank, (size_t)later * sizeof *few->images);
        memmove(repeats + rank + 1, repeats + rank, (size_t)later * sizeof *repeats);
        few->images[rank] = image;
        repeats[rank] = false;
        seen_once++;
    }
    if (seen_once > MOST_SEEN_ONCE)
        return false;
    few->multiplier = 1;
    for (int tried = 0; tried < MULTIPLIERS; tried++) {
        few->multiplier *= 0x9E3779B97F4A7C15U;
        if (fill_slots(few))
            break;
    }
    return true;
}
