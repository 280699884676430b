#include "algorithms/segments.h"

#include "calls/request.h"
#include "support/numbers.h"

typedef struct segmented_args {
    WF_ARGS_HEADER;
    const wf_iter *in;
    const wf_segments *segments;
} segmented_args;

void wfi_add_segments(wfi_job *job, const wf_segments *segments, const char *position) {
    static const char *const names[] = {[WFI_BEGINS] = "begin", [WFI_ENDS] = "end"};
    for (int side = WFI_BEGINS; side <= WFI_ENDS; side++) {
        const wf_iter *offsets = wfi_segment_side(segments, side);
        job->extras[side] = (wfi_extra){names[side], WFI_READS, offsets, offsets->type};
    }
    job->segmenting.segments = segments;
    job->segmenting.position = position;
}

wf_status wfi_lower_segmented(wf_scope *scope, const void *flat, const wf_segments *segments, const char *position,
                              wfi_job *job) {
    WFI_TRY(wfi_algorithm_of(((const wfi_args_header *)flat)->algorithm)->lower(scope, flat, job));
    wfi_add_segments(job, segments, position);
    return WF_OK;
}

wf_status wfi_choose_init(const wf_iter *init, const wf_iter *inits, const wf_iter **chosen) {
    *chosen = inits ? inits : init;
    return init && inits ? wfi_refuse("{'init'} and {'inits'} are both given") : WF_OK;
}

const wf_segments *wfi_as_rows(wf_scope *scope, const wf_segments *segments) {
    return segments->kind == WFI_COLUMNS ? wf_row_segments(scope, segments->count.capacity, segments->length)
                                         : segments;
}

wf_status wfi_by_columns(wf_scope *scope, const wf_segments *segments, int64_t rows, const wf_iter **iter) {
    static const char source[] = "int64_t transposed(int64_t i, int64_t rows, int64_t columns) {\n"
                                 "    const int64_t segment = i / rows, column = segment % columns;\n"
                                 "    return (segment - column) * rows + (i - segment * rows) * columns + column;\n"
                                 "}";
    if (segments->kind != WFI_COLUMNS || !*iter)
        return WF_OK;
    const wf_iter *operands[] = {wf_counting(scope, WF_I64, NULL, NULL), wf_constant(scope, WF_I64, &rows),
                                 wf_constant(scope, WF_I64, &segments->step)};
    const wf_op *transposed =
        wf_function(scope, WF_I64, "transposed", (const wf_type *[]){WF_I64, WF_I64, WF_I64}, 3, source);
    *iter =
        wf_permutation(scope, wfi_without_length(scope, *iter), wf_map(scope, wf_zip(scope, operands, 3), transposed));
    return wf_check(*iter);
}

wf_status wfi_check_holds_positions(const wf_iter *out_index, const wf_segments *segments, const wfi_count *count) {
    return wfi_check_holds("out_index", out_index, wfi_min(segments->length, count->capacity) - 1);
}

int64_t wfi_one_for_each_segment(const void *args) {
    return ((const segmented_args *)args)->segments->count.capacity;
}
