/* Descriptions of arrays at made-up addresses, and moving them onto real memory. Nothing here needs the GIL.
 *
 * The made-up addresses are cut into slots, and each array begins in the middle of its own. */
#pragma once
#include <describe/node.h>

enum { SLOT_BITS = 44, MOST_SLOTS = 4096 };

/* Beyond any real address. The low digits keep it apart from any number that an operator is likely to capture. */
#define FIRST_MADE_UP_ADDRESS (((uint64_t)0x19 << 56) + ((uint64_t)1 << (SLOT_BITS - 1)) + 0x5A3C9E1700)

/* Where the array of each slot really begins. */
typedef struct real_addresses {
    int count;
    char *const *of_slot;
} real_addresses;

/* The slot that an address lies in, or a number past all slots. */
static inline uint64_t slot_of(uint64_t address) {
    return (address >> SLOT_BITS) - (FIRST_MADE_UP_ADDRESS >> SLOT_BITS);
}

/* The same description, which may be NULL, with real addresses for the made-up ones. It shares parts with the original.
 * Sets `*failed` if memory runs out. */
const void *rebased(wf_scope *scope, const void *description, const real_addresses *addresses, bool *failed);

/* Follows `before` with all of a description, which may be NULL: what selects a kernel, and what is given at launch. */
wfi_digest digest_with_state(wfi_digest before, const void *description);
