/* The CPU back end. */
#pragma once
#include "backend/backend.h"

wf_status wfi_cpu_open(wf_context **context);

enum { WFI_HUGE_PAGE_BYTES = 2 << 20 };

/* For new memory, whose faults on small pages would take longer than most algorithms. */
void wfi_ask_for_huge_pages(void *memory, size_t bytes);

/* The most threads that one call may use now. */
int wfi_cpu_threads(const wf_context *context);
