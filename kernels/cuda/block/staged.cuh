/* What a scan's tile holds for each item: first what was loaded, and then what is to be stored. That is the
 * accumulator, unless both are narrower. Then only totals are wide, and a tile holds as many items as its bytes in
 * memory allow. */
#pragma once

/* The operator, where the left side reaches back to the start of a scan, and where the right side is one item. A
 * recurrence has cheaper forms of both, in common/affine_maps.h. */
#ifdef WF_COMPOSES_MAPS
#define wf_append_item(s, total, item) wf_append_step(total, item)
#else
#define wf_extend_prefix wf_combine
#define wf_append_item wf_combine
#endif

#ifdef WF_STAGES_NARROW
/* Plain words, since a struct's padding would not be copied. */
struct alignas(wf_widest_word(WF_STAGED_BYTES)) wf_staged {
    typedef wf_word<wf_widest_word(WF_STAGED_BYTES | 4)>::type word;
    word words[WF_STAGED_BYTES / sizeof(word)];
};

template <class T> WF_INLINE wf_staged wf_as_staged(const T &x) {
    wf_staged staged = {};
    memcpy(&staged, &x, sizeof x);
    return staged;
}

template <class T> WF_INLINE T wf_from_staged(const wf_staged &staged) {
    T x;
    memcpy(&x, &staged, sizeof x);
    return x;
}

#define wf_load_staged(s, i) wf_as_staged(wf_read_given(s, i, false, NULL, 0))
#define wf_load_staged_packed(s, i, pack, j) wf_as_staged(wf_read_given(s, i, true, pack, j))
#define wf_staged_item(s, staged) wf_widen(s, wf_from_staged<wf_given>(staged))
#define wf_staged_result(s, item) wf_as_staged(wf_narrow(s, item))
#define wf_store_staged(s, i, staged) wf_write_taken(s, i, false, NULL, 0, wf_from_staged<wf_taken>(staged))
#define wf_store_staged_packed(s, i, pack, j, staged) \
    wf_write_taken(s, i, true, pack, j, wf_from_staged<wf_taken>(staged))
#define WF_IS_STAGED_NARROW true
#if defined(WF_GIVEN_PLAIN) && WF_GIVEN_BYTES == WF_STAGED_BYTES
#define WF_STAGED_FROM WF_GIVEN_PLAIN
#endif
#if defined(WF_TAKEN_PLAIN) && WF_TAKEN_BYTES == WF_STAGED_BYTES
#define WF_STAGED_FOR WF_TAKEN_PLAIN
#endif

#else
typedef wf_item wf_staged;
#define WF_STAGED_BYTES WF_ITEM_BYTES
#define WF_GIVEN_ALIGNMENT WF_ITEM_ALIGNMENT
#define wf_load_staged wf_load
#define wf_load_staged_packed wf_load_packed
#define wf_staged_item(s, staged) (staged)
#define wf_staged_result(s, item) (item)
#define wf_store_staged wf_store
#define wf_store_staged_packed wf_store_packed
#define WF_IS_STAGED_NARROW false
/* The arrays, if any, that lie in memory as the tile does. */
#ifdef WF_IN_PLAIN
#define WF_STAGED_FROM WF_IN_PLAIN
#endif
#ifdef WF_OUT_PLAIN
#define WF_STAGED_FOR WF_OUT_PLAIN
#endif
#endif
