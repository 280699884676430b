/* The search of segments on the CPU. */
#include "engines/cpu/sort/search.h"
#include "engines/segments.h"

static wf_status run_search(const wfi_run *run) {
    return wfi_cpu_run_search(run, run->other_count.capacity * run->job->order.k, run->count.capacity);
}

const wfi_engine wfi_segmented_search_cpu = {
    .kernel = "kernels/cpu/segments/segmented_search.c",
    .setup_bytes = sizeof(wfi_cpu_search),
    .bind = wfi_cpu_bind_search,
    .run = run_search,
};
