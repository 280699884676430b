/* Threads draw tiles by ticket, fill them, and queue them to be linked in order. Whichever thread completes the head of
 * the queue links every tile that is ready: a thread that sleeps on a filled tile holds nobody up. */
#include "engines/cpu/shared/chain.h"

#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "support/numbers.h"

#include <alloca.h>
#include <stdatomic.h>
#include <time.h>

typedef struct filled_tile {
    _Alignas(WFI_CACHE_LINE) atomic_bool linked;
    void *buffer;
    int64_t begin;
    size_t count;
} filled_tile;

typedef struct chain_job {
    const wfi_run *run;
    const wfi_cpu_chain *chain;
    void *carry;
    int threads;
    _Alignas(WFI_CACHE_LINE) _Atomic int64_t next_ticket;
    _Alignas(WFI_CACHE_LINE) atomic_bool linking; /* guards `carry`, and changes to `turn` */
    _Atomic int64_t turn;                         /* the tile whose prefix is in `carry` */
    filled_tile *_Atomic queue[WFI_MAX_THREADS];  /* a ring of `threads`, since each has at most one tile unlinked */
} chain_job;

/* A thread that finds another linking can leave, because that one looks at the queue again after it lets go. */
static void link_ready_tiles(chain_job *job) {
    const wfi_chain_kernel *kernel = job->chain->kernel;
    while (job->queue[job->turn % job->threads] && !atomic_exchange(&job->linking, true)) {
        for (filled_tile *tile; (tile = atomic_exchange(&job->queue[job->turn % job->threads], NULL));) {
            kernel->link(job->run->state, tile->buffer, tile->begin, tile->count, job->carry);
            job->turn++;
            atomic_store_explicit(&tile->linked, true, memory_order_release);
        }
        job->linking = false;
    }
}

static void await_link(chain_job *job, int64_t ticket, filled_tile *tile) {
    job->queue[ticket % job->threads] = tile;
    link_ready_tiles(job);
    for (wfi_spin spin = {0}; !tile->linked && wfi_keep_spinning(&spin);)
        continue;
    while (!tile->linked)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

static void work_on_tiles(void *argument) {
    chain_job *job = argument;
    const wfi_run *run = job->run;
    const wfi_chain_kernel *kernel = job->chain->kernel;
    const int64_t tile_items = job->chain->tile_items;
    const bool large = wfi_cpu_output_is_large(run);
    char *buffer = alloca(kernel->buffer_bytes + WF_MAX_ALIGNMENT);
    buffer += -(uintptr_t)buffer % WF_MAX_ALIGNMENT;

    int64_t held_begin = 0;
    size_t held_count = 0;
    for (;;) {
        const int64_t ticket = atomic_fetch_add_explicit(&job->next_ticket, 1, memory_order_relaxed);
        const int64_t begin = ticket * tile_items;
        const size_t count = (size_t)wfi_clamp(run->count.capacity - begin, 0, tile_items);
        kernel->exchange(run->state, buffer, held_begin, held_count, begin, count, large);
        if (!count)
            return;
        if (job->threads == 1) /* a small call would feel the queue's atomics */
            kernel->link(run->state, buffer, begin, count, job->carry);
        else
            await_link(job, ticket, &(filled_tile){.buffer = buffer, .begin = begin, .count = count});
        held_begin = begin;
        held_count = count;
    }
}

wf_status wfi_cpu_bind_chain(const wfi_program *program, const char *name, wfi_cpu_chain *chain) {
    chain->kernel_name = name;
    return wfi_cpu_find_entry(program, name, &chain->kernel);
}

void wfi_cpu_run_chain(const wfi_run *run, const wfi_cpu_chain *chain, void *carry) {
    const int64_t tiles = wfi_divide_up(run->count.capacity, chain->tile_items);
    chain_job job; /* the unused part of the ring stays unset */
    job.run = run;
    job.chain = chain;
    job.carry = carry;
    job.threads = wfi_cpu_threads_for(run, tiles);
    atomic_init(&job.next_ticket, 0);
    atomic_init(&job.linking, false);
    atomic_init(&job.turn, 0);
    for (int i = 0; i < job.threads; i++)
        atomic_init(&job.queue[i], NULL);
    wfi_cpu_log_launch(run, chain->kernel_name, tiles, job.threads, chain->tile_items);
    wfi_pool_share(job.threads, work_on_tiles, &job);
}
