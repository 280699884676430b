/* Offsets and reversal are no kinds of their own: they are pushed down to the leaves, where they are launch state. So
 * an offset never changes the kernel, and an array under any of them is still an array. */
#pragma once
#include "describe/count.h"
#include "describe/op.h"

/* With each kind's children, and its launch state. */
typedef enum wfi_iter_kind {
    WFI_ARRAY,          /* type; words: address, stride */
    WFI_ND_ARRAY,       /* type; words: address, innermost stride; values: as common/nd_state.h */
    WFI_COUNTING,       /* type; words: origin; values: start, step */
    WFI_CONSTANT,       /* type; value */
    WFI_DISCARD,        /* nothing */
    WFI_SHUFFLE,        /* words: origin, length of the permutation; value: seed */
    WFI_CUSTOM,         /* advance, read, write, state type; words: origin; value: state */
    WFI_MAP,            /* iterator, operator */
    WFI_OUTPUT_MAP,     /* iterator, operator */
    WFI_ZIP,            /* the members, then the type */
    WFI_PERMUTATION,    /* indices, values; words: as wf_permutation_state */
    WFI_ADJACENT,       /* iterator, operator, type */
    WFI_SKIPPING,       /* iterator, flags, condition, built-in, type; the middle three may be NULL */
    WFI_AFTER_SKIPPING, /* iterator, built-in or NULL */
} wfi_iter_kind;

enum { WFI_ADVANCE, WFI_READ, WFI_WRITE }; /* children of a custom iterator */
enum { WFI_INDICES, WFI_VALUES };          /* children of a permutation */
enum { WFI_SKIPPING_IN, WFI_SKIPPING_FLAGS, WFI_SKIPPING_COND, WFI_SKIPPING_FOLD };

/* In place of a cache hint: the array's padding may be someone else's data, so only its fields are written. */
#define WFI_FIELDS_ONLY ((wf_cache_hint)64)
/* As that of a permutation: the library made its indices, so reads do not check them. */
#define WFI_IN_RANGE ((wf_cache_hint)65)

/* What selects a kernel, besides the children. */
typedef struct wfi_iter_traits {
    wfi_iter_kind kind;
    wf_cache_hint hint;
    int rank;          /* of an N-d array */
    int16_t backwards; /* item i is at origin - i, not origin + i */
    int16_t stepped;   /* a counting iterator has a step other than the default */
} wfi_iter_traits;

struct wf_iter {
    wfi_node node;
    wfi_iter_traits traits;
    const wf_type *type; /* NULL if it cannot be read */
    wfi_count count;
    int followers; /* the first children: iterators whose item i is part of item i of this one */
};

static inline const wf_iter *wfi_child_iter(const wf_iter *iter, int child) {
    return (const wf_iter *)iter->node.children[child];
}

static inline const wf_op *wfi_child_op(const wf_iter *iter, int child) {
    return (const wf_op *)iter->node.children[child];
}

/* Of one axis or of several. */
static inline bool wfi_is_array(const wf_iter *iter) {
    return iter->traits.kind == WFI_ARRAY || iter->traits.kind == WFI_ND_ARRAY;
}

static inline const char *wfi_array_data(const wf_iter *array) {
    return (const char *)array->node.state.words[0]; // NOLINT(performance-no-int-to-ptr)
}

/* Whether `iter`, which may be NULL, is an unhinted array of `type`. */
bool wfi_is_plain(const wf_iter *iter, const wf_type *type);
/* The address of such an array if it has no gaps, else NULL. */
char *wfi_dense_data(const wf_iter *iter, const wf_type *type);

/* All that a constructor decides. */
typedef struct wfi_iter_model {
    wfi_iter_traits traits;
    const wf_type *type;
    wfi_count count;
    int followers;
    const void *const *children;
    int child_count;
    wfi_state state;
} wfi_iter_model;

wfi_iter_model wfi_iter_model_of(const wf_iter *iter);
const wf_iter *wfi_iter_new(wf_scope *scope, const char *constructor, const wfi_iter_model *model);

/* No array spans more, so that sums of a few distances cannot overflow. */
#define WFI_MAX_ARRAY_BYTES (INT64_MAX / 4)
wf_status wfi_check_alignment(const wf_type *type, const void *data);
wf_status wfi_check_stride(const wf_type *type, int64_t stride);

/* `array` with the hint WFI_FIELDS_ONLY. */
const wf_iter *wfi_fields_only(wf_scope *scope, const wf_iter *array);

/* The length of a zip: `joined` starts endless, and takes in each member. */
wf_status wfi_join_counts(wfi_count *joined, const wfi_count *member);

/* As wf_permutation, for indices that are known to be in range. A zip of just an array and such a permutation of it
 * promises more: the second member is the item that a scan takes next in the same line, and is ignored at the line's
 * end. A GPU engine may then supply it, as the next wf_in_pack after one that `has_successors`. */
const wf_iter *wfi_trusted_permutation(wf_scope *scope, const wf_iter *values, const wf_iter *indices);

/* As wf_permutation, but a negative index counts from the end of values that have one. */
const wf_iter *wfi_permutation_from_end(wf_scope *scope, const wf_iter *values, const wf_iter *indices);

/* A map whose operator may be void; it then reads as u8. */
const wf_iter *wfi_map_for_effect(wf_scope *scope, const wf_iter *in, const wf_op *op);

/* in[0], then op(in[i], in[i - 1]), each as `type`. Only for the input of a map job: it has no offset or reverse. */
const wf_iter *wfi_adjacent(wf_scope *scope, const wf_iter *in, const wf_op *op, const wf_type *type);

/* The input and output of a job that skips items. The first reads a `type`, which for an item that fails is the
 * identity of the built-in `fold`, or without one is marked as absent. The second stores a result that may have no
 * items, for a `fold` that is NULL or seeks a position. */
const wf_iter *wfi_skipping(wf_scope *scope, const wf_iter *in, const wf_iter *flags, const wf_op *cond,
                            const wf_op *fold, const wf_type *type);
const wf_iter *wfi_after_skipping(wf_scope *scope, const wf_iter *out, const wf_op *fold);

/* For building a job, whose lengths are checked elsewhere. */
const wf_iter *wfi_with_count(wf_scope *scope, const wf_iter *iter, wfi_count count);
const wf_iter *wfi_without_length(wf_scope *scope, const wf_iter *iter);

wf_status wfi_check_readable(const char *argument, const wf_iter *iter);
wf_status wfi_check_writable(const char *argument, const wf_iter *iter, const wf_type *value);
