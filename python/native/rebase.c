#include "rebase.h"

#include <describe/segments.h>
#include <string.h>

#include "kernels/common/nd_state.h"

enum { MOST_CHILDREN = WF_MAX_MEMBERS + 3 }; /* an operator's modules, after its function and types */

static int64_t moved(int64_t address, const real_addresses *addresses) {
    const uint64_t slot = slot_of((uint64_t)address);
    if (slot >= (uint64_t)addresses->count)
        return address;
    return (intptr_t)addresses->of_slot[slot] + (address - (int64_t)(FIRST_MADE_UP_ADDRESS + (slot << SLOT_BITS)));
}

static void move_count(wfi_count *count, const real_addresses *addresses) {
    count->address = (const void *)moved((intptr_t)count->address, addresses); // NOLINT(performance-no-int-to-ptr)
}

static size_t value_bytes(const wfi_state *state) {
    return state->value_type ? state->value_type->size * (size_t)state->value_count : 0;
}

/* Numba's operators keep pointers as integers, so the type cannot tell. An array is always captured whole. */
static void move_captured(wfi_state *state, const real_addresses *addresses) {
    char *values = (char *)state->values;
    for (size_t at = 0; at + sizeof(int64_t) <= value_bytes(state); at += sizeof(int64_t)) {
        int64_t word;
        memcpy(&word, values + at, sizeof word);
        if ((uint64_t)word << (64 - SLOT_BITS) != FIRST_MADE_UP_ADDRESS << (64 - SLOT_BITS))
            continue;
        word = moved(word, addresses);
        memcpy(values + at, &word, sizeof word);
    }
}

static void move_iter(wf_iter *iter, const real_addresses *addresses) {
    wfi_state *state = &iter->node.state;
    move_count(&iter->count, addresses);
    if (wfi_is_array(iter))
        state->words[0] = moved(state->words[0], addresses);
    else
        move_captured(state, addresses);
    if (iter->traits.kind == WFI_ND_ARRAY) {
        wf_nd_state *nd = (wf_nd_state *)state->values;
        nd->end = moved(nd->end, addresses);
    }
}

static void move_op(wf_op *op, const wf_op *original, const real_addresses *addresses) {
    move_captured(&op->node.state, addresses);
    if (original->member_count)
        op->members = (const wf_op *const *)op->node.children;
}

static bool may_have_addresses(const wfi_node *node) {
    return node &&
           (node->class == WFI_ITER || node->class == WFI_SEGMENTS || (node->class == WFI_OP && node->state_bytes));
}

static size_t size_of(const wfi_node *node) {
    if (node->class == WFI_ITER)
        return sizeof(wf_iter);
    return node->class == WFI_OP ? sizeof(wf_op) : sizeof(wf_segments);
}

const void *rebased(wf_scope *scope, const void *description, const real_addresses *addresses, bool *failed) {
    const wfi_node *node = description;
    if (!may_have_addresses(node))
        return node;
    const void *children[MOST_CHILDREN];
    for (int i = 0; i < node->child_count; i++)
        children[i] = rebased(scope, node->children[i], addresses, failed);
    wfi_node *copy = wfi_node_new(scope, node->class, size_of(node), 0, children, node->child_count, &node->state);
    if (!copy) {
        *failed = true;
        return node;
    }
    memcpy(copy + 1, node + 1, size_of(node) - sizeof *node);
    copy->digest = node->digest;
    if (node->class == WFI_ITER)
        move_iter((wf_iter *)copy, addresses);
    else if (node->class == WFI_OP)
        move_op((wf_op *)copy, description, addresses);
    else
        move_count(&((wf_segments *)copy)->count, addresses);
    return copy;
}

static wfi_digest digest_with_count(wfi_digest before, const wfi_count *count) {
    const int64_t numbers[] = {count->capacity, (intptr_t)count->address, count->skipped, count->kind};
    return wfi_hash(before, numbers, sizeof numbers);
}

static wfi_digest digest_with_segments(wfi_digest before, const wf_segments *segments) {
    const int64_t numbers[] = {segments->must_rise, segments->length, segments->step};
    return digest_with_count(wfi_hash(before, numbers, sizeof numbers), &segments->count);
}

wfi_digest digest_with_state(wfi_digest before, const void *description) {
    const wfi_node *node = description;
    if (!node)
        return wfi_mix(before, (wfi_digest){0});
    wfi_digest digest = wfi_mix(before, node->digest);
    if (!may_have_addresses(node))
        return digest;
    if (node->state.has_words)
        digest = wfi_hash(digest, node->state.words, sizeof node->state.words);
    if (node->state.value_type)
        digest = wfi_hash(digest, node->state.values, value_bytes(&node->state));
    if (node->class == WFI_ITER)
        digest = digest_with_count(digest, &((const wf_iter *)node)->count);
    if (node->class == WFI_SEGMENTS)
        digest = digest_with_segments(digest, description);
    for (int i = 0; i < node->child_count; i++)
        digest = digest_with_state(digest, node->children[i]);
    return digest;
}
