/* The rules that the segmented algorithms share. Each lowers as its namesake does, and then adds the segments. */
#pragma once
#include "algorithms/extras.h"
#include "engines/segments.h"

/* Makes the job a segmented one. `position` is as in wfi_segmenting. */
void wfi_add_segments(wfi_job *job, const wf_segments *segments, const char *position);
/* The same, after lowering `flat`, the arguments of the namesake. */
wf_status wfi_lower_segmented(wf_scope *scope, const void *flat, const wf_segments *segments, const char *position,
                              wfi_job *job);
/* The one of the two that is given, or NULL. */
wf_status wfi_choose_init(const wf_iter *init, const wf_iter *inits, const wf_iter **chosen);

/* For the engines that know no columns. The first gives rows as many and as long, and the second walks matrices of
 * `rows` rows column by column. Other segments, and a NULL iterator, stay as they are. */
const wf_segments *wfi_as_rows(wf_scope *scope, const wf_segments *segments);
wf_status wfi_by_columns(wf_scope *scope, const wf_segments *segments, int64_t rows, const wf_iter **iter);

/* Refuses an array of positions too narrow for the longest segment that there could be. */
wf_status wfi_check_holds_positions(const wf_iter *out_index, const wf_segments *segments, const wfi_count *count);

/* For wfi_algorithm.out_length. The arguments of all begin with the input that is cut, and `segments`. */
int64_t wfi_one_for_each_segment(const void *args);

#define WFI_SEGMENTED_INPUT(args) \
    WFI_REQUIRED(args, in, WFI_SEQUENCE_IN), WFI_REQUIRED(args, segments, WFI_SEGMENTATION)
