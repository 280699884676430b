#include "suite.h"

#define FIND(...) (&(wf_find_args){WF_FIND, __VA_ARGS__})

static void check_found(const wf_iter *in, const wf_op *cond, int64_t expected) {
    const array *position = output(WF_I64, 2);
    RUN(FIND(.in = in, .out_index = position->iter, .cond = cond));
    CHECK_HOLDS(position, &expected, 1);
}

/* Later hits are many, so that they race with the first. */
static void sweep(const wf_type *type) {
    const int64_t count = by_device(150001, 1000003, 30000001), bytes = (int64_t)wf_type_size(type);
    const int64_t firsts[] = {0, 1, 4095, 4096, 16384, count / 2, count - 1, count};
    for (int f = 0; f < COUNT_OF(firsts); f++) {
        const int64_t first = firsts[f];
        test_note("the first hit is at %ld", first);
        const int mark = test_mark();
        char *items = test_alloc(count * bytes);
        for (int64_t i = first; i < count; i += 1 + random_below(f % 2 ? 3 : 3000))
            items[i * bytes] = 1;
        const array *in = input(type, items, count);
        check_found(in->iter, NULL, first < count ? first : -1);
        if (first && f % 2)
            check_found(slice(in, 1, count - 1), NULL, first < count ? first - 1 : -1);
        else
            check_found(first_of(in->iter, first), NULL, -1);
        test_unwind(mark);
    }
    check_found(no_items(type), NULL, -1);
}

CASE(among_i32, sweep(WF_I32))
EXTRA_CASE(among_bools, sweep(WF_BOOL))

TEST(a_mismatch_of_two_arrays) {
    const wf_iter *pairs =
        ZIP(input(WF_F64, VALUES(double, 1, -0.0, NAN, 4))->iter, input(WF_F64, VALUES(double, 1, 0.0, NAN, 5))->iter);
    check_found(pairs, wf_builtin(WF_NOT_EQUAL_TO), 2);
}

static const wf_op *equals(void) {
    return wf_builtin(WF_EQUAL_TO);
}

/* Without an early exit this would not end. */
TEST(the_search_stops_at_a_hit) {
    check_found(ZIP(indices(WF_MAX_COUNT), CONSTANT(WF_I64, int64_t, 70001)), equals(), 70001);
}

TEST(refusals) {
    const wf_iter *in = indices(300);
    CHECK_REFUSED(FIND(.in = ZIP(in, in), .out_index = output(WF_I64, 1)->iter), "neither true nor false");
}

TEST(huge_position) {
    skip_on_standin();
    const int64_t hit = ((int64_t)1 << 32) + 5;
    const array *position = output(WF_I64, 1);
    RUN_ONCE(FIND(.in = ZIP(indices(2 * hit), CONSTANT(WF_I64, int64_t, hit)), .out_index = position->iter,
                  .cond = equals()));
    CHECK_HOLDS(position, &hit, 1);
}
