#pragma once
#include "backend/backend.h"
#include "describe/segments.h"

/* The part of a job for an engine that compares. Its keys are the job's items. */
typedef struct wfi_ordering {
    bool compares;
    const wf_op *less; /* NULL for the built-in order */
    bool descending;
    bool upper;           /* a search passes equal keys too */
    const wf_type *value; /* NULL without values */
    const wf_iter *in_values, *out_values;
    const wf_iter *other, *other_values; /* a second sequence, with a count of its own */
    const wf_type *index;                /* holds any position; NULL if the kernel has no use for one */
    /* Items too wide to move more than once stay where they are, while their positions are sorted. */
    bool gathers_keys, gathers_values;
    bool has_bits;

    /* These select no kernel. */
    wf_bit_range bits; /* all of the image, unless `has_bits` */
    int64_t k;
    const wf_iter *spare, *spare_values; /* optional dense arrays of `item` and `value` */
} wfi_ordering;

/* The part of a job that works segment by segment. Their begins and ends are its first two extras, and their number is
 * the other count. */
typedef struct wfi_segmenting {
    const wf_segments *segments; /* NULL for a job without */
    bool own_inits;              /* `init` has an item for each */
    bool mirrored;               /* `in` and `out` were reversed, but the offsets were not */
    const char *position;        /* follows an item or value to name the position that it holds; NULL for none */
    bool has_own_positions;      /* its arg-min and arg-max aggregates count from a segment's start */
} wfi_segmenting;

/* Which quantiles a job asks for. They select no kernel. */
typedef struct wfi_quantiles {
    const double *q;
    int64_t count;
    int method; /* as in kernels/common/quantile_methods.h */
    bool is_sorted;
    int q_bits; /* as the argument */
} wfi_quantiles;

/* How a kernel uses an extra called `name`, and what the prelude defines for it. All get WF_HAS_NAME. An iterator's
 * `type`, which it is converted to or from, becomes wf_name, of WF_NAME_BYTES. */
typedef enum wfi_use {
    WFI_READS,         /* wf_name wf_load_name(s, i) */
    WFI_READS_IN_STEP, /* that, and wf_load_name_packed(s, i, pack, j): its arrays join WF_IN_ARRAYS */
    WFI_WRITES,        /* void wf_store_name(s, i, wf_name) */
    WFI_TESTS,         /* bool wf_name(s, type x): op(x) != 0, or x != 0 without an operator */
    WFI_EQUATES        /* bool wf_name(s, type a, type b): op(a, b) != 0, or the built-in equality without one */
} wfi_use;

/* An iterator or operator that only some engines know. Each says which it expects at which index. */
typedef struct wfi_extra {
    const char *name; /* NULL for none */
    wfi_use use;
    const void *description;
    const wf_type *type;
} wfi_extra;

/* How a histogram puts its samples in bins. */
typedef struct wfi_binning {
    wf_kind sample;
    wf_kind limit; /* of the edges; of bounds, i128 or f64 */
    wf_kind tally; /* i64, u64 or f64 */
    bool closed;
    bool f32_edges, f32_steps; /* even edges are rounded to f32, and also computed in it */
} wfi_binning;

/* Which items a set operation keeps. Of a pair, only that of `in` can stay. */
typedef struct wfi_set_keeping {
    bool pairs, unpaired_in, unpaired_other;
} wfi_set_keeping;

/* What only one engine reads. Each may select a kernel, so it must come from arguments in the kernel's key. */
typedef struct wfi_options {
    struct {
        bool looks_back; /* the input is a wfi_adjacent */
    } map;
    struct {
        uint8_t total_bits; /* the stored total saturates at 2^total_bits - 1 */
    } expand;
    struct {
        bool sums_exactly;
    } reduce;
    struct {
        bool counts_items; /* every item is the i64 1, and the operator adds */
    } by_key;
    struct {
        bool drops;             /* an index out of range is no fault */
        bool negative_from_end; /* as the argument */
        bool only_marks;        /* the lengths become bools, so any that is not 0 will do */
    } by_index;
    struct {
        bool scans;
        bool gathers;   /* the rows come in no order */
        bool is_narrow; /* a GPU's thread takes one column */
    } rows;
    struct {
        wf_kind item;
    } quantile;
    wfi_binning histogram;
    wfi_set_keeping set;
} wfi_options;

enum { WFI_MAX_EXTRAS = 8, WFI_MAX_LAUNCH_STATE_BYTES = WF_MAX_STATE_BYTES + sizeof(wf_faults) };

/* What an algorithm asks of an engine, with every type already checked. The launch state is that of wfi_job_parts,
 * then a wf_faults. */
typedef struct wfi_job {
    const wf_type *item;        /* what `in` is converted to, and `out` is given */
    const wf_type *accumulator; /* of a fold, as its caller knows it: `item` may add exponents or a mark */
    const wf_iter *in, *out;
    const wf_op *op;     /* (item, item) -> item, for an engine that folds */
    const wf_iter *init; /* optional */
    bool scans, exclusive;
    bool moves_given;   /* the engine moves items before it folds them: see wfi_staging */
    bool marks_absence; /* `item` is a struct of an accumulator, `value`, and the bool `is_present` */
    bool allows_overlaps, allows_unsorted, truncates; /* as the arguments; only the first selects a kernel */
    bool never_in_place;                              /* whatever the algorithm allows */
    int64_t row_length;                               /* for the engines of rows; selects no kernel */
    wfi_options options;
    wfi_extra extras[WFI_MAX_EXTRAS];
    wfi_ordering order;
    wfi_segmenting segmenting;
    wfi_quantiles quantiles;
    int64_t window; /* of a rolling fold; it selects no kernel */
} wfi_job;

