#include "engines/cpu/shared/views.h"

#include "support/numbers.h"

enum { COPIES_BYTES = 16 << 10, FEWEST_ITEMS = 1024 };
_Static_assert(FEWEST_ITEMS *WFI_WIDEST_COPIED_BYTES <= WFI_MAP_COPIES_BYTES, "a map has room for any view");

static bool has_f32_items(const wfi_workload *workload) {
    return workload->fold.number == WF_F32 && !workload->fold.seeks_position;
}

static bool sums_halves(const wfi_workload *workload) {
    const wf_type *array = workload->fold.in_array;
    return workload->fold.gives_totals && workload->sums_reals && has_f32_items(workload) && array &&
           array->family == WFI_HALF;
}

static bool items_are_halves(const wfi_workload *workload) {
    return workload->fold.in_array == WF_F16 && has_f32_items(workload) && !sums_halves(workload);
}

/* A map copies its outputs too. */
static int copied_bytes(const wfi_workload *workload, bool is_map) {
    const int in_bytes = items_are_halves(workload) ? (int)sizeof(float) : workload->in_bytes + workload->nd.in_bytes;
    return (int)wfi_max(in_bytes, is_map ? workload->out_bytes + workload->nd.out_bytes : 0);
}

wfi_cpu_views wfi_cpu_tune_views(const wfi_workload *workload, bool is_map, wfi_text *defines) {
    const int bytes = (int)wfi_max(copied_bytes(workload, is_map), 1);
    const int room_bytes = is_map ? WFI_MAP_COPIES_BYTES : COPIES_BYTES;
    const wfi_cpu_views views = {.workload = wfi_packing_nd_arrays(workload, defines),
                                 .items = (int)wfi_max(wfi_floor_power_of_two(room_bytes / bytes), FEWEST_ITEMS),
                                 .copies = bytes <= WFI_WIDEST_COPIED_BYTES};
    wfi_define_int(defines, "WF_VIEW_ITEMS", views.items);
    wfi_define_int(defines, "WF_COPIES_ITEMS", views.copies);
    wfi_define_int(defines, "WF_ITEMS_ARE_HALVES", items_are_halves(workload));
    wfi_define_int(defines, "WF_SUMS_HALVES", sums_halves(workload));
    wfi_define_int(defines, "WF_RESULTS_ARE_HALVES", workload->fold.out_array == WF_F16 && has_f32_items(workload));
    return views;
}
