/* The steps of a top-k that wants much of its input, which is whole or in rows. */
#pragma once
#include "calls/composer.h"

bool wfi_top_k_sorting_pays(const void *raw, const wfi_job *job, const wfi_target *target, int64_t count);
wf_status wfi_top_k_by_sort(wfi_composer *composer, const void *raw);
