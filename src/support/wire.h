/* The three kinds of field in a saved plan. Both supported processors are little-endian, as the format is. */
#pragma once
#include "support/text.h"

void wfi_put_number(wfi_text *wire, uint64_t number);
void wfi_put_bytes(wfi_text *wire, const void *bytes, size_t size);
/* `string` may be NULL. */
void wfi_put_string(wfi_text *wire, const char *string);

/* What is left to read. After a field that is cut short or out of range, every field is 0, empty or NULL. */
typedef struct wfi_wire {
    const char *next;
    size_t left;
    bool failed;
} wfi_wire;

uint64_t wfi_get_number(wfi_wire *wire, uint64_t most);
/* These two point into the wire. */
wfi_bytes wfi_get_bytes(wfi_wire *wire);
const char *wfi_get_string(wfi_wire *wire);
