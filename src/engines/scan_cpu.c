/* The scan engine on the CPU: one pass over memory. Threads draw tiles by ticket and hand one carry along in the tiles'
 * order, so a tile's prefix is the left fold of the totals before it, whoever computes it. Each thread's tile lies on
 * its stack, so there is no scratch. Of the shape it uses `tile`. */
#include "cpu/module.h"
#include "cpu/pool.h"
#include "engines/cpu_launch.h"
#include "support/log.h"
#include "support/numbers.h"

#include <alloca.h>
#include <stdatomic.h>
#include <time.h>

enum { TILE_BYTES = 64 << 10, TURN_BYTES = 1 << 10, BLOCK_ITEMS = 16 };

/* The kernel's wf_scan_kernel. */
typedef struct scan_kernel {
    size_t buffer_bytes;
    void (*exchange)(const void *state, void *buffer, int64_t old_begin, size_t old_count, int64_t new_begin,
                     size_t new_count, bool large);
    void (*link)(const void *state, void *buffer, int64_t begin, size_t count, void *carry);
} scan_kernel;

typedef struct scan_job {
    const wfi_run *run;
    int64_t tiles;
    _Alignas(WFI_CACHE_LINE) _Atomic int64_t next_ticket;
    _Alignas(WFI_CACHE_LINE) _Atomic int64_t turn; /* the tile whose prefix is in `carry` */
    _Alignas(WF_MAX_ALIGNMENT) char carry[WF_MAX_ACCUMULATOR_BYTES];
} scan_job;

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    (void)target;
    shape->tile = wfi_floor_power_of_two(TILE_BYTES / workload->item_bytes);
    wfi_cpu_define_block(workload, BLOCK_ITEMS, defines);
    const int turn = (int)wfi_max(wfi_floor_power_of_two(TURN_BYTES / workload->item_bytes), BLOCK_ITEMS);
    wfi_text_addf(defines, "#define WF_TILE %d\n#define WF_TURN %d\n", shape->tile, turn);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    return wfi_module_symbol(program->module, "wf_scan_kernel", &program->entry);
}

static void nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

/* Waits for the turn of `tile`, which was drawn at the time `drawn`, or gives its ticket back and returns false.
 *
 * A wait longer than the tile took means that an earlier tile's thread has lost its processor. A thread that slept on
 * its ticket would hold that one up in return, and on a busy machine the scan would advance by one tile a time slice.
 * Only the latest ticket can go back, so the waiters leave from last to first. Their tiles have written nothing yet. */
static bool await_turn(scan_job *job, int64_t tile, double drawn) {
    const double filled = wfi_milliseconds();
    for (wfi_spin spin = {0}; job->turn != tile && wfi_keep_spinning(&spin);)
        continue;
    for (int64_t turn; (turn = job->turn) != tile; nap()) {
        int64_t after = tile + 1;
        if (wfi_milliseconds() - filled > filled - drawn &&
            atomic_compare_exchange_strong(&job->next_ticket, &after, tile)) {
            while (job->turn == turn)
                nap();
            return false;
        }
    }
    return true;
}

/* `tiles` if none is left. The counter never passes that, so that the last ticket can go back too. */
static int64_t draw_ticket(scan_job *job) {
    int64_t ticket = atomic_load_explicit(&job->next_ticket, memory_order_relaxed);
    while (ticket < job->tiles && !atomic_compare_exchange_weak(&job->next_ticket, &ticket, ticket + 1))
        continue;
    return ticket;
}

static void scan_tiles(void *argument) {
    scan_job *job = argument;
    const wfi_run *run = job->run;
    const scan_kernel *kernel = run->program->entry;
    const int64_t tile_items = run->program->shape.tile;
    const bool large = wfi_cpu_output_is_large(run);
    char *buffer = alloca(kernel->buffer_bytes + WF_MAX_ALIGNMENT);
    buffer += -(uintptr_t)buffer % WF_MAX_ALIGNMENT;

    int64_t held_begin = 0;
    size_t held_count = 0;
    for (;;) {
        const int64_t tile = draw_ticket(job), begin = tile * tile_items;
        const size_t count = (size_t)wfi_clamp(run->count.capacity - begin, 0, tile_items);
        const double drawn = tile && count ? wfi_milliseconds() : 0;
        kernel->exchange(run->state, buffer, held_begin, held_count, begin, count, large);
        if (!count)
            return;
        held_begin = begin;
        held_count = job->turn == tile || await_turn(job, tile, drawn) ? count : 0;
        if (held_count) {
            kernel->link(run->state, buffer, begin, count, job->carry);
            atomic_store_explicit(&job->turn, tile + 1, memory_order_release);
        }
    }
}

static wf_status run_scan(const wfi_run *run) {
    scan_job job; /* `carry` stays unset */
    job.run = run;
    job.tiles = wfi_divide_up(run->count.capacity, run->program->shape.tile);
    atomic_init(&job.next_ticket, 0);
    atomic_init(&job.turn, 0);
    const int threads = wfi_cpu_threads_for(run, job.tiles);
    wfi_cpu_log_launch(run, "wf_scan_kernel", job.tiles, threads, run->program->shape.tile);
    wfi_pool_share(threads, scan_tiles, &job);
    return WF_OK;
}

static const char *const files[] = {"cpu/arrays.h",      "cpu/stream.h", "cpu/combine.h",
                                    "cpu/vector_scan.h", "cpu/scan.c",   NULL};

const wfi_engine wfi_scan_cpu = {.files = files, .tune = tune, .bind = bind, .run = run_scan};
