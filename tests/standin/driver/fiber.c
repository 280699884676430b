#include "fiber.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Unoptimised kernels hold many copies of an item, which may be 64 KiB. */
enum { STACK_BYTES = 4 << 20, GUARD_BYTES = 64 << 10 };

/* A switch pushes the registers that a call must preserve, and pops the other fiber's. Of a frame's FRAME_WORDS, the
 * one at RETURN_WORD is where to go on. */
#if defined(__x86_64__)
enum { FRAME_WORDS = 8, RETURN_WORD = 6 };
__asm__(".pushsection .text; .globl fiber_switch; .hidden fiber_switch; fiber_switch:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov (%rsi), %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret; .popsection");
#elif defined(__aarch64__)
enum { FRAME_WORDS = 20, RETURN_WORD = 1 };
__asm__(".pushsection .text; .balign 4; .globl fiber_switch; .hidden fiber_switch; fiber_switch:\n"
        "stp x29, x30, [sp, -160]!; stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]; stp x23, x24, [sp, 48]\n"
        "stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]\n"
        "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]\n"
        "mov x2, sp; str x2, [x0]; ldr x2, [x1]; mov sp, x2\n"
        "ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]\n"
        "ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]\n"
        "ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]; ldp x29, x30, [sp], 160\n"
        "ret; .popsection");
#else
#error "fibers need x86-64 or aarch64"
#endif

/* Gives the top. The tops are staggered, or they would all share a few sets of the cache. */
static char *new_stack(void) {
    static size_t made;
    char *base = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (base == MAP_FAILED || mprotect(base, GUARD_BYTES, PROT_NONE) != 0)
        abort();
    madvise(base, STACK_BYTES, MADV_NOHUGEPAGE);
    return base + STACK_BYTES - made++ % 1024 * 448;
}

void fiber_start(fiber *started, void (*entry)(void)) {
    if (!started->stack)
        started->stack = new_stack();
    void *frame[FRAME_WORDS] = {[RETURN_WORD] = (void *)entry};
    started->saved = memcpy(started->stack - sizeof frame, (const void *)frame, sizeof frame);
}
