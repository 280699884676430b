/* Every built-in on every pair of edge values, in one kernel a type. */
#include "numbers.h"

enum { BUILTINS = WF_MAXIMUM + 1 };

static bool is_unary(wf_builtin_kind op) {
    return op == WF_LOGICAL_NOT || op == WF_BIT_NOT || op == WF_IDENTITY || op == WF_NEGATE;
}

static bool gives_bool(wf_builtin_kind op) {
    return op >= WF_EQUAL_TO && op <= WF_LOGICAL_NOT;
}

static bool applies(wf_builtin_kind op, wf_kind kind) {
    return op < WF_BIT_AND || op > WF_BIT_NOT || !is_floating_kind(kind);
}

static bool is_less(number a, number b) {
    if (is_floating_kind(a.kind))
        return a.re < b.re;
    return is_signed_kind(a.kind) ? (wf_i128)a.bits < (wf_i128)b.bits : a.bits < b.bits;
}

static bool decide(wf_builtin_kind op, number a, number b) {
    bool equal = a.bits == b.bits && a.re == b.re, p = a.bits || a.re != 0, q = b.bits || b.re != 0;
    const bool results[BUILTINS] = {[WF_EQUAL_TO] = equal,
                                    [WF_NOT_EQUAL_TO] = !equal,
                                    [WF_GREATER] = is_less(b, a),
                                    [WF_LESS] = is_less(a, b),
                                    [WF_GREATER_EQUAL] = is_less(b, a) || equal,
                                    [WF_LESS_EQUAL] = is_less(a, b) || equal,
                                    [WF_LOGICAL_AND] = p && q,
                                    [WF_LOGICAL_OR] = p || q,
                                    [WF_LOGICAL_NOT] = !p};
    return results[op];
}

static wf_u128 quotient(number a, number b) {
    if (b.bits == 0)
        return 0;
    if (!is_signed_kind(a.kind))
        return a.bits / b.bits;
    return (wf_i128)b.bits == -1 ? -a.bits : (wf_u128)((wf_i128)a.bits / (wf_i128)b.bits);
}

static number compute_integer(wf_builtin_kind op, number a, number b) {
    wf_u128 x = a.bits, y = b.bits;
    const wf_u128 results[BUILTINS] = {[WF_PLUS] = x + y,
                                       [WF_MINUS] = x - y,
                                       [WF_MULTIPLIES] = x * y,
                                       [WF_DIVIDES] = quotient(a, b),
                                       [WF_MODULUS] = y ? x - quotient(a, b) * y : 0,
                                       [WF_BIT_AND] = x & y,
                                       [WF_BIT_OR] = x | y,
                                       [WF_BIT_XOR] = x ^ y,
                                       [WF_BIT_NOT] = a.kind == WF_KIND_BOOL ? !x : ~x,
                                       [WF_IDENTITY] = x,
                                       [WF_NEGATE] = -x,
                                       [WF_MINIMUM] = is_less(a, b) ? x : y,
                                       [WF_MAXIMUM] = is_less(a, b) ? y : x};
    return (number){WF_KIND_U128, .bits = results[op]};
}

/* For these operations, f64 rounded to f32 equals f32 arithmetic. */
static number compute_real(wf_builtin_kind op, number a, number b) {
    double x = a.re, y = b.re;
    const double results[BUILTINS] = {[WF_PLUS] = x + y,
                                      [WF_MINUS] = x - y,
                                      [WF_MULTIPLIES] = x * y,
                                      [WF_DIVIDES] = x / y,
                                      [WF_MODULUS] = fmod(x, y),
                                      [WF_IDENTITY] = x,
                                      [WF_NEGATE] = -x,
                                      [WF_MINIMUM] = isnan(x) || x < y ? x : y,
                                      [WF_MAXIMUM] = isnan(x) || x > y ? x : y};
    return (number){WF_KIND_F64, .re = a.kind == WF_KIND_F64 ? results[op] : (float)results[op]};
}

static void check_result(wf_builtin_kind op, number a, number b, number actual) {
    if (gives_bool(op))
        CHECK_INT(actual.bits, decide(op, a, b));
    else if (!is_floating_kind(a.kind))
        CHECK_NUMBER(actual, converted(compute_integer(op, a, b), a.kind));
    else if (op >= WF_MINIMUM && a.re == 0 && b.re == 0)
        CHECK(actual.re == 0); /* of either sign */
    else
        CHECK_NUMBER(actual, converted(compute_real(op, a, b), a.kind));
}

