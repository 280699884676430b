/* What a test owns until it ends. */
#include "test.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEFERRED = 1 << 16, ALIGNMENT = 128, OPEN_DIRECTORIES = 16 };

static struct {
    void (*clean_up)(void *);
    void *argument;
} deferred[MAX_DEFERRED];
static int deferred_count;

void test_defer(void (*clean_up)(void *), void *argument) {
    CHECK(deferred_count < MAX_DEFERRED);
    deferred[deferred_count].clean_up = clean_up;
    deferred[deferred_count++].argument = argument;
}

int test_mark(void) {
    return deferred_count;
}

void test_unwind(int mark) {
    while (deferred_count > mark) {
        deferred_count--; /* first, since a clean-up may fail a check */
        deferred[deferred_count].clean_up(deferred[deferred_count].argument);
    }
}

void *test_alloc(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, ALIGNMENT, bytes ? bytes : 1) != 0)
        FAIL("no host memory for %zu bytes", bytes);
    test_defer(free, memory);
    return memset(memory, 0, bytes);
}

char *test_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    CHECK(length >= 0);
    test_defer(free, text);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_tree(void *path) {
    nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}

const char *test_directory(void) {
    const char *parent = getenv("TMPDIR");
    char *path = test_format("%s/warpfold-test-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(path))
        FAIL("cannot create %s: %m", path);
    test_defer(remove_tree, path);
    return path;
}
