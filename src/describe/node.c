#include "describe/node.h"

#include "describe/type.h"
#include "support/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const wfi_failed no_memory = {{.class = WFI_FAILURE}, WF_ERROR_MEMORY, "out of host memory"};
static const wfi_failed no_scope = {{.class = WFI_FAILURE}, WF_ERROR_MEMORY, "'scope' is NULL: out of host memory?"};

static bool is_counted(const wfi_node *node) {
    return node && atomic_load_explicit(&node->references, memory_order_relaxed) != 0;
}

/* The only holder needs no atomic step, since nobody else can be adding a reference. */
static bool drop_reference(wfi_node *node) {
    const int references = atomic_load_explicit(&node->references, memory_order_acquire);
    return references == 1 ||
           (references > 1 && atomic_fetch_sub_explicit(&node->references, 1, memory_order_acq_rel) == 1);
}

static void release(const wfi_node *shared) {
    wfi_node *node = (wfi_node *)shared;
    if (!drop_reference(node))
        return;
    for (int i = 0; i < node->child_count; i++)
        if (is_counted(node->children[i]))
            release(node->children[i]);
    free(node);
}

wf_scope *wf_scope_new(void) {
    wf_scope *scope = malloc(sizeof *scope); /* calloc would pass by the thread's cache of blocks */
    if (scope)
        *scope = (wf_scope){0};
    return scope;
}

void wfi_scope_clear(wf_scope *scope) {
    while (scope->newest) {
        wfi_node *node = scope->newest;
        scope->newest = node->older_in_scope;
        release(node);
    }
}

void wf_scope_free(wf_scope *scope) {
    if (scope)
        wfi_scope_clear(scope);
    free(scope);
}

static size_t value_bytes(const wfi_state *state) {
    return state && state->value_type ? state->value_type->size * (size_t)state->value_count : 0;
}

static size_t padded(size_t bytes) {
    return (bytes + WFI_STATE_ALIGNMENT - 1) / WFI_STATE_ALIGNMENT * WFI_STATE_ALIGNMENT;
}

static size_t own_state_bytes(const wfi_node *node) {
    return (node->state.has_words ? sizeof node->state.words : 0) + padded(value_bytes(&node->state));
}

/* Sets the node's ownership, and nothing else. */
static wfi_node *allocate(wf_scope *scope, size_t bytes) {
    if (bytes <= scope->room_bytes) {
        wfi_node *node = (wfi_node *)scope->room;
        scope->room += bytes;
        scope->room_bytes -= bytes;
        atomic_init(&node->references, 0);
        return node;
    }
    wfi_node *node = malloc(bytes);
    if (node) {
        atomic_init(&node->references, 1);
        node->older_in_scope = scope->newest;
        scope->newest = node;
    }
    return node;
}

static void adopt_children(wfi_node *node, const void *const *children, int count) {
    const bool retains = is_counted(node);
    size_t state_bytes = own_state_bytes(node);
    int depth = 0, parts = 0;
    for (int i = 0; i < count; i++) {
        wfi_node *child = (wfi_node *)children[i];
        node->children[i] = child;
        if (!child)
            continue;
        if (retains && is_counted(child))
            atomic_fetch_add_explicit(&child->references, 1, memory_order_relaxed);
        state_bytes += child->state_bytes;
        if (child->class == node->class) {
            depth = (int)wfi_max(depth, child->depth + 1);
            parts += child->parts + 1;
        }
    }
    node->child_count = count;
    node->state_bytes = state_bytes;
    node->depth = depth;
    node->parts = parts;
}

void *wfi_node_new(wf_scope *scope, wfi_class class, size_t size, size_t spare, const void *const *children,
                   int child_count, const wfi_state *state) {
    const size_t children_at = padded(size + spare), values_at = children_at + (size_t)child_count * sizeof(void *);
    const size_t copied_bytes = value_bytes(state);
    wfi_node *node = scope ? allocate(scope, padded(values_at + copied_bytes)) : NULL;
    if (!node)
        return NULL;
    char *memory = (char *)node;
    memset(node + 1, 0, size - sizeof *node);
    node->class = class;
    node->digest = (wfi_digest){0};
    node->state = state ? *state : (wfi_state){0};
    if (copied_bytes)
        node->state.values = memcpy(memory + values_at, state->values, copied_bytes);
    node->children = (const wfi_node **)(memory + children_at);
    adopt_children(node, children, child_count);
    return node;
}

