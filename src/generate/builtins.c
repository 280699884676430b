/* The text of the built-in operators, over operands `a` and `b` of type T. */
#include "generate/prelude.h"

#include "describe/scaled.h"

/* W is the unsigned type in which T wraps. For bool, the result converts as in C. */
static const char *const integer_text[WFI_BUILTIN_KINDS] = {
    [WF_PLUS] = "(T)((W)a + (W)b)",
    [WF_MINUS] = "(T)((W)a - (W)b)",
    [WF_MULTIPLIES] = "(T)((W)a * (W)b)",
    [WF_DIVIDES] = "b == 0 ? (T)0 : (T)-1 < 0 && b == (T)-1 ? (T)(0 - (W)a) : (T)(a / b)",
    [WF_MODULUS] = "b == 0 || ((T)-1 < 0 && b == (T)-1) ? (T)0 : (T)(a % b)",
    [WF_NEGATE] = "(T)(0 - (W)a)",
    [WF_BIT_AND] = "(T)(a & b)",
    [WF_BIT_OR] = "(T)(a | b)",
    [WF_BIT_XOR] = "(T)(a ^ b)",
    [WF_BIT_NOT] = "(T)(a ^ (T)-1)",
    [WF_MINIMUM] = "b < a ? b : a",
    [WF_MAXIMUM] = "a < b ? b : a",
};

static const char *const float_text[WFI_BUILTIN_KINDS] = {
    [WF_PLUS] = "a + b",
    [WF_MINUS] = "a - b",
    [WF_MULTIPLIES] = "a * b",
    [WF_DIVIDES] = "a / b",
    [WF_MODULUS] = "sizeof(T) == 4 ? fmodf((float)a, (float)b) : (T)fmod(a, b)",
    [WF_NEGATE] = "-a",
    [WF_MINIMUM] = "sizeof(T) == 4 ? wf_minimum_f32((float)a, (float)b) : (T)wf_minimum_f64(a, b)",
    [WF_MAXIMUM] = "sizeof(T) == 4 ? wf_maximum_f32((float)a, (float)b) : (T)wf_maximum_f64(a, b)",
};

static const char *const test_text[WFI_BUILTIN_KINDS] = {
    [WF_EQUAL_TO] = "a == b",
    [WF_NOT_EQUAL_TO] = "a != b",
    [WF_GREATER] = "a > b",
    [WF_LESS] = "a < b",
    [WF_GREATER_EQUAL] = "a >= b",
    [WF_LESS_EQUAL] = "a <= b",
    [WF_LOGICAL_AND] = "(a != 0) & (b != 0)",
    [WF_LOGICAL_OR] = "(a != 0) | (b != 0)",
    [WF_LOGICAL_NOT] = "a == 0",
};

/* Whole bodies; P is the type of a part. Division scales by the larger part of b (Smith, 1962), to avoid overflow. */
static const char *const complex_text[WFI_BUILTIN_KINDS] = {
    [WF_PLUS] = "T y = {a.re + b.re, a.im + b.im}; return y;",
    [WF_MINUS] = "T y = {a.re - b.re, a.im - b.im}; return y;",
    [WF_MULTIPLIES] = "T y = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; return y;",
    [WF_DIVIDES] = ("if (b.re == 0 && b.im == 0) { T y = {a.re / (P)fabs(b.re), a.im / (P)fabs(b.re)}; return y; }\n"
                    "    if (fabs(b.re) < fabs(b.im)) { T p = {a.im, -a.re}, q = {b.im, -b.re}; a = p; b = q; }\n"
                    "    P r = b.im / b.re, d = b.re + b.im * r;\n"
                    "    T y = {(a.re + a.im * r) / d, (a.im - a.re * r) / d}; return y;"),
    [WF_NEGATE] = "T y = {-a.re, -a.im}; return y;",
    [WF_EQUAL_TO] = "return a.re == b.re && a.im == b.im;",
    [WF_NOT_EQUAL_TO] = "return a.re != b.re || a.im != b.im;",
};

/* A total order on (value, position), so the result does not depend on the order of operands. */
void wfi_write_first_extreme(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *pair, wfi_text *body) {
    const wf_type *value = pair->fields[0].type, *computing = wfi_computing_type(value);
    const wfi_name widen = wfi_converter(prelude, value, computing);
    const char beats = builtin->kind == WFI_FIRST_MINIMUM ? '<' : '>';
    wfi_text_addf(body, "const %s x = %s(a.field_0), y = %s(b.field_0);\n", computing->c_name, widen.text, widen.text);
    if (prelude->device == WFI_CPU) /* a branch that is nearly always taken */
        wfi_text_addf(body, "    if (__builtin_expect(x %c y, 1))\n        return a;\n", beats);
    wfi_text_addf(body,
                  "    const bool better = !(x %c= y) & (x == x), worse = !(y %c= x) & (y == y);\n"
                  "    return better | (!worse & ((uint64_t)b.field_1 < (uint64_t)a.field_1)) ? b : a;",
                  beats, beats);
}

/* Its position is -1, which is compared as unsigned and loses any tie. */
void wfi_write_losing_extreme(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *pair, const char *name,
                              wfi_text *body) {
    const wf_op *extreme = wf_builtin(builtin->kind == WFI_FIRST_MINIMUM ? WF_MINIMUM : WF_MAXIMUM);
    wfi_text_addf(body, "const %s %s = {%s(), -1};\n    ", wfi_type_name(prelude, pair).text, name,
                  wfi_identity_function(prelude, extreme->builtin, pair->fields[0].type).text);
}

