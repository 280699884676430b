/* The thread's latest failure. */
#include "support/error.h"

#include <string.h>

static _Thread_local char last_error[WFI_MESSAGE_BYTES];
static _Thread_local wf_failure last_failure;

const char *wf_last_error(void) {
    return last_error;
}

void wf_set_last_error(const char *message) {
    const size_t length = message ? strnlen(message, sizeof last_error - 1) : 0;
    if (length)
        memmove(last_error, message, length);
    last_error[length] = '\0';
    last_failure = (wf_failure){0};
}

wf_failure wf_last_failure(void) {
    return last_failure;
}

void wf_set_last_failure(wf_failure failure) {
    last_failure = failure;
    last_failure.argument[sizeof failure.argument - 1] = '\0';
}

const char *wf_status_name(wf_status status) {
    static const char *const names[] = {
        [WF_OK] = "ok",
        [WF_ERROR_ARGUMENT] = "bad argument",
        [WF_ERROR_COMPILE] = "compile error",
        [WF_ERROR_MEMORY] = "out of memory",
        [WF_ERROR_UNAVAILABLE] = "unavailable",
        [WF_ERROR_DEVICE] = "device error",
        [WF_ERROR_SYSTEM] = "system error",
        [WF_ERROR_DATA] = "fault in the data",
    };
    return (unsigned)status < WFI_COUNT(names) ? names[status] : "unknown status";
}

const char *wf_version(void) {
    return WF_VERSION;
}
