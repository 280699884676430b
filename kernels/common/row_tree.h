/* The tree of totals with which rows are folded in segments. The host includes this file too.
 *
 * Level 0 is the rows. Node m of each further level has the total of nodes 32m to 32m + 31 below it, and so lies where
 * it does whatever the segments are. A long segment marks the nodes that it will use as its own, and only those and
 * their descendants are computed. No piece of work is then longer than a few dozen rows a level. */
#pragma once

enum { WF_FAN_SHIFT = 5, WF_FAN = 1 << WF_FAN_SHIFT, WF_TOP_LEVEL = 5, WF_MOST_SHORT_ROWS = 2 * WF_FAN };

typedef struct wf_row_tree {
    int64_t row_length;
    int64_t pitch;                    /* items from one node's total to the next */
    int64_t starts[WF_TOP_LEVEL + 2]; /* the place of each level's first node, and the end */
    /* For each place, 0 or one more than the number of a segment. Place 0 has no node, and is 0 if all others are. */
    int64_t *owners;
    void *totals;
} wf_row_tree;

static inline int64_t wf_nodes_in(int64_t rows, int level) {
    return rows >> level * WF_FAN_SHIFT;
}
