#include "engines/cuda/shared/launch.h"

#include "support/numbers.h"

enum { MAX_RUN_BYTES = 64, MAX_PACK_BYTES = 256, MAX_REGISTER_ITEM_BYTES = 128 };

int wfi_items_in_words(int item_bytes) {
    const int items = 16 / (int)wfi_gcd(16, item_bytes);
    return items * item_bytes <= MAX_RUN_BYTES ? items : 1;
}

int wfi_folded_bytes(const wfi_workload *workload) {
    return workload->rounds || !workload->widest_in ? workload->given_bytes : workload->widest_in;
}

bool wfi_has_light_fold(const wfi_workload *workload) {
    return workload->in_bytes <= wfi_folded_bytes(workload) && workload->item_bytes <= 8;
}

void wfi_cuda_define_block(const wfi_workload *workload, wfi_block block, wfi_text *defines) {
    const bool uses_packs =
        block.packed_bytes * block.pack_items <= MAX_PACK_BYTES && workload->item_bytes <= MAX_REGISTER_ITEM_BYTES;
    wfi_define_int(defines, "WF_THREADS", block.threads);
    wfi_define_int(defines, "WF_PACK", block.pack_items);
    wfi_define_int(defines, "WF_GRAIN", block.grain);
    wfi_text_addf(defines, "#define WF_USES_PACKS %s\n", uses_packs ? "true" : "false");
    /* Loads in flight where packs cannot be used. */
    const int64_t loaded_bytes = wfi_max(workload->in_bytes, workload->item_bytes);
    wfi_define_int(defines, "WF_ITEMS_AT_ONCE", wfi_clamp(MAX_RUN_BYTES / loaded_bytes, 1, 4));
}

int64_t wfi_counting_blocks(const wfi_kernel *kernel, int64_t count, int least_team_items, int team) {
    const int64_t teams = wfi_min(wfi_divide_up(count, least_team_items), kernel->resident_blocks / team);
    return team * wfi_max(teams, wfi_divide_up(count, INT32_MAX));
}

wf_status wfi_run_launches(const wfi_run *run, wfi_scratch_need need,
                           wf_status (*queue)(wfi_cuda_call *call, const wfi_run *run)) {
    wfi_cuda_call call;
    const wf_status status = wfi_cuda_begin(&call, run->context, run->program->name, run->cached, &run->queue, need);
    return wfi_cuda_end(&call, status == WF_OK ? queue(&call, run) : status);
}

wf_status wfi_run_once(const wfi_run *run, const wfi_kernel *kernel, wfi_grid grid, size_t scratch_bytes) {
    wfi_cuda_call call;
    wf_status status = wfi_cuda_begin(&call, run->context, run->program->name, run->cached, &run->queue,
                                      (wfi_scratch_need){.zeroed_bytes = scratch_bytes});
    const wf_launch launch = {wfi_cuda_count(&run->count), call.scratch};
    if (status == WF_OK)
        status = wfi_cuda_launch(&call, kernel, grid, &launch, run->state);
    return wfi_cuda_end(&call, status);
}
