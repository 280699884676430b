#include "engines/cuda/shared/tunables.h"

#include "support/numbers.h"

enum { ANY = INT32_MAX };

/* An H200's limit for a block; what the driver adds to each block; and a size below which tiles gain nothing. */
enum { SWEPT_SHARED_BYTES = 227 << 10, RESERVED_SHARED_BYTES = 1 << 10, LEAST_SHARE = 24 << 10 };

/* The first match wins. The figures come from sweeps on an H200, except that the segmented scan and sort take those of
 * their flat forms. The rows for older cards are untimed, and sized for 64 KiB of shared memory. */
// clang-format off
static const wfi_tuning tunings[] = {
    /*                               item   only       resi- thread least spread  wave   most loaded   prefetch merge
     * engine                  arch bytes gather threads dent bytes bytes  tiles tiles blocks  bytes      bytes  ways */
    {WFI_TUNED_MAP,              90,  ANY, false,   128,    0,    32,    0,     0,    0,     0,     0,         0,    0},
    {WFI_TUNED_MAP,               0,  ANY, false,   256,    0,    32,    0,     0,    0,     0,     0,         0,    0},

    {WFI_TUNED_REDUCE,            0,    8, false,   512,    2,    64,    0,     0,    0,   512,     0,         0,    0},
    {WFI_TUNED_REDUCE,            0,   16, false,   512,    2,    64,    0,     0,    0,   256,     0,         0,    0},
    {WFI_TUNED_REDUCE,            0,  128, false,   256,    1,    64,    0,     0,    0,   256,     0,         0,    0},
    {WFI_TUNED_REDUCE,            0,  ANY, false,    32,    1,    64,    0,     0,    0,   128,     0,         0,    0},

    {WFI_TUNED_EXACT_SUM,         0,    4, false,   384,    2,   128,    0,     0,    0,     0,     0,         0,    0},
    {WFI_TUNED_EXACT_SUM,         0,  ANY, false,   512,    2,   128,    0,     0,    0,     0,     0,         0,    0},

    {WFI_TUNED_SCAN,             90,    1, false,   128,    4,   336,   48,   640,    0,     0,     0, 256 << 10,    0},
    {WFI_TUNED_SCAN,             90,    2, false,   256,    4,   144,   48,   256,    0,     0,     0, 256 << 10,    0},
    {WFI_TUNED_SCAN,             90,    4, false,   256,    4,   176,   48,   256,    0,     0,     0, 256 << 10,    0},
    {WFI_TUNED_SCAN,             90,    8, false,   256,    4,   176,   48,   640,    0,     0,     0, 256 << 10,    0},
    {WFI_TUNED_SCAN,             90,   64, false,   128,    4,   336,   48,   256,    0,     0,     0, 256 << 10,    0},
    {WFI_TUNED_SCAN,              0,  128, false,   128,    0,   144,   48,   256,    0,     0,     0,         0,    0},
    {WFI_TUNED_SCAN,              0,  ANY, false,    32,    0,   768,   48,   256,    0,     0,     0,         0,    0},

    {WFI_TUNED_RADIX,             0,  ANY, false,   512,    2,   176,   16,     0,  264,     0,     0,   6 << 20,    0},
    {WFI_TUNED_RADIX_PAIRS,      90,  ANY, false,   512,    1,   384,   16,     0,  132,     0,     0,   6 << 20,    0},
    {WFI_TUNED_RADIX_PAIRS,       0,  ANY, false,   512,    1,   176,   16,     0,  132,     0,     0,         0,    0},

    {WFI_TUNED_MERGE_SORT,        0,  ANY,  true,   256,    2,   256,   16,   256,    0,     0,     0,         0,    4},
    {WFI_TUNED_MERGE_SORT,       90,    8, false,   256,    3,   256,   16,   256,    0,     0,     0,   4 << 20,    8},
    {WFI_TUNED_MERGE_SORT,       90,  ANY, false,   256,    2,   256,   16,   256,    0,     0,     0,   4 << 20,    8},
    {WFI_TUNED_MERGE_SORT,        0,  ANY, false,   128,    4,   128,   32,   256,    0,     0,     0,         0,    4},

    {WFI_TUNED_SEGMENTED_SORT,    0,  ANY,  true,   256,    2,   256,   16,     0,    0,     0,     0,         0,    4},
    {WFI_TUNED_SEGMENTED_SORT,   90,    8, false,   256,    3,   256,   16,     0,    0,     0,     0,   4 << 20,    8},
    {WFI_TUNED_SEGMENTED_SORT,   90,  ANY, false,   256,    2,   256,   16,     0,    0,     0,     0,   4 << 20,    8},
    {WFI_TUNED_SEGMENTED_SORT,    0,  ANY, false,   128,    4,   128,   32,     0,    0,     0,     0,         0,    4},

    {WFI_TUNED_MERGE,             0,  ANY,  true,   256,    2,   256,   16,   256,    0,     0,     0,         0,    2},
    {WFI_TUNED_MERGE,            90,    8, false,   256,    3,   256,   16,   256,    0,     0,     0,   8 << 20,    2},
    {WFI_TUNED_MERGE,             0,  ANY, false,   256,    2,   128,   16,   256,    0,     0,     0,         0,    2},

    {WFI_TUNED_SELECT,            0,   32, false,   256,    0,   192,    0,   256,    0,     0,    64, 256 << 10,    0},
    {WFI_TUNED_SELECT,            0,  ANY, false,    64,    0,   512,    0,   256,    0,     0,    64, 256 << 10,    0},

    {WFI_TUNED_REDUCE_BY_KEY,    90,    6, false,   384,    3,   192,    0,   256,    0,     0,   128, 256 << 10,    0},
    {WFI_TUNED_REDUCE_BY_KEY,    90,    8, false,   384,    3,   192,    0,   256,    0,     0,    64, 256 << 10,    0},
    {WFI_TUNED_REDUCE_BY_KEY,     0,   32, false,   256,    0,   192,    0,   256,    0,     0,    64, 256 << 10,    0},
    {WFI_TUNED_REDUCE_BY_KEY,     0,  ANY, false,   128,    0,   512,    0,   256,    0,     0,    64, 256 << 10,    0},
    {WFI_TUNED_SCAN_BY_KEY,       0,   32, false,   256,    0,   192,    0,   256,    0,     0,   128,         0,    0},
    {WFI_TUNED_SCAN_BY_KEY,       0,  ANY, false,   128,    0,   512,    0,   256,    0,     0,    64,         0,    0},

    {WFI_TUNED_SEGMENTED_REDUCE,  0,   16, false,   256,    4,    64,    0,     0,    0,     0,     0,         0,    0},
    {WFI_TUNED_SEGMENTED_REDUCE,  0,  ANY, false,   128,    1,    64,    0,     0,    0,     0,     0,         0,    0},
    {WFI_TUNED_SEGMENTED_SCAN,   90,   16, false,   256,    4,   176,    0,     0,    0,     0,     0, 256 << 10,    0},
    {WFI_TUNED_SEGMENTED_SCAN,    0,  128, false,   128,    0,   144,    0,     0,    0,     0,     0,         0,    0},
    {WFI_TUNED_SEGMENTED_SCAN,    0,  ANY, false,    32,    0,   768,    0,     0,    0,     0,     0,         0,    0},
};
// clang-format on

