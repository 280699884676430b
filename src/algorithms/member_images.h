/* Operators that take a key apart into the images of its members. A member is a number of up to 64 bits, or half of the
 * image of a wider one. */
#pragma once
#include "describe/op.h"

int64_t wfi_member_count(const wf_type *key);
/* Gives a `wf_images`, whose u64 array `of` ascends as the keys go in that direction. For up to WF_MAX_MEMBERS. */
const wf_op *wfi_member_images(wf_scope *scope, const wf_type *key, bool descending);
