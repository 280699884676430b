/* Runs a grid: each thread is a fiber, and several blocks are resident at once. A random block runs for a random while,
 * passing from one random thread to the next wherever the kernel lets others see or wait for something. */
#include "driver.h"
#include "fiber.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WARP = 32,
    MOST_SLOTS = MULTIPROCESSORS * MOST_RESIDENT_BLOCKS,
    MAX_ASYNC_LOADS = 1 << 16, /* of one block */
    FRUITLESS_PAUSES = 20000
};

typedef struct barrier {
    unsigned arrived, rounds;
    wf_standin_site site;
} barrier;

typedef struct warp {
    barrier barrier;
    unsigned words[2][WARP]; /* by the round's parity, as a lane can be one exchange ahead of another */
} warp;

typedef struct async_load {
    const void *from;
    void *to;
    unsigned bytes;
    int earlier; /* the thread's previous load, counted from 1 */
} async_load;

typedef struct block {
    unsigned index, unfinished, pace;
    unsigned pauses; /* since any block last made progress */
    char *shared;
    barrier barrier;
    warp warps[MAX_THREADS / WARP];
    unsigned ready[MAX_THREADS], ready_count; /* the running thread is not among them */
    async_load loads[MAX_ASYNC_LOADS];
    int load_count, loads_landed, latest_load[MAX_THREADS]; /* 0 for a thread with none in flight */
    fiber fibers[MAX_THREADS];
} block;

static const grid *launch;
static block slots[MOST_SLOTS], *running;
static int slot_count;
static unsigned switches_left; /* before another block gets its turn */
static fiber scheduler;
static bool faulted;
static uint64_t random_state;
static wf_standin_machine machine;

static unsigned random_below(unsigned bound) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((random_state >> 32) * bound >> 32);
}

/* ---- On a fiber ---- */

static fiber *choose_thread(void) {
    unsigned *chosen = &running->ready[random_below(running->ready_count)];
    machine.thread = *chosen;
    *chosen = running->ready[--running->ready_count];
    return &running->fibers[machine.thread];
}

/* Returns when someone has made this thread ready, and its turn has come. */
static void suspend(void) {
    fiber *self = &running->fibers[machine.thread];
    const fiber *next = running->ready_count && switches_left-- ? choose_thread() : &scheduler;
    if (next != self)
        fiber_switch(self, next);
}

WFI_PRINTF(1) static void fault(const char *format, ...) {
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    fprintf(stderr, "stand-in: %s, block %u, thread %u: %s\n", launch->name, machine.block, machine.thread, reason);
    faulted = true;
    fiber_switch(&running->fibers[machine.thread], &scheduler);
}

static void note_progress(void) {
    for (int slot = 0; slot < slot_count; slot++)
        slots[slot].pauses = 0;
}

static void yield(void) {
    running->ready[running->ready_count++] = machine.thread;
    suspend();
}

static void publish(void) {
    yield();
    note_progress();
}

static void pause_thread(void) {
    running->pauses++;
    bool stuck = true;
    for (int slot = 0; slot < slot_count; slot++)
        stuck &= !slots[slot].unfinished || slots[slot].pauses > FRUITLESS_PAUSES;
    if (stuck)
        fault("deadlock: every resident block is polling");
    switches_left = 0;
    yield();
}

/* Waits for the `count` threads from `first` on. */
static void meet(barrier *at, wf_standin_site site, unsigned first, unsigned count) {
    if (at->arrived && (at->site.line != site.line || at->site.file != site.file))
        fault("divergent barrier: at %s:%d, while others wait at %s:%d", site.file, site.line, at->site.file,
              at->site.line);
    at->site = site;
    if (++at->arrived == count) {
        at->arrived = 0;
        at->rounds++;
        for (unsigned thread = first; thread < first + count; thread++)
            running->ready[running->ready_count++] = thread;
    }
    if (!running->ready_count)
        fault("deadlock: the threads at %s:%d wait for others that have left or wait elsewhere", site.file, site.line);
    suspend();
}

static void sync_block(wf_standin_site site) {
    meet(&running->barrier, site, 0, launch->threads);
}

static const unsigned *exchange(wf_standin_site site, unsigned word) {
    warp *own = &running->warps[machine.thread / WARP];
    unsigned *words = own->words[own->barrier.rounds % 2];
    words[machine.thread % WARP] = word;
    meet(&own->barrier, site, machine.thread / WARP * WARP, WARP);
    return words;
}

static void check_bulk(const void *address, unsigned bytes) {
    if ((uintptr_t)address % 16 || bytes % 16 || !bytes)
        fault("misaligned bulk access of %u bytes at %p", bytes, address);
}

