#include "engines/cuda/shared/tunables.h"

#include "support/numbers.h"

enum { ANY = WF_MAX_ITEM_BYTES };

/* An H200's limit for a block; what the driver adds to each block; and a size below which tiles gain nothing. */
enum { SWEPT_SHARED_BYTES = 227 << 10, RESERVED_SHARED_BYTES = 1 << 10, LEAST_SHARE = 24 << 10 };

/* The first match wins. The figures come from sweeps on an H200, except that the segmented scan and sort take those of
 * their flat forms. The rows for older cards are untimed, and sized for 64 KiB of shared memory. */
// clang-format off
static const wfi_tuning tunings[] = {
    /* engine              arch item threads bytes blocks resident least  prefetch ways */
    {WFI_TUNED_MAP,           90, ANY,    256,   16,     0,       0,    0,         0,   0},
    {WFI_TUNED_MAP,            0, ANY,    256,   32,     0,       0,    0,         0,   0},

    {WFI_TUNED_REDUCE,         0,  16,    512,   64,   512,       2,    0,         0,   0},
    {WFI_TUNED_REDUCE,         0, 128,    256,   64,   256,       1,    0,         0,   0},
    {WFI_TUNED_REDUCE,         0, ANY,     32,   64,   128,       1,    0,         0,   0},

    {WFI_TUNED_EXACT_SUM,      0,   4,    384,  128,     0,       2,    0,         0,   0},
    {WFI_TUNED_EXACT_SUM,      0, ANY,    512,  128,     0,       2,    0,         0,   0},

    {WFI_TUNED_SCAN,          90,   1,    128,  336,   640,       4,   48, 256 << 10,   0},
    {WFI_TUNED_SCAN,          90,   2,    256,  144,   256,       4,   48, 256 << 10,   0},
    {WFI_TUNED_SCAN,          90,   4,    256,  176,   256,       4,   48, 256 << 10,   0},
    {WFI_TUNED_SCAN,          90,   8,    256,  176,   640,       4,   48, 256 << 10,   0},
    {WFI_TUNED_SCAN,          90,  64,    128,  336,   256,       4,   48, 256 << 10,   0},
    {WFI_TUNED_SCAN,           0, 128,    128,  144,   256,       0,   48,         0,   0},
    {WFI_TUNED_SCAN,           0, ANY,     32,  768,   256,       0,   48,         0,   0},

    {WFI_TUNED_RADIX,          0, ANY,    512,  176,   264,       2,   16,   6 << 20,   0},
    {WFI_TUNED_RADIX_PAIRS,   90, ANY,    512,  384,   132,       1,   16,   6 << 20,   0},
    {WFI_TUNED_RADIX_PAIRS,    0, ANY,    512,  176,   132,       1,   16,         0,   0},

    {WFI_TUNED_MERGE_SORT,    90,   8,    256,  256,   256,       3,   16,   4 << 20,   8},
    {WFI_TUNED_MERGE_SORT,    90,  32,    256,  256,   256,       2,   16,   4 << 20,   8},
    {WFI_TUNED_MERGE_SORT,     0,  32,    128,  128,   256,       4,   32,         0,   4},
    {WFI_TUNED_MERGE_SORT,     0, ANY,    256,  256,   256,       2,   16,         0,   4},

    {WFI_TUNED_SEGMENTED_SORT, 90,  8,    256,  256,     0,       3,   16,   4 << 20,   8},
    {WFI_TUNED_SEGMENTED_SORT, 90, 32,    256,  256,     0,       2,   16,   4 << 20,   8},
    {WFI_TUNED_SEGMENTED_SORT,  0, 32,    128,  128,     0,       4,   32,         0,   4},
    {WFI_TUNED_SEGMENTED_SORT,  0, ANY,   256,  256,     0,       2,   16,         0,   4},

    {WFI_TUNED_MERGE,         90,   8,    256,  256,   256,       3,   16,   4 << 20,   2},
    {WFI_TUNED_MERGE,          0,  32,    256,  128,   256,       2,   16,         0,   2},
    {WFI_TUNED_MERGE,          0, ANY,    256,  256,   256,       2,   16,         0,   2},

    {WFI_TUNED_SELECT,         0,  32,    256,  192,   256,       0,   64, 256 << 10,   0},
    {WFI_TUNED_SELECT,         0, ANY,     64,  512,   256,       0,   64, 256 << 10,   0},

    {WFI_TUNED_KEYED_REDUCE,  90,   6,    384,  192,   256,       3,  128, 256 << 10,   0},
    {WFI_TUNED_KEYED_REDUCE,  90,   8,    384,  192,   256,       3,   64, 256 << 10,   0},
    {WFI_TUNED_KEYED_REDUCE,   0,  32,    256,  192,   256,       0,   64, 256 << 10,   0},
    {WFI_TUNED_KEYED_REDUCE,   0, ANY,    128,  512,   256,       0,   64, 256 << 10,   0},
    {WFI_TUNED_KEYED_SCAN,     0,  32,    256,  192,   256,       0,  128,         0,   0},
    {WFI_TUNED_KEYED_SCAN,     0, ANY,    128,  512,   256,       0,   64,         0,   0},

    {WFI_TUNED_SEGMENTED_REDUCE, 0,  16,  256,   64,     0,       4,    0,         0,   0},
    {WFI_TUNED_SEGMENTED_REDUCE, 0, ANY,  128,   64,     0,       1,    0,         0,   0},
    {WFI_TUNED_SEGMENTED_SCAN,  90,  16,  256,  176,     0,       4,    0, 256 << 10,   0},
    {WFI_TUNED_SEGMENTED_SCAN,   0, 128,  128,  144,     0,       0,    0,         0,   0},
    {WFI_TUNED_SEGMENTED_SCAN,   0, ANY,   32,  768,     0,       0,    0,         0,   0},

    {WFI_TUNED_TOP_K,          0, ANY,    256,  128,   256,       2,   32,         0,   4},
};
// clang-format on

wfi_tuning wfi_find_tuning(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload, int item_bytes) {
    const wfi_tuning *row = tunings;
    while (row->engine != engine || target->arch < row->least_arch || item_bytes > row->most_item_bytes)
        row++;
    wfi_tuning tuning = *row;
    const wfi_candidate *chosen = wfi_chosen_candidate(engine, target->choices, workload);
    if (chosen) {
        tuning.threads = chosen->threads;
        tuning.thread_bytes = chosen->thread_bytes;
        tuning.resident = chosen->resident;
        tuning.ways = chosen->ways;
    }
    return tuning;
}

int wfi_shared_bytes_for_tile(const wfi_target *target, const wfi_tuning *tuning) {
    if (target->shared_bytes >= SWEPT_SHARED_BYTES || !tuning->resident)
        return target->shared_bytes;
    const int share = (target->shared_bytes + RESERVED_SHARED_BYTES) / tuning->resident - RESERVED_SHARED_BYTES;
    return (int)wfi_min(wfi_max(share, LEAST_SHARE), target->shared_bytes);
}
