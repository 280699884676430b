/* The system's C compiler, as WF_SETTING_CC names it. Both fail with WF_ERROR_UNAVAILABLE if it is missing. */
#pragma once
#include "support/text.h"

/* Adds the compiler's file, size and date, and our options. Does not run it. */
wf_status wfi_cc_identify(wfi_text *identity);
/* Adds a shared object for this processor to `binary`. On WF_ERROR_COMPILE the message is the compiler's output. */
wf_status wfi_cc_compile(const wfi_text *source, wfi_text *binary);
