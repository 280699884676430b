/* The text of aggregates and joins: how items enter their partial types, merge and leave (describe/aggregates.h). */
#include "describe/aggregates.h"
#include "generate/prelude.h"

/* What follows a number to name each of its reals; the list ends with NULL. */
static const char *const *parts_of(const wf_type *number) {
    static const char *const real[] = {"", NULL}, *const both[] = {".re", ".im", NULL};
    return number->family == WFI_COMPLEX ? both : real;
}

static const wfi_builtin *extreme_sought(int kind) {
    return wfi_builtin_op(kind == WF_AGGREGATE_ARG_MIN ? WFI_FIRST_MINIMUM : WFI_FIRST_MAXIMUM)->builtin;
}

/* Sets `to` from `item`. Only `x` has a position. */
static void write_entering(wfi_prelude *prelude, const wf_type *from, const char *item, const wf_type *type,
                           const char *to, wfi_text *body) {
    const int kind = type->partial_of;
    if (!kind || from->partial_of) {
        wfi_text_addf(body, "%s = %s(%s);\n    ", to, wfi_converter(prelude, from, type).text, item);
        return;
    }
    if (kind == WF_AGGREGATE_COUNT) {
        wfi_text_addf(body, "%s.count = 1;\n    ", to);
        return;
    }
    const wf_type *kept = type->fields[0].type;
    wfi_text_addf(body, "%s.%s = %s(%s);\n    ", to, type->fields[0].name, wfi_converter(prelude, from, kept).text,
                  item);
    wfi_text_addf(body, "%s.%s = %s;\n    ", to, type->fields[1].name, wfi_is_arg_aggregate(kind) ? "x.position" : "1");
    if (!wfi_is_spread(kind))
        return;
    wfi_text_addf(body, "%s.pivot = %s.sum;\n    ", to, to);
    for (const char *const *part = parts_of(kept); *part; part++) /* adding -0.0 costs nothing */
        wfi_text_addf(body, "%s.sum%s = %s.squares%s = -0.0;\n    ", to, *part, to, *part);
}

void wfi_convert_to_partial(wfi_prelude *prelude, const wf_type *from, const wf_type *to, wfi_text *body) {
    const wf_type *item = wfi_without_position(from);
    const char *whole = from->is_positioned ? "x.item" : "x";
    wfi_text_addf(body, "%s y;\n    ", wfi_type_name(prelude, to).text);
    if (to->partial_of != WFI_JOINED)
        write_entering(prelude, item, whole, to, "y", body);
    for (int i = 0; to->partial_of == WFI_JOINED && i < to->field_count; i++) {
        const wfi_name field = item->field_count ? wfi_field_name(item, i) : (wfi_name){""};
        write_entering(prelude, wfi_share_of(item, i),
                       wfi_format_name("%s%s%s", whole, item->field_count ? "." : "", field.text).text,
                       to->fields[i].type, wfi_format_name("y.field_%d", i).text, body);
    }
    wfi_text_add(body, "return y;");
}

/* A variance holds the sums of the items' distances from a pivot, and of their squares. This adds `distance` to each of
 * those distances in one part of `of`. Squares that have overflowed stay infinite. */
static void write_shift(const char *of, const char *part, const char *distance, wfi_text *body) {
    wfi_text_addf(body,
                  "{\n        const double d = %s, moved = %s.sum%s + (double)%s.count * d;\n"
                  "        %s.squares%s += %s.squares%s == INFINITY ? 0 : d * (moved + %s.sum%s);\n"
                  "        %s.sum%s = moved;\n    }\n    ",
                  distance, of, part, of, of, part, of, part, of, part, of, part);
}

/* Declares `squares`, about the mean. An item that is not finite has left the sum or the pivot so, and makes it NaN. */
static void write_squares(const wf_type *number, wfi_text *body) {
    wfi_text_add(body, "double squares = 0;\n    ");
    for (const char *const *part = parts_of(number); *part; part++) {
        write_shift("x", *part, wfi_format_name("-x.sum%s / (double)x.count", *part).text, body);
        wfi_text_addf(body, "squares += x.squares%s + 0 * x.sum%s + 0 * x.pivot%s;\n    ", *part, *part, *part);
    }
    wfi_text_add(body, "squares = squares < 0 ? 0 : squares;\n    ");
}

