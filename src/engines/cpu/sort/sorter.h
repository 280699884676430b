/* What the CPU's engines that put items in order share: the two buffers between which entries move, and their way out.
 * The caller's dense outputs and spare arrays serve as buffers where they can, and scratch where they cannot. */
#pragma once
#include "engines/cpu/shared/scratch.h"
#include "engines/sort.h"

#include "kernels/cpu/sort/order_calls.h"

typedef struct wfi_sorter {
    const wfi_run *run;
    const wf_order_kernel *kernel;
    int64_t count;
    int64_t key_bytes, carried_bytes; /* of an entry */
    wf_buffer in;                     /* the input, as a source */
    wf_buffer home, away;             /* the sorted entries end at home */
    wf_delivery delivery;
    bool delivers_early; /* each range may be stored as soon as it is sorted */
    char *working;       /* for the engine's own use */
} wfi_sorter;

/* The `setup` of all these engines, or its first member, their `bind`, and the `tune` of those for images. */
typedef struct wfi_order_setup {
    const wf_order_kernel *kernel;
} wfi_order_setup;

void wfi_order_tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines);
wf_status wfi_order_bind(wf_context *context, wfi_program *program);

static inline const wf_order_kernel *wfi_order_kernel(const wfi_run *run) {
    const wfi_order_setup *setup = run->program->setup;
    return setup->kernel;
}

/* Where the run's items lie, if `iter` is a dense array. */
char *wfi_dense_items(const wfi_run *run, const wf_iter *iter, const wf_type *type);

/* Has no buffers yet. */
wfi_sorter wfi_sorter_of(const wfi_run *run);
/* Has a sort's buffers, and its delivery. */
wfi_sorter wfi_sorter_in(const wfi_run *run, wfi_arena *arena);

wf_buffer wfi_buffer_after(const wfi_sorter *sorter, wf_buffer buffer, int64_t entries);
/* Where one of `tasks` equal shares of `count` begins. */
int64_t wfi_share_begin(int64_t count, int64_t tasks, int64_t task);

/* The first is for each range once it is sorted at home, and the second for when all are. */
void wfi_deliver_range(const wfi_sorter *sorter, int64_t begin, int64_t end);
void wfi_deliver_rest(const wfi_sorter *sorter);

/* The `working` that the radix sort needs, and the sort itself, from `in`. It moves that to `first`, home or away. */
int64_t wfi_radix_working_bytes(const wfi_sorter *sorter);
void wfi_radix_sort(const wfi_sorter *sorter, wf_buffer first);

/* The two whole sorts in the built-in order, of at least one item. */
size_t wfi_radix_sort_scratch_bytes(const wfi_run *run);
wf_status wfi_sort_by_radix(const wfi_run *run);
size_t wfi_number_sort_scratch_bytes(const wfi_run *run);
wf_status wfi_sort_numbers(const wfi_run *run);

extern const wfi_engine wfi_merge_sort_cpu;
