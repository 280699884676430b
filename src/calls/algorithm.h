/* What an algorithm declares. Its table of parameters drives the checks, the kernel's key, plans and the Python
 * extension. */
#pragma once
#include "engines/engine.h"

typedef enum wfi_role {
    WFI_SEQUENCE_IN,  /* an iterator read at every position */
    WFI_SEQUENCE_OUT, /* an iterator written at every position */
    WFI_SPARE,        /* an array as long, which may be written and read */
    WFI_OTHER_IN,     /* a second sequence; the length of the first with this role is the other count */
    WFI_ROOM_OUT,     /* an iterator of any length, written as far as that or `out_length` allows */
    WFI_RESULTS_IN,   /* an iterator read at the position of every result, as far as `out_length` */
    WFI_VALUE_IN,     /* an iterator whose first item is read */
    WFI_VALUE_OUT,    /* an iterator whose first item is written */
    WFI_OPERATOR,
    WFI_TYPE_CHOICE,
    WFI_SEGMENTATION, /* comes before any WFI_OTHER_IN, since the number of segments is the other count */
    WFI_FLAG,         /* a number; whether it is zero selects the kernel */
    WFI_ROW_LENGTH,   /* likewise; unless it is zero, the algorithm's `rows` serve the call */
    WFI_BIT_RANGE,    /* a pointer to one; whether it is NULL selects the kernel */
    WFI_LAUNCH_NUMBER /* selects nothing, and is not saved */
} wfi_role;

static inline bool wfi_takes_iterator(wfi_role role) {
    return role < WFI_OPERATOR;
}

static inline bool wfi_takes_description(wfi_role role) {
    return role < WFI_FLAG;
}

static inline bool wfi_reads_iterator(wfi_role role) {
    return role == WFI_SEQUENCE_IN || role == WFI_OTHER_IN || role == WFI_RESULTS_IN || role == WFI_VALUE_IN;
}

typedef struct wfi_parameter {
    const char *name;
    size_t offset;
    wfi_role role;
    bool optional;
} wfi_parameter;

#define WFI_REQUIRED(args, field, role) \
    { #field, offsetof(args, field), role, false }
#define WFI_OPTIONAL(args, field, role) \
    { #field, offsetof(args, field), role, true }

#define WFI_ENGINES(name) \
    { [WFI_CPU] = &wfi_##name##_cpu, [WFI_CUDA] = &wfi_##name##_cuda }

enum { WFI_MAX_PARAMETERS = 16, WFI_ALGORITHM_IDS = 256 };

/* The algorithms that only serve as steps. They are not registered, but a kernel's key needs an id of their own. */
enum {
    WFI_NUMBER_KEYS = WFI_ALGORITHM_IDS,
    WFI_HASH_KEYS,
    WFI_SELECT_AND_MARK,
    WFI_MOVE_ROWS,
    WFI_TABULATE_ROWS,
    WFI_REDUCE_ROWS,
    WFI_SCAN_ROWS
};

typedef struct wfi_composer wfi_composer;

/* How an algorithm serves values that are rows: always by steps, once its usual rules of typing have passed. Every
 * count and `out_length` is then of rows. */
typedef struct wfi_rows_form {
    wf_status (*compose)(wfi_composer *composer, const void *args);
    size_t holders[4]; /* the offsets of the fields that have a row where they would have an item */
} wfi_rows_form;

/* A plain algorithm has `engines` and `lower`. A composite has `choose_type` and `compose` instead. One that has
 * `engines` and `compose` takes steps only for the jobs that prefer them. */
typedef struct wfi_algorithm {
    wf_algorithm id;
    const char *name;
    size_t args_bytes;
    /* Every field after the header, each of 8 bytes. The length of the first is the count. Ends with a NULL name. */
    wfi_parameter parameters[WFI_MAX_PARAMETERS + 1];
    bool in_place; /* a sequence may be written over one that is read and comes before it in the table, item for item */
    bool takes_endless; /* the first parameter may be endless, and the count is then WF_MAX_COUNT */
    bool
        counts_results; /* the length of the first WFI_SEQUENCE_OUT is the other count, so it may be in device memory */
    const wfi_engine *engines[WFI_DEVICE_KINDS];
    /* Applies the algorithm's rules of typing. The job depends only on what selects a kernel in `args`, which have
     * passed the table's checks; any new descriptions go in `scope`. The job comes empty but for `order.index`, which
     * is ignored unless the job compares. */
    wf_status (*lower)(wf_scope *scope, const void *args, wfi_job *job);
    /* A composite's rules of typing, which give its accumulator if it has one. */
    wf_status (*choose_type)(wf_scope *scope, const void *args, const wf_type **accumulator);
    /* Lists the steps, by calls/composer.h. */
    wf_status (*compose)(wfi_composer *composer, const void *args);
    /* Whether steps are faster. The engines still serve where a plan has no steps, or the scratch is too small. */
    bool (*prefers_steps)(const void *args, const wfi_job *job, const wfi_target *target, int64_t count);
    /* The length of the output sequences, or the most results; NULL if it is the count. */
    int64_t (*out_length)(const void *args);
    /* Any further rule about launch arguments; may be NULL. Inputs' lengths have been checked. */
    wf_status (*check_count)(const void *args, const wfi_count *count);
    const wfi_rows_form *rows; /* for one with a WFI_ROW_LENGTH */
} wfi_algorithm;

/* Lets an algorithm be found by its id. It runs ahead of the constructors of a program that links statically. */
#define WFI_REGISTER(algorithm)                                                \
    __attribute__((constructor(101))) static void register_##algorithm(void) { \
        wfi_register(&(algorithm));                                            \
    }
void wfi_register(const wfi_algorithm *algorithm);
/* NULL if there is none. */
const wfi_algorithm *wfi_algorithm_of(uint64_t id);
/* The one that `args` names, for the public function `caller`. */
wf_status wfi_find_algorithm(const char *caller, const void *args, const wfi_algorithm **found);

/* The one-call form. */
wf_status wfi_call(const wfi_algorithm *algorithm, wf_context *context, const void *args);
