/* Rare combinations of types, iterators and operator text. */
#include "suite.h"

TEST(logical_folds_give_truths_whatever_the_accumulator) {
    const array *x = input(WF_F32, VALUES(float, 5, 0.5F, 0)), *out = output(WF_I32, 3);
    RUN(INCLUSIVE_SCAN(.in = x->iter, .out = out->iter, .op = wf_builtin(WF_LOGICAL_AND), .accumulator = WF_I32));
    CHECK_HOLDS(out, VALUES(int32_t, 1, 1, 0));
}

/* Written for a serial loop. In parallel its second parameter would be given partial counts, cut to a byte. */
TEST(folds_refuse_an_operator_whose_parameters_differ) {
    const wf_op *count =
        FUNCTION(WF_I64, "count", "int64_t count(int64_t n, uint8_t c) { return n + (c == 10); }", WF_I64, WF_U8);
    const wf_iter *in = random_input(WF_U8, 100)->iter, *out = output(WF_I64, 100)->iter;
    CHECK_REFUSED(REDUCE(.in = in, .out = out, .op = count), "i64 and u8");
    CHECK_REFUSED(INCLUSIVE_SCAN(.in = in, .out = out, .op = count), "i64 and u8");
}

/* Each is one off a tie, which is more than a double can tell. */
TEST(wide_integers_round_once_to_bf16) {
    const int64_t even = (int64_t)0x101 << 54, odd = (int64_t)0x103 << 54;
    const wf_u128 huge = (wf_u128)0x101 << 119;
    const array *x = input(WF_I64, VALUES(int64_t, even + 1, -even - 1, odd - 1, INT64_MAX));
    const array *y = input(WF_U128, VALUES(wf_u128, huge + 1, huge, huge - 1, ~(wf_u128)1));
    const array *from_x = output(WF_BF16, 4), *from_y = output(WF_BF16, 4);
    RUN(TRANSFORM(.in = ZIP(x->iter, y->iter), .out = ZIP(from_x->iter, from_y->iter)));
    CHECK_HOLDS(from_x, VALUES(uint16_t, 0x5e81, 0xde81, 0x5e81, 0x5f00));
    CHECK_HOLDS(from_y, VALUES(uint16_t, 0x7f01, 0x7f00, 0x7f00, 0x7f80));
}

TEST(empty_values_under_endless_indices_make_a_plan) {
    wf_scope *s = test_scope();
    const wf_iter *counting = wf_counting(s, WF_I64, NULL, NULL);
    const wf_iter *empty = wf_permutation(s, wf_array(s, NULL, WF_I32, 0), counting);
    CHECK_FAULTY(wf_take(s, empty, 1), "past the length");
    const array *x = input(WF_I32, VALUES(int32_t, 1, 20, 300)), *out = output(WF_I32, 1);
    const wf_plan *plan = plan_for(REDUCE(.in = wf_take(s, empty, 0), .out = out->iter, .op = PLUS));
    const wf_iter *in = wf_take(s, wf_permutation(s, x->iter, counting), 2);
    CHECK_OK(wf_plan_run(plan, REDUCE(.in = in, .out = out->iter, .op = PLUS)));
    fetch_outputs();
    CHECK_HOLDS(out, VALUES(int32_t, 21));
}

static const wf_iter *mapped(const wf_iter *in, const char *source) {
    return wf_map(test_scope(), in, wf_unary(test_scope(), WF_I64, "f", WF_I64, source));
}

TEST(macros_with_reserved_names_are_private) {
    const char *const text = "#ifndef __SCALE__\n#define __SCALE__ %d\n#endif\n"
                             "int64_t f(int64_t x) { return x * __SCALE__; }";
    const wf_iter *doubled = mapped(indices(3), test_format(text, 2));
    CHECK_HOLDS(collect(mapped(doubled, test_format(text, 5))), VALUES(int64_t, 0, 10, 20));
}

TEST(the_compilers_own_macros_survive_an_operator) {
    const wf_iter *first = mapped(indices(2), "#ifndef __LINE__\n#define __LINE__ 0\n#endif\n"
                                              "int64_t f(int64_t x) { return x; }");
    CHECK_HOLDS(collect(mapped(first, "int64_t f(int64_t x) { return x + __LINE__; }")), VALUES(int64_t, 1, 2));
}

TEST(a_parameter_of_a_macro_may_stand_for_a_field) {
    const wf_iter *in =
        mapped(indices(2), "#define GET(v, f) (v).f\n"
                           "#define CALL (f)\n"
                           "typedef struct { int64_t f, g; } pair;\n"
                           "int64_t f(int64_t x) { pair p = {1, 7}; (void)CALL; return x + GET(p, g); }");
    CHECK_HOLDS(collect(in), VALUES(int64_t, 7, 8));
}

TEST(helpers_in_a_linkage_block_or_behind_const_are_private) {
    const char *const text = "#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
                             "static int64_t scale(int64_t x) { return x * %d; }\n"
                             "static int64_t (*const table[1])(int64_t) = {scale};\n"
                             "#ifdef __cplusplus\n}\n#endif\n"
                             "int64_t f(int64_t x) { return scale(x) + 0 * sizeof table; }";
    const wf_iter *doubled = mapped(indices(3), test_format(text, 2));
    CHECK_HOLDS(collect(mapped(doubled, test_format(text, 5))), VALUES(int64_t, 0, 10, 20));
}

TEST(pragmas_that_would_outlast_the_operator_are_refused) {
    const char *const text = "int64_t f(int64_t x) {\n#pragma %s\nfor (int k = 0; k < 2; k++) x++;\nreturn x; }";
    CHECK_HOLDS(collect(mapped(indices(2), test_format(text, "unroll"))), VALUES(int64_t, 2, 3));
    const char *const lasting[] = {"pack(1)", "GCC optimize(\"fast-math\")", "STDC FP_CONTRACT ON"};
    for (int i = 0; i < COUNT_OF(lasting); i++) {
        const wf_iter *in = mapped(indices(2), test_format(text, lasting[i]));
        CHECK_REFUSED_AS(TRANSFORM(.in = in, .out = output(WF_I64, 2)->iter), WF_ERROR_COMPILE, "cannot use pragmas");
    }
}
