#include "engines/cpu/shared/launch.h"

#include "cpu/cpu.h"
#include "cpu/module.h"
#include "cpu/pool.h"
#include "support/log.h"
#include "support/numbers.h"
#include "support/settings.h"

#include <string.h>

enum { BYTES_PER_THREAD = 128 << 10, LARGE_OUTPUT_BYTES = 32 << 20, MAX_STAGE_BYTES = 8 << 10, STREAM_WORD_BYTES = 16 };

wf_status wfi_cpu_find_entry(const wfi_program *program, const char *name, void *entry) {
    void *address;
    WFI_TRY(wfi_module_symbol(program->module, name, &address));
    memcpy(entry, (const void *)&address, sizeof address);
    return WF_OK;
}

int64_t wfi_cpu_item_work(const wfi_workload *workload) {
    /* Those of an N-d array may be copied first. */
    const int64_t in_bytes = workload->in_bytes + 2L * workload->nd.in_bytes;
    if (workload->fold.gives_totals && workload->fold.in_array)
        return workload->fold.seeks || workload->fold.sums_bytes ? in_bytes : wfi_max(in_bytes, workload->item_bytes);
    return wfi_max(in_bytes + workload->out_bytes + 2L * workload->nd.out_bytes, wfi_max(workload->item_bytes, 1));
}

int wfi_cpu_threads_for(const wfi_run *run, int64_t tasks) {
    if (tasks <= 1)
        return 1;
    const int64_t items_per_thread = wfi_divide_up(BYTES_PER_THREAD, wfi_cpu_item_work(&run->program->workload));
    return (int)wfi_clamp(run->count.capacity / items_per_thread, 1, wfi_min(tasks, wfi_cpu_threads(run->context)));
}

void wfi_cpu_define_block(const wfi_workload *workload, int block, wfi_text *defines) {
    const int64_t stage_bytes = (int64_t)workload->out_bytes * block;
    const bool may_stream = stage_bytes > 0 && stage_bytes <= MAX_STAGE_BYTES && block % STREAM_WORD_BYTES == 0;
    wfi_define_int(defines, "WF_BLOCK", block);
    wfi_define_int(defines, "WF_MAY_STREAM", may_stream);
}

bool wfi_cpu_output_is_large(const wfi_run *run) {
    return (double)run->count.capacity * run->program->workload.out_bytes >= LARGE_OUTPUT_BYTES;
}

/* The output may be the input, so the byte keeps its value. A plain read would map the shared page of zeros first. */
static void touch_page(void *first, int64_t page) {
    __atomic_fetch_add((volatile char *)first + page * WFI_HUGE_PAGE_BYTES, 0, __ATOMIC_RELAXED);
}

void wfi_cpu_fault_in_output(const wfi_run *run) {
    if (!wfi_cpu_output_is_large(run))
        return;
    const wf_iter *out = run->job->out;
    char *data = out->type ? wfi_dense_data(out, out->type) : NULL;
    const int64_t pages = data ? run->count.capacity * (int64_t)out->type->size / WFI_HUGE_PAGE_BYTES : 0;
    wfi_pool_for(wfi_cpu_threads_for(run, pages), pages, touch_page, data);
}

void wfi_cpu_log_launch(const wfi_run *run, const char *kernel, int64_t tasks, int threads, int64_t tile) {
    if (wfi_debugging(WFI_DEBUG_LOG))
        wfi_log("launch %s: kernel %s, items %lld, tasks %lld, threads %d, tile %lld", run->program->name, kernel,
                (long long)run->count.capacity, (long long)tasks, threads, (long long)tile);
}
