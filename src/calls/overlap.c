/* Refuses outputs that share bytes with another argument, exactly: interleaved arrays that share none are accepted. */
#include "calls/request.h"
#include "support/numbers.h"

#include <stdlib.h>

/* The bytes of an array that a call touches. */
typedef struct extent {
    int64_t first, stride, count, size;
    const char *argument;
    bool written;
    bool in_step; /* item i is touched for position i of a sequence */
} extent;

typedef struct extents {
    extent list[WF_MAX_STATE_BYTES / WFI_STATE_ALIGNMENT + 2]; /* an array takes that much state */
    int count;
} extents;

/* How a call touches an iterator; bits. */
enum { WRITTEN = 1, IN_STEP = 2 };

/* Adds the arrays under the first `count` items of `iter`. */
static void collect(extents *found, const wf_iter *iter, int64_t count, const char *argument, unsigned use) {
    if (count == 0)
        return;
    if (iter->traits.kind == WFI_ARRAY) {
        const int64_t size = (int64_t)iter->type->size, *words = iter->node.state.words;
        found->list[found->count++] =
            (extent){words[0], count == 1 ? size : words[1], count, size, argument, use & WRITTEN, use & IN_STEP};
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

static wf_status check_output(const extents *found, const extent *out, bool in_place) {
    if (labs(out->stride) < out->size)
        return wfi_refuse("the items of '%s' overlap each other: its stride is %ld bytes, and an item has %ld",
                          out->argument, out->stride, out->size);
    for (const extent *other = found->list; other < found->list + found->count; other++) {
        const bool item_for_item = in_place && !other->written && out->in_step && other->in_step &&
                                   out->first == other->first && out->stride == other->stride &&
                                   out->size == other->size;
        if (other != out && !item_for_item && share_bytes(*out, *other))
            return wfi_refuse("'%s' overlaps %s'%s'", out->argument,
                              out->argument == other->argument ? "another array of " : "", other->argument);
    }
    return WF_OK;
}

wf_status wfi_check_overlaps(const wfi_request *request) {
    const wfi_algorithm *algorithm = request->algorithm;
    const wfi_count *count = &request->count;
    extents found;
    found.count = 0;
    for (int i = 0; i < request->parameter_count; i++) {
        const wfi_role role = algorithm->parameters[i].role;
        const bool sequence = role == WFI_SEQUENCE_IN || role == WFI_SEQUENCE_OUT;
        if (request->arguments[i] && role < WFI_OPERATOR)
            collect(&found, request->arguments[i], sequence ? count->capacity : 1, algorithm->parameters[i].name,
                    (sequence ? IN_STEP : 0) | (role == WFI_SEQUENCE_OUT || role == WFI_VALUE_OUT ? WRITTEN : 0));
    }
    if (count->address) {
        const int64_t size = (int64_t)wf_primitive(count->kind)->size;
        found.list[found.count++] = (extent){(intptr_t)count->address, size, 1, size, .argument = "count"};
    }
    const wfi_args_header *header = &request->args.header;
    if (header->scratch && header->scratch_bytes) {
        const int64_t size = header->scratch_bytes < WF_MAX_COUNT ? (int64_t)header->scratch_bytes : WF_MAX_COUNT;
        found.list[found.count++] = (extent){(intptr_t)header->scratch, size, 1, size, "scratch", .written = true};
    }
    for (int i = 0; i < found.count; i++)
        if (found.list[i].written)
            WFI_TRY(check_output(&found, &found.list[i], algorithm->in_place));
    return WF_OK;
}