void wfi_convert_from_aggregate(wfi_prelude *prelude, const wf_type *from, const wf_type *to, wfi_text *body) {
    static const char *const results[] = {[WF_AGGREGATE_COUNT] = "x.count",
                                          [WF_AGGREGATE_MEAN] = "x.sum",
                                          [WF_AGGREGATE_FIRST] = "x.value",
                                          [WF_AGGREGATE_LAST] = "x.value",
                                          [WF_AGGREGATE_VARIANCE] = "squares / (double)x.count",
                                          [WF_AGGREGATE_DEVIATION] = "sqrt(squares / (double)x.count)",
                                          [WF_AGGREGATE_ARG_MIN] = "x.field_1",
                                          [WF_AGGREGATE_ARG_MAX] = "x.field_1"};
    const wf_type *result = wfi_aggregate_result(from);
    if (wfi_is_spread(from->partial_of))
        write_squares(from->fields[0].type, body);
    for (const char *const *part = parts_of(result); from->partial_of == WF_AGGREGATE_MEAN && *part; part++)
        wfi_text_addf(body, "x.sum%s /= (double)x.count;\n    ", *part);
    wfi_text_addf(body, "return %s(%s);", wfi_converter(prelude, result, to).text, results[from->partial_of]);
}

/* The side with fewer items takes the other's pivot, which needs no division. The pivot moves to the mean whenever the
 * count passes a power of two from 128 on, so it is the mean of half the items or more. The squares about it are then
 * at most twice those about the true mean, or 128 times at first, and little cancels whatever the offset or the
 * outliers.
 */
static void write_spread(wfi_prelude *prelude, const wf_type *partial, wfi_text *body) {
    const char *const *parts = parts_of(partial->fields[0].type);
    wfi_text_addf(
        body,
        "if (b.count == 0)\n        return a;\n    if (a.count == 0)\n        return b;\n"
        "    if (b.count > a.count) {\n        const %s fewer = a;\n        a = b;\n        b = fewer;\n    }\n"
        "    const uint64_t before = a.count;\n    a.count += b.count;\n    ",
        wfi_type_name(prelude, partial).text);
    for (const char *const *part = parts; *part; part++) {
        write_shift("b", *part, wfi_format_name("b.pivot%s - a.pivot%s", *part, *part).text, body);
        wfi_text_addf(body, "a.sum%s += b.sum%s;\n    a.squares%s += b.squares%s;\n    ", *part, *part, *part, *part);
    }
    wfi_text_add(body,
                 "if (__builtin_expect((before ^ a.count) <= (before | 127), 1))\n        return a;\n    b = a;\n    ");
    for (const char *const *part = parts; *part; part++) {
        wfi_text_addf(body, "a.pivot%s += a.sum%s / (double)a.count;\n    ", *part, *part);
        write_shift("a", *part, wfi_format_name("b.pivot%s - a.pivot%s", *part, *part).text, body);
    }
    wfi_text_add(body, "return a;");
}

void wfi_write_aggregate_merge(wfi_prelude *prelude, const wf_type *partial, wfi_text *body) {
    const int kind = partial->partial_of;
    const wf_type *kept = partial->fields[0].type;
    if (wfi_is_arg_aggregate(kind)) {
        wfi_write_first_extreme(prelude, extreme_sought(kind), partial, body);
    } else if (kind == WF_AGGREGATE_FIRST || kind == WF_AGGREGATE_LAST) {
        wfi_text_addf(body, "return %s ? a : b;", kind == WF_AGGREGATE_FIRST ? "a.is_present" : "!b.is_present");
    } else if (wfi_is_spread(kind)) {
        write_spread(prelude, partial, body);
    } else {
        for (const char *const *part = parts_of(kept); kind == WF_AGGREGATE_MEAN && *part; part++)
            wfi_text_addf(body, "a.sum%s += b.sum%s;\n    ", *part, *part);
        wfi_text_add(body, "a.count += b.count;\n    return a;");
    }
}

