#include "cpu/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_program(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

bool wfi_find_program(const char *name, char path[PATH_MAX]) {
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path);
    const char *entry = getenv("PATH");
    if (!entry)
        entry = "/usr/bin:/bin";
    for (;;) {
        const int length = (int)strcspn(entry, ":");
        if (length && snprintf(path, PATH_MAX, "%.*s/%s", length, entry, name) < PATH_MAX && is_program(path))
            return true;
        if (!entry[length])
            return false;
        entry += length + 1;
    }
}

/* The strings are borrowed; free only the array. */
static char **environment_in_c_locale(void) {
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **variables = (char **)calloc(count + 2, sizeof *variables);
    if (!variables)
        return NULL;
    variables[kept++] = "LC_ALL=C";
    for (size_t k = 0; k < count; k++)
        if (strncmp(environ[k], "LC_ALL=", strlen("LC_ALL=")) != 0)
            variables[kept++] = environ[k];
    return variables;
}

/* Returns 0 or an errno value. A compiler that inherited an ignored SIGCHLD could not wait for its own passes. */
static int spawn(const char *const *arguments, char **variables, const char *input, const char *output, pid_t *child) {
    sigset_t none, child_signal;
    sigemptyset(&none);
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &child_signal);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input, O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    if (!error)
        error = posix_spawn(child, arguments[0], &actions, &attributes, (char *const *)arguments, variables);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

wf_status wfi_run_program(const char *const *arguments, const char *input, const char *output, int *ending) {
    char **variables = environment_in_c_locale();
    if (!variables)
        return wfi_out_of_memory();
    pid_t child = 0;
    const int error = spawn(arguments, variables, input, output, &child);
    free((void *)variables);
    if (error) {
        wfi_set_error("cannot run %s: %s", arguments[0], strerror(error));
        const bool not_a_program = error == ENOENT || error == ENOEXEC || error == EACCES;
        return not_a_program ? wfi_missing(WF_MISSING_CC, 0, "%s", wf_last_error()) : WF_ERROR_SYSTEM;
    }
    /* ECHILD, too, comes only once the child has ended. */
    *ending = 0;
    while (waitpid(child, ending, 0) < 0 && errno == EINTR)
        continue;
    return WF_OK;
}
