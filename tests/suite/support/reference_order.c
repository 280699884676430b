/* Each key becomes a little-endian number of any length that rises in the wanted order. Those are sorted by counting,
 * a byte at a time, which is quick enough for millions. sort_reference.c holds this against plain comparisons. */
#include "numbers.h"
#include "orders.h"

typedef struct images {
    unsigned char *bytes;
    size_t width;
} images;

static bool is_complex(wf_kind kind) {
    return kind == WF_KIND_C64 || kind == WF_KIND_C128;
}

/* Gives whether the real is a NaN. */
static bool write_real_image(wf_kind kind, size_t bytes, const char *real, unsigned char *image) {
    const uint64_t middle = (uint64_t)1 << (8 * bytes - 1), infinity = middle - ((uint64_t)1 << fraction_bits(kind));
    uint64_t bits = 0;
    memcpy(&bits, real, bytes);
    const uint64_t magnitude = bits & (middle - 1);
    uint64_t rank = bits & middle && magnitude ? middle - 1 - magnitude : middle + magnitude;
    if (magnitude > infinity)
        rank = UINT64_MAX;
    memcpy(image, &rank, bytes);
    return magnitude > infinity;
}

/* NumPy puts complex numbers in four classes, by where their NaNs are, which takes one more byte. */
static void write_image(wf_kind kind, size_t bytes, const char *part, unsigned char *image) {
    if (is_complex(kind)) {
        const size_t half = bytes / 2;
        image[bytes] = write_real_image(kind, half, part + half, image);
        image[bytes] += 2 * write_real_image(kind, half, part, image + half);
    } else if (is_floating_kind(kind)) {
        write_real_image(kind, bytes, part, image);
    } else {
        memcpy(image, part, bytes);
        image[bytes - 1] ^= is_signed_kind(kind) ? 0x80 : 0;
    }
}

static void apply_bits_and_direction(const order *o, images made, int64_t count) {
    const int begin = o->bits ? o->bits->begin : o->ignored_bits, end = o->bits ? o->bits->end : INT32_MAX;
    for (size_t byte = 0; byte < made.width; byte++) {
        unsigned mask = 0;
        for (int bit = 0; bit < 8; bit++)
            mask |= (8 * (int)byte + bit >= begin && 8 * (int)byte + bit < end) << bit;
        for (int64_t i = 0; (mask != 0xff || o->descending) && i < count; i++) {
            unsigned char *digit = made.bytes + i * made.width + byte;
            *digit = (o->descending ? ~*digit : *digit) & mask;
        }
    }
}

static images images_of(const order *o, const char *items, int64_t count) {
    images made = {0};
    for (int p = 0; p < o->part_count; p++)
        made.width += wf_type_size(wf_primitive(o->parts[p].kind)) + is_complex(o->parts[p].kind);
    made.bytes = test_alloc(count * made.width);
    size_t at = 0;
    for (int p = o->part_count - 1; p >= 0; p--) {
        const key_part part = o->parts[p];
        const size_t bytes = wf_type_size(wf_primitive(part.kind));
        for (int64_t i = 0; i < count; i++)
            write_image(part.kind, bytes, items + i * o->item_bytes + part.offset, made.bytes + i * made.width + at);
        at += bytes + is_complex(part.kind);
    }
    apply_bits_and_direction(o, made, count);
    return made;
}

int64_t *sorted_positions(const order *o, const void *items, int64_t count) {
    int64_t *positions = test_alloc(count * sizeof *positions);
    const int mark = test_mark();
    const images keys = images_of(o, items, count);
    int64_t *before = test_alloc(count * sizeof *before);
    unsigned char *digits = test_alloc(count);
    for (int64_t i = 0; i < count; i++)
        positions[i] = i;
    for (size_t byte = 0; byte < keys.width; byte++) {
        int64_t starts[257] = {0};
        for (int64_t i = 0; i < count; i++) {
            digits[i] = keys.bytes[i * keys.width + byte];
            starts[digits[i] + 1]++;
        }
        for (int digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        memcpy(before, positions, count * sizeof *before);
        for (int64_t i = 0; i < count; i++)
            positions[starts[digits[before[i]]]++] = before[i];
    }
    test_unwind(mark);
    return positions;
}

void *gathered(const void *items, size_t item_bytes, const int64_t *positions, int64_t count) {
    char *result = test_alloc(count * item_bytes);
    for (int64_t i = 0; i < count; i++)
        memcpy(result + i * item_bytes, (const char *)items + positions[i] * item_bytes, item_bytes);
    return result;
}

void *sorted_items(const order *o, const void *items, int64_t count) {
    return gathered(items, o->item_bytes, sorted_positions(o, items, count), count);
}

static int compare_images(images a, int64_t i, images b, int64_t j) {
    int difference = 0;
    for (size_t byte = a.width; byte > 0 && !difference; byte--)
        difference = a.bytes[i * a.width + byte - 1] - b.bytes[j * b.width + byte - 1];
    return difference;
}

int64_t *ranks_among(const order *o, const void *sorted, int64_t sorted_count, const void *sought, int64_t count,
                     bool upper) {
    int64_t *ranks = test_alloc(count * sizeof *ranks), passed = 0;
    const int mark = test_mark();
    const images held = images_of(o, sorted, sorted_count), wanted = images_of(o, sought, count);
    const int64_t *rising = sorted_positions(o, sought, count);
    for (int64_t i = 0; i < count; i++) {
        while (passed < sorted_count && compare_images(held, passed, wanted, rising[i]) < (upper ? 1 : 0))
            passed++;
        ranks[rising[i]] = passed;
    }
    test_unwind(mark);
    return ranks;
}
