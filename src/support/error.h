/* Failures return a status and leave their story in a buffer of the thread. */
#pragma once
#include "warpfold.h"

#define WFI_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define WFI_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Returns from the calling function if `call` fails. */
#define WFI_TRY(call)                    \
    do {                                 \
        const wf_status tried_ = (call); \
        if (tried_ != WF_OK)             \
            return tried_;               \
    } while (0)

enum { WFI_MESSAGE_BYTES = 8192 };

/* wf_last_error() may be among the arguments, to put context around an earlier cause. */
WFI_PRINTF(1) void wfi_set_error(const char *format, ...);

/* Macros, so that static analysis sees which status comes back. */
#define wfi_fail(status, ...) (wfi_set_error(__VA_ARGS__), (status))
#define wfi_refuse(...) wfi_fail(WF_ERROR_ARGUMENT, __VA_ARGS__)
#define wfi_out_of_memory() wfi_fail(WF_ERROR_MEMORY, "out of host memory")
