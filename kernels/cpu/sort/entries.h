/* Moving entries between the input, buffers and the output. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/order_calls.h"

#define WF_GATHERS (WF_GATHERS_KEYS || WF_GATHERS_VALUES)
#define WF_CARRIES (WF_GATHERS || WF_VALUE_BYTES)
#if WF_GATHERS
typedef wf_index wf_carried;
#elif WF_VALUE_BYTES
typedef wf_value wf_carried;
#else
typedef char wf_carried;
#endif
#if WF_GATHERS_KEYS
typedef char wf_moved_key;
#else
typedef wf_item wf_moved_key;
#endif

enum {
    WF_KEY_BYTES = WF_GATHERS_KEYS ? 0 : sizeof(wf_moved_key),
    WF_CARRIED_BYTES = WF_CARRIES ? sizeof(wf_carried) : 0,
    WF_BLOCK = 256 /* entries taken from an iterator at once */
};

WF_INLINE wf_moved_key *wf_keys(wf_buffer buffer) {
    return (wf_moved_key *)buffer.keys;
}

WF_INLINE wf_carried *wf_carrieds(wf_buffer buffer) {
    return (wf_carried *)buffer.carried;
}

WF_INLINE wf_buffer wf_after(wf_buffer buffer, int64_t n) {
    return (wf_buffer){WF_KEY_BYTES ? buffer.keys + n * WF_KEY_BYTES : NULL,
                       WF_CARRIES ? buffer.carried + n * WF_CARRIED_BYTES : NULL};
}

typedef struct wf_entry {
    wf_moved_key key;
    wf_carried carried;
} wf_entry;

WF_INLINE wf_entry wf_get(wf_buffer from, int64_t i) {
    wf_entry entry;
    if (WF_KEY_BYTES)
        entry.key = wf_keys(from)[i];
    if (WF_CARRIES)
        entry.carried = wf_carrieds(from)[i];
    return entry;
}

WF_INLINE void wf_put(wf_buffer to, int64_t i, wf_entry entry) {
    if (WF_KEY_BYTES)
        wf_keys(to)[i] = entry.key;
    if (WF_CARRIES)
        wf_carrieds(to)[i] = entry.carried;
}

/* The two are the same, or apart. */
WF_INLINE void wf_move(wf_buffer to, wf_buffer from, int64_t n) {
    if (WF_KEY_BYTES && to.keys != from.keys)
        memcpy(to.keys, from.keys, n * WF_KEY_BYTES);
    if (WF_CARRIES && to.carried != from.carried)
        memcpy(to.carried, from.carried, n * WF_CARRIED_BYTES);
}

/* The `n` keys of a source from `i`: where they lie, or else in `room`. */
WF_OUTLINE wf_moved_key *wf_view_keys(wf_state_pointer s, wf_buffer from, int64_t i, int n,
                                      wf_moved_key *restrict room) {
#if !WF_GATHERS_KEYS
    if (from.keys) {
        for (int k = 0; k < n * WF_KEY_BYTES; k += WF_LINE_BYTES)
            __builtin_prefetch(from.keys + i * WF_KEY_BYTES + k + WF_PREFETCH_BYTES);
        return wf_keys(from) + i;
    }
    if (wf_in_is_dense(s)) {
        WF_VECTOR_LOOP
        for (int j = 0; j < n; j++)
            room[j] = wf_load_either(s, i + j, true);
    } else {
        WF_VECTOR_LOOP
        for (int j = 0; j < n; j++)
            room[j] = wf_load(s, i + j);
    }
#endif
    return room;
}

WF_OUTLINE wf_carried *wf_view_carried(wf_state_pointer s, wf_buffer from, int64_t i, int n,
                                       wf_carried *restrict room) {
    if (WF_CARRIES && from.carried)
        return wf_carrieds(from) + i;
#if WF_GATHERS
    WF_VECTOR_LOOP
    for (int j = 0; j < n; j++)
        room[j] = (wf_index)(i + j);
#elif WF_VALUE_BYTES
    WF_VECTOR_LOOP
    for (int j = 0; j < n; j++)
        room[j] = wf_load_value(s, i + j);
#endif
    return room;
}

typedef struct wf_block {
    wf_moved_key keys[WF_BLOCK];
    wf_carried carried[WF_BLOCK];
} wf_block;

WF_INLINE wf_buffer wf_view(const wf_state *s, wf_buffer from, int64_t i, int n, wf_block *room) {
    return (wf_buffer){(char *)wf_view_keys(s, from, i, n, room->keys),
                       (char *)wf_view_carried(s, from, i, n, room->carried)};
}

/* To the start of `to`. Both columns of an iterator's block are read before either is written, so `to` may hold the
 * arrays under it. */
static void wf_copy(const void *s, wf_buffer from, int64_t begin, int64_t end, wf_buffer to) {
    wf_block room;
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        const int n = (int)wf_least(end - i, WF_BLOCK);
        wf_move(wf_after(to, i - begin), wf_view(s, from, i, n, &room), n);
    }
}

/* Saves the wide items that a sort in place would overwrite. */
static void wf_stage_wide(const void *s, int64_t begin, int64_t end, wf_buffer staged) {
    for (int64_t i = begin; i < end; i++) {
#if WF_GATHERS_KEYS
        ((wf_item *)staged.keys)[i] = wf_load(s, i);
#endif
#if WF_GATHERS_VALUES
        ((wf_value *)staged.carried)[i] = wf_load_value(s, i);
#endif
    }
}

static void wf_deliver(const void *state, wf_buffer from, int64_t begin, int64_t end, const wf_delivery *delivery) {
    const wf_state_pointer s = state;
    const wf_delivery wanted = *delivery;
    for (int64_t i = begin; wanted.keys && i < end; i++) {
#if WF_GATHERS_KEYS
        wf_store(s, i,
                 wanted.staged.keys ? ((wf_item *)wanted.staged.keys)[wf_carrieds(from)[i]]
                                    : wf_load(s, wf_carrieds(from)[i]));
#else
        wf_store(s, i, wf_keys(from)[i]);
#endif
    }
    for (int64_t i = begin; wanted.values && i < end; i++) {
#if WF_GATHERS_VALUES
        const wf_value *staged = (wf_value *)wanted.staged.carried;
        wf_store_value(s, i, staged ? staged[wf_carrieds(from)[i]] : wf_load_value(s, wf_carrieds(from)[i]));
#elif WF_VALUE_BYTES
        wf_store_value(s, i, wf_carrieds(from)[i]);
#endif
    }
}

#define WF_ENTRY_CALLS .copy = wf_copy, .stage = wf_stage_wide, .store = wf_deliver
