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
    SLOTS = MULTIPROCESSORS * RESIDENT_BLOCKS,
    MAX_BULK_LOADS = 256, /* of one block */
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

typedef struct bulk_load {
    const void *barrier, *from;
    void *to;
    unsigned bytes; /* 0 once they have landed */
} bulk_load;

typedef struct block {
    unsigned index, unfinished, pace;
    unsigned pauses; /* since any block last made progress */
    char *shared;
    barrier barrier;
    warp warps[MAX_THREADS / WARP];
    unsigned ready[MAX_THREADS], ready_count; /* the running thread is not among them */
    bulk_load loads[MAX_BULK_LOADS];
    int load_count;
    fiber fibers[MAX_THREADS];
} block;

static const grid *launch;
static block slots[SLOTS], *running;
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
    for (int slot = 0; slot < SLOTS; slot++)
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
    for (int slot = 0; slot < SLOTS; slot++)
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

/* The load that uses `word` as its barrier, or else the first free one. */
static bulk_load *find_load(const void *word) {
    bulk_load *load = running->loads;
    while (load < running->loads + running->load_count && load->barrier != word)
        load++;
    return load;
}

static void bulk_load_start(void *word, void *shared, const void *global, unsigned bytes) {
    check_bulk(shared, bytes);
    check_bulk(global, bytes);
    check_shared(shared, bytes);
    check_shared(word, sizeof(uint64_t));
    bulk_load *load = find_load(word);
    if (load == running->loads + MAX_BULK_LOADS)
        fault("too many bulk loads for the stand-in");
    if (load == running->loads + running->load_count)
        running->load_count++;
    else if (load->bytes)
        fault("a bulk load reuses the barrier of one in flight");
    *load = (bulk_load){word, global, shared, bytes};
    memset(shared, GARBAGE, bytes);
    yield();
}

static void bulk_load_wait(void *word) {
    bulk_load *load = find_load(word);
    if (load == running->loads + running->load_count)
        fault("waiting for a bulk load that has not started");
    yield();
    memcpy(load->to, load->from, load->bytes);
    load->bytes = 0;
}

static void bulk_store(void *global, const void *shared, unsigned bytes) {
    check_bulk(shared, bytes);
    check_bulk(global, bytes);
    check_shared(shared, bytes);
    yield();
    memcpy(global, shared, bytes);
}

static void finish_block(void) {
    for (int i = 0; i < running->load_count; i++)
        if (running->loads[i].bytes)
            fault("the block ends with a bulk load in flight");
    note_progress();
}

static void run_thread(void) {
    launch->kernel->run(&machine, launch->parameters[0], launch->parameters[1]);
    if (--running->unfinished == 0)
        finish_block();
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
    slot->load_count = 0;
    slot->barrier = (barrier){0};
    memset(slot->shared, GARBAGE, launch->shared_bytes);
    for (unsigned thread = 0; thread < launch->threads; thread++) {
        slot->warps[thread / WARP].barrier = (barrier){0};
        slot->ready[thread] = thread;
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
        block *slot = &slots[random_below(SLOTS)];
        if (slot->unfinished) {
            take_turn(slot);
            finished += !slot->unfinished;
        } else if (started < launch->blocks) {
            start_block(slot, order[started++]);
        }
    }
    free(order);
}

bool run_grid(const grid *launched) {
    if (!random_state)
        random_state = (uint64_t)setting("STANDIN_SEED", 0) + 1;
    launch = launched;
    faulted = false;
    machine = (wf_standin_machine){.blocks = launch->blocks,
                                   .yield = yield,
                                   .publish = publish,
                                   .pause = pause_thread,
                                   .sync_block = sync_block,
                                   .exchange = exchange,
                                   .bulk_load_start = bulk_load_start,
                                   .bulk_load_wait = bulk_load_wait,
                                   .bulk_store = bulk_store,
                                   .check_bulk = check_bulk,
                                   .fault = fault};
    for (block *slot = slots; slot < slots + SLOTS; slot++) {
        slot->unfinished = 0;
        if (posix_memalign((void **)&slot->shared, 128, launch->shared_bytes) != 0)
            abort();
    }
    run_blocks();
    for (block *slot = slots; slot < slots + SLOTS; slot++)
        free(slot->shared);
    return !faulted;
}
