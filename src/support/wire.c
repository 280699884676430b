#include "support/wire.h"

#include <string.h>

void wfi_put_number(wfi_text *wire, uint64_t number) {
    wfi_text_add_bytes(wire, &number, sizeof number);
}

void wfi_put_bytes(wfi_text *wire, const void *bytes, size_t size) {
    wfi_put_number(wire, size);
    wfi_text_add_bytes(wire, bytes, size);
}

void wfi_put_string(wfi_text *wire, const char *string) {
    wfi_put_bytes(wire, string, string ? strlen(string) + 1 : 0);
}

static wfi_bytes take(wfi_wire *wire, size_t size) {
    wire->failed |= size > wire->left;
    if (wire->failed)
        return (wfi_bytes){0};
    wire->next += size;
    wire->left -= size;
    return (wfi_bytes){wire->next - size, size};
}

uint64_t wfi_get_number(wfi_wire *wire, uint64_t most) {
    uint64_t number = 0;
    const wfi_bytes field = take(wire, sizeof number);
    if (field.size)
        memcpy(&number, field.data, sizeof number);
    wire->failed |= number > most;
    return wire->failed ? 0 : number;
}

wfi_bytes wfi_get_bytes(wfi_wire *wire) {
    return take(wire, wfi_get_number(wire, SIZE_MAX));
}

const char *wfi_get_string(wfi_wire *wire) {
    const wfi_bytes field = wfi_get_bytes(wire);
    if (!field.size)
        return NULL;
    wire->failed |= strnlen(field.data, field.size) != field.size - 1;
    return wire->failed ? NULL : field.data;
}
