/* Taking a fault in the data from the record where a kernel noted it. */
#pragma once
#include "support/error.h"

#include "kernels/common/fault_record.h"

/* If the record holds a fault, these make it the thread's wf_last_failure() and give WF_ERROR_DATA. They set no
 * message, since that names the algorithm: calls/faults.h words it. */
wf_status wfi_read_fault(const wf_fault_record *record);
/* Also empties the record. Of several threads, only one gets the fault. */
wf_status wfi_take_fault(wf_fault_record *record);

/* As a kernel's wf_fault, for the one thread of a call on the CPU. */
void wfi_note_fault(const wf_faults *faults, wf_cause cause, int64_t value);
