/* The step that numbers keys, as engines/numbering.h describes. */
#pragma once
#include "calls/composer.h"
#include "kernels/common/key_codes.h"

typedef struct wfi_numbering_limits {
    int64_t ranged_slots, hashed_slots;
} wfi_numbering_limits;

bool wfi_can_number(const wf_type *key);
/* The count from which numbering costs little beside sorting. */
int64_t wfi_least_numbered(const wfi_target *target, bool sorts_keys_alone);
/* The most slots of each route, where an item has `item_bytes` with its key, and a slot's results `slot_bytes`. */
wfi_numbering_limits wfi_limits_of_numbering(const wfi_composer *composer, bool sorts_keys_alone, size_t item_bytes,
                                             size_t slot_bytes);

typedef struct wfi_numbering_args {
    WF_ARGS_HEADER;
    const wf_iter *images;
    const wf_iter *numbering; /* the words of a wf_numbering */
    const wf_iter *buckets;
    const wf_iter *found_codes, *found_buckets; /* as long as the limit of hashed slots */
    const wf_iter *ranged_slots;                /* a discard as long as that limit */
} wfi_numbering_args;

/* The ranged route's first fold goes between these two, and only after the second are the counts final. */
wf_status wfi_begin_numbering(wfi_composer *composer, const wfi_numbering_args *args);
wf_status wfi_finish_numbering(wfi_composer *composer, const wfi_numbering_args *args);
