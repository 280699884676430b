/* The CPU back end. */
#pragma once
#include "backend/backend.h"

wf_status wfi_cpu_open(wf_context **context);
