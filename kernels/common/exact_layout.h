/* A sum of reals without rounding, as wf_exact_sum describes it. The host includes this file too. */
#pragma once

enum { WF_LIMB_BITS = 45, WF_LIMBS = 48 };

/* A NaN counts as both infinities. */
enum { WF_SAW_ITEM = 1, WF_SAW_PLUS_SIGN = 2, WF_SAW_INFINITY = 4, WF_SAW_MINUS_INFINITY = 8 };

/* Limb j counts units of 2^(45 j - 1074). Only the last may be negative, or pass 45 bits. */
typedef struct wf_limbs {
    int64_t limbs[WF_LIMBS];
    uint64_t seen;
} wf_limbs;

/* The same, before its carries are made. */
typedef struct wf_limb_tally {
    wf_i128 limbs[WF_LIMBS];
    uint64_t seen;
} wf_limb_tally;