/* Sets every real in `to`, which lies within `depth` loops. */
static void write_nans(wfi_prelude *prelude, const wf_type *type, const char *to, int depth, wfi_text *body) {
    const wf_type *real = type->family == WFI_COMPLEX ? WF_F32 : type;
    for (const char *const *part = parts_of(type); real->family & WFI_REAL && *part; part++)
        wfi_text_addf(body, "%s%s = %s(NAN);\n    ", to, *part, wfi_converter(prelude, WF_F32, real).text);
    for (int i = 0; i < type->field_count; i++) {
        const int64_t length = type->fields[i].length;
        if (length)
            wfi_text_addf(body, "for (int k%d = 0; k%d < %ld; k%d++) ", depth, depth, length, depth);
        wfi_text_addf(body, "{\n    %s *const p%d = &%s.%s%s;\n    ", wfi_type_name(prelude, type->fields[i].type).text,
                      depth, to, wfi_field_name(type, i).text, length ? wfi_format_name("[k%d]", depth).text : "");
        write_nans(prelude, type->fields[i].type, wfi_format_name("(*p%d)", depth).text, depth + 1, body);
        wfi_text_add(body, "}\n    ");
    }
}

void wfi_write_aggregate_identity(wfi_prelude *prelude, const wf_type *partial, wfi_text *body) {
    const int kind = partial->partial_of;
    if (wfi_is_arg_aggregate(kind)) {
        wfi_write_losing_extreme(prelude, extreme_sought(kind), partial, "y", body);
    } else {
        wfi_text_addf(body, "%s y;\n    memset(&y, 0, sizeof y);\n    ", wfi_type_name(prelude, partial).text);
        if (kind == WF_AGGREGATE_FIRST || kind == WF_AGGREGATE_LAST)
            write_nans(prelude, partial->fields[0].type, "y.value", 0, body);
    }
    wfi_text_add(body, "return y;");
}

void wfi_write_joined_call(wfi_prelude *prelude, wfi_placed placed, const wf_type *type, wfi_text *body) {
    const wf_op *op = placed.description;
    for (int i = 0; i < op->member_count; i++) {
        const wf_type *held = type->fields[i].type;
        const wfi_name call =
            wfi_caller(prelude, wfi_placed_child(placed, i), NULL, (const wf_type *[]){held, held}, 2);
        wfi_text_addf(body, "p0.field_%d = %s(%s(s, p0.field_%d, p1.field_%d));\n    ", i,
                      wfi_converter(prelude, wfi_op_result(op->members[i], held), held).text, call.text, i, i);
    }
    wfi_text_add(body, "return p0;");
}

wfi_name wfi_empty_function(wfi_prelude *prelude, const wf_op *op, const wf_type *type) {
    wfi_text body = {0};
    const wfi_name spelled = wfi_type_name(prelude, type);
    if (op->member_count) {
        wfi_text_addf(&body, "%s y;\n    ", spelled.text);
        for (int i = 0; i < op->member_count; i++)
            wfi_text_addf(&body, "y.field_%d = %s();\n    ", i,
                          wfi_empty_function(prelude, op->members[i], type->fields[i].type).text);
        wfi_text_add(&body, "return y;");
    } else if (op->builtin) {
        const wf_type *result = wfi_op_result(op, type);
        const wfi_name identity = wfi_identity_function(prelude, op->builtin, result);
        wfi_text_addf(&body, "return %s(%s());", wfi_converter(prelude, result, type).text, identity.text);
    } else {
        wfi_text_addf(&body, "%s y;\n    memset(&y, 0, sizeof y);\n    return y;", spelled.text);
    }
    const wfi_name name = wfi_new_function(prelude, "empty");
    wfi_define(prelude, &body, "WF_INLINE %s %s(void)", spelled.text, name.text);
    return name;
}
