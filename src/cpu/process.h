/* Running another program from inside someone's process: no shell, no fork, and no change to signals. */
#pragma once
#include "support/error.h"

#include <limits.h>
#include <stdbool.h>

/* Searches PATH, unless `name` has a slash. The result always has one. */
bool wfi_find_program(const char *name, char path[PATH_MAX]);

/* Runs the program at `arguments[0]` in the C locale, reading one file and writing all that it prints to another.
 * `ending` is as from waitpid, or 0 if the process ignores SIGCHLD or reaps children itself. */
wf_status wfi_run_program(const char *const *arguments, const char *input, const char *output, int *ending);
