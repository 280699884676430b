#include "engines/cuda/shared/tunables.h"

// clang-format off
static const wfi_candidate map[] = {
    {128, 32, 0, 0}, {128, 64, 0, 0}, {256, 16, 0, 0}, {256, 32, 0, 0}, {256, 64, 0, 0}, {512, 16, 0, 0}, {0}};
static const wfi_candidate reduce[] = {
    {256, 64, 4, 0}, {256, 128, 2, 0}, {512, 32, 2, 0}, {512, 128, 1, 0}, {1024, 64, 1, 0}, {0}};
static const wfi_candidate scan[] = {
    {128, 144, 0, 0}, {128, 240, 0, 0}, {128, 336, 0, 0}, {256, 80, 0, 0}, {256, 112, 0, 0}, {256, 176, 0, 0},
    {256, 240, 0, 0}, {512, 80, 0, 0}, {0}};
static const wfi_candidate selection[] = {
    {128, 192, 0, 0}, {128, 320, 0, 0}, {256, 64, 0, 0}, {256, 320, 0, 0}, {384, 192, 0, 0}, {512, 64, 0, 0}, {0}};
static const wfi_candidate radix[] = {
    {256, 128, 3, 0}, {256, 176, 4, 0}, {256, 256, 2, 0}, {512, 96, 2, 0}, {512, 144, 2, 0}, {512, 192, 2, 0},
    {512, 256, 1, 0}, {512, 384, 1, 0}, {0}};
static const wfi_candidate merge[] = {
    {128, 128, 4, 4}, {128, 128, 4, 8}, {256, 64, 4, 8}, {256, 128, 3, 4}, {256, 128, 3, 8}, {256, 256, 2, 4},
    {256, 256, 2, 8}, {0}};

const wfi_tunable wfi_tunables[] = {
    {"transform.4",    WFI_TUNED_MAP,         4, 0, map},
    {"transform.8",    WFI_TUNED_MAP,         8, 0, map},
    {"reduce.4",       WFI_TUNED_REDUCE,      4, 0, reduce},
    {"reduce.8",       WFI_TUNED_REDUCE,      8, 0, reduce},
    {"scan.4",         WFI_TUNED_SCAN,        4, 0, scan},
    {"scan.8",         WFI_TUNED_SCAN,        8, 0, scan},
    {"select.4",       WFI_TUNED_SELECT,      4, 0, selection},
    {"select.8",       WFI_TUNED_SELECT,      8, 0, selection},
    {"radix_sort.4",   WFI_TUNED_RADIX,       4, 0, radix},
    {"radix_sort.8",   WFI_TUNED_RADIX,       8, 0, radix},
    {"radix_pairs.4",  WFI_TUNED_RADIX_PAIRS, 4, 4, radix},
    {"merge_sort.4",   WFI_TUNED_MERGE_SORT,  4, 0, merge},
    {"merge_sort.8",   WFI_TUNED_MERGE_SORT,  8, 0, merge},
    {0},
};
// clang-format on

enum { CHOICE_BITS = 4, CHOICE_MASK = (1 << CHOICE_BITS) - 1 };
_Static_assert((WFI_COUNT(wfi_tunables) - 1) * CHOICE_BITS <= 8 * sizeof(wfi_choices), "too many tunables");

static int shift_of(const wfi_tunable *tunable) {
    return (int)(tunable - wfi_tunables) * CHOICE_BITS;
}

wfi_choices wfi_with_choice(wfi_choices choices, const wfi_tunable *tunable, int candidate) {
    return (choices & ~((wfi_choices)CHOICE_MASK << shift_of(tunable))) | (wfi_choices)candidate << shift_of(tunable);
}

/* A fold's shape decides its grouping, which only an exact operator hides. */
static bool covers(const wfi_tunable *tunable, const wfi_workload *workload) {
    const bool folds = tunable->engine == WFI_TUNED_REDUCE || tunable->engine == WFI_TUNED_SCAN;
    return workload->item_bytes == tunable->item_bytes && workload->in_bytes == tunable->item_bytes &&
           workload->value_bytes == tunable->value_bytes && (workload->exact || !folds);
}

const wfi_candidate *wfi_chosen_candidate(wfi_tuned engine, wfi_choices choices, const wfi_workload *workload) {
    for (const wfi_tunable *tunable = wfi_tunables; tunable->name; tunable++) {
        if (tunable->engine != engine || !covers(tunable, workload))
            continue;
        for (int i = 0; tunable->candidates[i].threads; i++)
            if ((int)(choices >> shift_of(tunable) & CHOICE_MASK) == i + 1)
                return &tunable->candidates[i];
    }
    return NULL;
}
