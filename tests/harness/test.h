/* A small test runner, which supplies main(). A failed check or a skip leaves the test at once.
 *
 *     PROGRAM [--device cpu|standin|cuda] [--full] [--shard I/N] [--cache DIR] [--list] [PART | -PART | =NAME]...
 *
 * A test is named FILE.NAME. It runs if its name holds some PART or is some NAME (or neither is given), and holds no
 * -PART. Kernels are cached in a temporary directory, unless --cache names one. Exits with 1 if a test failed, and 77
 * if all were skipped. Skips are also added to the file that WARPFOLD_TEST_SKIPS names, for scripts/check-skips.py. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TEST_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#define TEST(name)                                                          \
    static void test_body_##name(void);                                     \
    __attribute__((constructor)) static void test_add_##name(void) {        \
        static test_case entry = {__FILE__, #name, test_body_##name, NULL}; \
        test_register(&entry);                                              \
    }                                                                       \
    static void test_body_##name(void)

/* Checks may be made on any thread, and in a forked child; a failure ends that thread, or the child with status 1. */
#define HERE ((test_place){__FILE__, __LINE__})
#define FAIL(...) test_fail(HERE, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define CHECK_INT(actual, expected) test_check_int(HERE, #actual, (int64_t)(actual), (int64_t)(expected))
/* Exact: NaN matches NaN, and the signs of zeros must agree. */
#define CHECK_REAL(actual, expected) test_check_real(HERE, #actual, actual, expected, 0)
#define CHECK_NEAR(actual, expected, relative) test_check_real(HERE, #actual, actual, expected, relative)
#define CHECK_STRING(actual, expected) test_check_string(HERE, #actual, actual, expected)
#define CHECK_CONTAINS(text, part) test_check_contains(HERE, #text, text, part)
/* Compares the bytes of two arrays, and shows the first item that differs. */
#define CHECK_ITEMS(actual, expected, count, item_bytes) \
    test_check_items(HERE, #actual, actual, expected, count, item_bytes)

TEST_PRINTF(1) _Noreturn void test_skip(const char *reason, ...);
/* Skips unless PATH has it. */
void test_need_program(const char *name);
/* Replaces this thread's note, which a failure shows: say which round of a loop is running. */
TEST_PRINTF(1) void test_note(const char *format, ...);

/* "cpu" (the default), "standin" or "cuda": from --device, else from WARPFOLD_TEST_DEVICE. */
const char *test_device(void);
bool test_device_is(const char *device);
/* Whether --full asks for what otherwise takes the CPU or the stand-in too long. */
bool test_is_full(void);

/* The rest is for the test's own thread. Clean-ups run, latest first, however the test ends. */
void test_defer(void (*clean_up)(void *), void *argument);
/* For loops: test_unwind runs the clean-ups deferred since the mark. */
int test_mark(void);
void test_unwind(int mark);
/* These three defer their own release. The memory is zeroed and aligned to 128 bytes; the directory is empty. */
void *test_alloc(size_t bytes);
TEST_PRINTF(1) char *test_format(const char *format, ...);
const char *test_directory(void);

/* Seeded from the test's name, so a test draws the same numbers alone as among others. */
uint64_t random_bits(void);
int64_t random_below(int64_t bound);
void *random_bytes(size_t bytes); /* from test_alloc */
void random_seed(uint64_t seed);

/* ---- What the macros and the fixture use ---- */

typedef struct test_place {
    const char *file;
    int line;
} test_place;

typedef struct test_case {
    const char *file, *name;
    void (*body)(void);
    struct test_case *next;
} test_case;

void test_register(test_case *entry);
void test_before_each(void (*prepare)(void));
TEST_PRINTF(2) _Noreturn void test_fail(test_place place, const char *format, ...);
void test_check_int(test_place place, const char *what, int64_t actual, int64_t expected);
void test_check_real(test_place place, const char *what, double actual, double expected, double relative);
void test_check_string(test_place place, const char *what, const char *actual, const char *expected);
void test_check_contains(test_place place, const char *what, const char *text, const char *part);
void test_check_items(test_place place, const char *what, const void *actual, const void *expected, int64_t count,
                      size_t item_bytes);
