/* The generated part of a kernel; docs/kernels.md lists what it defines. Each function here emits what it needs first
 * and gives back a C name. Faults are remembered in the prelude, so that emitting needs no checks. */
#pragma once
#include "generate/job.h"

typedef struct wfi_name {
    char text[WF_MAX_NAME_BYTES + 32];
} wfi_name;

/* Something emitted once. */
typedef struct wfi_emitted {
    wfi_digest digest;
    int id;
    const wf_op *op;   /* if it is an operator's text or declaration */
    int pointer_count; /* of an external operator */
} wfi_emitted;

/* The rows of WF_IN_ARRAYS and WF_IN_ND_ARRAYS, or of the output's. */
typedef struct wfi_pack_rows {
    wfi_text arrays, nd_arrays;
} wfi_pack_rows;

typedef struct wfi_prelude {
    wfi_device_kind device;
    bool orders, tests;        /* whether the job compares items, or has conditions or an equality */
    wfi_text types, functions; /* the kernel has them in this order, around wf_state and the packs */
    wfi_pack_rows in_pack, out_pack;
    wfi_text emitted; /* an array of wfi_emitted */
    int last_id;
    bool uses_atomics, uses_nd_arrays, uses_shuffle, uses_images, uses_scaled, uses_successors;
    bool has_initialisers; /* in braces, in some operator's text */
    wf_status status;
} wfi_prelude;

/* A description with the place of its launch state. Members of wf_state are named for their offsets: w32 is the words
 * at byte 32, and v32 the values that follow them. */
typedef struct wfi_placed {
    const void *description;
    size_t offset;
} wfi_placed;

static inline wfi_placed wfi_placed_child(wfi_placed parent, int child) {
    const wfi_node *node = parent.description;
    return (wfi_placed){node->children[child], wfi_child_offset(node, parent.offset, child)};
}

/* ---- names.c ---- */

WFI_PRINTF(1) wfi_name wfi_format_name(const char *format, ...);
wfi_name wfi_new_function(wfi_prelude *prelude, const char *role);
/* Adds a function with the given head and `body`, which it frees. */
WFI_PRINTF(3) void wfi_define(wfi_prelude *prelude, wfi_text *body, const char *head, ...);
/* A user's name made unique, and a message with the marks of that removed. */
wfi_name wfi_private_name(const char *name, size_t length, int id);
void wfi_strip_private_marks(char *message);
/* Names a function of `type` for its `role`, and tells whether it has yet to be defined. */
bool wfi_is_new_function(wfi_prelude *prelude, const char *role, const wf_type *type, wfi_name *name);
/* Whether the entry's digest was seen before. Either way this sets its id. */
bool wfi_already_emitted(wfi_prelude *prelude, wfi_emitted *entry);
const wfi_emitted *wfi_emitted_list(const wfi_prelude *prelude, int *count);

/* ---- supplied.c ---- */

/* Adds all that goes before the finished prelude. */
void wfi_add_supplied(wfi_prelude *prelude, wfi_text *text);
/* Adds the arithmetic of a recurrence, whose `map` is wf_item. It follows the types, and precedes the operators. */
void wfi_supply_affine_maps(wfi_prelude *prelude, const wf_type *map, wfi_text *text);
/* Defines the supplied macros again. */
void wfi_restore_macros(wfi_prelude *prelude);

/* ---- staging.c ---- */

/* For a job that stages narrow values. Its items are read by wf_read_item, and written by wf_write_item. */
void wfi_emit_staging(wfi_prelude *prelude, const wfi_job *job, const wfi_placed *parts);

/* ---- types.c ---- */

wfi_name wfi_type_name(wfi_prelude *prelude, const wf_type *type);
wfi_name wfi_field_name(const wf_type *type, int field);
/* Opens a statement that runs for each element of a field, and gives the member to name in it. */
wfi_name wfi_each_element(const wf_type *type, int field, wfi_text *body);
/* A function to write before a parenthesised value; empty if the types are the same. */
wfi_name wfi_converter(wfi_prelude *prelude, const wf_type *from, const wf_type *to);
/* The type as an array holds it, with bytes for its bools, and what converts a value of that. */
wfi_name wfi_stored_type_name(wfi_prelude *prelude, const wf_type *type);
wfi_name wfi_stored_converter(wfi_prelude *prelude, const wf_type *type);
/* The unsigned type in which an integer type's arithmetic wraps. */
const char *wfi_wrapping_type(const wf_type *type);
/* An expression for the least or greatest value of an integer type. */
wfi_name wfi_integer_limit(const wf_type *type, bool greatest);
void wfi_emit_state_members(wfi_prelude *prelude, wfi_placed placed, wfi_text *members);
/* The state is aligned less strictly than such a value, so it is held as plain words. */
static inline bool wfi_is_held_as_words(const wf_type *type) {
    return type->alignment > WFI_STATE_ALIGNMENT;
}
/* A statement that declares `local` as a copy of the node's first value. */
void wfi_emit_value_copy(wfi_prelude *prelude, wfi_placed placed, const char *local, wfi_text *body);

