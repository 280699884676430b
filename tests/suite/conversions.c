#include "numbers.h"

enum { KINDS = WF_KIND_C128 + 1 };

/* One kernel converts to every type that the source may become. */
static void check_conversions_from(wf_kind kind) {
    const array *x = edge_values(kind), *results[KINDS];
    const wf_iter *ins[KINDS], *outs[KINDS];
    int count = 0;
    for (wf_kind to = kind < WF_KIND_C64 ? WF_KIND_BOOL : WF_KIND_C64; to <= WF_KIND_C128; to++, count++) {
        results[count] = output(wf_primitive(to), x->length);
        ins[count] = x->iter, outs[count] = results[count]->iter;
    }
    RUN(TRANSFORM(.in = wf_zip(test_scope(), ins, count), .out = wf_zip(test_scope(), outs, count)));
    for (int64_t i = 0; i < x->length; i++) {
        test_note("the source %s", number_text(number_at(x, i)));
        for (int j = 0; j < count; j++)
            CHECK_NUMBER(number_at(results[j], i), converted(number_at(x, i), wf_type_kind(results[j]->type)));
    }
}

EXTRA_CASE(from_boolean, check_conversions_from(WF_KIND_BOOL))
EXTRA_CASE(from_i8, check_conversions_from(WF_KIND_I8))
EXTRA_CASE(from_i16, check_conversions_from(WF_KIND_I16))
EXTRA_CASE(from_i32, check_conversions_from(WF_KIND_I32))
EXTRA_CASE(from_i64, check_conversions_from(WF_KIND_I64))
CASE(from_i128, check_conversions_from(WF_KIND_I128))
EXTRA_CASE(from_u8, check_conversions_from(WF_KIND_U8))
EXTRA_CASE(from_u16, check_conversions_from(WF_KIND_U16))
EXTRA_CASE(from_u32, check_conversions_from(WF_KIND_U32))
EXTRA_CASE(from_u64, check_conversions_from(WF_KIND_U64))
EXTRA_CASE(from_u128, check_conversions_from(WF_KIND_U128))
EXTRA_CASE(from_f16, check_conversions_from(WF_KIND_F16))
EXTRA_CASE(from_bf16, check_conversions_from(WF_KIND_BF16))
EXTRA_CASE(from_f32, check_conversions_from(WF_KIND_F32))
CASE(from_f64, check_conversions_from(WF_KIND_F64))
CASE(from_c64, check_conversions_from(WF_KIND_C64))
EXTRA_CASE(from_c128, check_conversions_from(WF_KIND_C128))

/* Every pattern is widened, and narrowed again from the middle of the gap above it and from both sides of that. */
static void check_every_half(wf_kind kind) {
    enum { PATTERNS = 1 << 16 };
    uint16_t *patterns = test_alloc(PATTERNS * sizeof *patterns);
    for (int i = 0; i < PATTERNS; i++)
        patterns[i] = i;
    const array *halves = input(wf_primitive(kind), patterns, PATTERNS), *wide = output(WF_F32, PATTERNS);
    RUN(TRANSFORM(.in = halves->iter, .out = wide->iter));
    float(*ties)[3] = test_alloc(PATTERNS * sizeof *ties);
    for (int i = 0; i < PATTERNS; i++) {
        CHECK_NUMBER(number_at(wide, i), number_at(halves, i));
        float tie = (float)((number_at(halves, i).re + number_at(halves, (i + 1) % PATTERNS).re) / 2);
        ties[i][0] = nextafterf(tie, -INFINITY), ties[i][1] = tie, ties[i][2] = nextafterf(tie, INFINITY);
    }
    const array *x = input(WF_F32, ties, 3 * PATTERNS), *narrow = output(halves->type, x->length);
    RUN(TRANSFORM(.in = x->iter, .out = narrow->iter));
    for (int64_t i = 0; i < x->length; i++)
        CHECK_NUMBER(number_at(narrow, i), converted(number_at(x, i), kind));
}

TEST(every_f16_widens_and_rounds_to_even) {
    check_every_half(WF_KIND_F16);
}

TEST(every_bf16_widens_and_rounds_to_even) {
    skip_on_standin();
    check_every_half(WF_KIND_BF16);
}

/* Dropping the low half of this NaN would leave infinity. */
TEST(a_nan_with_a_small_payload_stays_nan) {
    const array *x = input(WF_F32, (uint32_t[]){0x7f800001, 0xffffffff}, 2);
    const array *f16 = output(WF_F16, 2), *bf16 = output(WF_BF16, 2), *copy = output(WF_F32, 2);
    RUN(TRANSFORM(.in = ZIP(x->iter, x->iter, x->iter), .out = ZIP(f16->iter, bf16->iter, copy->iter)));
    for (int i = 0; i < 2; i++)
        CHECK(isnan(number_at(f16, i).re) && isnan(number_at(bf16, i).re));
    CHECK_HOLDS(copy, x->host, 2);
}

TEST(parameters_and_results_of_operators_saturate) {
    const wf_op *scale = wf_unary(test_scope(), WF_F64, "scale", WF_I8, "double scale(int8_t x) { return 300.0 * x; }");
    const array *out = output(WF_I16, 4);
    RUN(TRANSFORM(.in = input(WF_F32, VALUES(float, 1000, -109.9F, NAN, -INFINITY))->iter, .out = out->iter,
                  .op = scale));
    CHECK_HOLDS(out, VALUES(int16_t, INT16_MAX, -32700, 0, INT16_MIN));
}
