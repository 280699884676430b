/* An operator for a reduce by index that sorts. It reads an index as wf_bin_of does, and gives those that name no
 * result the key after the last. */
uint64_t sort_key(const wf_faults *faults, const index_rules *rules, int64_t given) {
    const uint64_t bins = rules->bins;
    const uint64_t bin = (uint64_t)given + (rules->negative_from_end && given < 0 ? bins : 0);
    wf_fault_if(bin >= bins && !rules->drops, faults, WF_FAULT_RESULT_INDEX, 0, given);
    return bin < bins ? bin : bins;
}
