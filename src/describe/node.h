/* What all descriptions share: ownership, identity, failure and launch state. */
#pragma once
#include "support/error.h"
#include "support/hash.h"

#include <stdatomic.h>

typedef enum wfi_class { WFI_FAILURE = 1, WFI_TYPE, WFI_OP, WFI_ITER, WFI_SEGMENTS, WFI_CODE } wfi_class;

/* A node's launch state is its own, then each child's in order. Its own is `words`, if it has them, and then `values`,
 * padded to a multiple of this. */
enum { WFI_STATE_ALIGNMENT = 16 };

typedef struct wfi_state {
    bool has_words;
    int64_t words[2];
    const wf_type *value_type; /* NULL without values; else one of the node's children, or a primitive */
    int value_count;
    const void *values;
} wfi_state;

typedef struct wfi_node {
    wfi_class class;
    atomic_int references; /* 0 for a node that lives for ever, or in its scope's room */
    struct wfi_node *older_in_scope;
    const struct wfi_node **children; /* retained if this node is counted; some may be NULL */
    int child_count;
    int depth, parts;  /* of the tree of nodes of this class */
    wfi_digest digest; /* of all that selects a kernel, and of no launch state */
    wfi_state state;
    size_t state_bytes; /* with the children's */
} wfi_node;

typedef struct wfi_failed {
    wfi_node node;
    wf_status status;
    const char *message;
} wfi_failed;

struct wf_scope {
    wfi_node *newest; /* of the counted nodes */
    char *room;       /* what is left of a wfi_scope_room */
    size_t room_bytes;
    bool is_internal; /* what the library wraps around a user's description may pass the limits of depth and parts */
    bool converts_moved_items; /* for a saved plan: format 1 lets an output narrow them */
};

typedef struct wfi_scope_room {
    _Alignas(WFI_STATE_ALIGNMENT) char bytes[4096];
} wfi_scope_room;

/* A scope for one call, whose nodes cost no allocation and no count while `room` lasts. So the parts that they take
 * from other scopes must outlive it, and no longer-lived scope may take parts from it. End it with wfi_scope_clear. */
static inline wf_scope wfi_scope_in(wfi_scope_room *room) {
    return (wf_scope){.room = room->bytes, .room_bytes = sizeof room->bytes};
}

/* Empties a scope that lives on the stack. */
void wfi_scope_clear(wf_scope *scope);

/* A node is made in two steps. The first allocates `size` zeroed bytes, which begin with the node, and `spare` more at
 * wfi_node_spare; it retains the children, copies the state (which may be NULL), and gives NULL if memory ran out. */
void *wfi_node_new(wf_scope *scope, wfi_class class, size_t size, size_t spare, const void *const *children,
                   int child_count, const wfi_state *state);
static inline void *wfi_node_spare(void *node, size_t size) {
    return (char *)node + size;
}
/* The second checks the limits, and gives the node or a failure. `traits` stands for all that selects a kernel besides
 * the children: a hash, or else a number in `low` alone. */
const void *wfi_node_finish(wf_scope *scope, const char *constructor, void *made, wfi_digest traits);

/* A description that stands for `status` and wf_last_error(). */
const void *wfi_failure(wf_scope *scope, const char *constructor, wf_status status);
static inline bool wfi_has_class(const void *description, wfi_class class) {
    return description && ((const wfi_node *)description)->class == class;
}
/* NULL if `part` is a sound description of that class, else a failure. */
const void *wfi_vet(wf_scope *scope, const char *constructor, const char *argument, const void *part, wfi_class class);
/* The same check as a status. */
wf_status wfi_check_class(const char *argument, const void *description, wfi_class class);

/* For constructors, which have a `scope`. Each returns a failure from the calling function. */
#define WFI_REJECT(...) return wfi_failure(scope, __func__, wfi_refuse(__VA_ARGS__))
#define WFI_ENSURE(call)                                   \
    do {                                                   \
        const wf_status ensured_ = (call);                 \
        if (ensured_ != WF_OK)                             \
            return wfi_failure(scope, __func__, ensured_); \
    } while (0)
#define WFI_VET(part, class)                                     \
    do {                                                         \
        if (!wfi_has_class(part, class))                         \
            return wfi_vet(scope, __func__, #part, part, class); \
    } while (0)

/* Where the state of a child begins, if the node's begins at `offset`. */
size_t wfi_child_offset(const wfi_node *node, size_t offset, int child);
/* Writes the launch state of a description, which may be NULL, and returns its end. */
char *wfi_pack_state(const void *description, char *to);
