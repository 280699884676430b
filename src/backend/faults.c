#include "backend/faults.h"

#include <stdbool.h>

static wf_fault_record snapshot(const wf_fault_record *record) {
    const uint64_t what = __atomic_load_n(&record->what, __ATOMIC_ACQUIRE);
    return (wf_fault_record){what, __atomic_load_n(&record->value, __ATOMIC_RELAXED)};
}

static wf_status adopt(wf_fault_record seen) {
    if (!seen.what)
        return WF_OK;
    wf_set_last_failure((wf_failure){.cause = (uint16_t)seen.what,
                                     .algorithm = (uint16_t)(seen.what >> WF_FAULT_ALGORITHM_SHIFT),
                                     .site = (uint32_t)(seen.what >> WF_FAULT_SITE_SHIFT),
                                     .value = seen.value});
    return WF_ERROR_DATA;
}

wf_status wfi_read_fault(const wf_fault_record *record) {
    return adopt(snapshot(record));
}

wf_status wfi_take_fault(wf_fault_record *record) {
    wf_fault_record seen = snapshot(record);
    while (seen.what &&
           !__atomic_compare_exchange_n(&record->what, &seen.what, 0, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        seen = snapshot(record);
    return adopt(seen);
}

void wfi_note_fault(const wf_faults *faults, wf_cause cause, int64_t value) {
    if (!faults->record->what)
        *faults->record = (wf_fault_record){faults->algorithm | (uint32_t)cause, value};
}
