/* A growing buffer of text or bytes. A zeroed one is empty. A failed allocation is remembered, so that a writer adds
 * freely and asks for the status once. */
#pragma once
#include "support/error.h"

#include <stdarg.h>
#include <stdbool.h>

typedef struct wfi_text {
    char *data; /* NUL-terminated; NULL until something is added */
    size_t size, capacity;
    bool failed;
} wfi_text;

typedef struct wfi_bytes {
    const void *data;
    size_t size;
} wfi_bytes;

/* Adds `size` unset bytes and returns them, or NULL. */
char *wfi_text_extend(wfi_text *text, size_t size);
void wfi_text_add_bytes(wfi_text *text, const void *bytes, size_t size);
void wfi_text_add(wfi_text *text, const char *string);
WFI_PRINTF(2) void wfi_text_addf(wfi_text *text, const char *format, ...);
void wfi_text_vaddf(wfi_text *text, const char *format, va_list arguments);
/* Also inherits a failure of `other`. */
void wfi_text_add_text(wfi_text *text, const wfi_text *other);
/* Never NULL. */
const char *wfi_text_string(const wfi_text *text);
wf_status wfi_text_status(const wfi_text *text);
/* Leaves the text empty and usable. */
void wfi_text_free(wfi_text *text);
