#pragma once
#include "support/error.h"
#include "support/text.h"

/* One line to stderr or the user's function, if `log` is on. */
WFI_PRINTF(1) void wfi_log(const char *format, ...);

/* The user's function is called only on the user's threads. One of the library's keeps its lines in `kept`, and its
 * starter passes those on, which frees them. */
void wfi_keep_log(wfi_text *kept);
void wfi_pass_log_on(wfi_text *kept);

/* A monotonic clock, for the times in log lines. */
double wfi_milliseconds(void);
