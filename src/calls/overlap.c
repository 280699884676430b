/* Refuses outputs that share bytes with another argument, exactly: interleaved arrays that share none are accepted. */
#include "calls/request.h"
#include "describe/nd_array.h"
#include "describe/sharing.h"
#include "support/numbers.h"
#include "support/vocabulary.h"

#include <stdlib.h>
#include <string.h>

/* The bytes that a call touches: the first `count` items of an array, or without one the whole span. */
typedef struct extent {
    wfi_span span;
    const wf_iter *array;
    int64_t count;
    const char *argument;
    bool written, spare, holds_rows;
    bool in_step; /* item i is touched for position i of a sequence */
} extent;

typedef struct extents {
    extent list[WF_MAX_STATE_BYTES / WFI_STATE_ALIGNMENT + WFI_MAX_PARAMETERS]; /* most arrays take that much state */
    int count;
} extents;

/* How a call touches an iterator; bits. */
enum { WRITTEN = 1, IN_STEP = 2, SPARE = 4, HOLDS_ROWS = 8 };

static wfi_span span_of(const wf_iter *array, int64_t count) {
    if (array->traits.kind == WFI_ND_ARRAY) {
        wfi_stretch stretch;
        wfi_stretch_of(array, count, &stretch);
        return wfi_layout_span(&stretch.layout);
    }
    const int64_t *words = array->node.state.words;
    wfi_span span = {words[0], words[0] + (int64_t)array->type->size};
    wfi_extend_span(&span, (wfi_axis){count, words[1]});
    return span;
}

/* Adds the arrays under the first `count` items of `iter`. */
static void collect(extents *found, const wf_iter *iter, int64_t count, const char *argument, unsigned use) {
    if (count == 0 || count == WF_ENDLESS) /* an array is endless only where WARPFOLD_DEBUG=check reads samples */
        return;
    if (wfi_is_array(iter)) {
        found->list[found->count++] = (extent){
            span_of(iter, count), iter, count, argument, use & WRITTEN, use & SPARE, use & HOLDS_ROWS, use & IN_STEP};
    } else if (iter->traits.kind == WFI_PERMUTATION) {
        const wf_iter *values = wfi_child_iter(iter, WFI_VALUES);
        collect(found, values, values->count.capacity, argument, use & WRITTEN);
        use = use & WRITTEN ? 0 : use; /* the indices are only read */
    }
    for (int i = 0; i < iter->followers; i++)
        collect(found, wfi_child_iter(iter, i), count, argument, use);
}

static void stretch_of(const extent *e, wfi_stretch *stretch) {
    if (e->array)
        wfi_stretch_of(e->array, e->count, stretch);
    else
        *stretch = (wfi_stretch){.count = 1, .layout = {.base = e->span.low, .item_bytes = e->span.high - e->span.low}};
}

static bool share_bytes(const extent *a, const extent *b) {
    wfi_stretch first, second;
    stretch_of(a, &first);
    stretch_of(b, &second);
    return wfi_stretches_share_bytes(&first, &second);
}

/* For an array of one axis. */
static int64_t stride_of(const extent *e) {
    return e->count == 1 ? (int64_t)e->array->type->size : e->array->node.state.words[1];
}

/* Whether item i of one array is item i of the other, were both as long as the longer. */
static bool have_same_items(const extent *a, const extent *b) {
    if (a->array->type->size != b->array->type->size)
        return false;
    if (a->array->traits.kind == WFI_ARRAY && b->array->traits.kind == WFI_ARRAY)
        return wfi_array_data(a->array) == wfi_array_data(b->array) && stride_of(a) == stride_of(b);
    wfi_stretch first, second;
    wfi_stretch_of(a->array, wfi_max(a->count, b->count), &first);
    wfi_stretch_of(b->array, wfi_max(a->count, b->count), &second);
    const wfi_layout *layout = &first.layout;
    const bool are_equal = first.first == second.first && layout->base == second.layout.base &&
                           layout->rank == second.layout.rank &&
                           memcmp(layout->axes, second.layout.axes, (size_t)layout->rank * sizeof(wfi_axis)) == 0;
    /* The later items of a broadcast input may repeat those of a shorter output. */
    return are_equal && (a->count == b->count || !wfi_overlaps_itself(layout));
}

