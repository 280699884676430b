/* Failures return a status and leave a message and a wf_failure with the thread. Code never reads the message's words.
 * Braces in a format mark the terms that a binding may replace: see vocabulary.h. */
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

/* Reports a new failure, with WF_OTHER_CAUSE. wf_last_error() may be among the arguments. */
WFI_PRINTF(1) void wfi_set_error(const char *format, ...);
/* Gives the latest failure another message, and keeps its cause. wf_last_error() may be among the arguments. */
WFI_PRINTF(1) void wfi_reword_error(const char *format, ...);
/* Gives the latest failure a cause, and keeps its message. `argument` is "" if none is concerned. */
void wfi_set_cause(wf_cause cause, const char *argument, int64_t value);

/* Macros, so that static analysis sees which status comes back. */
#define wfi_fail(status, ...) (wfi_set_error(__VA_ARGS__), (status))
#define wfi_refuse(...) wfi_fail(WF_ERROR_ARGUMENT, __VA_ARGS__)
#define wfi_out_of_memory() wfi_fail(WF_ERROR_MEMORY, "out of host memory")
#define wfi_refuse_argument(cause, argument, value, ...) \
    (wfi_set_error(__VA_ARGS__), wfi_set_cause(cause, argument, value), WF_ERROR_ARGUMENT)
#define wfi_missing(cause, value, ...) \
    (wfi_set_error(__VA_ARGS__), wfi_set_cause(cause, "", value), WF_ERROR_UNAVAILABLE)
/* Returns a callee's failure with more words around its message. */
#define wfi_pass_on(status, ...) (wfi_reword_error(__VA_ARGS__), (status))

/* A failure that has to outlast other calls, or go to another thread or rank. */
typedef struct wfi_saved_error {
    wf_failure failure;
    char message[WFI_MESSAGE_BYTES];
} wfi_saved_error;

void wfi_save_error(wfi_saved_error *saved);
void wfi_restore_error(const wfi_saved_error *saved);
