/* Definitions of types, conversions between them, and the layout of the launch state. */
#include "generate/prelude.h"

#include "describe/scaled.h"

wfi_name wfi_field_name(const wf_type *type, int field) {
    const char *name = type->fields[field].name;
    return name ? wfi_format_name("%s", name) : wfi_format_name("field_%d", field);
}

typedef wfi_name type_namer(wfi_prelude *prelude, const wf_type *type);

static void define_struct(wfi_prelude *prelude, const wf_type *type, const char *name, type_namer *member_type) {
    wfi_text members = {0};
    for (int i = 0; i < type->field_count; i++) {
        const wfi_field *field = &type->fields[i];
        wfi_text_addf(&members, "    %s %s", member_type(prelude, field->type).text, wfi_field_name(type, i).text);
        if (field->length)
            wfi_text_addf(&members, "[%ld]", field->length);
        wfi_text_add(&members, ";\n");
    }
    const bool by_field =
        (prelude->orders || prelude->tests) && prelude->device == WFI_CUDA && type->size > WF_MAX_STATE_BYTES;
    wfi_text_addf(&prelude->types, "typedef struct WF_ALIGNED(%zu) %s %s{\n", type->alignment, name,
                  by_field ? wfi_format_name("WF_BASE_OF_HUGE(%s) ", name).text : "");
    wfi_text_add_text(&prelude->types, &members);
    wfi_text_addf(&prelude->types, "} %s;\nstatic_assert(sizeof(%s) == %zu && alignof(%s) == %zu, \"layout\");\n", name,
                  name, type->size, name, type->alignment);
    wfi_text_free(&members);
}

wfi_name wfi_type_name(wfi_prelude *prelude, const wf_type *type) {
    if (!type || type->c_name)
        return wfi_format_name("%s", type ? type->c_name : "void");
    wfi_emitted entry = {.digest = type->node.digest};
    const bool known = wfi_already_emitted(prelude, &entry);
    const wfi_name name = wfi_private_name(type->name, WF_MAX_NAME_BYTES, entry.id);
    if (!known && type->kind == WF_KIND_STRUCT)
        define_struct(prelude, type, name.text, wfi_type_name);
    else if (!known)
        wfi_text_addf(&prelude->types, "typedef %s *%s;\n", wfi_type_name(prelude, type->target).text, name.text);
    return name;
}

wfi_name wfi_stored_type_name(wfi_prelude *prelude, const wf_type *type) {
    if (!type->field_count || !wfi_holds_bool(type))
        return wfi_type_name(prelude, type->family == WFI_BOOLEAN ? WF_U8 : type);
    wfi_name name;
    if (wfi_is_new_function(prelude, "stored", type, &name))
        define_struct(prelude, type, name.text, wfi_stored_type_name);
    return name;
}

wfi_name wfi_stored_converter(wfi_prelude *prelude, const wf_type *type) {
    wfi_name name = {""};
    if (!type->field_count || !wfi_holds_bool(type) || !wfi_is_new_function(prelude, "from_stored", type, &name))
        return name; /* a byte becomes a bool by itself */
    wfi_text body = {0};
    wfi_text_addf(&body, "%s y;\n    ", wfi_type_name(prelude, type).text);
    for (int i = 0; i < type->field_count; i++) {
        const wfi_name member = wfi_each_element(type, i, &body);
        wfi_text_addf(&body, "y.%s = %s(x.%s);\n    ", member.text,
                      wfi_stored_converter(prelude, type->fields[i].type).text, member.text);
    }
    wfi_text_add(&body, "return y;");
    wfi_define(prelude, &body, "WF_INLINE %s %s(WF_OPERAND(%s) x)", wfi_type_name(prelude, type).text, name.text,
               wfi_stored_type_name(prelude, type).text);
    return name;
}

const char *wfi_wrapping_type(const wf_type *type) {
    return type->size <= 4 ? "uint32_t" : type->size == 8 ? "uint64_t" : "wf_u128";
}

static int value_bits(const wf_type *integer) {
    return 8 * (int)integer->size - (integer->family == WFI_SIGNED);
}

wfi_name wfi_integer_limit(const wf_type *type, bool greatest) {
    const int shift = (type->size <= 4 ? 32 : 8 * (int)type->size) - value_bits(type);
    return wfi_format_name("(%s)%s(~(%s)0 >> %d)", type->c_name, greatest ? "" : "~", wfi_wrapping_type(type), shift);
}

