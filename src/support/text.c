#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *wfi_text_extend(wfi_text *text, size_t size) {
    if (text->failed)
        return NULL;
    if (!text->data || size >= text->capacity - text->size) {
        const size_t capacity = 2 * text->size + size + 64;
        char *grown = size < SIZE_MAX / 2 ? realloc(text->data, capacity) : NULL;
        if (!grown) {
            text->failed = true;
            return NULL;
        }
        text->data = grown;
        text->capacity = capacity;
    }
    char *added = text->data + text->size;
    text->size += size;
    text->data[text->size] = '\0';
    return added;
}

void wfi_text_add_bytes(wfi_text *text, const void *bytes, size_t size) {
    char *added = wfi_text_extend(text, size);
    if (added && size)
        memcpy(added, bytes, size);
}

void wfi_text_add(wfi_text *text, const char *string) {
    wfi_text_add_bytes(text, string, strlen(string));
}

void wfi_text_vaddf(wfi_text *text, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    char *added = wfi_text_extend(text, size);
    if (added)
        vsnprintf(added, size + 1, format, arguments);
}

void wfi_text_addf(wfi_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    wfi_text_vaddf(text, format, arguments);
    va_end(arguments);
}

void wfi_text_add_text(wfi_text *text, const wfi_text *other) {
    wfi_text_add_bytes(text, other->data, other->size);
    text->failed |= other->failed;
}

const char *wfi_text_string(const wfi_text *text) {
    return text->data ? text->data : "";
}

wf_status wfi_text_status(const wfi_text *text) {
    return text->failed ? wfi_out_of_memory() : WF_OK;
}

void wfi_text_free(wfi_text *text) {
    free(text->data);
    *text = (wfi_text){0};
}
