/* The radix sort's way with many narrow integers alone: it counts them, and moves none. */
#pragma once
#include "engines/cuda/sort/reorder.h"

/* A program's first entries. */
enum { WFI_COUNT_KEYS, WFI_FILL_KEYS, WFI_COUNTING_ENTRIES };

/* The least count that is sorted so; INT64_MAX for keys that never are. */
int64_t wfi_counting_threshold(const wfi_target *target, const wfi_workload *workload);
void wfi_define_counting(const wfi_target *target, const wfi_workload *workload, wfi_text *defines);
wf_status wfi_bind_counting(wf_context *context, wfi_program *program);
wfi_scratch_need wfi_counting_need(const wfi_workload *workload);
wf_status wfi_queue_counting(wfi_cuda_call *call, const wfi_run *run);
