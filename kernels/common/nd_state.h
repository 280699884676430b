/* The launch state of an N-d array, which the host shares. It follows a wf_array_state with the innermost stride.
 *
 * The item at position p lies at `data + p * stride`, plus `p / period * jump` for each outer axis, where the period is
 * the number of items in one step along that axis. */

typedef struct wf_nd_state {
    int64_t origin; /* the position of item 0 */
    int64_t count;  /* of the whole array */
    int64_t run;    /* the extent of the innermost axis */
    int64_t end;    /* the address just past its highest byte */
} wf_nd_state;

/* From the inside outwards. Those that merging left unused are all zeros. */
typedef struct wf_outer_axis {
    int64_t extent;
    int64_t jump; /* its stride, less what the axis inside it would have covered */
    /* p / period is the high half of p * reciprocal, shifted right (Granlund and Montgomery, "Division by invariant
     * integers using multiplication", 1994). */
    uint64_t reciprocal;
    int64_t shift;
} wf_outer_axis;
