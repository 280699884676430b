/* The engines that fold a window of items for each item. */
#pragma once
#include "engines/engine.h"
#include "kernels/common/rolling_lines.h"

/* store(i, the fold of init and the loads from the start of i's window up to i). A window stays within its segment, if
 * the job has segments. It holds the job's `window` items, or with times those less than load_span(0) older. */
extern const wfi_engine wfi_rolling_cpu, wfi_rolling_cuda;
/* Its extras, after those of the segments. */
enum { WFI_TIME = WFI_ENDS + 1, WFI_SPAN };

static inline bool wfi_rolls_by_time(const wfi_workload *workload) {
    return workload->extra_bytes[WFI_TIME] != 0;
}

static inline void wfi_define_rolling(const wfi_workload *workload, int marked_rows, wfi_text *defines) {
    wfi_define_int(defines, "WF_BY_TIME", wfi_rolls_by_time(workload));
    wfi_define_int(defines, "WF_IN_RAGGED", workload->segment_kind == WFI_RAGGED);
    wfi_define_int(defines, "WF_IN_COLUMNS", workload->segment_kind == WFI_COLUMNS);
    wfi_define_int(defines, "WF_IN_REGULAR",
                   workload->segment_kind == WFI_ROWS || workload->segment_kind == WFI_COLUMNS);
    wfi_define_int(defines, "WF_MARKED_ROWS", marked_rows);
}

/* Without the tiles and the scratch. */
static inline wf_lines wfi_lines_of(const wfi_run *run) {
    const wf_segments *segments = run->job->segmenting.segments;
    const int64_t width = segments && segments->step ? segments->step : 1;
    const int64_t line_rows = segments && segments->length ? segments->length : WF_MAX_COUNT;
    const int64_t window = wfi_rolls_by_time(&run->program->workload) ? line_rows : run->job->window;
    return (wf_lines){.width = width, .line_rows = line_rows, .reach = (window < line_rows ? window : line_rows) - 1};
}
