#include "support/log.h"

#include "support/locks.h"
#include "support/settings.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

typedef struct listener {
    wf_log_function function;
    void *user;
} listener;

static listener current;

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

    wfi_lock(WFI_SETTINGS_LOCK);
    const listener target = current;
    wfi_unlock(WFI_SETTINGS_LOCK);
    if (target.function)
        target.function(target.user, line);
    else
        fprintf(stderr, "warpfold: %s\n", line);
}

double wfi_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