enum {
    WFI_PART_IN,
    WFI_PART_OUT,
    WFI_PART_OP,
    WFI_PART_INIT,
    WFI_PART_LESS,
    WFI_PART_IN_VALUES,
    WFI_PART_OUT_VALUES,
    WFI_PART_OTHER,
    WFI_PART_OTHER_VALUES,
    WFI_PART_EXTRAS,
    WFI_JOB_PARTS = WFI_PART_EXTRAS + WFI_MAX_EXTRAS
};

static inline void wfi_job_parts(const wfi_job *job, const wfi_node *parts[WFI_JOB_PARTS]) {
    parts[WFI_PART_IN] = (const wfi_node *)job->in;
    parts[WFI_PART_OUT] = (const wfi_node *)job->out;
    parts[WFI_PART_OP] = (const wfi_node *)job->op;
    parts[WFI_PART_INIT] = (const wfi_node *)job->init;
    parts[WFI_PART_LESS] = (const wfi_node *)job->order.less;
    parts[WFI_PART_IN_VALUES] = (const wfi_node *)job->order.in_values;
    parts[WFI_PART_OUT_VALUES] = (const wfi_node *)job->order.out_values;
    parts[WFI_PART_OTHER] = (const wfi_node *)job->order.other;
    parts[WFI_PART_OTHER_VALUES] = (const wfi_node *)job->order.other_values;
    for (int i = 0; i < WFI_MAX_EXTRAS; i++)
        parts[WFI_PART_EXTRAS + i] = job->extras[i].description;
}

/* What tuning may know of a job. */
typedef struct wfi_workload {
    int item_bytes, item_alignment;      /* of wf_item */
    int in_bytes, out_bytes;             /* one item of each of WF_IN_ARRAYS together; likewise WF_OUT_ARRAYS */
    int widest_in, widest_out;           /* the largest item among those arrays; 0 if there are none */
    int given_bytes;                     /* of what the input gives, before it becomes a wf_item */
    bool gives_counts;                   /* the input is a counting iterator */
    int staged_bytes;                    /* as in wfi_staging */
    bool rounds;                         /* wf_item holds a real number, so the grouping shows in the result */
    bool commutative, exact;             /* as WF_COMMUTATIVE and WF_EXACT */
    bool sums_reals, drifts;             /* as WF_SUMS_REALS and WF_DRIFTS */
    int subtotal_levels, subtotal_bytes; /* of a wf_subtotal */
    struct {
        const wf_type *number;    /* wf_item if that is a number; of an arg-min or arg-max, what is compared */
        const wf_type *in_array;  /* the type of the input's items, if they are numbers straight from one array */
        const wf_type *out_array; /* likewise for the output, if it is a 1-D array */
        bool seeks, seeks_least;  /* the operator is a built-in minimum or maximum of `number`, and which */
        bool seeks_position;      /* it is that of an arg-min or arg-max */
        bool sums_bytes;          /* the built-in sum adds bools or 8-bit integers, in a wider integer */
        bool gives_totals;        /* a built-in reduces */
    } fold;                       /* the types are built in, and so outlive the job */
    bool combines_f16;            /* a built-in makes an array of f16 from two others */
    struct {
        int in_bytes, out_bytes, widest_in, widest_out;
    } nd; /* the same of WF_IN_ND_ARRAYS and WF_OUT_ND_ARRAYS */
    wfi_options options;
    int extra_bytes[WFI_MAX_EXTRAS]; /* of each one's type; 0 for those that the job lacks */

    wfi_segment_kind segment_kind;
    bool own_inits;

    /* Of a job that compares. */
    int value_bytes, value_alignment, index_bytes; /* 0 for what it lacks */
    int image_bits;                                /* as WF_IMAGE_BITS */
    bool gathers_keys, gathers_values;
    bool has_bits;
    bool values_count;             /* they come from a counting iterator */
    bool drops_keys;               /* their output is a discard */
    bool plain_keys, plain_values; /* each of their inputs and outputs is an unhinted array of their own type */
    bool real_keys, integer_keys;
    bool numbers_alone; /* integers or reals without values, ordered by their whole images */
    bool countable;     /* keys alone, which their whole images determine: integers or bools */
} wfi_workload;

/* What a scan's tile holds: the input before it is converted to the accumulator, and the results once they are
 * converted from it, if both are narrower. Otherwise, and for other jobs, both are the accumulator. For a job that
 * `moves_given`, only the input counts. */
typedef struct wfi_staging {
    const wf_type *given, *taken;
    int bytes; /* that hold either */
    bool is_narrow;
} wfi_staging;

wfi_staging wfi_staging_of(const wfi_job *job);

/* The length of an extra iterator; 0 if the job lacks it. */
static inline int64_t wfi_extra_length(const wfi_job *job, int extra) {
    const wf_iter *iter = job->extras[extra].description;
    return iter ? iter->count.capacity : 0;
}

/* The bits of the image by which the job's keys can be ordered, or 0 if they must be compared. */
int wfi_job_image_bits(const wfi_job *job);
wfi_workload wfi_workload_of(const wfi_job *job);
/* For the `tune` of an engine whose packs hold N-d arrays too: says so in the defines, and counts their bytes. */
wfi_workload wfi_packing_nd_arrays(const wfi_workload *workload, wfi_text *defines);

/* Adds the job's prelude and the kernel files `roots`, which end with NULL, to the source's text, and builds it as
 * wfi_build_module does. */
wf_status wfi_build_kernel(wf_context *context, const wfi_job *job, const char *const *roots, wfi_source *source,
                           wfi_code *code, void **module);
