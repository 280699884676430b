/* Reads outside an array, which guard bytes cannot show. On the CPU the arrays lie against unmapped pages. Elsewhere
 * they fill their allocations exactly, for the stand-in's sanitizer or compute-sanitizer to watch. */
#include "segmented.h"

#include <sys/mman.h>

enum { FENCE = 1 << 16, SPAN = 1 << 22 }; /* multiples of any page size */

static void unmap(void *mapping) {
    munmap(mapping, SPAN + 2 * FENCE);
}

static char *tight_copy(const void *items, size_t bytes, bool at_the_end) {
    void *memory = NULL;
    if (test_device_is("cpu")) {
        char *mapping = mmap(NULL, SPAN + 2 * FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(mapping != MAP_FAILED && bytes <= SPAN);
        test_defer(unmap, mapping);
        CHECK_INT(mprotect(mapping + FENCE, SPAN, PROT_READ | PROT_WRITE), 0);
        memory = mapping + FENCE + (at_the_end ? SPAN - bytes : 0);
    } else {
        CHECK_OK(wf_alloc(test_context(), bytes, &memory));
        test_defer(free_on_device, memory);
    }
    upload(memory, items, bytes);
    return memory;
}

static void check_reads_stay_inside(fold f) {
    wf_scope *s = test_scope();
    const array *x = fold_input(&f, MANY);
    const int64_t counts[] = {1, 5, 17, 1023, 4099, MANY};
    for (int i = 0; i < 2 * COUNT_OF(counts); i++) {
        int64_t count = counts[i / 2];
        test_note("%ld items", count);
        int mark = test_mark();
        const wf_iter *in = wf_array(s, tight_copy(x->host, count * f.item_bytes, i % 2), f.type, count);
        check_reduce_and_scans(&f, in, x->host, count, NULL);
        CHECK_HOLDS(collect(in), x->host, count);
        test_unwind(mark);
    }
}

TEST(bytes) {
    check_reads_stay_inside(sum_fold(WF_U8));
}

TEST(floats) {
    check_reads_stay_inside(sum_fold(WF_F32));
}

TEST(structs_of_3_bytes) {
    check_reads_stay_inside(affine_fold(WF_U8, 3));
}

TEST(sorts_merges_bounds_and_top_k) {
    wf_scope *s = test_scope();
    const order o = number_order(WF_KIND_U32);
    const int64_t counts[] = {1, 17, 1023, 4099, SEVERAL_TILES};
    for (int i = 0; i < 2 * by_device(4, 5, 5); i++) {
        const int mark = test_mark();
        const int64_t count = counts[i / 2];
        const uint32_t *items = distributed_items(&o, SORTED, count);
        const wf_iter *in = wf_array(s, tight_copy(items, count * sizeof *items, i % 2), WF_U32, count);
        const array *out = output(WF_U32, 2 * count), *index = output(WF_I64, count);
        CHECK_OK(wf_sort(test_context(), SORT(.in = in, .out = out->iter)));
        RUN_ONCE(SORT(.in = in, .out = out->iter, .less = shifted_order(WF_KIND_U32, 0).less));
        CHECK_HOLDS(out, items, count);
        RUN_ONCE(MERGE(.in = in, .other = in, .out = out->iter));
        CHECK_INT(ITEMS(uint32_t, out)[2 * count - 1], items[count - 1]);
        RUN_ONCE(UPPER_BOUND(.in = in, .sorted = in, .out_index = index->iter));
        CHECK_INT(ITEMS(int64_t, index)[count - 1], count);
        RUN_ONCE(TOP_K(.in = in, .out_index = index->iter, .out = out->iter, .k = 1));
        CHECK_INT(ITEMS(uint32_t, out)[0], items[count - 1]);
        test_unwind(mark);
    }
}

/* The offsets lie against a fence too. */
static void check_segments_stay_inside(const void *unused, const cut *c) {
    (void)unused;
    if (c->kind != BY_OFFSETS)
        return;
    wf_scope *s = test_scope();
    const folding sums = {.f = sum_fold(WF_U32)};
    const bool at_the_end = random_below(2);
    const uint32_t *items = random_bytes(c->items * sizeof *items);
    const wf_iter *in = wf_array(s, tight_copy(items, c->items * sizeof *items, at_the_end), WF_U32, c->items);
    int32_t *narrow = test_alloc((c->segments + 1) * sizeof *narrow);
    for (int64_t i = 0; i <= c->segments; i++)
        narrow[i] = (int32_t)fmax(INT32_MIN, fmin((double)c->begins[i], INT32_MAX));
    const wf_segments *segments = wf_offset_segments(
        s, wf_array(s, tight_copy(narrow, (c->segments + 1) * sizeof *narrow, at_the_end), WF_I32, c->segments + 1));
    const array *totals = output(WF_U32, c->segments), *out = output(WF_U32, c->items + 2 * c->segments);
    RUN_ONCE(SEGMENTED_REDUCE(.in = in, .segments = segments, .out = totals->iter, .op = PLUS));
    CHECK_HOLDS(totals, reduced_segments(&sums, c, items, NULL), c->segments);
    RUN_ONCE(SEGMENTED_EXCLUSIVE_SCAN(.in = in, .segments = segments, .out = out->iter, .op = PLUS));
    RUN_ONCE(SEGMENTED_SORT(.in = in, .segments = segments, .out = out->iter));
    RUN_ONCE(SEGMENTED_TOP_K(.in = in, .segments = segments, .out_index = output(WF_I64, 2 * c->segments)->iter,
                             .out = out->iter, .k = 2));
}

EXTRA_CASE(segmented_algorithms_with_bad_offsets, try_bad_offsets((cut_test){.check = check_segments_stay_inside}))
