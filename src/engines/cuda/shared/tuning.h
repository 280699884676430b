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
    WFI_TUNED_SELECT,
    WFI_TUNED_REDUCE_BY_KEY,
    WFI_TUNED_SCAN_BY_KEY,
    WFI_TUNED_SEGMENTED_REDUCE,
    WFI_TUNED_SEGMENTED_SCAN,
    WFI_TUNED_SEGMENTED_SORT
} wfi_tuned;

/* A column is 0 for an engine that does not read it. For a fold, the threads, the bytes, the blocks and the tiles
 * decide how floats are grouped. */
typedef struct wfi_tuning {
    /* Where the row applies. */
    wfi_tuned engine;
    int least_arch, most_item_bytes;
    bool only_gathered_keys; /* as in wfi_workload */

    int threads;
    int resident_blocks;    /* that a multiprocessor must have room for */
    int thread_bytes;       /* of a whole tile, for each thread */
    int least_thread_bytes; /* likewise, before tiles grow */
    int spread_tiles;       /* tiles grow once there would be more */
    int wave_tiles;         /* a radix sort's tiles come in multiples of this */
    int most_blocks;        /* of a reduce */
    int loaded_bytes;       /* that a thread of a compaction loads at once */
    int prefetch_bytes;     /* how far ahead of the loads L2 is asked for input */
    int merge_ways;         /* runs merged in one pass: 2, 4 or 8 */
} wfi_tuning;

/* The engine's row, with the target's choice for such a workload. `item_bytes` is the room that the engine needs for an
 * item: in a sort, for example, for a key and its value. */
wfi_tuning wfi_find_tuning(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload, int item_bytes);
/* What a tile should keep within, so that `resident_blocks` fit on a card with less shared memory than was swept on. A
 * later architecture may have less: sm_120 has 99 KiB. */
int wfi_shared_bytes_for_tile(const wfi_target *target, const wfi_tuning *tuning);
