/* What grouping needs to know of a type of key, and the operators that it makes for one. */
#pragma once
#include "calls/algorithm.h"
#include "kernels/common/key_codes.h"

typedef enum wfi_key_operator {
    WFI_KEY_TIES,      /* (key, key) -> bool, where all NaNs are equal */
    WFI_KEY_DIFFERS,   /* the opposite */
    WFI_WITH_ONE_NAN,  /* key -> key, so that complex NaNs sort as equal */
    WFI_KEY_IS_INSIDE, /* (key, least, greatest) -> bool, member by member */
    WFI_KEY_IMAGES,    /* key -> wf_images */
    /* These two take a wfi_slots as their state. */
    WFI_SLOT_OF, /* wf_images -> u32 */
    WFI_KEY_OF,  /* u32 -> key, if wfi_has_plain_integers */
    /* These are the same for any key. */
    WFI_SLOT_IF,         /* (u32, bool) -> the slot, or one past all */
    WFI_RANK_OF,         /* u32 -> u32, with the address of the ranks as its state */
    WFI_FIRST_OR_ZERO,   /* i64 -> i64 */
    WFI_POSITION_BEFORE, /* i64 -> i64 */
    WFI_ADD_GROUPS,      /* i64 -> i64, with the address of an i64 as its state */
    WFI_KEY_OPERATORS
} wfi_key_operator;

const wf_op *wfi_operator_for_keys(wf_scope *scope, const wf_type *key, wfi_key_operator which);

/* What a slot stands for: a code of `box`, or else as `numbering` says, by way of `codes` if it hashed. */
typedef struct wfi_slots {
    const wf_numbering *numbering;
    const uint64_t *codes;
    wf_key_box box;
} wfi_slots;

const wf_op *wfi_with_slots(wf_scope *scope, const wf_op *op, const wfi_slots *slots);

/* Whether some number in the key is of one of these wfi_family. */
bool wfi_key_holds(const wf_type *key, unsigned families);
/* Whether all are bools, or integers of up to 64 bits. */
bool wfi_has_plain_integers(const wf_type *key);

/* For `least_key` or `greatest_key`. */
wf_status wfi_check_key_bound(const char *argument, const wf_iter *bound, const wf_type *key);
/* The box between the bounds, or without them that of the type. Gives the number of its codes, or 0 if it is empty,
 * has more than `most`, or cannot be had for such keys. */
int64_t wfi_known_box(const wf_type *key, const wf_iter *least, const wf_iter *greatest, int64_t most, wf_key_box *box);
