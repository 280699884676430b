/* The CPU back end. */
#pragma once
#include "backend/backend.h"

wf_status wfi_cpu_open(wf_context **context);

enum { WFI_HUGE_PAGE_BYTES = 2 << 20 };

/* The most threads that one call may use now. */
int wfi_cpu_threads(const wf_context *context);
