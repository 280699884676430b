#include "support/log.h"

#include "support/locks.h"
#include "support/settings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

typedef struct listener {
    wf_log_function function;
    void *user;
} listener;

static listener current;
static _Thread_local wfi_text *kept_lines; /* each with its NUL */

void wf_set_log_function(wf_log_function function, void *user) {
    wfi_lock(WFI_SETTINGS_LOCK);
    current = (listener){function, user};
    wfi_unlock(WFI_SETTINGS_LOCK);
}

void wfi_log(const char *format, ...) {
    if (!wfi_debugging(WFI_DEBUG_LOG))
        return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (kept_lines) {
        wfi_text_add_bytes(kept_lines, line, strlen(line) + 1);
        return;
    }

    wfi_lock(WFI_SETTINGS_LOCK);
    const listener target = current;
    wfi_unlock(WFI_SETTINGS_LOCK);
    if (target.function)
        target.function(target.user, line);
    else
        fprintf(stderr, "warpfold: %s\n", line);
}

void wfi_keep_log(wfi_text *kept) {
    kept_lines = kept;
}

void wfi_pass_log_on(wfi_text *kept) {
    for (size_t at = 0; at < kept->size; at += strlen(kept->data + at) + 1)
        wfi_log("%s", kept->data + at);
    wfi_text_free(kept);
}

double wfi_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
