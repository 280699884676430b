#include "support/log.h"

#include "support/settings.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

typedef struct listener {
    wf_log_function function;
    void *user;
} listener;

static listener current;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void wf_set_log_function(wf_log_function function, void *user) {
    pthread_mutex_lock(&lock);
    current = (listener){function, user};
    pthread_mutex_unlock(&lock);
}

void wfi_log(const char *format, ...) {
    if (!wfi_debugging(WFI_DEBUG_LOG))
        return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&lock);
    const listener target = current;
    pthread_mutex_unlock(&lock);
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
