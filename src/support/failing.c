/* Reporting a failure. This uses only the public interface, since warpfold_mpi compiles it too. */
#include "support/error.h"
#include "support/vocabulary.h"

#include <stdarg.h>
#include <stdio.h>

enum { FORMAT_BYTES = 1024 };

__attribute__((format(printf, 1, 0))) static void set_message(const char *format, va_list arguments) {
    char marked[FORMAT_BYTES], message[WFI_MESSAGE_BYTES];
    wfi_mark_terms(format, marked, sizeof marked);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): both callers start it
    vsnprintf(message, sizeof message, marked, arguments);
    wfi_translate_terms(message, sizeof message);
    wf_set_last_error(message);
}

void wfi_set_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(format, arguments);
    va_end(arguments);
}

void wfi_reword_error(const char *format, ...) {
    const wf_failure failure = wf_last_failure();
    va_list arguments;
    va_start(arguments, format);
    set_message(format, arguments);
    va_end(arguments);
    wf_set_last_failure(failure);
}

void wfi_set_cause(wf_cause cause, const char *argument, int64_t value) {
    wf_failure failure = {.cause = cause, .value = value};
    snprintf(failure.argument, sizeof failure.argument, "%s", argument);
    wf_set_last_failure(failure);
}

void wfi_save_error(wfi_saved_error *saved) {
    saved->failure = wf_last_failure();
    snprintf(saved->message, sizeof saved->message, "%s", wf_last_error());
}

void wfi_restore_error(const wfi_saved_error *saved) {
    wf_set_last_error(saved->message);
    wf_set_last_failure(saved->failure);
}
