/* examples/file_stats.c against a byte-by-byte reference. */
#include "support/files.h"
#include "support/process.h"

#include <inttypes.h>
#include <string.h>

#define FILE_STATS built("examples/file_stats")

enum { PIECE_BYTES = 256 << 20, MODULUS = 65521 };

typedef struct reference {
    int64_t lines, longest, line, a, b;
} reference;

static void add_bytes(reference *r, const unsigned char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        r->lines += bytes[i] == '\n';
        r->line = bytes[i] == '\n' ? 0 : r->line + 1;
        r->longest = r->line > r->longest ? r->line : r->longest;
        r->a = (r->a + bytes[i]) % MODULUS;
        r->b = (r->b + r->a) % MODULUS;
    }
}

static void add_zeros(reference *r, int64_t count) {
    r->line += count;
    r->longest = r->line > r->longest ? r->line : r->longest;
    r->b = (r->b + count * r->a) % MODULUS;
}

static void check_report(outcome result, const reference *r) {
    const char *start = test_format("lines %" PRId64 "\nlongest %" PRId64 "\nadler32 %08" PRIx64 "\ndevice %s",
                                    r->lines, r->longest, r->b << 16 | r->a, test_device_is("cpu") ? "cpu" : "cuda");
    CHECK_STRING(result.err, "");
    CHECK_INT(result.status, 0);
    CHECK_STRING(test_format("%.*s", (int)strlen(start), result.out), start);
    CHECK_INT(count_lines(result.out, "rate "), 1);
    CHECK_INT(count_lines(result.out, ""), 5);
}

static const char *file_of(const void *bytes, size_t size) {
    const char *path = test_format("%s/it's a \"$file\"", test_directory());
    write_file(path, bytes, size);
    return path;
}

static void check_bytes(const void *bytes, size_t size) {
    reference expected = {.a = 1};
    add_bytes(&expected, bytes, size);
    test_note("%zu bytes", size);
    check_report(RUN(FILE_STATS, file_of(bytes, size)), &expected);
}

TEST(known_checksum_through_a_pipe) {
    const reference known = {.longest = 9, .a = 0x0398, .b = 0x11e6};
    check_report(RUN("sh", "-c", "printf Wikipedia | \"$0\" /dev/stdin", FILE_STATS), &known);
}

TEST(line_endings) {
    const char *const texts[] = {"", "\n", "a\nlongest last", "longest first\n\nb\n", "one\r\nthree\r\n"};
    for (int i = 0; i < COUNT_OF(texts); i++)
        check_bytes(texts[i], strlen(texts[i]));
}

TEST(binary_files_around_a_block) {
    const size_t sizes[] = {63, 64, 65, 300001};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        check_bytes(random_bytes(sizes[i]), sizes[i]);
}

TEST(extreme_contents) {
    const size_t size = 200000;
    check_bytes(memset(test_alloc(size), '\n', size), size);
    char *largest = memset(test_alloc(size), 0xff, size);
    largest[63] = largest[64] = largest[size - 100] = '\n';
    check_bytes(largest, size);
}

/* Zeros, random bytes across the end of the first piece, the long line, and random bytes again. */
TEST(a_line_longer_than_four_gigabytes) {
    if (test_device_is("standin"))
        test_skip("too slow on the stand-in");
    const size_t size = 10000;
    const unsigned char *bytes = random_bytes(size);
    const int64_t zeros[] = {PIECE_BYTES - size / 2, (INT64_C(1) << 32) + 12345};
    reference expected = {.a = 1};
    for (int i = 0; i < COUNT_OF(zeros); i++) {
        add_zeros(&expected, zeros[i]);
        add_bytes(&expected, bytes, size);
    }
    const char *script = test_format("for n in %" PRId64 " %" PRId64 "; do head -c $n /dev/zero; cat \"$1\"; done |"
                                     "\"$0\" /dev/stdin",
                                     zeros[0], zeros[1]);
    check_report(RUN("sh", "-c", script, FILE_STATS, file_of(bytes, size)), &expected);
}

static void check_failure(outcome result, int status, const char *message) {
    CHECK_INT(result.status, status);
    CHECK_STRING(result.out, "");
    CHECK_CONTAINS(result.err, message);
}

TEST(says_what_it_cannot_read) {
    const char *directory = test_directory(), *missing = test_format("%s/missing", directory);
    check_failure(RUN(FILE_STATS, missing), 1, test_format("%s: No such file", missing));
    check_failure(RUN(FILE_STATS, directory), 1, test_format("%s: Is a directory", directory));
    check_failure(RUN(FILE_STATS), 2, "usage");
}
