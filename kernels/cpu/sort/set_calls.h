/* What the set operations' kernel gets in place of a state. The host includes this file too. */
#pragma once

typedef struct wf_sequences {
    const void *state;
    int64_t length, other_length;
    int64_t room; /* for results */
} wf_sequences;

enum { WF_SET_TILE = 8192 };
