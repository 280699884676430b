#include "test.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_BYTES = 32 };

void test_check_int(test_place place, const char *what, int64_t actual, int64_t expected) {
    if (actual != expected)
        test_fail(place, "%s is %" PRId64 ", not %" PRId64, what, actual, expected);
}

void test_check_real(test_place place, const char *what, double actual, double expected, double relative) {
    bool same = isnan(expected) ? isnan(actual) : actual == expected && !signbit(actual) == !signbit(expected);
    bool near = relative > 0 && isfinite(expected) && fabs(actual - expected) <= relative * fabs(expected);
    if (!same && !near)
        test_fail(place, "%s is %.17g, not %.17g", what, actual, expected);
}

void test_check_string(test_place place, const char *what, const char *actual, const char *expected) {
    if (!actual || strcmp(actual, expected) != 0)
        test_fail(place, "%s is \"%s\", not \"%s\"", what, actual ? actual : "(null)", expected);
}

void test_check_contains(test_place place, const char *what, const char *text, const char *part) {
    if (!text || !strstr(text, part))
        test_fail(place, "%s lacks \"%s\": %s", what, part, text ? text : "(null)");
}

static const char *hex(char *text, const unsigned char *bytes, size_t count) {
    for (size_t i = 0; i < count && i < SHOWN_BYTES; i++)
        snprintf(text + 3 * i, 4, " %02x", bytes[i]);
    return text;
}

void test_check_items(test_place place, const char *what, const void *actual, const void *expected, int64_t count,
                      size_t item_bytes) {
    const unsigned char *got = actual, *wanted = expected;
    if (count == 0 || item_bytes == 0 || memcmp(got, wanted, (size_t)count * item_bytes) == 0)
        return;
    size_t differing = 0, at = 0;
    for (size_t i = 0; i < (size_t)count; i++)
        differing += memcmp(got + i * item_bytes, wanted + i * item_bytes, item_bytes) != 0;
    while (got[at] == wanted[at])
        at++;
    size_t item = at / item_bytes, from = at % item_bytes / SHOWN_BYTES * SHOWN_BYTES;
    char got_text[3 * SHOWN_BYTES + 1], wanted_text[3 * SHOWN_BYTES + 1];
    test_fail(place, "%s differs in %zu of %" PRId64 " items; item %zu from byte %zu is\n      %s, not\n      %s", what,
              differing, count, item, from, hex(got_text, got + item * item_bytes + from, item_bytes - from),
              hex(wanted_text, wanted + item * item_bytes + from, item_bytes - from));
}
