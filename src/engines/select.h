/* The engines whose results depend on tests of the items. Each output gets results only as far as its length. */
#pragma once
#include "engines/engine.h"

/* Sends each item to a part, keeping their order, and stores how many the first and the second got:
 *
 *   with `equal`   the first, store(), if i is 0 or not equal(key(i - 1), key(i)); else none
 *   otherwise      the first if passes(key(i)); else store_second() if passes_second(key(i)); else store_rest(), if any
 *
 * key(i) is load_key(i), or else the item. Each test is made at most once an item. With an output over the input, the
 * tests are of the second kind and items have at most WFI_MAX_COMPACTED_BYTES. */
extern const wfi_engine wfi_select_cpu, wfi_select_cuda;

/* Folds the items of each run of load_key(i), from init if WF_HAS_INIT. With `tally`, store(r, the fold of run r),
 * store_run_key(r, its first key) if there is that, and store_tally(0, the runs); without, it is a scan, inclusive or
 * exclusive, and may be in place. In the mode below, every item is the i64 1 and the operator adds. */
extern const wfi_engine wfi_by_key_cpu, wfi_by_key_cuda;
enum { WFI_RUNS_COUNT_ITEMS = 1 };

enum { WFI_MAX_COMPACTED_BYTES = 1024 };

/* Their extras. */
enum {
    WFI_KEY,               /* "key", read in step */
    WFI_EQUAL,             /* "equal" */
    WFI_PASSES,            /* "passes" */
    WFI_PASSES_SECOND,     /* "passes_second" */
    WFI_SECOND,            /* "second" */
    WFI_REST,              /* "rest" */
    WFI_TALLY,             /* "tally", an i64 */
    WFI_SECOND_TALLY,      /* "second_tally" */
    WFI_RUN_KEY = WFI_REST /* "run_key" */
};
