/* The engines whose results depend on tests of the items. Each output gets results only as far as its length. */
#pragma once
#include "engines/engine.h"

/* Sends each item to a part, keeping their order, and stores how many the first and the second got:
 *
 *   with `equal`   the first, store(), if i is 0 or not equal(key(i - 1), key(i)); else none
 *   otherwise      the first if passes(key(i)); else store_second() if passes_second(key(i)); else store_rest(), if any
 *
 * key(i) is load_key(i), or else the item. Each test is made at most once an item. With an output over the input, the
 * tests are of the second kind and items have at most WFI_MAX_COMPACTED_BYTES.
 *
 * load_marking(0), if there is that, is a struct of two pointers. Only the items from span[0] up to span[1] are then
 * tested, and the byte marks[i] becomes 1 if item i passes, and else 0. */
extern const wfi_engine wfi_select_cpu, wfi_select_cuda;

enum { WFI_MAX_COMPACTED_BYTES = 1024 };

/* The extras of select, and of the by-key engine of groups.h. */
enum {
    WFI_KEY,                /* "key", read in step */
    WFI_EQUAL,              /* "equal" */
    WFI_PASSES,             /* "passes" */
    WFI_PASSES_SECOND,      /* "passes_second" */
    WFI_SECOND,             /* "second" */
    WFI_REST,               /* "rest" */
    WFI_TALLY,              /* "tally", an i64 */
    WFI_SECOND_TALLY,       /* "second_tally" */
    WFI_RUN_KEY = WFI_REST, /* "run_key" */
    WFI_MARKING = WFI_EQUAL /* "marking" */
};

/* store_position(0, the least i for which is_hit(load(i)), or -1). */
extern const wfi_engine wfi_find_cpu, wfi_find_cuda;
enum { WFI_IS_HIT, WFI_HIT_POSITION };
