#include "files.h"

#include "fixture.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

char *read_file(const char *path, size_t *size) {
    struct stat about;
    FILE *file = fopen(path, "rb");
    CHECK(file && fstat(fileno(file), &about) == 0);
    char *bytes = test_alloc((size_t)about.st_size + 1);
    CHECK_INT(fread(bytes, 1, (size_t)about.st_size, file), about.st_size);
    fclose(file);
    if (size)
        *size = (size_t)about.st_size;
    return bytes;
}

void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    CHECK(file != NULL);
    CHECK_INT(fwrite(bytes, 1, size, file), size);
    CHECK_INT(fclose(file), 0);
}

void write_script(const char *path, const char *body) {
    const char *text = test_format("#!/bin/sh\n%s\n", body);
    write_file(path, text, strlen(text));
    CHECK_INT(chmod(path, 0700), 0);
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

static void free_list(void *list) {
    globfree(list);
}

const glob_t *list_files(const char *directory, const char *pattern) {
    glob_t *list = test_alloc(sizeof *list);
    const int status = glob(test_format("%s/%s", directory, pattern), 0, NULL, list);
    CHECK(status == 0 || status == GLOB_NOMATCH);
    test_defer(free_list, list);
    return list;
}

void age_file(const char *path, int seconds) {
    const time_t then = time(NULL) - seconds;
    CHECK_INT(utime(path, &(struct utimbuf){then, then}), 0);
}

const char *use_fresh_cache(void) {
    const char *directory = test_directory();
    test_set(WF_SETTING_CACHE_DIR, directory);
    return directory;
}
