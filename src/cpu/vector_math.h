/* The routines of glibc's libmvec, which is opened when a kernel first names one. See kernels/cpu/device/vector_math.h.
 */
#pragma once
#include "support/text.h"

/* Adds the define that goes before that file, if `code` calls any that this system has. */
bool wfi_begin_vector_math(const char *code, wfi_text *text);
/* Adds what goes after it. */
void wfi_define_vector_math(const char *code, wfi_text *text);
/* Whether a kernel's source has all that. */
bool wfi_has_vector_math(const char *source);
/* Fills the kernel's wf_vector_routines. */
void wfi_supply_vector_math(void *kernel_routines);
