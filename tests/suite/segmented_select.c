/* Select within segments. */
#include "cuts.h"

#include <string.h>

#define SEGMENTED_SELECT(...) (&(wf_segmented_select_args){WF_SEGMENTED_SELECT, __VA_ARGS__})

/* Notes a fault if it sees an item outside every segment. */
static const wf_op *is_odd(void) {
    return wf_unary(test_scope(), WF_BOOL, "is_odd", WF_U32,
                    "bool is_odd(const wf_faults *faults, uint32_t x) {"
                    "    wf_fault_if(x == UINT32_MAX, faults, WF_FAULT_INDEX, 0, 0);"
                    "    return x % 2; }");
}

static void check_cut(const void *subject, const cut *c) {
    (void)subject;
    if (c->kind == BY_RANGES)
        return;
    uint32_t *items = test_alloc(c->items * sizeof *items), *kept = test_alloc(c->items * sizeof *kept);
    int64_t *offsets = test_alloc((c->segments + 1) * sizeof *offsets), total = 0;
    memset(items, 0xff, c->items * sizeof *items);
    offsets[0] = 0;
    for (int64_t r = 0; r < c->segments; r++) {
        const span own = span_of(c, r);
        for (int64_t i = own.first; i < own.first + own.length; i++) {
            items[i] = (uint32_t)random_below(1 << 30);
            if (items[i] % 2)
                kept[total++] = items[i];
        }
        offsets[r + 1] = total;
    }
    const passage p = passage_for(c, WF_U32, items);
    const array *new_offsets = output(WF_I64, wf_iter_length(arranged_output(by_segment(c, 1), WF_I64).iter) + 1);
    const array *count = output(WF_I64, 1);
    RUN_ONCE(SEGMENTED_SELECT(.in = counted_if_ragged(c, p.in), .segments = segments_of(c), .out = p.out.iter,
                              .out_offsets = new_offsets->iter, .out_count = count->iter, .cond = is_odd()));
    CHECK_HOLDS(count, &total, 1);
    CHECK_HOLDS(new_offsets, offsets, c->segments + 1);
    CHECK_BEGINS(p.out, kept, total);
}

CASE(in_every_shape, try_every_shape((cut_test){.check = check_cut, .offset_type = WF_I64}))
CARD_CASE(of_rows, try_rows((cut_test){.check = check_cut}, MANY_TO_CUT))
CARD_CASE(of_millions, try_millions_of_items((cut_test){.check = check_cut, .offset_type = WF_I64}))

TEST(refusals) {
    const wf_iter *x = input(WF_U32, VALUES(uint32_t, 1, 2, 3))->iter,
                  *ends = input(WF_I64, VALUES(int64_t, 1, 3))->iter;
    wf_segmented_select_args args = {WF_SEGMENTED_SELECT,
                                     .in = x,
                                     .segments = OFFSETS(0, 1, 3),
                                     .out = output(WF_U32, 3)->iter,
                                     .out_offsets = output(WF_I64, 2)->iter,
                                     .out_count = output(WF_I64, 1)->iter};
    CHECK_CALL_REFUSED(&args, "'out_offsets' has length 2, but 2 segments need one more");
    args.segments = wf_range_segments(test_scope(), ends, ends);
    CHECK_CALL_REFUSED(&args, "'segments' must follow each other");
}
