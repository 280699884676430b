#pragma once
#include "backend/backend.h"
#include "describe/iter.h"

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

/* What an algorithm asks of an engine, with every type already checked. The launch state is that of wfi_job_parts. */
typedef struct wfi_job {
    const wf_type *item; /* what `in` is converted to, and `out` is given */
    const wf_iter *in, *out;
    const wf_op *op;     /* (item, item) -> item, for an engine that folds */
    const wf_iter *init; /* optional */
    bool exclusive;
    wfi_ordering order;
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
    WFI_JOB_PARTS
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
}

/* What tuning may know of a job. */
typedef struct wfi_workload {
    int item_bytes, item_alignment; /* of wf_item */
    int in_bytes, out_bytes;        /* one item of each of WF_IN_ARRAYS together; likewise WF_OUT_ARRAYS */
    int widest_in, widest_out;      /* the largest item among those arrays; 0 if there are none */
    int given_bytes;                /* of what the input gives, before it becomes a wf_item */
    bool rounds;                    /* wf_item holds a real number, so the grouping shows in the result */
    bool commutative, exact;        /* as WF_COMMUTATIVE and WF_EXACT */

    /* Of a job that compares. */
    int value_bytes, value_alignment, index_bytes; /* 0 for what it lacks */
    int image_bits;                                /* as WF_IMAGE_BITS */
    bool gathers_keys, gathers_values;
    bool has_bits;
    bool drops_keys;               /* their output is a discard */
    bool plain_keys, plain_values; /* each of their inputs and outputs is an unhinted array of their own type */
    bool countable;                /* keys alone, which their whole images determine: integers or bools */
} wfi_workload;

/* The bits of the image by which the job's keys can be ordered, or 0 if they must be compared. */
int wfi_job_image_bits(const wfi_job *job);
wfi_workload wfi_workload_of(const wfi_job *job);

/* Generates the job's kernel, between the engine's `defines` and its embedded `files`, and loads it. */
wf_status wfi_build_kernel(wf_context *context, const char *name, const wfi_job *job, const wfi_text *defines,
                           const char *const *files, int further_parts, void **module);
