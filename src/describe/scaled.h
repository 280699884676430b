/* The types in which built-in products of reals and complex numbers are held: a mantissa of f64 or c128, and a power of
 * two. Each stands for one accumulator, and converts as that does. */
#pragma once
#include "describe/type.h"

/* The accumulator that a scaled type stands for, and any other type itself. */
const wf_type *wfi_unscaled_type(const wf_type *type);

/* A map of a linear recurrence of reals or complex numbers, whose factor has a power of two of its own: see
 * kernels/common/affine_maps.h. */
const wf_type *wfi_affine_map_type(wf_scope *scope, const wf_type *number);
bool wfi_is_affine_map(const wf_type *type);

static inline bool wfi_is_scaled(const wf_type *type) {
    return wfi_unscaled_type(type) != type;
}
