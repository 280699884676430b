/* The steps of a sort or arg-sort whose keys have several members, which then cost only the bits that vary. */
#pragma once
#include "calls/composer.h"

bool wfi_packing_pays(const void *args, const wfi_job *job, const wfi_target *target, int64_t count);
wf_status wfi_sort_packed(wfi_composer *composer, const void *args);
