#include "algorithms/segments.h"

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

wf_status wfi_choose_init(const wf_iter *init, const wf_iter *inits, const wf_iter **chosen) {
    *chosen = inits ? inits : init;
    return init && inits ? wfi_refuse("'init' and 'inits' are both given") : WF_OK;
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

/* ---- WARPFOLD_DEBUG=check ---- */

static wf_status fetch(wf_context *context, int64_t *host, const int64_t *device, size_t count, void *stream) {
    WFI_TRY(wf_copy(context, host, device, count * sizeof *host, stream));
    return wf_wait(context, stream);
}

/* `cells` has room for two numbers on the device. */
static wf_status name_faulty(wf_context *context, wf_scope *scope, const segmented_args *args, int64_t *cells) {
    static const char source[] = "bool is_faulty(const int64_t *length, int64_t begin, int64_t end) {\n"
                                 "    return begin < 0 || end < begin || end > *length;\n"
                                 "}";
    const wf_segments *segments = args->segments;
    const wf_iter *sides = wf_zip2(scope, wfi_without_length(scope, wfi_segment_side(segments, WFI_BEGINS)),
                                   wfi_without_length(scope, wfi_segment_side(segments, WFI_ENDS)));
    const int64_t length = args->in->count.capacity;
    const wf_op *is_faulty = wf_function(scope, WF_BOOL, "is_faulty", (const wf_type *[]){WF_I64, WF_I64}, 2, source);
    const wf_iter *first = wf_array(scope, cells, WF_I64, 1), *second = wf_array(scope, cells + 1, WF_I64, 1);
    const wf_find_args find = {WF_FIND, args->stream, .in = wfi_with_count(scope, sides, segments->count),
                               .out_index = first, .cond = wf_with_state(scope, is_faulty, WF_I64, &length)};
    int64_t segment, range[2];
    WFI_TRY(wf_find(context, &find));
    WFI_TRY(fetch(context, &segment, cells, 1, args->stream));
    if (segment < 0)
        return WF_OK;
    const wf_transform_args read = {WF_TRANSFORM, args->stream,
                                    .in = wf_take(scope, wf_offset(scope, sides, segment), 1),
                                    .out = wf_zip2(scope, first, second)};
    WFI_TRY(wf_transform(context, &read));
    WFI_TRY(fetch(context, range, cells, 2, args->stream));
    if (range[0] < 0 || range[1] < range[0])
        return wfi_refuse("segment %ld runs from %ld to %ld, so it is %s", segment, range[0], range[1],
                          range[0] < 0 || range[1] < 0 ? "negative" : "reversed");
    return wfi_refuse("segment %ld runs from %ld to %ld, past the length of 'in', %ld", segment, range[0], range[1],
                      length);
}

wf_status wfi_inspect_segments(wf_context *context, const void *args) {
    if (((const segmented_args *)args)->segments->kind != WFI_RAGGED)
        return WF_OK;
    void *cells;
    WFI_TRY(wf_alloc(context, 2 * sizeof(int64_t), &cells));
    wf_scope scope = {0};
    const wf_status status = name_faulty(context, &scope, args, cells);
    wfi_scope_clear(&scope);
    wf_free(context, cells);
    return status;
}
