/* As launch.h, for the reduce and scan of segments. */

/* ---- Reduce ---- */

enum { WF_MOST_PIECES_SHIFT = 12 }; /* log2 of the pieces of one segment */

typedef struct wf_listed_piece {
    int64_t begin, length;
} wf_listed_piece;

typedef struct wf_listed_segment {
    int64_t segment, first_piece;
} wf_listed_segment;

/* Starts as zeros. More pieces may be asked for than there is room for. */
typedef struct wf_list_lengths {
    uint64_t pieces, segments;
} wf_list_lengths;

typedef struct wf_segmented_reduce_launch {
    wf_count count, segments;
    wf_scratch scratch; /* a wf_list_lengths */
    wf_listed_piece *pieces;
    wf_listed_segment *listed;
    void *totals;         /* of the pieces */
    int32_t room;         /* for pieces */
    int32_t spread_shift; /* log2 of the lanes from one segment of a warp to its next */
} wf_segmented_reduce_launch;

/* ---- Scan ---- */

enum { WF_MOST_STRETCH = 64 };

/* A bit for each item of a stretch: whether a segment begins with it, and whether one ended just before it. */
typedef struct wf_marks {
    uint64_t heads, stops;
} wf_marks;

typedef struct wf_segmented_scan_launch {
    wf_scan_launch scan;
    wf_count segments;
    int64_t row_length;
    /* For ragged segments. The first two start as zeros. */
    wf_marks *marks;
    uint8_t *continued; /* for each warp's part: whether a segment runs into it */
    uint32_t *owners;   /* for each head, at its position: its segment. Only for initial values of their own. */
} wf_segmented_scan_launch;

/* ---- Columns ---- */

/* Matrices are cut into bands of rows. The totals of the bands form matrices too, and those the next level. */
typedef struct wf_columns_launch {
    int64_t matrices, rows, columns;
    int64_t bands, band_rows;
    int64_t item_rows; /* the rows of the first level */
    void *level;       /* NULL for the first, which is the job's input */
    void *next_level;  /* NULL if there is one band */
    int32_t depth;     /* rows that a warp takes at once, or 0 if its lanes work apart */
} wf_columns_launch;
