#include "generate/job.h"

#include "support/numbers.h"

/* Visits the arrays that wfi_reader and wfi_writer put in a pack. */
static void measure_arrays(const wf_iter *iter, bool written, int *bytes, int *widest) {
    if (iter->traits.kind == WFI_ARRAY) {
        *bytes += (int)iter->type->size;
        *widest = (int)wfi_max(*widest, (int64_t)iter->type->size);
    }
    if (written && iter->traits.kind == WFI_PERMUTATION)
        return;
    for (int i = 0; i < iter->followers; i++)
        measure_arrays(wfi_child_iter(iter, i), written, bytes, widest);
}

static bool holds_real(const wf_type *type) {
    for (int i = 0; i < type->field_count; i++)
        if (holds_real(type->fields[i].type))
            return true;
    return type->family & (WFI_REAL | WFI_COMPLEX);
}

wfi_workload wfi_workload_of(const wfi_job *job) {
    wfi_workload workload = {.item_bytes = (int)job->item->size,
                             .item_alignment = (int)job->item->alignment,
                             .given_bytes = (int)job->in->type->size};
    measure_arrays(job->in, false, &workload.in_bytes, &workload.widest_in);
    measure_arrays(job->out, true, &workload.out_bytes, &workload.widest_out);
    if (job->op) {
        const bool as_given = !job->op->operand || wfi_same_type(job->op->operand, job->item);
        workload.commutative = job->op->builtin || job->op->commutative;
        workload.exact = job->op->builtin && as_given && !(job->item->family & (WFI_REAL | WFI_COMPLEX));
        workload.rounds = !workload.exact && holds_real(job->item);
    }
    return workload;
}