static bool applies(const wfi_tuning *row, const wfi_target *target, const wfi_workload *workload, int item_bytes) {
    if (row->only_gathered_keys && !workload->gathers_keys)
        return false;
    return target->arch >= row->least_arch && item_bytes <= row->most_item_bytes;
}

wfi_tuning wfi_find_tuning(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload, int item_bytes) {
    const wfi_tuning *row = tunings;
    while (row->engine != engine || !applies(row, target, workload, item_bytes))
        row++;
    wfi_tuning tuning = *row;
    const wfi_candidate *chosen = wfi_chosen_candidate(engine, target->choices, workload);
    if (chosen) {
        tuning.threads = chosen->threads;
        tuning.thread_bytes = chosen->thread_bytes;
        tuning.resident_blocks = chosen->resident_blocks;
        tuning.merge_ways = chosen->merge_ways;
    }
    return tuning;
}

int wfi_shared_bytes_for_tile(const wfi_target *target, const wfi_tuning *tuning) {
    if (target->shared_bytes >= SWEPT_SHARED_BYTES || !tuning->resident_blocks)
        return target->shared_bytes;
    const int share = (target->shared_bytes + RESERVED_SHARED_BYTES) / tuning->resident_blocks - RESERVED_SHARED_BYTES;
    return (int)wfi_min(wfi_max(share, LEAST_SHARE), target->shared_bytes);
}
