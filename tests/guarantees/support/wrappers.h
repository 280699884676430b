/* The C library as the library's objects see it: the linker sends their calls through wrappers, which can fail them. */
#pragma once
#include <stdint.h>

typedef enum host_calls { NO_CALLS, ALLOCATIONS, SYSTEM_CALLS, THREAD_STARTS } host_calls;

/* Fails the nth call of that kind from now on, counted from 1. A system call fails with EIO, or if it waits, EINTR.
 * Once a thread has been refused, so are all later ones. */
void fail_host_call(host_calls kind, int nth);
/* Gives the name of the function that failed, or NULL. */
const char *stop_failing_host_calls(void);

/* Calls `function` before the next dlopen, on the thread that makes it. */
void before_next_dlopen(void (*function)(void));

/* What has been allocated less what has been freed. Only differences mean anything, and only while the test itself
 * neither takes nor releases memory. */
int64_t host_blocks(void);
int64_t host_bytes(void);
