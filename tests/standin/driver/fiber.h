/* Fibers that switch without a system call. */
#pragma once

typedef struct fiber {
    void *saved; /* the stack pointer, while another fiber runs */
    char *stack;
} fiber;

/* Makes the next switch to `started` call `entry`, which must not return. The stack is kept for later starts. */
void fiber_start(fiber *started, void (*entry)(void));
/* `from` may be a zeroed fiber, which then stands for the calling thread. */
void fiber_switch(fiber *from, const fiber *to);
