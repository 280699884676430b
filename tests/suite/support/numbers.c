#include "numbers.h"

#include <float.h>

bool is_signed_kind(wf_kind kind) {
    return kind >= WF_KIND_I8 && kind <= WF_KIND_I128;
}

bool is_floating_kind(wf_kind kind) {
    return kind >= WF_KIND_F16;
}

static int width_of(wf_kind kind) {
    return 8 * (int)wf_type_size(wf_primitive(kind));
}

int fraction_bits(wf_kind kind) {
    if (kind == WF_KIND_F16 || kind == WF_KIND_BF16)
        return kind == WF_KIND_F16 ? 10 : 7;
    return kind == WF_KIND_F32 || kind == WF_KIND_C64 ? 23 : 52;
}

static unsigned infinity_bits(wf_kind half) {
    return 0x7fffU >> fraction_bits(half) << fraction_bits(half);
}

/* Gives the pattern of infinity the value that it would have as a number, which is where rounding overflows. */
static double half_magnitude(wf_kind half, unsigned bits) {
    int width = fraction_bits(half), bias = (1 << (14 - width)) - 1, exponent = (int)(bits >> width);
    unsigned fraction = bits & ((1U << width) - 1);
    return exponent ? ldexp(fraction + (1U << width), exponent - bias - width) : ldexp(fraction, 1 - bias - width);
}

static double half_value(wf_kind half, unsigned bits) {
    unsigned magnitude = bits & 0x7fff;
    if (magnitude > infinity_bits(half))
        return NAN;
    return (magnitude == infinity_bits(half) ? INFINITY : half_magnitude(half, magnitude)) * (bits >> 15 ? -1 : 1);
}

/* Patterns are in the order of their values, so bisection finds the two neighbours. */
static uint16_t nearest_half(wf_kind half, long double x) {
    if (isnan(x))
        return 0x7fff;
    unsigned below = 0, above = infinity_bits(half);
    while (above - below > 1) {
        unsigned middle = (below + above) / 2;
        *(half_magnitude(half, middle) <= fabsl(x) ? &below : &above) = middle;
    }
    double tie = (half_magnitude(half, below) + half_magnitude(half, above)) / 2;
    bool up = fabsl(x) > tie || (fabsl(x) == tie && below % 2);
    return (up ? above : below) | (signbit(x) ? 0x8000 : 0);
}

static wf_u128 wrapped(wf_u128 bits, wf_kind kind) {
    int spare = 128 - width_of(kind);
    return is_signed_kind(kind) ? (wf_u128)((wf_i128)(bits << spare) >> spare) : bits << spare >> spare;
}

static wf_u128 saturated(double x, wf_kind kind) {
    int value_bits = width_of(kind) - is_signed_kind(kind);
    wf_u128 greatest = ~(wf_u128)0 >> (128 - value_bits);
    if (x >= ldexp(1, value_bits))
        return greatest;
    if (x >= 0)
        return (wf_u128)x;
    if (isnan(x) || !is_signed_kind(kind))
        return 0;
    return x <= -ldexp(1, value_bits) ? ~greatest : (wf_u128)(wf_i128)x;
}

#define REAL_PART(type, x) \
    (is_floating_kind((x).kind) ? (type)(x).re : is_signed_kind((x).kind) ? (type)(wf_i128)(x).bits : (type)(x).bits)

number converted(number x, wf_kind kind) {
    switch (kind) {
    case WF_KIND_BOOL:
        return (number){kind, .bits = REAL_PART(double, x) != 0};
    case WF_KIND_F16:
    case WF_KIND_BF16:
        return (number){kind, .re = half_value(kind, nearest_half(kind, REAL_PART(long double, x)))};
    case WF_KIND_F32:
    case WF_KIND_C64:
        return (number){kind, .re = REAL_PART(float, x), .im = (float)x.im};
    case WF_KIND_F64:
    case WF_KIND_C128:
        return (number){kind, .re = REAL_PART(double, x), .im = x.im};
    default:
        return (number){kind, .bits = is_floating_kind(x.kind) ? saturated(x.re, kind) : wrapped(x.bits, kind)};
    }
}

typedef union stored_number {
    wf_u128 bits;
    float floats[2];
    double doubles[2];
} stored_number;

number number_at(const array *items, int64_t index) {
    stored_number stored = {0};
    memcpy(&stored, items->host + index * items->item_bytes, items->item_bytes);
    wf_kind kind = wf_type_kind(items->type);
    if (kind == WF_KIND_F16 || kind == WF_KIND_BF16)
        return (number){kind, .re = half_value(kind, (unsigned)stored.bits)};
    if (kind == WF_KIND_F32 || kind == WF_KIND_C64)
        return (number){kind, .re = stored.floats[0], .im = stored.floats[1]};
    if (kind == WF_KIND_F64 || kind == WF_KIND_C128)
        return (number){kind, .re = stored.doubles[0], .im = stored.doubles[1]};
    return (number){kind, .bits = wrapped(stored.bits, kind)};
}

