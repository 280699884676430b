/* Aggregates and joins. tests/python/test_aggregates.py has each of them in each kind of fold. */
#include "suite.h"

#define AGGREGATE(name) wf_builtin(WF_AGGREGATE_##name)
#define JOINED(...) wf_joined(test_scope(), VALUES(wf_op *const, __VA_ARGS__))

TEST(joined_aggregates_share_the_items_that_pass) {
    const array *x = input(WF_F64, VALUES(double, 7, 1e9 + 3, 1e9 + 1, 1e9 + 1, 1e9 + 3, 2e9, 5));
    const array *flags = input(WF_U8, VALUES(uint8_t, 0, 1, 1, 1, 1, 0, 0));
    const array *offsets = input(WF_I32, VALUES(int32_t, 0, 1, 6, 6));
    const array *count = output(WF_I32, 3), *least = output(WF_I64, 3), *greatest = output(WF_I8, 3);
    const array *mean = output(WF_F64, 3), *variance = output(WF_F64, 3), *first = output(WF_F64, 3);
    RUN((&(wf_segmented_reduce_args){
        WF_SEGMENTED_REDUCE, .in = x->iter, .flags = flags->iter,
        .segments = wf_offset_segments(test_scope(), offsets->iter),
        .op = JOINED(AGGREGATE(COUNT), AGGREGATE(ARG_MIN), AGGREGATE(ARG_MAX), AGGREGATE(MEAN), AGGREGATE(VARIANCE),
                     AGGREGATE(FIRST)),
        .out = ZIP(count->iter, least->iter, greatest->iter, mean->iter, variance->iter, first->iter)}));
    CHECK_HOLDS(count, VALUES(int32_t, 0, 4, 0));
    CHECK_HOLDS(least, VALUES(int64_t, -1, 1, -1));
    CHECK_HOLDS(greatest, VALUES(int8_t, -1, 0, -1));
    CHECK_REAL(ITEMS(double, mean)[1], 1e9 + 2);
    CHECK(fabs(ITEMS(double, variance)[1] - 1) < 1e-15);
    CHECK_REAL(ITEMS(double, first)[1], 1e9 + 3);
    for (int i = 0; i < 3; i += 2)
        CHECK(isnan(ITEMS(double, mean)[i]) && isnan(ITEMS(double, variance)[i]) && isnan(ITEMS(double, first)[i]));
}

TEST(each_member_of_a_join_has_its_own_state_and_accumulator) {
    const array *x = random_input(WF_U8, MANY);
    const array *sum = output(WF_I64, 1), *modular = output(WF_I32, 1), *last = output(WF_U8, 1);
    const wf_op *add = wf_binary(test_scope(), WF_I32, "add",
                                 SOURCE(int32_t add(const int32_t *m, int32_t a, int32_t b) { return (a + b) % *m; }));
    RUN(REDUCE(.in = ZIP(x->iter, x->iter, x->iter), .out = ZIP(sum->iter, modular->iter, last->iter),
               .op = JOINED(PLUS, wf_with_state(test_scope(), add, WF_I32, &(int32_t){1009}), AGGREGATE(LAST))));
    int64_t expected = 0;
    for (int64_t i = 0; i < MANY; i++)
        expected += ITEMS(uint8_t, x)[i];
    CHECK_INT(ITEMS(int64_t, sum)[0], expected);
    CHECK_INT(ITEMS(int32_t, modular)[0], expected % 1009);
    CHECK_INT(ITEMS(uint8_t, last)[0], ITEMS(uint8_t, x)[MANY - 1]);
}

TEST(aggregates_refuse_what_they_cannot_do) {
    wf_scope *s = test_scope();
    const wf_iter *x = imaginary(1, WF_F32, 300), *one = imaginary(2, WF_F64, 1);
    const wf_op *mean = AGGREGATE(MEAN);
    CHECK_FAULTY(wf_map(s, ZIP(x, x), mean), "only for folds");
    CHECK_FAULTY(wf_builtin_on(s, WF_AGGREGATE_MEAN, WF_F32), "only for folds");
    CHECK_FAULTY(JOINED(PLUS, JOINED(mean)), "itself a join");
    CHECK_FAULTY(wf_joined(s, NULL, 0), "0 members");
    CHECK_REFUSED(REDUCE(.in = x, .out = one, .op = mean, .init = CONSTANT(WF_F32, float, 0)), "takes no 'init'");
    CHECK_REFUSED(REDUCE(.in = ZIP(x, x), .out = one, .op = mean), "does not apply");
    CHECK_REFUSED(REDUCE(.in = ZIP(x, x), .out = one, .op = JOINED(mean)), "cannot be paired");
    CHECK_REFUSED(REDUCE(.in = x, .out = one, .op = JOINED(mean, PLUS)), "'out'");
    CHECK_REFUSED(REDUCE(.in = x, .out = imaginary(2, WF_U8, 1), .op = AGGREGATE(COUNT)), "cannot hold 300");
    CHECK_REFUSED(REDUCE(.in = x, .out = imaginary(2, WF_U32, 1), .op = AGGREGATE(ARG_MIN)), "cannot hold -1");
}
