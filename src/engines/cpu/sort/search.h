/* What the searches of a whole sequence and of segments share: threads draw ranges of the sought keys. */
#pragma once
#include "engines/engine.h"

typedef struct wfi_cpu_search {
    void (*search_range)(const void *state, int64_t begin, int64_t end, int64_t sorted_count, int64_t k);
} wfi_cpu_search;

wf_status wfi_cpu_bind_search(wf_context *context, wfi_program *program);
wf_status wfi_cpu_run_search(const wfi_run *run, int64_t sought_count, int64_t sorted_count);