array *number_input(wf_kind kind, const number *values, int64_t count) {
    size_t bytes = wf_type_size(wf_primitive(kind));
    char *items = test_alloc(count * bytes);
    for (int64_t i = 0; i < count; i++) {
        number x = converted(values[i], kind);
        stored_number stored = {x.bits};
        if (kind == WF_KIND_F16 || kind == WF_KIND_BF16)
            stored.bits = nearest_half(kind, x.re);
        else if (kind == WF_KIND_F32 || kind == WF_KIND_C64)
            stored = (stored_number){.floats = {(float)x.re, (float)x.im}};
        else if (is_floating_kind(kind))
            stored = (stored_number){.doubles = {x.re, x.im}};
        memcpy(items + i * bytes, &stored, bytes);
    }
    return input(wf_primitive(kind), items, count);
}

enum { MAX_EDGES = 160 };

static int integer_edges(wf_kind kind, number *edges) {
    const wf_u128 one = 1;
    /* The last three lie on or just past a tie for a narrower real: rounding twice gets the latter wrong. */
    const wf_u128 magnitudes[] = {0,
                                  1,
                                  2,
                                  7,
                                  100,
                                  2049,
                                  65519,
                                  65520,
                                  (one << 24) + 1,
                                  (one << 53) + 1,
                                  (one << 30) + (one << 22) + 1,
                                  (one << 62) + (one << 38) + 1,
                                  (one << 100) + (one << 76) + 1};
    int count = 0;
    for (int i = 0; i < COUNT_OF(magnitudes) && magnitudes[i] == wrapped(magnitudes[i], kind); i++) {
        edges[count++] = (number){WF_KIND_I128, .bits = magnitudes[i]};
        edges[count++] = (number){WF_KIND_I128, .bits = -magnitudes[i]};
    }
    for (int width = 8; width <= width_of(kind); width *= 2)
        for (int step = -1; step <= 1; step++)
            edges[count++] = (number){WF_KIND_I128, .bits = (one << (width - 1)) + step};
    return count;
}

static int real_edges(wf_kind kind, number *edges) {
    const double magnitudes[] = {0, 0.5, 0.99, 1, 2.5, 1.0 / 3, 127.5, 128, 255.5, 256, 32767.5, 32768, 65504, 65519.99,
                                 65520, 65536, 0x1p31 - 128, 0x1p31 - 0.5, 0x1p31, 0x1p32 - 0.5, 0x1p32, 0x1p63 - 1024,
                                 0x1p63, 0x1p64, 0x1.234567p100, 0x1p127, 0x1.8p127, 0x1p128, FLT_MAX, DBL_MAX,
                                 INFINITY, NAN,
                                 /* ties of f16 and bf16, and their nearest neighbours in f64 */
                                 1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x1p-11 + 0x1p-52, 1 + 0x3p-11 - 0x1p-52, 1 + 0x1p-8,
                                 1 + 0x3p-8, 1 + 0x1p-8 + 0x1p-52,
                                 /* subnormal in some type */
                                 0x1p-24, 0x1p-25, 0x1.8p-25, 0x1.ffcp-15, 0x1p-133, 0x1p-149, 0x1p-1074};
    int count = 0;
    for (int i = 0; i < COUNT_OF(magnitudes); i++)
        for (int sign = -1; sign <= 1; sign += 2)
            edges[count++] =
                (number){WF_KIND_C128, .re = sign * magnitudes[i], .im = kind >= WF_KIND_C64 ? i / 3.0 : 0};
    return count;
}

array *edge_values(wf_kind kind) {
    number edges[MAX_EDGES];
    int count = is_floating_kind(kind) ? real_edges(kind, edges) : integer_edges(kind, edges);
    return number_input(kind, edges, count);
}

const char *number_text(number x) {
    if (is_floating_kind(x.kind))
        return test_format("%a%+ai of kind %d", x.re, x.im, x.kind);
    return test_format("0x%lx%016lx of kind %d", (uint64_t)(x.bits >> 64), (uint64_t)x.bits, x.kind);
}

static bool same_real(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

void check_number(test_place place, number actual, number expected) {
    if (actual.bits != expected.bits || !same_real(actual.re, expected.re) || !same_real(actual.im, expected.im))
        test_fail(place, "the result is %s, not %s", number_text(actual), number_text(expected));
}
