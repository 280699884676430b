/* A total is what threads, warps and blocks hand each other. In reduce and scan it is an item. */
#pragma once

typedef wf_item wf_total;
#define WF_TOTAL_BYTES WF_ITEM_BYTES
#define WF_TOTAL_IS_NUMBER WF_ITEM_IS_NUMBER
#define WF_HAS_FIRST_TOTAL WF_HAS_INIT
#define WF_FIRST_POLL_NS 0
#define wf_first_total wf_init
#define wf_join wf_combine_totals
/* For a scan: whether it sums as rising.cuh does, and a total's last segment: its fold, whether it began within the
 * total, and whether it may go on. */
#define WF_RISES WF_SUMS_REALS
#define wf_tail_of(total) (total)
#define wf_has_head(total) false
#define wf_is_open(total) true
#define wf_total_ending_in(tail, has_head) (tail)
