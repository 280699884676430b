#include "describe/segments.h"

static const wf_segments *new_segments(wf_scope *scope, const char *constructor, const wf_segments *model,
                                       const wf_iter *begins, const wf_iter *ends) {
    WFI_VET(begins, WFI_ITER);
    WFI_VET(ends, WFI_ITER);
    wf_segments *made = wfi_node_new(scope, WFI_SEGMENTS, sizeof *made, 0, (const void *[]){begins, ends}, 2, NULL);
    if (made) {
        made->kind = model->kind;
        made->must_rise = model->must_rise;
        made->count = model->count;
        made->length = model->length;
        made->step = model->step;
    }
    return wfi_node_finish(scope, constructor, made, (wfi_digest){.low = model->kind});
}

static wf_status check_offsets(const char *argument, const wf_iter *offsets) {
    WFI_TRY(wfi_check_readable(argument, offsets));
    if (offsets->type->family & WFI_INTEGER && offsets->type->size <= sizeof(int64_t))
        return WF_OK;
    return wfi_refuse("{'%s'} gives {%s}, not an integer of up to 64 bits", argument, offsets->type->name);
}

static wf_status check_number(const char *argument, const wfi_count *count) {
    if (count->capacity == WF_ENDLESS)
        return wfi_refuse("{'%s'} is endless: give it a length with {wf_take}", argument);
    if (count->capacity > WF_MAX_COUNT)
        return wfi_refuse("{'%s'} has length %ld, past the limit of 2^48", argument, count->capacity);
    return WF_OK;
}

const wf_segments *wf_offset_segments(wf_scope *scope, const wf_iter *offsets) {
    WFI_VET(offsets, WFI_ITER);
    WFI_ENSURE(check_offsets("offsets", offsets));
    WFI_ENSURE(check_number("offsets", &offsets->count));
    const wf_iter *ends = wf_offset(scope, offsets, offsets->count.capacity > 0);
    WFI_VET(ends, WFI_ITER);
    const wf_segments model = {
        .kind = WFI_RAGGED, .must_rise = true, .count = ends->count, .length = WF_MAX_COUNT, .step = 1};
    return new_segments(scope, __func__, &model, offsets, ends);
}

const wf_segments *wf_range_segments(wf_scope *scope, const wf_iter *begins, const wf_iter *ends) {
    WFI_VET(begins, WFI_ITER);
    WFI_VET(ends, WFI_ITER);
    WFI_ENSURE(check_offsets("begins", begins));
    WFI_ENSURE(check_offsets("ends", ends));
    wf_segments model = {.kind = WFI_RAGGED, .count = begins->count, .length = WF_MAX_COUNT, .step = 1};
    WFI_ENSURE(wfi_join_counts(&model.count, &ends->count));
    WFI_ENSURE(check_number("begins", &model.count));
    return new_segments(scope, __func__, &model, begins, ends);
}

static wf_status check_extents(int64_t matrices, int64_t rows, int64_t columns) {
    const int64_t extents[] = {matrices, rows, columns};
    int64_t product = 1;
    for (int i = 0; i < 3; i++) {
        if (extents[i] < 0)
            return wfi_refuse("an extent is negative (%ld)", extents[i]);
        if (extents[i] && (__builtin_mul_overflow(product, extents[i], &product) || product > WF_MAX_COUNT))
            return wfi_refuse("the product of the extents is past the limit of 2^48");
    }
    return WF_OK;
}

static const wf_segments *new_regular(wf_scope *scope, const char *constructor, const wf_segments *model) {
    return new_segments(scope, constructor, model, wf_counting(scope, WF_I64, NULL, &model->length),
                        wf_counting(scope, WF_I64, &model->length, &model->length));
}

const wf_segments *wf_row_segments(wf_scope *scope, int64_t rows, int64_t columns) {
    WFI_ENSURE(check_extents(1, rows, columns));
    return new_regular(scope, __func__,
                       &(wf_segments){.kind = WFI_ROWS, .count.capacity = rows, .length = columns, .step = 1});
}

const wf_segments *wf_column_segments(wf_scope *scope, int64_t matrices, int64_t rows, int64_t columns) {
    WFI_ENSURE(check_extents(matrices, rows, columns));
    return new_regular(
        scope, __func__,
        &(wf_segments){.kind = WFI_COLUMNS, .count.capacity = matrices * columns, .length = rows, .step = columns});
}
