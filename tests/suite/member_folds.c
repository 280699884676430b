/* Built-ins that apply to each field of a struct. */
#include "suite.h"

TEST(each_field_is_scanned_in_its_own_type) {
    const array *x = random_input(WF_U8, MANY), *counts = output(WF_I64, MANY), *sums = output(WF_F64, MANY);
    const wf_iter *out = ZIP(counts->iter, sums->iter);
    const wf_op *plus = wf_builtin_on(test_scope(), WF_PLUS, wf_iter_type(out));
    RUN(EXCLUSIVE_SCAN(.in = ZIP(CONSTANT(WF_I8, int8_t, 1), x->iter), .out = out, .op = plus));
    for (int64_t i = 0, sum = 0; i < MANY; sum += ITEMS(uint8_t, x)[i++]) {
        CHECK_INT(ITEMS(int64_t, counts)[i], i);
        CHECK_REAL(ITEMS(double, sums)[i], (double)sum);
    }
}

TEST(a_product_carries_the_exponent_of_each_real) {
    const array *real = output(WF_F64, 1), *whole = output(WF_I32, 1);
    const wf_iter *in =
        ZIP(input(WF_F64, VALUES(double, 0x1p900, 0x1p900, 0x1p-1000))->iter, CONSTANT(WF_I32, int32_t, 3));
    const wf_reduce_args args = {WF_REDUCE, .in = in, .out = ZIP(real->iter, whole->iter),
                                 .op = wf_builtin_on(test_scope(), WF_MULTIPLIES, wf_iter_type(in))};
    RUN(&args);
    CHECK_HOLDS(real, VALUES(double, 0x1p800));
    CHECK_HOLDS(whole, VALUES(int32_t, 27));
    const wf_type *accumulator;
    CHECK_OK(wf_accumulator_type(&args, &accumulator));
    CHECK(accumulator == wf_iter_type(in));
}

TEST(every_field_must_suit_the_built_in) {
    wf_scope *s = test_scope();
    const wf_type *mixed = STRUCT("mixed", {"whole", WF_I32, 0}, {"real", WF_F32, 0});
    CHECK_FAULTY(wf_builtin_on(s, WF_BIT_OR, mixed), "f32");
    CHECK_FAULTY(wf_builtin_on(s, WF_MINUS, mixed), "mixed");
    CHECK_FAULTY(wf_builtin_on(s, WF_PLUS, STRUCT("row", {"items", WF_I32, 3})), "an array");
}
