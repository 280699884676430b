/* What a merge sort moves, and how it compares them. A head is an entry ready to be compared. */
#define WF_HAS_KEY (!WF_GATHERS_KEYS)

typedef wf_keys wf_entry_keys;

struct WF_ALIGNED(WF_ENTRY_ALIGNMENT) wf_entry {
#if WF_HAS_KEY
    wf_item key;
#endif
#if WF_HAS_PAYLOAD
    wf_payloads::type payload;
#endif
};

#if WF_HAS_KEY
struct wf_head {
    wf_entry entry;
};

WF_INLINE wf_head wf_head_of(const wf_inputs &, const wf_entry &entry) {
    return {entry};
}

WF_INLINE bool wf_precedes(const wf_inputs &in, const wf_head &a, const wf_head &b) {
    return wf_less(in.s, &a.entry.key, &b.entry.key);
}

#elif WF_ITEM_BYTES <= 128
/* The compiler drops what the comparator does not read. */
struct wf_head {
    wf_entry entry;
    wf_item key;
};

WF_INLINE wf_head wf_head_of(const wf_inputs &in, const wf_entry &entry) {
    return {entry, wf_keys::load(in, entry.payload)};
}

WF_INLINE bool wf_precedes(const wf_inputs &in, const wf_head &a, const wf_head &b) {
    return wf_less(in.s, &a.key, &b.key);
}

#else
struct wf_head {
    wf_entry entry;
};

WF_INLINE wf_head wf_head_of(const wf_inputs &, const wf_entry &entry) {
    return {entry};
}

#if defined(WF_IN_PLAIN) && (!WF_HAS_OTHER || defined(WF_OTHER_PLAIN))
WF_INLINE const wf_item &wf_key_at(const wf_inputs &in, int64_t i) {
#if WF_HAS_OTHER
    if (i >= in.first_count)
        return *(const wf_item *)(in.s->WF_OTHER_PLAIN.data + (i - in.first_count) * in.s->WF_OTHER_PLAIN.stride);
#endif
    return *(const wf_item *)(in.s->WF_IN_PLAIN.data + i * in.s->WF_IN_PLAIN.stride);
}
#else
WF_INLINE wf_item wf_key_at(const wf_inputs &in, int64_t i) {
    return wf_keys::load(in, i);
}
#endif

WF_OUTLINE bool wf_precedes(wf_inputs in, wf_head a, wf_head b) {
    const wf_item &left = wf_key_at(in, a.entry.payload), &right = wf_key_at(in, b.entry.payload);
    return wf_less(in.s, &left, &right);
}
#endif
