/* Tile shapes for the GPU, by architecture and item size. */
#pragma once
#include "engines/engine.h"

typedef enum wfi_tuned {
    WFI_TUNED_MAP,
    WFI_TUNED_REDUCE,
    WFI_TUNED_EXACT_SUM,
    WFI_TUNED_SCAN,
    WFI_TUNED_RADIX,
    WFI_TUNED_RADIX_PAIRS,
    WFI_TUNED_MERGE_SORT,
    WFI_TUNED_MERGE,
    WFI_TUNED_TOP_K,
    WFI_TUNED_SELECT,
    WFI_TUNED_KEYED_REDUCE,
    WFI_TUNED_KEYED_SCAN,
    WFI_TUNED_SEGMENTED_REDUCE,
    WFI_TUNED_SEGMENTED_SCAN,
    WFI_TUNED_SEGMENTED_SORT
} wfi_tuned;

/* For reduce and scan, the threads, the bytes and the blocks decide how floats are grouped. */
typedef struct wfi_tuning {
    wfi_tuned engine;
    int least_arch, most_item_bytes; /* where the row applies */
    int threads;
    int thread_bytes;       /* of a tile, for each thread */
    int blocks;             /* reduce: the most there are; others: how many tiles it takes before they grow */
    int resident;           /* blocks that a multiprocessor must have room for */
    int least_thread_bytes; /* before tiles grow; for select and runs, loaded at once */
    int prefetch_bytes;     /* how far ahead of the loads L2 is asked for input */
    int ways;               /* runs merged in one pass: 2, 4 or 8 */
} wfi_tuning;

/* The row for items that count as `item_bytes`, with the target's choice for such a workload. */
wfi_tuning wfi_find_tuning(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload, int item_bytes);
/* What a tile should keep within, so that `resident` blocks fit on a card with less shared memory than was swept on. A
 * later architecture may have less: sm_120 has 99 KiB. */
int wfi_shared_bytes_for_tile(const wfi_target *target, const wfi_tuning *tuning);
