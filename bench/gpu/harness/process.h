#pragma once
#include "harness/support.h"
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

/* Runs `work` in a child process, and tells whether it returned true. The caller must not have started CUDA. */
template <class Work> bool succeeds_in_child(Work work) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        bool succeeded = false;
        try {
            succeeded = work();
        } catch (const std::exception &failure) {
            fprintf(stderr, "%s\n", failure.what());
        }
        fflush(stdout);
        _exit(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        perror("running a child process");
        exit(EXIT_FAILURE);
    }
    if (WIFSIGNALED(status))
        fprintf(stderr, "the measuring process was ended: %s\n", strsignal(WTERMSIG(status)));
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
}

inline void exit_without_gpu() {
    bool found = succeeds_in_child([] {
        int count;
        check(cudaGetDeviceCount(&count), "looking for a GPU");
        return count > 0;
    });
    if (!found)
        exit(EXIT_NO_GPU);
}