static void check_shared(const void *address, unsigned bytes) {
    const uintptr_t offset = (uintptr_t)address - (uintptr_t)running->shared;
    if (offset > launch->shared_bytes || bytes > launch->shared_bytes - offset)
        fault("%u bytes at %p are not in shared memory", bytes, address);
}

static void start_async_load(void *shared, const void *global, unsigned bytes) {
    if (((uintptr_t)shared | (uintptr_t)global) % bytes)
        fault("misaligned copy of %u bytes from %p to %p", bytes, global, shared);
    check_shared(shared, bytes);
    if (running->load_count == MAX_ASYNC_LOADS)
        fault("too many asynchronous loads for the stand-in");
    int *latest = &running->latest_load[machine.thread];
    running->loads[running->load_count++] = (async_load){global, shared, bytes, *latest};
    *latest = running->load_count;
    memset(shared, GARBAGE, bytes);
}

static void await_async_loads(void) {
    yield();
    for (int *latest = &running->latest_load[machine.thread]; *latest;) {
        const async_load *load = &running->loads[*latest - 1];
        memcpy(load->to, load->from, load->bytes);
        *latest = load->earlier;
        if (++running->loads_landed == running->load_count)
            running->load_count = running->loads_landed = 0;
    }
}

static void bulk_store(void *global, const void *shared, unsigned bytes) {
    check_bulk(shared, bytes);
    check_bulk(global, bytes);
    check_shared(shared, bytes);
    yield();
    memcpy(global, shared, bytes);
}

static void run_thread(void) {
    launch->kernel->run(&machine, launch->parameters[0], launch->parameters[1]);
    if (running->latest_load[machine.thread])
        fault("the thread ends with a load in flight");
    if (--running->unfinished == 0)
        note_progress();
    else if (!running->ready_count)
        fault("deadlock: the thread leaves while others wait for it at a barrier");
    suspend();
}

/* ---- On the launching thread ---- */

static void start_block(block *slot, unsigned index) {
    slot->index = index;
    slot->unfinished = slot->ready_count = launch->threads;
    slot->pace = 16U << random_below(8);
    slot->pauses = 0;
    slot->load_count = slot->loads_landed = 0;
    slot->barrier = (barrier){0};
    memset(slot->shared, GARBAGE, launch->shared_bytes);
    for (unsigned thread = 0; thread < launch->threads; thread++) {
        slot->warps[thread / WARP].barrier = (barrier){0};
        slot->ready[thread] = thread;
        slot->latest_load[thread] = 0;
        fiber_start(&slot->fibers[thread], run_thread);
    }
}

static void take_turn(block *slot) {
    running = slot;
    machine.block = slot->index;
    machine.shared = slot->shared;
    switches_left = random_below(slot->pace);
    fiber_switch(&scheduler, choose_thread());
}

static unsigned *shuffled_blocks(void) {
    unsigned *order = must_allocate(launch->blocks * sizeof *order);
    for (unsigned i = 0; i < launch->blocks; i++) {
        const unsigned other = random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

static void run_blocks(void) {
    unsigned *order = shuffled_blocks();
    for (unsigned started = 0, finished = 0; finished < launch->blocks && !faulted;) {
        block *slot = &slots[random_below((unsigned)slot_count)];
        if (slot->unfinished) {
            take_turn(slot);
            finished += !slot->unfinished;
        } else if (started < launch->blocks) {
            start_block(slot, order[started++]);
        }
    }
    free(order);
}

int resident_blocks(void) {
    const int wanted = setting("STANDIN_RESIDENT_BLOCKS", 2);
    return wanted < 1 ? 1 : wanted < MOST_RESIDENT_BLOCKS ? wanted : MOST_RESIDENT_BLOCKS;
}

bool run_grid(const grid *launched) {
    if (!random_state)
        random_state = (uint64_t)setting("STANDIN_SEED", 0) + 1;
    launch = launched;
    slot_count = MULTIPROCESSORS * resident_blocks();
    faulted = false;
    machine = (wf_standin_machine){.blocks = launch->blocks,
                                   .yield = yield,
                                   .publish = publish,
                                   .pause = pause_thread,
                                   .sync_block = sync_block,
                                   .exchange = exchange,
                                   .async_load = start_async_load,
                                   .async_wait = await_async_loads,
                                   .bulk_store = bulk_store,
                                   .check_bulk = check_bulk,
                                   .fault = fault};
    for (block *slot = slots; slot < slots + slot_count; slot++) {
        slot->unfinished = 0;
        if (posix_memalign((void **)&slot->shared, 128, launch->shared_bytes) != 0)
            abort();
    }
    run_blocks();
    for (block *slot = slots; slot < slots + slot_count; slot++)
        free(slot->shared);
    return !faulted;
}