/* ---- neighbours.c ---- */

/* The body of a converter from a number to a struct that is no scaled product. */
void wfi_convert_to_neighbour(wfi_prelude *prelude, const wf_type *from, const wf_type *key, wfi_text *body);

/* ---- builtins.c ---- */

/* `result name(operand a[, operand b])`. */
wfi_name wfi_builtin_function(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *operand);
/* `operand name(void)`, for a built-in that folds. */
wfi_name wfi_identity_function(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *operand);
/* The body of an arg-min or arg-max on such a `pair`, and a statement that declares the pair which never wins. */
void wfi_write_first_extreme(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *pair, wfi_text *body);
void wfi_write_losing_extreme(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *pair, const char *name,
                              wfi_text *body);

/* ---- aggregates.c ---- */

/* The bodies of converters, of the functions of builtins.c, and of the caller of a join. */
void wfi_convert_to_partial(wfi_prelude *prelude, const wf_type *from, const wf_type *to, wfi_text *body);
void wfi_convert_from_aggregate(wfi_prelude *prelude, const wf_type *from, const wf_type *to, wfi_text *body);
void wfi_write_aggregate_merge(wfi_prelude *prelude, const wf_type *partial, wfi_text *body);
void wfi_write_aggregate_identity(wfi_prelude *prelude, const wf_type *partial, wfi_text *body);
void wfi_write_joined_call(wfi_prelude *prelude, wfi_placed placed, const wf_type *type, wfi_text *body);
/* `type name(void)`, the fold of no items: the identity of `op`, or zeros where it has none. */
wfi_name wfi_empty_function(wfi_prelude *prelude, const wf_op *op, const wf_type *type);

/* ---- operators.c ---- */

/* `result name(s, [iterator_state *own,] arguments...)`. A void result becomes a zero byte. */
wfi_name wfi_caller(wfi_prelude *prelude, wfi_placed placed, const wf_type *iterator_state,
                    const wf_type *const *arguments, int count);
/* `result name(s, item)`, which spreads the item over the parameters if there are several. */
wfi_name wfi_applier(wfi_prelude *prelude, wfi_placed placed, const wf_type *item);

/* The name by which the kernel calls an external operator on the GPU. */
wfi_name wfi_link_alias(const wfi_prelude *prelude, const wfi_emitted *external);

/* ---- iterators.c ---- */

/* The members of wf_state for an N-d array. */
void wfi_emit_nd_members(wfi_prelude *prelude, wfi_placed placed, wfi_text *members);
/* `type name(s, i, packed, pack, j)`. If `in_pack`, its arrays join WF_IN_ARRAYS and are read from the pack when
 * `packed`. */
wfi_name wfi_reader(wfi_prelude *prelude, wfi_placed placed, bool in_pack);
/* `void name(s, i, packed, pack, j, value)`, likewise. */
wfi_name wfi_writer(wfi_prelude *prelude, wfi_placed placed, const wf_type *value, bool in_pack);
/* Defines `macro` as the iterator's member of wf_state, if it is an unhinted array of `item`. */
void wfi_define_if_plain(wfi_prelude *prelude, const char *macro, wfi_placed placed, const wf_type *item);

/* ---- skipping.c ---- */

/* The bodies of a reader and a writer. */
void wfi_read_skipping(wfi_prelude *prelude, wfi_placed placed, bool in_pack, wfi_text *body);
void wfi_write_after_skipping(wfi_prelude *prelude, wfi_placed placed, const wf_type *value, bool in_pack,
                              wfi_text *body);

/* ---- extras.c ---- */

void wfi_emit_extras(wfi_prelude *prelude, const wfi_job *job, const wfi_placed *extras);

/* ---- ordering.c ---- */

/* `parts` are those of wfi_job_parts. */
void wfi_emit_ordering(wfi_prelude *prelude, const wfi_job *job, const wfi_placed *parts);

/* ---- diagnostics.c ---- */

/* The file name under which the compiler sees an operator's text. */
wfi_name wfi_operator_label(const wfi_function *function, int id);
/* Adds the opening of a message about a line of the operator, with that line. */
void wfi_quote_line(const wfi_function *function, int line, wfi_text *message);
/* Rewrites the compiler's output in wf_last_error() in the user's terms, quoting the line at fault. */
void wfi_explain_compile_error(const wfi_prelude *prelude);
