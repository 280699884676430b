#include "process.h"

#include "files.h"
#include "fixture.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 32 };

static const char *output_path(process running, int descriptor) {
    return test_format("%s/%d", running.directory, descriptor);
}

process start_process(const char *const *words) {
    const char *command[MAX_WORDS] = {"env", "WARPFOLD_DEBUG=", test_format("WARPFOLD_DEVICE=%s", test_context_name())};
    for (int count = 3; *words; count++) {
        CHECK(count < MAX_WORDS - 1);
        command[count] = *words++;
    }
    process running = {.directory = test_directory()};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&actions, descriptor, output_path(running, descriptor), O_WRONLY | O_CREAT,
                                         0600);
    const int error = posix_spawnp(&running.id, command[0], &actions, NULL, (char **)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    CHECK_INT(error, 0);
    return running;
}

int wait_for(pid_t child) {
    int status;
    CHECK(child > 0);
    CHECK_INT(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

outcome finish_process(process running) {
    const int status = wait_for(running.id);
    return (outcome){status, read_file(output_path(running, STDOUT_FILENO), NULL),
                     read_file(output_path(running, STDERR_FILENO), NULL)};
}

const char *built(const char *name) {
    char self[PATH_MAX];
    CHECK(realpath("/proc/self/exe", self) != NULL);
    return test_format("%s/../../%s", dirname(self), name);
}

const char *check_prints(test_place place, outcome result, const char *out) {
    if (result.status != 0)
        test_fail(place, "the program ended with status %d: %s%s", result.status, result.out, result.err);
    test_check_string(place, "the output", result.out, out);
    return result.err;
}

int count_lines(const char *text, const char *prefix) {
    int count = 0;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        count += strncmp(text, prefix, strlen(prefix)) == 0;
    return count;
}
