/* Refuses outputs that share bytes with another argument, exactly: interleaved arrays that share none are accepted. */
#include "calls/request.h"
#include "support/numbers.h"

#include <stdlib.h>

/* The bytes of an array that a call touches. */
typedef struct extent {
    int64_t first, stride, count, size;
    const char *argument;
    bool written, spare;
    bool in_step; /* item i is touched for position i of a sequence */
} extent;

typedef struct extents {
    extent list[WF_MAX_STATE_BYTES / WFI_STATE_ALIGNMENT + WFI_MAX_PARAMETERS]; /* most arrays take that much state */
    int count;
} extents;

/* How a call touches an iterator; bits. */
enum { WRITTEN = 1, IN_STEP = 2, SPARE = 4 };

/* Adds the arrays under the first `count` items of `iter`. */
static void collect(extents *found, const wf_iter *iter, int64_t count, const char *argument, unsigned use) {
    if (count == 0 || count == WF_ENDLESS) /* an array is endless only where WARPFOLD_DEBUG=check reads samples */
        return;
    if (iter->traits.kind == WFI_ARRAY) {
        const int64_t size = (int64_t)iter->type->size, *words = iter->node.state.words;
        found->list[found->count++] = (extent){
            words[0], count == 1 ? size : words[1], count, size, argument, use & WRITTEN, use & SPARE, use & IN_STEP};
    } else if (iter->traits.kind == WFI_PERMUTATION) {
        const wf_iter *values = wfi_child_iter(iter, WFI_VALUES);
        collect(found, values, values->count.capacity, argument, use & WRITTEN);
        use = use & WRITTEN ? 0 : use; /* the indices are only read */
    }
    for (int i = 0; i < iter->followers; i++)
        collect(found, wfi_child_iter(iter, i), count, argument, use);
}

/* The same bytes as ascending items with gaps between them. */
static extent normalised(extent e) {
    if (e.stride < 0) {
        e.first += (e.count - 1) * e.stride;
        e.stride = -e.stride;
    }
    if (e.stride <= e.size) {
        e.size += (e.count - 1) * e.stride;
        e.stride = e.size;
        e.count = 1;
    }
    return e;
}

/* The first item of `e` that ends after `address`; may be past the count. */
static int64_t first_ending_after(const extent *e, int64_t address) {
    return address < e->first + e->size ? 0 : (address - e->first - e->size) / e->stride + 1;
}

static int64_t end_of(const extent *e) {
    return e->first + (e->count - 1) * e->stride + e->size;
}

static bool share_bytes(extent a, extent b) {
    a = normalised(a);
    b = normalised(b);
    if (end_of(&a) <= b.first || end_of(&b) <= a.first)
        return false;
    /* The items of `a` meet those of `b` in a pattern that repeats, so one period of it decides. */
    const int64_t start = first_ending_after(&a, b.first), period = b.stride / wfi_gcd(a.stride, b.stride);
    for (int64_t i = start; i < a.count && i <= start + period; i++) {
        const int64_t address = a.first + i * a.stride, k = first_ending_after(&b, address);
        if (k >= b.count)
            return false;
        if (b.first + k * b.stride < address + a.size)
            return true;
    }
    return false;
}

static wf_status check_output(const extents *found, const extent *out, bool in_place, wfi_aliasing *aliasing) {
    if (labs(out->stride) < out->size)
        return wfi_refuse_argument(WF_ARGUMENT_OVERLAPS, out->argument, 0,
                                   "the items of '%s' overlap each other: its stride is %ld bytes, and an item has %ld",
                                   out->argument, out->stride, out->size);
    for (const extent *other = found->list; other < found->list + found->count; other++) {
        const bool item_for_item = in_place && other < out && !other->written && out->in_step && other->in_step &&
                                   out->first == other->first && out->stride == other->stride &&
                                   out->size == other->size;
        if (item_for_item)
            *(out->spare ? &aliasing->spare_is_in : &aliasing->out_is_in) = true;
        else if (other != out && share_bytes(*out, *other))
            return wfi_refuse_argument(WF_ARGUMENT_OVERLAPS, out->argument, 0, "'%s' overlaps %s'%s'", out->argument,
                                       out->argument == other->argument ? "another array of " : "", other->argument);
    }
    return WF_OK;
}

static void add_bytes(extents *found, const void *first, int64_t size, const char *argument, bool written) {
    if (first && size)
        found->list[found->count++] = (extent){(intptr_t)first, size, 1, size, argument, .written = written};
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
                    uses[parameter->role]);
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
    for (int i = 0; i < found.count; i++)
        if (found.list[i].written)
            WFI_TRY(check_output(&found, &found.list[i], algorithm->in_place && !request->job.never_in_place,
                                 &request->aliasing));
    if (request->aliasing.out_is_in && request->aliasing.spare_is_in)
        return wfi_refuse_argument(
            WF_ARGUMENT_OVERLAPS, "spare", 0,
            "an output and a spare array both overlap inputs, which leaves nowhere to sort into");
    return WF_OK;
}
