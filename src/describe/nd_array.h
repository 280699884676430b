/* Seeing into arrays of any rank. The rank of an N-d array selects its kernel; its axes are merged in its launch state,
 * where there may be fewer. */
#pragma once
#include "describe/iter.h"
#include "describe/layout.h"

/* The first `count` items of an array of either kind, trimmed. `count` is not 0. */
void wfi_stretch_of(const wf_iter *array, int64_t count, wfi_stretch *stretch);
/* The address of item 0 of such an array, which is not empty. */
const void *wfi_first_item(const wf_iter *array);

/* Item i of the result is item `first + i` of the N-d `array`, or `first - i` if `flip`. */
const wf_iter *wfi_reframe_nd_array(wf_scope *scope, const wf_iter *array, int64_t first, bool flip, wfi_count count);

/* If an N-d array that goes in step with `iter` is densest along an outer axis: the items between two steps along
 * that axis. Otherwise 0. */
int64_t wfi_crossing_period(const wf_iter *iter);
