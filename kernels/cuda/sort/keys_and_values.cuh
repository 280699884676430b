/* The keys and values of a job that reorders, as templates can take them. Where there is another input, its positions
 * follow those of the first. */
#pragma once
#ifdef WF_SORTS_SEGMENTS
#include "kernels/common/segments.h"
#endif

struct wf_inputs {
    const wf_state *s;
    int64_t first_count;
#ifdef WF_SORTS_SEGMENTS
    int64_t begin; /* of the segment whose values are loaded */
#endif
};

WF_INLINE wf_inputs wf_inputs_from(const wf_state *s, int64_t segment_begin) {
#ifdef WF_SORTS_SEGMENTS
    return {s, 0, segment_begin};
#else
    return {s};
#endif
}

/* This thread's number in a team of one, a warp or the block. */
#define WF_MEMBER_OF(team) ((team) == WF_THREADS ? wf_thread() : wf_thread() & ((team)-1))

#if WF_HAS_OTHER
#define WF_LOAD_EITHER(load, load_other) (i < in.first_count ? load(in.s, i) : load_other(in.s, i - in.first_count))
#else
#define WF_LOAD_EITHER(load, load_other) load(in.s, i)
#endif

struct wf_keys {
    typedef wf_item type;
    WF_INLINE type load(const wf_inputs &in, int64_t i) {
        return WF_LOAD_EITHER(wf_load, wf_load_other);
    }
    WF_INLINE void store(const wf_state *s, int64_t i, const type &x) {
        wf_store(s, i, x);
    }
};

#if WF_VALUE_BYTES
struct wf_values {
    typedef wf_value type;
    WF_INLINE type load(const wf_inputs &in, int64_t i) {
#ifdef WF_SORTS_SEGMENTS
        return wf_load_value_from(in.s, i, in.begin);
#else
        return WF_LOAD_EITHER(wf_load_value, wf_load_other_value);
#endif
    }
    WF_INLINE void store(const wf_state *s, int64_t i, const type &x) {
        wf_store_value(s, i, x);
    }
};
#endif

#if defined(WF_IN_PLAIN) && (!WF_HAS_OTHER || defined(WF_OTHER_PLAIN))
#define WF_KEYS_ARE_PLAIN 1
#endif

#define WF_HAS_PAYLOAD (WF_VALUE_BYTES || WF_GATHERS_KEYS)

#if WF_GATHERS_KEYS || WF_GATHERS_VALUES
struct wf_payloads {
    typedef wf_index type;
    WF_INLINE type load(const wf_inputs &, int64_t i) {
        return (type)i;
    }
    WF_INLINE void store(const wf_state *, int64_t, type) {} /* positions always end in an array */
};
#elif WF_VALUE_BYTES
typedef wf_values wf_payloads;
#endif

/* From a dense array, or from the iterator if that is NULL. */
template <class COLUMN> WF_INLINE typename COLUMN::type wf_get(const wf_inputs &in, const char *dense, int64_t i) {
    return dense ? ((const typename COLUMN::type *)dense)[i] : COLUMN::load(in, i);
}

template <class COLUMN>
WF_INLINE void wf_put(const wf_state *s, char *dense, int64_t i, const typename COLUMN::type &x) {
    if (dense)
        ((typename COLUMN::type *)dense)[i] = x;
    else
        COLUMN::store(s, i, x);
}
