/* Ways to cut an input into segments. */
#pragma once
#include "describe/iter.h"

typedef enum wfi_segment_kind { WFI_UNSEGMENTED, WFI_RAGGED, WFI_ROWS, WFI_COLUMNS } wfi_segment_kind;

/* The children. Those of rows and columns are counting iterators, as if each segment's items lay together. */
enum { WFI_BEGINS, WFI_ENDS };

struct wf_segments {
    wfi_node node;
    wfi_segment_kind kind;
    bool must_rise;  /* they come from one list of offsets; this selects no kernel */
    wfi_count count; /* of segments */
    int64_t length;  /* of each; WF_MAX_COUNT if they are ragged */
    int64_t step;    /* from one item of a segment to the next */
};

static inline const wf_iter *wfi_segment_side(const wf_segments *segments, int side) {
    return (const wf_iter *)segments->node.children[side];
}