static wf_status check_items_apart(const extent *out) {
    const int64_t size = (int64_t)out->array->type->size;
    if (out->array->traits.kind == WFI_ND_ARRAY) {
        wfi_stretch stretch;
        stretch_of(out, &stretch);
        if (wfi_overlaps_itself(&stretch.layout))
            return wfi_refuse_argument(
                WF_ARGUMENT_OVERLAPS, out->argument, 0,
                "the items of {'%s'} overlap each other: its strides are too small for its shape", out->argument);
    } else if (labs(stride_of(out)) < size) {
        return wfi_refuse_argument(
            WF_ARGUMENT_OVERLAPS, out->argument, 0,
            "the items of {'%s'} overlap each other: its stride is %ld bytes, and an item has %ld", out->argument,
            stride_of(out), size);
    }
    return WF_OK;
}

static wf_status check_output(const extents *found, const extent *out, bool in_place, wfi_request *request) {
    if (out->array)
        WFI_TRY(check_items_apart(out));
    for (const extent *other = found->list; other < found->list + found->count; other++) {
        if (other == out || !wfi_spans_meet(out->span, other->span))
            continue;
        const bool may_be_in_place = in_place && other < out && !other->written && out->in_step && other->in_step;
        if (may_be_in_place && out->holds_rows == other->holds_rows && have_same_items(out, other)) {
            *(out->spare ? &request->aliasing.spare_is_in : &request->aliasing.out_is_in) = true;
            request->rows_in_place |= out->holds_rows;
        } else if (share_bytes(out, other)) {
            return wfi_refuse_argument(
                WF_ARGUMENT_OVERLAPS, out->argument, 0, "{'%s'} overlaps %s{'%s'}", out->argument,
                wfi_are_named_alike(out->argument, other->argument) ? "another array of " : "", other->argument);
        }
    }
    return WF_OK;
}

static void add_bytes(extents *found, const void *first, int64_t size, const char *argument, bool written) {
    if (first && size)
        found->list[found->count++] =
            (extent){.span = {(intptr_t)first, (intptr_t)first + size}, .argument = argument, .written = written};
}

static void add_counter(extents *found, const wfi_count *count) {
    if (count->address)
        add_bytes(found, count->address, (int64_t)wf_primitive(count->kind)->size, "count", false);
}

wf_status wfi_check_overlaps(wfi_request *request) {
    static const unsigned uses[WFI_OPERATOR] = {[WFI_SEQUENCE_IN] = IN_STEP,
                                                [WFI_SEQUENCE_OUT] = IN_STEP | WRITTEN,
                                                [WFI_ROOM_OUT] = IN_STEP | WRITTEN,
                                                [WFI_SPARE] = IN_STEP | WRITTEN | SPARE,
                                                [WFI_VALUE_OUT] = WRITTEN};
    const wfi_algorithm *algorithm = request->algorithm;
    extents found;
    found.count = 0;
    for (int i = 0; i < request->parameter_count; i++) {
        const wfi_parameter *parameter = &algorithm->parameters[i];
        if (!request->arguments[i])
            continue;
        if (wfi_takes_iterator(parameter->role))
            collect(&found, request->arguments[i], wfi_touched_length(request, i), parameter->name,
                    uses[parameter->role] | (wfi_holds_rows(request, i) ? HOLDS_ROWS : 0));
        for (int side = WFI_BEGINS; parameter->role == WFI_SEGMENTATION && side <= WFI_ENDS; side++)
            collect(&found, wfi_segment_side(request->arguments[i], side), request->other_count.capacity,
                    parameter->name, 0);
    }
    add_counter(&found, &request->count);
    add_counter(&found, &request->other_count);
    const wfi_args_header *header = &request->args.header;
    add_bytes(&found, header->scratch,
              header->scratch_bytes < WF_MAX_COUNT ? (int64_t)header->scratch_bytes : WF_MAX_COUNT, "scratch", true);
    request->aliasing = (wfi_aliasing){0};
    request->rows_in_place = false;
    for (int i = 0; i < found.count; i++)
        if (found.list[i].written)
            WFI_TRY(check_output(&found, &found.list[i], algorithm->in_place && !request->job.never_in_place, request));
    if (request->aliasing.out_is_in && request->aliasing.spare_is_in)
        return wfi_refuse_argument(
            WF_ARGUMENT_OVERLAPS, "spare", 0,
            "an output and a spare array both overlap inputs, which leaves nowhere to sort into");
    return WF_OK;
}
