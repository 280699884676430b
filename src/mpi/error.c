/* The core does not export this, so here it is again, over the public interface. */
#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>

void wfi_set_error(const char *format, ...) {
    char message[WFI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    wf_set_last_error(message);
}