/* Since it starts from the number of children, no digest on the way is another node's. */
static wfi_digest digest_of(const wfi_node *node, wfi_digest traits) {
    wfi_digest digest =
        wfi_mix(traits, (wfi_digest){.high = (uint64_t)node->class << 32 | (uint32_t)node->child_count});
    for (int i = 0; i < node->child_count; i++)
        digest = wfi_mix(digest, node->children[i] ? node->children[i]->digest : (wfi_digest){0});
    return digest;
}

const void *wfi_node_finish(wf_scope *scope, const char *constructor, void *made, wfi_digest traits) {
    wfi_node *node = made;
    if (!node)
        return scope ? &no_memory : &no_scope;
    if (node->depth > WF_MAX_DEPTH && !scope->is_internal)
        return wfi_failure(scope, constructor, wfi_refuse("the nesting depth is past the limit of %d", WF_MAX_DEPTH));
    if (node->parts > WF_MAX_PARTS && !scope->is_internal)
        return wfi_failure(scope, constructor, wfi_refuse("the number of parts is past the limit of %d", WF_MAX_PARTS));
    if (node->state_bytes > WF_MAX_STATE_BYTES)
        return wfi_failure(
            scope, constructor,
            wfi_refuse("%zu bytes of state are past the limit of %d", node->state_bytes, WF_MAX_STATE_BYTES));
    node->digest = digest_of(node, traits);
    return node;
}

static const void *new_failure(wf_scope *scope, wf_status status, const char *message) {
    wfi_failed *made = wfi_node_new(scope, WFI_FAILURE, sizeof *made, strlen(message) + 1, NULL, 0, NULL);
    if (!made)
        return scope ? &no_memory : &no_scope;
    made->status = status;
    made->message = memcpy(wfi_node_spare(made, sizeof *made), message, strlen(message) + 1);
    return made;
}

const void *wfi_failure(wf_scope *scope, const char *constructor, wf_status status) {
    wfi_set_error("{constructor|%s: }%s", constructor, wf_last_error());
    return new_failure(scope, status, wf_last_error());
}

wf_status wf_check(const void *description) {
    const wfi_failed *failed = description;
    if (!description)
        return wfi_refuse("wf_check: 'description' is NULL");
    return failed->node.class == WFI_FAILURE ? wfi_fail(failed->status, "%s", failed->message) : WF_OK;
}

wf_status wfi_check_class(const char *argument, const void *description, wfi_class class) {
    static const char *const nouns[] = {
        [WFI_TYPE] = "a type", [WFI_OP] = "an operator", [WFI_ITER] = "an iterator", [WFI_SEGMENTS] = "segments"};
    const wfi_failed *failed = description;
    if (!description)
        return wfi_refuse("'%s' is NULL, but must be %s", argument, nouns[class]);
    if (failed->node.class == WFI_FAILURE)
        return wfi_fail(failed->status, "{'%s'}: %s", argument, failed->message);
    return failed->node.class == class ? WF_OK : wfi_refuse("'%s' is not %s", argument, nouns[class]);
}

const void *wfi_vet(wf_scope *scope, const char *constructor, const char *argument, const void *part, wfi_class class) {
    const wfi_failed *failed = part;
    if (part && failed->node.class == WFI_FAILURE) /* copied, since its own scope may be freed first */
        return new_failure(scope, failed->status, failed->message);
    const wf_status status = wfi_check_class(argument, part, class);
    return status == WF_OK ? NULL : wfi_failure(scope, constructor, status);
}

size_t wfi_child_offset(const wfi_node *node, size_t offset, int child) {
    offset += own_state_bytes(node);
    for (int i = 0; i < child; i++)
        offset += node->children[i] ? node->children[i]->state_bytes : 0;
    return offset;
}

char *wfi_pack_state(const void *description, char *to) {
    const wfi_node *node = description;
    if (!node || !node->state_bytes)
        return to;
    if (node->state.has_words)
        to = mempcpy(to, node->state.words, sizeof node->state.words);
    if (node->state.value_type) {
        memcpy(to, node->state.values, value_bytes(&node->state));
        to += padded(value_bytes(&node->state));
    }
    for (int i = 0; i < node->child_count; i++)
        to = wfi_pack_state(node->children[i], to);
    return to;
}
