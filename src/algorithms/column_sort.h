/* The steps of a sort, arg-sort or top-k of columns, which are transposed, ordered as rows, and transposed back. */
#pragma once
#include "calls/composer.h"

bool wfi_transposing_pays(const void *raw, const wfi_job *job, const wfi_target *target, int64_t count);
wf_status wfi_sort_transposed(wfi_composer *composer, const void *raw);

/* The segments of these are columns. */
bool wfi_top_k_transposing_pays(const wf_segmented_top_k_args *args, const wfi_target *target, int64_t count);
wf_status wfi_top_k_transposed(wfi_composer *composer, const wf_segmented_top_k_args *args);
