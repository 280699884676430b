/* The launch parameters of reduce by index. The host includes this file too. */
typedef struct wf_tables_launch {
    wf_count count;
    wf_tables tables;
    char *scratch;
    int32_t slice, slices; /* a warp's table holds one slice of the bins */
    int32_t ones;          /* for wf_lanes_with_byte */
} wf_tables_launch;
