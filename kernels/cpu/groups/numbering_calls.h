/* What the kernel that numbers keys offers to its engine. The host includes this file too. */
#pragma once
#include "kernels/common/key_codes.h"
#include "kernels/cpu/groups/code_hash.h"

/* Shared by all threads, with linear probing. A code's bucket is its place in `codes`, where 0 is an empty one. The
 * code 0 therefore has the bucket past the last, which holds 1 if it occurs. */
typedef struct wf_code_set {
    uint64_t *codes;
    int bits; /* of a bucket's number */
} wf_code_set;

/* A set is crowded if an aligned stretch of this many buckets is full. Which buckets are full does not depend on the
 * order of entry, and so neither does that. */
enum { WF_CROWD_BUCKETS = 128, WF_CROWDED = -1 };

typedef struct wf_key_extremes {
    uint64_t least[WF_MOST_KEY_MEMBERS], greatest[WF_MOST_KEY_MEMBERS];
} wf_key_extremes;

typedef struct wf_numbering_calls {
    /* Of the keys between `begin` and `end`, at least one. */
    void (*survey)(const void *state, int64_t begin, int64_t end, wf_key_extremes *extremes);
    /* False if the codes pass 64 bits. */
    bool (*find_last_code)(const wf_key_box *box, uint64_t *last_code);
    /* Replaces each position by the code of its key. */
    void (*sample)(const void *state, const wf_key_box *box, uint64_t *positions, int64_t count);
    /* Stores the keys' buckets. Gives the number of codes that were new, or WF_CROWDED. */
    int64_t (*enter)(const void *state, const wf_key_box *box, wf_code_set set, uint32_t *buckets, int64_t begin,
                     int64_t end);
} wf_numbering_calls;