static void convert_fields(wfi_prelude *prelude, const wf_type *from, const wf_type *to, wfi_text *body) {
    wfi_text_addf(body, "%s y;\n", wfi_type_name(prelude, to).text);
    for (int i = 0; i < to->field_count; i++) {
        const char *index = to->fields[i].length ? "[k]" : "";
        if (to->fields[i].length)
            wfi_text_addf(body, "    for (int k = 0; k < %ld; k++)\n    ", to->fields[i].length);
        wfi_text_addf(body, "    y.%s%s = %s(x.%s%s);\n", wfi_field_name(to, i).text, index,
                      wfi_converter(prelude, from->fields[i].type, to->fields[i].type).text,
                      wfi_field_name(from, i).text, index);
    }
    wfi_text_add(body, "    return y;");
}

/* Saturates, and NaN gives 0. The bounds are powers of two, so they are exact. */
static void convert_float_to_integer(const wf_type *from, const wf_type *to, wfi_text *body) {
    const int bits = value_bits(to);
    const wfi_name bound = wfi_format_name("0x1p%d%s", bits, from->size == 4 && bits < 128 ? "F" : "");
    wfi_text_addf(body, "return x >= %s ? %s : ", bound.text, wfi_integer_limit(to, true).text);
    if (to->family == WFI_SIGNED)
        wfi_text_addf(body, "x <= -%s ? %s : x == x", bound.text, wfi_integer_limit(to, false).text);
    else
        wfi_text_add(body, "x > 0");
    wfi_text_addf(body, " ? (%s)x : (%s)0;", to->c_name, to->c_name);
}

/* As wf_f64_to_odd_f32, for integers that a double may not hold. */
static void convert_integer_to_half(wfi_prelude *prelude, const wf_type *from, const wf_type *to, wfi_text *body) {
    wfi_text_addf(body,
                  "const float near = (float)x;\n    const %s back = %s(near);\n"
                  "    const uint32_t odd = (wf_f32_bits(near) - (x > 0 ? back > x : back < x)) | (back != x);\n"
                  "    return wf_f32_to_%s(wf_f32_from_bits(odd));",
                  from->c_name, wfi_converter(prelude, WF_F32, from).text, to->name);
}

static void convert_number(wfi_prelude *prelude, const wf_type *from, const wf_type *to, wfi_text *body) {
    const wf_type *part = to->size == 8 ? WF_F32 : WF_F64; /* of a complex `to` */
    if (from->family == WFI_HALF)
        wfi_text_addf(body, "return %s(wf_%s_to_f32(x));", wfi_converter(prelude, WF_F32, to).text, from->name);
    else if (from->family == WFI_COMPLEX && to->family == WFI_BOOLEAN)
        wfi_text_add(body, "return (x.re != 0) | (x.im != 0);");
    else if (from->family == WFI_COMPLEX)
        wfi_text_addf(body, "%s y = {(%s)x.re, (%s)x.im};\n    return y;", to->c_name, part->c_name, part->c_name);
    else if (to->family == WFI_COMPLEX)
        wfi_text_addf(body, "%s y = {(%s)x, 0};\n    return y;", to->c_name, part->c_name);
    else if (to->family == WFI_HALF && (from->kind == WF_KIND_F32 || from->size <= 2))
        wfi_text_addf(body, "return wf_f32_to_%s((float)x);", to->name);
    else if (to->family == WFI_HALF && from->family & WFI_INTEGER)
        convert_integer_to_half(prelude, from, to, body);
    else if (to->family == WFI_HALF)
        wfi_text_addf(body, "return wf_f32_to_%s(wf_f64_to_odd_f32(x));", to->name);
    else if (to->family == WFI_BOOLEAN)
        wfi_text_add(body, "return x != 0;");
    else if (from->family == WFI_FLOAT && to->family & WFI_INTEGER)
        convert_float_to_integer(from, to, body);
    else
        wfi_text_addf(body, "return (%s)x;", wfi_type_name(prelude, to).text);
}

static void convert_from_scaled(wfi_prelude *prelude, const wf_type *from, const wf_type *to, wfi_text *body) {
    const wf_type *mantissa = from->fields[0].type, *number = wfi_unscaled_type(from);
    prelude->uses_scaled = true;
    wfi_text_addf(body, "return %s(%s(wf_unscaled_%s(x.mantissa, x.exponent)));",
                  wfi_converter(prelude, number, to).text, wfi_converter(prelude, mantissa, number).text,
                  mantissa->name);
}

