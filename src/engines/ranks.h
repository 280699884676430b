/* The engines that find the items of some ranks without sorting. Those of top-k are in sort.h and segments.h. */
#pragma once
#include "engines/engine.h"

#include "kernels/common/quantile_methods.h"

/* After the begins and ends of any segments, which may be columns. The first two say which items are skipped. */
enum { WFI_QUANTILE_FLAG = 2, WFI_QUANTILE_PASSES, WFI_QUANTILE_BETWEEN };

/* Result `j * segments + r` is quantile j of segment r, or of the whole input. One that is interpolated, or a NaN, goes
 * to store_between, and any other to store. */
extern const wfi_engine wfi_quantile_cpu, wfi_quantile_cuda;

/* What kernels/common/quantiles.h needs. */
static inline void wfi_define_quantiles(const wfi_workload *workload, wfi_text *defines) {
    const wf_kind kind = workload->options.quantile.item;
    const char *widening = kind == WF_KIND_F16 ? "wf_f16_to_f32" : kind == WF_KIND_BF16 ? "wf_bf16_to_f32" : "";
    wfi_define_int(defines, "WF_ITEM_IS_REAL", *widening || kind == WF_KIND_F32 || kind == WF_KIND_F64);
    wfi_define_int(defines, "WF_OF_COLUMNS", workload->segment_kind == WFI_COLUMNS);
    wfi_text_addf(defines, "#define WF_NUMBER_OF(item) %s(item)\n", widening);
}
