#pragma once
#include "support/error.h"

/* One line to stderr or the user's function, if `log` is on. */
WFI_PRINTF(1) void wfi_log(const char *format, ...);

/* A monotonic clock, for the times in log lines. */
double wfi_milliseconds(void);
