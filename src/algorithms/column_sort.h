/* The steps of a segmented sort or arg-sort of columns, which are transposed, sorted as rows, and transposed back. */
#pragma once
#include "calls/composer.h"

bool wfi_transposing_pays(const void *raw, const wfi_job *job, const wfi_target *target, int64_t count);
wf_status wfi_sort_transposed(wfi_composer *composer, const void *raw);