static void convert_to_scaled(wfi_prelude *prelude, const wf_type *from, const wf_type *to, wfi_text *body) {
    const wf_type *number = wfi_unscaled_type(to);
    wfi_text_addf(body, "%s y = {%s(%s(x)), 0};\n    return y;", wfi_type_name(prelude, to).text,
                  wfi_converter(prelude, number, to->fields[0].type).text, wfi_converter(prelude, from, number).text);
}

wfi_name wfi_converter(wfi_prelude *prelude, const wf_type *from, const wf_type *to) {
    if (wfi_same_type(from, to))
        return (wfi_name){""};
    wfi_emitted entry = {.digest = wfi_hash(from->node.digest, &to->node.digest, sizeof(wfi_digest))};
    const bool known = wfi_already_emitted(prelude, &entry);
    const wfi_name name = wfi_format_name("wf_convert_%d", entry.id);
    if (known)
        return name;
    wfi_text body = {0};
    if (to->partial_of)
        wfi_convert_to_partial(prelude, from, to, &body);
    else if (wfi_is_aggregate(from->partial_of))
        wfi_convert_from_aggregate(prelude, from, to, &body);
    else if (wfi_is_scaled(from))
        convert_from_scaled(prelude, from, to, &body);
    else if (wfi_is_scaled(to))
        convert_to_scaled(prelude, from, to, &body);
    else if (to->kind != WF_KIND_STRUCT)
        convert_number(prelude, from, to, &body);
    else if (from->kind == WF_KIND_STRUCT)
        convert_fields(prelude, from, to, &body);
    else
        wfi_convert_to_neighbour(prelude, from, to, &body);
    wfi_define(prelude, &body, "WF_INLINE %s %s(%s x)", wfi_type_name(prelude, to).text, name.text,
               wfi_type_name(prelude, from).text);
    return name;
}

static const char *type_of_words(const wfi_node *node) {
    if (node->class == WFI_OP)
        return "wf_host_state";
    const wfi_iter_kind kind = ((const wf_iter *)node)->traits.kind;
    return kind == WFI_ARRAY         ? "wf_array_state"
           : kind == WFI_PERMUTATION ? "wf_permutation_state"
                                     : "wf_position_state";
}

void wfi_emit_state_members(wfi_prelude *prelude, wfi_placed placed, wfi_text *members) {
    const wfi_node *node = placed.description;
    if (!node || !node->state_bytes)
        return;
    if (node->class == WFI_ITER && ((const wf_iter *)node)->traits.kind == WFI_ND_ARRAY) {
        wfi_emit_nd_members(prelude, placed, members);
        return;
    }
    const wfi_state *state = &node->state;
    if (state->has_words)
        wfi_text_addf(members, "    %s w%zu WF_ALIGNED(16);\n", type_of_words(node), placed.offset);
    if (state->value_type && wfi_is_held_as_words(state->value_type))
        wfi_text_addf(members, "    uint64_t v%zu[%zu] WF_ALIGNED(16);\n", placed.offset, state->value_type->size / 8);
    else if (state->value_type)
        wfi_text_addf(members, "    %s v%zu[%d] WF_ALIGNED(16);\n", wfi_type_name(prelude, state->value_type).text,
                      placed.offset, state->value_count);
    for (int i = 0; i < node->child_count; i++)
        wfi_emit_state_members(prelude, wfi_placed_child(placed, i), members);
}

void wfi_emit_value_copy(wfi_prelude *prelude, wfi_placed placed, const char *local, wfi_text *body) {
    const wf_type *type = ((const wfi_node *)placed.description)->state.value_type;
    const wfi_name name = wfi_type_name(prelude, type);
    if (!wfi_is_held_as_words(type)) {
        wfi_text_addf(body, "%s %s = s->v%zu[0];\n    ", name.text, local, placed.offset);
        return;
    }
    wfi_text_addf(
        body,
        "union { uint64_t words[%zu]; %s value; } both;\n"
        "    for (int k = 0; k < %zu; k++)\n        both.words[k] = s->v%zu[k];\n    %s %s = both.value;\n    ",
        type->size / 8, name.text, type->size / 8, placed.offset, name.text, local);
}

wfi_name wfi_each_element(const wf_type *type, int field, wfi_text *body) {
    if (!type->fields[field].length)
        return wfi_field_name(type, field);
    wfi_text_addf(body, "for (int k = 0; k < %ld; k++)\n        ", type->fields[field].length);
    return wfi_format_name("%s[k]", wfi_field_name(type, field).text);
}
