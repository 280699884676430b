/* Converts a number to the key of a search across types that no third type holds (algorithms/bound.c). The key's
 * `value` is a neighbour of the number: no other value of that type lies between them. Its `excess` is -1, 0 or 1, as
 * the number comes before the neighbour, equals it, or comes after it. */
#include "describe/promotion.h"
#include "generate/prelude.h"

static void integer_among_integers(const wf_type *from, const wf_type *value, wfi_text *body) {
    wfi_text_addf(body,
                  "const %s cut = (%s)x;\n    const bool fits = (%s)cut == x && (cut > 0) == (x > 0);\n"
                  "    y.value = fits ? cut : x > 0 ? %s : %s;\n    y.excess = fits ? 0 : x > 0 ? 1 : -1;\n",
                  value->c_name, value->c_name, from->c_name, wfi_integer_limit(value, true).text,
                  wfi_integer_limit(value, false).text);
}

/* Within the integers' range a double loses only its fraction, so converting back is exact. NaNs come last. */
static void real_among_integers(wfi_prelude *prelude, const wf_type *from, const wf_type *value, wfi_text *body) {
    wfi_text_addf(body,
                  "const wf_c128 z = %s(x);\n    const bool is_past = !(z.re < 0x1p%d) || z.im != z.im;\n"
                  "    y.value = is_past ? %s : %s(z.re);\n    const double back = (double)y.value;\n"
                  "    y.excess = is_past || z.re > back ? 1 : z.re < back ? -1 : (z.im > 0) - (z.im < 0);\n",
                  wfi_converter(prelude, from, WF_C128).text, wfi_digits(value), wfi_integer_limit(value, true).text,
                  wfi_converter(prelude, WF_F64, value).text);
}

/* The greatest integers round to a power of two that their type does not hold. Complex numbers are ordered by the real
 * part first, so the neighbour of a rounded integer has an infinite imaginary one. */
static void integer_among_reals(wfi_prelude *prelude, const wf_type *from, const wf_type *value, wfi_text *body) {
    wfi_text_addf(body,
                  "const double near = (double)x;\n    const %s back = %s(near);\n"
                  "    y.excess = near >= 0x1p%d ? -1 : (x > back) - (x < back);\n",
                  from->c_name, wfi_converter(prelude, WF_F64, from).text, wfi_digits(from));
    wfi_text_add(body, value->family == WFI_COMPLEX
                           ? "    y.value.re = near;\n    y.value.im = y.excess ? y.excess * INFINITY : 0;\n"
                           : "    y.value = near;\n");
}

void wfi_convert_to_neighbour(wfi_prelude *prelude, const wf_type *from, const wf_type *key, wfi_text *body) {
    const wf_type *value = key->fields[0].type;
    wfi_text_addf(body, "%s y;\n    ", wfi_type_name(prelude, key).text);
    if (wfi_holds_every_value(value, from))
        wfi_text_addf(body, "y.value = %s(x);\n    y.excess = 0;\n", wfi_converter(prelude, from, value).text);
    else if (!(value->family & WFI_INTEGER))
        integer_among_reals(prelude, from, value, body);
    else if (from->family & WFI_INTEGER)
        integer_among_integers(from, value, body);
    else
        real_among_integers(prelude, from, value, body);
    wfi_text_add(body, "    return y;");
}
