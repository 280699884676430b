/* Finds keys with few distinct values, each of which then gets a bucket to itself. */
#pragma once
#include "engines/cpu/sort/sorter.h"

/* Lists the values among WF_SAMPLES images of up to 64 bits. False if they are many, or if many keys seem to have
 * others. */
bool wfi_list_few_values(const wf_wide_image *images, wf_few_values *few);
