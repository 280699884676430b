/* CMakeLists.txt finds the functions to wrap in this file. */
#include "wrappers.h"

#include <dirent.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>

static _Atomic host_calls failing;
static atomic_int calls_left;
static const char *_Atomic failed;
static void (*_Atomic dlopen_listener)(void);
static _Atomic int64_t blocks, bytes;

void fail_host_call(host_calls kind, int nth) {
    failed = NULL;
    calls_left = nth;
    failing = kind;
}

const char *stop_failing_host_calls(void) {
    failing = NO_CALLS;
    return failed;
}

void before_next_dlopen(void (*function)(void)) {
    dlopen_listener = function;
}

int64_t host_blocks(void) {
    return blocks;
}

int64_t host_bytes(void) {
    return bytes;
}

/* Relaxed, here and in the counts, so that wrappers hide no race from ThreadSanitizer. */
static bool fails(host_calls kind, const char *function, int error) {
    if (atomic_load_explicit(&failing, memory_order_relaxed) != kind)
        return false;
    const int left = --calls_left;
    if (left > 0 || (left < 0 && kind != THREAD_STARTS))
        return false;
    failed = function;
    errno = error;
    return true;
}

#define WRAP(result, name, parameters) \
    result __real_##name parameters;   \
    result __wrap_##name parameters

/* ---- Memory ---- */

static void *count(void *block, int sign) {
    if (block) {
        atomic_fetch_add_explicit(&blocks, sign, memory_order_relaxed);
        atomic_fetch_add_explicit(&bytes, sign * (int64_t)malloc_usable_size(block), memory_order_relaxed);
    }
    return block;
}

WRAP(void *, malloc, (size_t size)) {
    return fails(ALLOCATIONS, "malloc", ENOMEM) ? NULL : count(__real_malloc(size), 1);
}

WRAP(void *, calloc, (size_t items, size_t size)) {
    return fails(ALLOCATIONS, "calloc", ENOMEM) ? NULL : count(__real_calloc(items, size), 1);
}

WRAP(void *, realloc, (void *block, size_t size)) {
    return fails(ALLOCATIONS, "realloc", ENOMEM) ? NULL : count(__real_realloc(count(block, -1), size), 1);
}

WRAP(char *, strdup, (const char *text)) {
    return fails(ALLOCATIONS, "strdup", ENOMEM) ? NULL : count(__real_strdup(text), 1);
}

WRAP(int, posix_memalign, (void **block, size_t alignment, size_t size)) {
    const int error =
        fails(ALLOCATIONS, "posix_memalign", ENOMEM) ? ENOMEM : __real_posix_memalign(block, alignment, size);
    if (!error)
        count(*block, 1);
    return error;
}

WRAP(void, free, (void *block)) {
    __real_free(count(block, -1));
}

/* ---- The system ---- */

WRAP(int, scandirat, (int at, const char *path, struct dirent ***names, void *filter, void *order)) {
    const int found = fails(SYSTEM_CALLS, "scandirat", EIO) ? -1 : __real_scandirat(at, path, names, filter, order);
    for (int i = 0; i < found; i++)
        count((*names)[i], 1);
    if (found >= 0)
        count((void *)*names, 1);
    return found;
}

/* The real one is asked for what is no library, so that dlerror has something to say. */
WRAP(void *, dlopen, (const char *path, int flags)) {
    void (*listener)(void) = atomic_exchange_explicit(&dlopen_listener, NULL, memory_order_relaxed);
    if (listener)
        listener();
    return __real_dlopen(fails(SYSTEM_CALLS, "dlopen", EIO) ? "/dev/null" : path, flags);
}

WRAP(pid_t, waitpid, (pid_t child, int *status, int options)) {
    return fails(SYSTEM_CALLS, "waitpid", EINTR) ? -1 : __real_waitpid(child, status, options);
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)) {
    return fails(THREAD_STARTS, "pthread_create", EAGAIN) ? EAGAIN
                                                          : __real_pthread_create(thread, attributes, run, argument);
}

#define WRAP_PLAIN(result, name, parameters, arguments, failure)                      \
    WRAP(result, name, parameters) {                                                  \
        return fails(SYSTEM_CALLS, #name, EIO) ? (failure) : __real_##name arguments; \
    }

/* The callers of the first two pass the mode as a variable argument, which on x86-64 and aarch64 comes to the same. */
// clang-format off
WRAP_PLAIN(int, open, (const char *path, int flags, mode_t mode), (path, flags, mode), -1)
WRAP_PLAIN(int, openat, (int at, const char *path, int flags, mode_t mode), (at, path, flags, mode), -1)
WRAP_PLAIN(ssize_t, read, (int file, void *to, size_t size), (file, to, size), -1)
WRAP_PLAIN(ssize_t, write, (int file, const void *from, size_t size), (file, from, size), -1)
WRAP_PLAIN(ssize_t, writev, (int file, const struct iovec *parts, int size), (file, parts, size), -1)
WRAP_PLAIN(off_t, lseek, (int file, off_t offset, int whence), (file, offset, whence), -1)
WRAP_PLAIN(int, ftruncate, (int file, off_t size), (file, size), -1)
WRAP_PLAIN(int, futimens, (int file, const struct timespec *times), (file, times), -1)
WRAP_PLAIN(int, stat, (const char *path, struct stat *about), (path, about), -1)
WRAP_PLAIN(int, fstat, (int file, struct stat *about), (file, about), -1)
WRAP_PLAIN(int, fstatat, (int at, const char *path, struct stat *about, int flags), (at, path, about, flags), -1)
WRAP_PLAIN(int, access, (const char *path, int mode), (path, mode), -1)
WRAP_PLAIN(char *, realpath, (const char *path, char *resolved), (path, resolved), NULL)
WRAP_PLAIN(int, mkdir, (const char *path, mode_t mode), (path, mode), -1)
WRAP_PLAIN(char *, mkdtemp, (char *path), (path), NULL)
WRAP_PLAIN(int, renameat, (int at, const char *path, int to, const char *name), (at, path, to, name), -1)
WRAP_PLAIN(FILE *, fopen, (const char *path, const char *mode), (path, mode), NULL)
WRAP_PLAIN(int, memfd_create, (const char *name, unsigned flags), (name, flags), -1)
WRAP_PLAIN(void *, dlsym, (void *library, const char *name), (library, name), NULL)
WRAP_PLAIN(int, sched_getaffinity, (pid_t process, size_t size, cpu_set_t *mask), (process, size, mask), -1)
WRAP_PLAIN(int, posix_spawn_file_actions_addopen, (void *actions, int file, const char *path, int flags, mode_t mode),
           (actions, file, path, flags, mode), EIO)
WRAP_PLAIN(int, posix_spawn_file_actions_adddup2, (void *actions, int file, int copy), (actions, file, copy), EIO)
WRAP_PLAIN(int, posix_spawn, (pid_t *child, const char *path, const void *actions, const void *attributes, char **words,
                              char **variables), (child, path, actions, attributes, words, variables), EIO)
// clang-format on
