/* Chooses among the CPU's sorts. Whether numbers can be sorted in vectors depends on what the kernel's compiler was
 * allowed, so the kernel's calls say it. */
#include "engines/cpu/sort/sorter.h"

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_order_kernel(run)->sort_numbers ? wfi_number_sort_scratch_bytes(run) : wfi_radix_sort_scratch_bytes(run);
}

static wf_status run_sort(const wfi_run *run) {
    if (!run->count.capacity)
        return WF_OK;
    return wfi_order_kernel(run)->sort_numbers ? wfi_sort_numbers(run) : wfi_sort_by_radix(run);
}

/* The kernel for segments includes this one, but its short loops need all of the compiler's passes. */
static void tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    wfi_order_tune(target, workload, setup, defines);
    wfi_text_add(defines, "#define WF_HAND_TUNED\n");
}

static const wfi_engine built_in_order = {
    .kernel = "kernels/cpu/sort/built_in_order.c",
    .setup_bytes = sizeof(wfi_order_setup),
    .tune = tune,
    .bind = wfi_order_bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sort,
};

static const wfi_engine *choose_sort(const wfi_workload *workload) {
    return workload->image_bits ? &built_in_order : &wfi_merge_sort_cpu;
}

const wfi_engine wfi_sort_cpu = {.choose = choose_sort};
