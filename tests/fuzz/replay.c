/* Gives a target its seeds, without libFuzzer. */
#include "fuzz.h"
#include "test.h"

#include <glob.h>

static void free_paths(void *paths) {
    globfree(paths);
}

static void replay(const char *path) {
    FILE *file = fopen(path, "re");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    const long size = ftell(file);
    CHECK(size >= 0 && fseek(file, 0, SEEK_SET) == 0);
    uint8_t *data = test_alloc(size);
    CHECK_INT(fread(data, 1, size, file), size);
    fclose(file);
    LLVMFuzzerTestOneInput(data, size);
}

TEST(seeds) {
    glob_t *paths = test_alloc(sizeof *paths);
    CHECK_INT(glob(SEEDS, 0, NULL, paths), 0);
    test_defer(free_paths, paths);
    for (size_t i = 0; i < paths->gl_pathc; i++) {
        puts(paths->gl_pathv[i]);
        fflush(stdout);
        replay(paths->gl_pathv[i]);
    }
}
