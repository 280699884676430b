/* Files for tests. What these return lives until the test ends. */
#pragma once
#include "test.h"

#include <glob.h>

/* Ends with an extra NUL. `size` may be NULL. */
char *read_file(const char *path, size_t *size);
void write_file(const char *path, const void *bytes, size_t size);
/* An executable one, for the shell. */
void write_script(const char *path, const char *body);
bool file_exists(const char *path);
/* The paths in `directory` that match `pattern`, sorted. */
const glob_t *list_files(const char *directory, const char *pattern);
/* Sets the modification time back. */
void age_file(const char *path, int seconds);
/* Points the disk cache at an empty directory, and returns it. */
const char *use_fresh_cache(void);
