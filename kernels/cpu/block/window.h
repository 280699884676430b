/* Lets a kernel take one segment for the whole input, so that the flat engines' kernels serve as they are. Its `s` is
 * the state of a wf_windowed, and its items count from the start of its window. */
#pragma once
#include "kernels/common/segments.h"
#include "kernels/cpu/block/segment_calls.h"

typedef struct wf_windowed {
    wf_window window;
    wf_state state;
} wf_windowed;
_Static_assert(__builtin_offsetof(wf_windowed, state) == sizeof(wf_window), "the window lies just before the state");

#define WF_WINDOW(s) ((const wf_window *)(s)-1)
#define WF_ORIGIN WF_WINDOW(s)->begin
#define WF_RESULTS WF_WINDOW(s)->results

#define wf_init(s) wf_init(s, WF_WINDOW(s)->unit)
#define wf_load(s, i) wf_load(s, WF_ORIGIN + (i))
#define wf_load_packed(s, i, pack, j) wf_load_packed(s, WF_ORIGIN + (i), pack, j)
#define wf_load_value(s, i) wf_load_value_from(s, WF_ORIGIN + (i), WF_ORIGIN)
#define wf_store(s, i, x) wf_store(s, WF_RESULTS + (i), x)
#define wf_store_packed(s, i, pack, j, x) wf_store_packed(s, WF_RESULTS + (i), pack, j, x)
#define wf_store_value(s, i, x) wf_store_value(s, WF_RESULTS + (i), x)