static void check_builtins_on(wf_kind kind) {
    wf_scope *s = test_scope();
    const array *edges = edge_values(kind), *results[BUILTINS] = {0};
    int64_t pairs = edges->length * edges->length;
    number *lefts = test_alloc(pairs * sizeof *lefts), *rights = test_alloc(pairs * sizeof *rights);
    for (int64_t i = 0; i < pairs; i++)
        lefts[i] = number_at(edges, i / edges->length), rights[i] = number_at(edges, i % edges->length);
    const wf_iter *left = number_input(kind, lefts, pairs)->iter, *right = number_input(kind, rights, pairs)->iter;
    const wf_iter *ins[BUILTINS], *outs[BUILTINS];
    int count = 0;
    for (wf_builtin_kind op = WF_PLUS; op <= WF_MAXIMUM; op++) {
        if (!applies(op, kind))
            continue;
        ins[count] = wf_map(s, is_unary(op) ? left : ZIP(left, right), wf_builtin(op));
        CHECK_INT(wf_type_kind(wf_iter_type(ins[count])), gives_bool(op) ? WF_KIND_BOOL : kind);
        results[op] = output(wf_iter_type(ins[count]), pairs);
        outs[count++] = results[op]->iter;
    }
    RUN(TRANSFORM(.in = wf_zip(s, ins, count), .out = wf_zip(s, outs, count)));
    for (int64_t i = 0; i < pairs; i++) {
        int mark = test_mark();
        const char *operands = test_format("%s and %s", number_text(lefts[i]), number_text(rights[i]));
        for (wf_builtin_kind op = WF_PLUS; op <= WF_MAXIMUM; op++) {
            test_note("built-in %d on %s", op, operands);
            if (results[op])
                check_result(op, lefts[i], rights[i], number_at(results[op], i));
        }
        test_unwind(mark);
    }
}

EXTRA_CASE(on_boolean, check_builtins_on(WF_KIND_BOOL))
EXTRA_CASE(on_i8, check_builtins_on(WF_KIND_I8))
EXTRA_CASE(on_i16, check_builtins_on(WF_KIND_I16))
CASE(on_i32, check_builtins_on(WF_KIND_I32))
EXTRA_CASE(on_i64, check_builtins_on(WF_KIND_I64))
EXTRA_CASE(on_i128, check_builtins_on(WF_KIND_I128))
EXTRA_CASE(on_u8, check_builtins_on(WF_KIND_U8))
CASE(on_u16, check_builtins_on(WF_KIND_U16))
EXTRA_CASE(on_u32, check_builtins_on(WF_KIND_U32))
EXTRA_CASE(on_u64, check_builtins_on(WF_KIND_U64))
EXTRA_CASE(on_u128, check_builtins_on(WF_KIND_U128))
CASE(on_f16, check_builtins_on(WF_KIND_F16))
EXTRA_CASE(on_bf16, check_builtins_on(WF_KIND_BF16))
EXTRA_CASE(on_f32, check_builtins_on(WF_KIND_F32))
EXTRA_CASE(on_f64, check_builtins_on(WF_KIND_F64))

static void check_complex_builtins(wf_kind kind) {
    enum { PAIRS = 4, RESULTS = 8 };
    static const wf_builtin_kind ops[RESULTS] = {WF_PLUS,   WF_MINUS,    WF_MULTIPLIES, WF_DIVIDES,
                                                 WF_NEGATE, WF_IDENTITY, WF_EQUAL_TO,   WF_NOT_EQUAL_TO};
    static const double a[PAIRS][2] = {{3, 4}, {1, 1}, {6, 2}, {2, -8}},
                        b[PAIRS][2] = {{1, -1}, {1, 1}, {0, 2}, {2, 0}};
    static const double expected[RESULTS][PAIRS][2] = {
        {{4, 3}, {2, 2}, {6, 4}, {4, -8}},       {{2, 5}, {0, 0}, {6, 0}, {0, -8}},
        {{7, 1}, {0, 2}, {-4, 12}, {4, -16}},    {{-0.5, 3.5}, {1, 0}, {1, -3}, {1, -4}},
        {{-3, -4}, {-1, -1}, {-6, -2}, {-2, 8}}, {{3, 4}, {1, 1}, {6, 2}, {2, -8}},
        {{0, 0}, {1, 0}, {0, 0}, {0, 0}},        {{1, 0}, {0, 0}, {1, 0}, {1, 0}}};
    wf_scope *s = test_scope();
    const wf_iter *left = input(WF_C128, a, PAIRS)->iter, *right = input(WF_C128, b, PAIRS)->iter;
    const wf_iter *ins[RESULTS], *outs[RESULTS];
    const array *results[RESULTS];
    for (int i = 0; i < RESULTS; i++) {
        ins[i] = wf_map(s, is_unary(ops[i]) ? left : ZIP(left, right), wf_builtin_on(s, ops[i], wf_primitive(kind)));
        results[i] = output(WF_C128, PAIRS);
        outs[i] = results[i]->iter;
    }
    RUN(TRANSFORM(.in = wf_zip(s, ins, RESULTS), .out = wf_zip(s, outs, RESULTS)));
    for (int i = 0; i < RESULTS; i++) {
        test_note("built-in %d", ops[i]);
        for (int part = 0; part < 2 * PAIRS; part++)
            CHECK_REAL(ITEMS(double, results[i])[part], expected[i][part / 2][part % 2]);
    }
}

TEST(on_c64) {
    check_complex_builtins(WF_KIND_C64);
}

TEST(on_c128) {
    skip_on_standin();
    check_complex_builtins(WF_KIND_C128);
}