static void write_each_field(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *type, wfi_text *body) {
    for (int i = 0; i < type->field_count; i++) {
        const wfi_name field = wfi_field_name(type, i);
        wfi_text_addf(body, builtin->arity == 2 ? "a.%s = %s(a.%s, b.%s);\n    " : "a.%s = %s(a.%s);\n    ", field.text,
                      wfi_builtin_function(prelude, builtin, type->fields[i].type).text, field.text, field.text);
    }
    wfi_text_add(body, "return a;");
}

static void write_scaled_product(wfi_prelude *prelude, const wf_type *scaled, wfi_text *body) {
    prelude->uses_scaled = true;
    wfi_text_addf(body,
                  "a.exponent += b.exponent;\n"
                  "    a.mantissa = wf_scaled_product_%s(a.mantissa, b.mantissa, &a.exponent);\n    return a;",
                  scaled->fields[0].type->name);
}

static void write_through_f32(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *half, wfi_text *body) {
    const wfi_name widen = wfi_converter(prelude, half, WF_F32),
                   in_f32 = wfi_builtin_function(prelude, builtin, WF_F32);
    wfi_text_addf(body, "return %s(%s(%s(a)", builtin->gives_bool ? "" : wfi_converter(prelude, WF_F32, half).text,
                  in_f32.text, widen.text);
    if (builtin->arity == 2)
        wfi_text_addf(body, ", %s(b)", widen.text);
    wfi_text_add(body, "));");
    if (prelude->device == WFI_CPU)
        wfi_text_addf(body, "\n#undef wf_builtin_in_f32\n#define wf_builtin_in_f32 %s\n", in_f32.text);
}

static void write_body(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *type, wfi_text *body) {
    const int kind = builtin->kind;
    if (kind == WF_IDENTITY)
        wfi_text_add(body, "return a;");
    else if (wfi_is_aggregate(kind))
        wfi_write_aggregate_merge(prelude, type, body);
    else if (wfi_is_scaled(type))
        write_scaled_product(prelude, type, body);
    else if (wfi_is_first_extreme(builtin))
        wfi_write_first_extreme(prelude, builtin, type, body);
    else if (type->family == WFI_STRUCT)
        write_each_field(prelude, builtin, type, body);
    else if (type->family == WFI_HALF)
        write_through_f32(prelude, builtin, type, body);
    else if (type->family == WFI_COMPLEX)
        wfi_text_addf(body, "typedef %s T; typedef %s P;\n    %s", type->c_name, type->size == 8 ? "float" : "double",
                      complex_text[kind]);
    else if (builtin->gives_bool)
        wfi_text_addf(body, "return %s;", test_text[kind]);
    else if (type->family == WFI_FLOAT)
        wfi_text_addf(body, "typedef %s T;\n    return %s;", type->c_name, float_text[kind]);
    else
        wfi_text_addf(body, "typedef %s T; typedef %s W;\n    return %s;", type->c_name, wfi_wrapping_type(type),
                      integer_text[kind]);
}

wfi_name wfi_builtin_function(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *operand) {
    wfi_text body = {0};
    write_body(prelude, builtin, operand, &body);
    const wfi_name name = wfi_new_function(prelude, "builtin"), type = wfi_type_name(prelude, operand);
    wfi_define(prelude, &body, builtin->arity == 2 ? "WF_INLINE %s %s(%s a, %s b)" : "WF_INLINE %s %s(%s a)",
               builtin->gives_bool ? "bool" : type.text, name.text, type.text, type.text);
    return name;
}

static void write_identities(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *type, wfi_text *body) {
    wfi_text_addf(body, "%s y;\n    ", wfi_type_name(prelude, type).text);
    for (int i = 0; i < type->field_count; i++)
        wfi_text_addf(body, "y.%s = %s();\n    ", wfi_field_name(type, i).text,
                      wfi_identity_function(prelude, builtin, type->fields[i].type).text);
    wfi_text_add(body, "return y;");
}

wfi_name wfi_identity_function(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *operand) {
    const int kind = builtin->kind;
    const bool extreme = kind == WF_MINIMUM || kind == WF_MAXIMUM;
    const wfi_name type = wfi_type_name(prelude, operand);
    wfi_text body = {0};
    if (wfi_is_aggregate(kind))
        wfi_write_aggregate_identity(prelude, operand, &body);
    else if (wfi_is_first_extreme(builtin))
        wfi_text_addf(&body, "%s y = {%s(0), -1};\n    return y;", type.text,
                      wfi_converter(prelude, WF_I32, operand->fields[0].type).text);
    else if (operand->field_count && !wfi_is_scaled(operand))
        write_identities(prelude, builtin, operand, &body);
    else if (extreme && operand->family & WFI_INTEGER)
        wfi_text_addf(&body, "return %s;", wfi_integer_limit(operand, kind == WF_MINIMUM).text);
    else if (extreme && operand->family & WFI_REAL)
        wfi_text_addf(&body, "return %s(%sINFINITY);", wfi_converter(prelude, WF_F32, operand).text,
                      kind == WF_MINIMUM ? "" : "-");
    else if (kind == WF_BIT_AND)
        wfi_text_addf(&body, "return %s(-1);", wfi_converter(prelude, WF_I32, operand).text);
    else if (kind == WF_MULTIPLIES || kind == WF_LOGICAL_AND || kind == WF_MINIMUM) /* a minimum of bools */
        wfi_text_addf(&body, "return %s(1);", wfi_converter(prelude, WF_I32, operand).text);
    else
        wfi_text_addf(&body, "return %s(0);", wfi_converter(prelude, WF_I32, operand).text);
    const wfi_name name = wfi_new_function(prelude, "identity");
    wfi_define(prelude, &body, "WF_INLINE %s %s(void)", type.text, name.text);
    return name;
}
