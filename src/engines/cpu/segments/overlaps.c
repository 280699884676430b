/* The search for overlaps on the CPU, in the same steps as on the GPU. The kernel only reads the intervals. */
#include "engines/overlaps.h"
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "support/numbers.h"

#include <stdatomic.h>
#include <string.h>

enum { TASK_INTERVALS = 16384, WORD_BITS = 64 };

/* The kernel's wf_interval_kernel. */
typedef struct interval_kernel {
    wf_interval_reader *read;
    wf_interval (*last_in_order)(wf_intervals all, int64_t first, int64_t last);
} interval_kernel;

typedef struct search {
    interval_kernel kernel;
    wf_intervals all;
    int64_t count;
    int most_threads;
    wf_filing filing;
    uint64_t *bitmap;
    atomic_bool is_unordered;
    atomic_uint_fast64_t levels;
    atomic_int_fast64_t found; /* an interval that overlaps another, or -1 */
} search;

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    return wfi_cpu_find_entry(program, "wf_interval_kernel", &program->overlap_entry);
}

static size_t scratch_bytes(const wfi_run *run) {
    return (size_t)wf_filing_bytes(wfi_interval_count(run)->capacity);
}

static void check_order(void *argument, int64_t task) {
    search *self = argument;
    const int64_t first = task * TASK_INTERVALS, end = wfi_min(first + TASK_INTERVALS, self->count);
    if (self->kernel.last_in_order(self->all, wfi_max(first - 1, 0), end - 1).end < 0)
        self->is_unordered = true;
}

static void file(void *argument, int64_t task) {
    search *self = argument;
    const wf_filing *filing = &self->filing;
    uint64_t levels = 0;
    for (int64_t k = task * TASK_INTERVALS; k < wfi_min((task + 1) * TASK_INTERVALS, filing->size); k++) {
        const wf_interval own = self->kernel.read(self->all, filing->first + k);
        if (own.begin == own.end)
            continue;
        const int level = wf_level_of(own);
        const uint32_t next =
            __atomic_exchange_n(wf_head_of(filing, level, own.begin >> level), (uint32_t)k + 1, __ATOMIC_RELAXED);
        filing->links[k] = next;
        levels |= (uint64_t)1 << level;
        if (next && wf_overlap(own, self->kernel.read(self->all, filing->first + next - 1))) {
            self->found = filing->first + k;
            return;
        }
    }
    self->levels |= levels;
}

static void look(void *argument, int64_t task) {
    search *self = argument;
    const uint64_t levels = self->levels;
    for (int64_t r = task * TASK_INTERVALS; r < wfi_min((task + 1) * TASK_INTERVALS, self->count) && self->found < 0;
         r++) {
        const wf_interval own = self->kernel.read(self->all, r);
        if (own.begin < own.end && wf_meets_filed(&self->filing, levels, r, own, self->kernel.read, self->all))
            self->found = r;
    }
}

/* Sets a bit for each position, and finds an overlap where one was set already. */
static void mark(void *argument, int64_t task) {
    search *self = argument;
    for (int64_t r = task * TASK_INTERVALS; r < wfi_min((task + 1) * TASK_INTERVALS, self->count); r++) {
        const wf_interval own = self->kernel.read(self->all, r);
        for (int64_t at = own.begin, bits; at < own.end; at += bits) {
            bits = wfi_min(own.end - at, WORD_BITS - at % WORD_BITS);
            const uint64_t mask = UINT64_MAX >> (WORD_BITS - bits) << at % WORD_BITS;
            if (__atomic_fetch_or(&self->bitmap[at / WORD_BITS], mask, __ATOMIC_RELAXED) & mask) {
                self->found = r;
                return;
            }
        }
    }
}

static void take_step(search *self, int64_t intervals, void (*task)(void *argument, int64_t index)) {
    const int64_t tasks = wfi_divide_up(intervals, TASK_INTERVALS);
    wfi_pool_for((int)wfi_min(tasks, self->most_threads), tasks, task, self);
}

static void search_by_filing(search *self, void *memory) {
    for (int64_t first = 0; first < self->count && self->found < 0; first += WF_MOST_FILED) {
        self->filing = wf_filing_from(memory, first, self->count);
        memset(self->filing.heads, 0, (size_t)wf_head_count(self->filing.size) * sizeof *self->filing.heads);
        take_step(self, self->filing.size, file);
        take_step(self, self->count, look);
    }
}

/* Among short intervals a bitmap is ten times as fast, and takes no more memory. */
static void search_in(search *self, const wfi_run *run, void *memory) {
    const int64_t positions = wfi_copies_ranges(run->job) ? self->all.room : self->all.items;
    const size_t bitmap_bytes = (size_t)wfi_divide_up(positions, WORD_BITS) * sizeof *self->bitmap;
    if (bitmap_bytes > scratch_bytes(run)) {
        search_by_filing(self, memory);
        return;
    }
    self->bitmap = memset(memory, 0, bitmap_bytes);
    take_step(self, self->count, mark);
}

static wf_status run_search(const wfi_run *run) {
    search self = {.kernel = *(const interval_kernel *)run->program->overlap_entry,
                   .all = {run->state, wfi_interval_items(run)->capacity, wfi_expansion_room(run->job)},
                   .count = wfi_interval_count(run)->capacity,
                   .most_threads = wfi_cpu_threads(run->context),
                   .found = -1};
    take_step(&self, self.count, check_order);
    if (!self.is_unordered)
        return WF_OK;
    void *memory = run->queue.scratch;
    if (!memory)
        WFI_TRY(run->context->backend->allocate(run->context, scratch_bytes(run), &memory));
    search_in(&self, run, memory);
    if (!run->queue.scratch)
        run->context->backend->release(run->context, memory);
    if (self.found >= 0)
        wfi_note_fault(run->queue.faults, WF_FAULT_OVERLAP, self.found);
    return WF_OK;
}

const wfi_engine wfi_overlaps_cpu = {
    .kernel = "kernels/cpu/segments/overlaps.c",
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_search,
};
