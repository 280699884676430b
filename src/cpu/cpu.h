/* The CPU back end. */
#pragma once
#include "backend/backend.h"

wf_status wfi_cpu_open(wf_context **context);

enum { WFI_HUGE_PAGE_BYTES = 2 << 20 };

/* Aligned as scratch is, and on huge pages if it can be. Give it to free(). */
wf_status wfi_cpu_allocate_scratch(size_t bytes, void **scratch);

/* The most threads that one call may use now. */
int wfi_cpu_threads(const wf_context *context);
