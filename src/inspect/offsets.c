/* Names the first segment that is negative, reversed or past the input. It looks at them all. */
#include "inspect/probe.h"

wf_status wfi_inspect_offsets(wfi_probe *probe, const wf_segments *segments, int64_t length) {
    static const char source[] = "bool is_faulty(const int64_t *length, int64_t begin, int64_t end) {\n"
                                 "    return begin < 0 || end < begin || end > *length;\n"
                                 "}";
    wf_scope *scope = &probe->scope;
    const wf_iter *sides = wf_zip2(scope, wfi_without_length(scope, wfi_segment_side(segments, WFI_BEGINS)),
                                   wfi_without_length(scope, wfi_segment_side(segments, WFI_ENDS)));
    const wf_op *is_faulty = wf_function(scope, WF_BOOL, "is_faulty", (const wf_type *[]){WF_I64, WF_I64}, 2, source);
    const wf_find_args find = {WF_FIND, probe->stream, .in = wfi_with_count(scope, sides, segments->count),
                               .out_index = wfi_probe_array(probe, WF_I64, NULL, 1),
                               .cond = wf_with_state(scope, is_faulty, WF_I64, &length)};
    int64_t segment;
    WFI_TRY(wf_find(probe->context, &find));
    WFI_TRY(wf_copy(probe->context, &segment, wfi_array_data(find.out_index), sizeof segment, probe->stream));
    WFI_TRY(wf_wait(probe->context, probe->stream));
    if (segment < 0)
        return WF_OK;

    const wf_type *pair = wfi_zip_type(scope, (const wf_type *[]){WF_I64, WF_I64}, 2);
    char *found;
    WFI_TRY(wf_check(pair));
    WFI_TRY(wfi_probe_read(probe, wf_take(scope, wf_offset(scope, sides, segment), 1), pair, &found));
    const int64_t begin = ((const int64_t *)found)[0], end = ((const int64_t *)found)[1];
    if (begin < 0 || end < begin)
        return wfi_refuse("segment %ld runs from %ld to %ld, so it is %s", segment, begin, end,
                          begin < 0 || end < 0 ? "negative" : "reversed");
    return wfi_refuse("segment %ld runs from %ld to %ld, past the length of 'in', %ld", segment, begin, end, length);
}
