/* One function for each iterator read or written. `packed` is a constant wherever they are inlined. */
#include "generate/prelude.h"

#define ONWARD "(s, i, packed, pack, j"
#define AT(index) "(s, " index ", false, NULL, 0"

static int load_hint(const wf_iter *array) {
    return array->traits.hint == WFI_FIELDS_ONLY ? WF_CACHE_DEFAULT : (int)array->traits.hint;
}

void wfi_emit_nd_members(wfi_prelude *prelude, wfi_placed placed, wfi_text *members) {
    const wf_iter *array = placed.description;
    prelude->uses_nd_arrays = true;
    wfi_text_addf(
        members,
        "    wf_array_state w%zu WF_ALIGNED(16);\n    wf_nd_state w%zu_nd;\n    wf_outer_axis w%zu_axes[%d];\n",
        placed.offset, placed.offset, placed.offset, array->traits.rank - 1);
}

/* An expression for the address of item i. */
static wfi_name address_in(wfi_placed placed) {
    const wf_iter *array = placed.description;
    const size_t at = placed.offset;
    if (array->traits.kind == WFI_ARRAY)
        return wfi_format_name("s->w%zu.data + i * s->w%zu.stride", at, at);
    return wfi_format_name("wf_nd_address(WF_ND_ARRAY(s, w%zu), i)", at);
}

/* Gives the condition on which the item is in the pack. */
static const char *join_pack(wfi_placed array, wfi_name type, wfi_pack_rows *rows) {
    const wf_iter *iter = array.description;
    const bool is_nd = iter->traits.kind == WFI_ND_ARRAY;
    wfi_text_addf(is_nd ? &rows->nd_arrays : &rows->arrays, " ROW(w%zu, %s, %d)", array.offset, type.text,
                  load_hint(iter));
    return is_nd ? "packed && WF_PACKS_ND_ARRAYS" : "packed";
}

/* Masks often hold 255 for true, which a C bool may not, so bools are read as bytes. */
static void read_array(wfi_prelude *prelude, wfi_placed placed, bool in_pack, wfi_text *body) {
    const wf_iter *array = placed.description;
    const wfi_name stored = wfi_stored_type_name(prelude, array->type);
    const wfi_name convert = wfi_stored_converter(prelude, array->type);
    if (in_pack)
        wfi_text_addf(body, "if (%s)\n        return %s(pack->w%zu[j]);\n    ",
                      join_pack(placed, stored, &prelude->in_pack), convert.text, placed.offset);
    wfi_text_addf(body, "return %s(WF_READ(%s, %d, %s));", convert.text, stored.text, load_hint(array),
                  address_in(placed).text);
}

/* Declares `at`, the position of item i in the iterator as it was made. */
static void write_position(wfi_placed placed, wfi_text *body) {
    const wf_iter *iter = placed.description;
    wfi_text_addf(body, "const int64_t at = (int64_t)((uint64_t)s->w%zu.origin %c (uint64_t)i);\n    ", placed.offset,
                  iter->traits.backwards ? '-' : '+');
}

static void read_counting(wfi_prelude *prelude, wfi_placed placed, wfi_text *body) {
    const wf_iter *iter = placed.description;
    const bool integer = iter->type->family & WFI_INTEGER;
    /* Reals are computed in f64 and rounded once. */
    const wfi_name widen =
        integer ? wfi_format_name("(%s)", wfi_wrapping_type(iter->type)) : wfi_converter(prelude, iter->type, WF_F64);
    const wfi_name narrow =
        integer ? wfi_format_name("(%s)", iter->type->c_name) : wfi_converter(prelude, WF_F64, iter->type);
    write_position(placed, body);
    wfi_text_addf(body, "return %s(%s(s->v%zu[0]) + %sat", narrow.text, widen.text, placed.offset,
                  integer ? widen.text : "(double)");
    if (iter->traits.stepped)
        wfi_text_addf(body, " * %s(s->v%zu[1])", widen.text, placed.offset);
    wfi_text_add(body, ");");
}

/* Declares `own`, the state of a custom iterator advanced to item i, and gives the caller of one of its functions. */
static wfi_name seek_custom(wfi_prelude *prelude, wfi_placed placed, int method, const wf_type *value, wfi_text *body) {
    const wf_type *state = ((const wfi_node *)placed.description)->state.value_type, *distance = WF_I64;
    write_position(placed, body);
    wfi_emit_value_copy(prelude, placed, "own", body);
    wfi_text_addf(body, "%s(s, &own, at);\n    ",
                  wfi_caller(prelude, wfi_placed_child(placed, WFI_ADVANCE), state, &distance, 1).text);
    return wfi_caller(prelude, wfi_placed_child(placed, method), state, &value, value != NULL);
}

static bool pairs_with_successors(const wf_iter *zip) {
    const wf_iter *second = zip->followers == 2 ? wfi_child_iter(zip, 1) : NULL;
    return second && second->traits.kind == WFI_PERMUTATION && second->traits.hint == WFI_IN_RANGE;
}

static void read_zip(wfi_prelude *prelude, wfi_placed placed, bool in_pack, wfi_text *body) {
    const wf_iter *zip = placed.description;
    wfi_text_addf(body, "%s y;\n", wfi_type_name(prelude, zip->type).text);
    for (int m = 0; m < zip->followers; m++) {
        const wfi_name read = wfi_reader(prelude, wfi_placed_child(placed, m), in_pack);
        wfi_text_addf(body, "    y.field_%d = %s" ONWARD ");\n", m, read.text);
        if (m == 0 && in_pack && prelude->device != WFI_CPU && pairs_with_successors(zip)) {
            prelude->uses_successors = true;
            wfi_text_addf(body,
                          "    if (packed && pack->has_successors)\n"
                          "        return {y.field_0, %s(s, i, true, pack + 1, j)};\n",
                          read.text);
        }
    }
    wfi_text_add(body, "    return y;");
}

/* A GPU pack holds the previous item unless j is 0. A CPU pack points into the arrays, and never at item 0, which
 * leaves its loop without a branch. */
static void read_adjacent(wfi_prelude *prelude, wfi_placed placed, bool in_pack, wfi_text *body) {
    const wf_iter *iter = placed.description;
    const wf_type *given = wfi_child_iter(iter, 0)->type;
    const wfi_name read = wfi_reader(prelude, wfi_placed_child(placed, 0), in_pack);
    const wfi_name call = wfi_caller(prelude, wfi_placed_child(placed, 1), NULL, (const wf_type *[]){given, given}, 2);
    wfi_text_addf(body,
                  "const bool near = packed%s;\n    if (!near && i == 0)\n        return %s(%s" ONWARD "));\n"
                  "    return %s(%s(s, %s" ONWARD "), %s(s, i - 1, near, pack, j - 1)));",
                  prelude->device == WFI_CPU ? "" : " && j > 0", wfi_converter(prelude, given, iter->type).text,
                  read.text, wfi_converter(prelude, wfi_op_result(wfi_child_op(iter, 1), given), iter->type).text,
                  call.text, read.text, read.text);
}

/* Declares `at`, the index that a permutation finds at i, and `is_within`, which is false for a fault. */
static void write_index(wfi_prelude *prelude, wfi_placed placed, bool in_pack, const char *site, wfi_text *body) {
    const wfi_placed indices = wfi_placed_child(placed, WFI_INDICES);
    wfi_text_addf(body, "const int64_t given = (int64_t)%s%s);\n    const int64_t at = given",
                  wfi_reader(prelude, indices, in_pack).text, in_pack ? ONWARD : AT("i"));
    if (((const wf_iter *)placed.description)->traits.hint == WFI_IN_RANGE) {
        wfi_text_add(body, ";\n    const bool is_within = true;\n    ");
        return;
    }
    if (((const wf_iter *)indices.description)->type->family == WFI_SIGNED)
        wfi_text_addf(body, " + (given < 0 ? s->w%zu.added_to_negative : 0)", placed.offset);
    wfi_text_addf(body,
                  ";\n    const bool is_within = (uint64_t)at <= s->w%zu.last;\n"
                  "    wf_fault_if(!is_within, &s->faults, WF_FAULT_PERMUTATION, %s, given);\n    ",
                  placed.offset, site);
}

static void write_read(wfi_prelude *prelude, wfi_placed placed, bool in_pack, wfi_text *body) {
    const wf_iter *iter = placed.description;
    const size_t offset = placed.offset;
    switch (iter->traits.kind) {
    case WFI_ARRAY:
    case WFI_ND_ARRAY:
        read_array(prelude, placed, in_pack, body);
        break;
    case WFI_COUNTING:
        read_counting(prelude, placed, body);
        break;
    case WFI_CONSTANT:
        wfi_emit_value_copy(prelude, placed, "y", body);
        wfi_text_add(body, "return y;");
        break;
    case WFI_SHUFFLE:
        prelude->uses_shuffle = true;
        write_position(placed, body);
        wfi_text_addf(body, "return wf_shuffled(at, s->w%zu.length, s->v%zu[0]);", offset, offset);
        break;
    case WFI_CUSTOM: {
        const wfi_name read = seek_custom(prelude, placed, WFI_READ, NULL, body);
        wfi_text_addf(body, "return %s(s, &own);", read.text);
        break;
    }
    case WFI_MAP: {
        const wfi_name read = wfi_reader(prelude, wfi_placed_child(placed, 0), in_pack);
        wfi_text_addf(body, "return %s(s, %s" ONWARD "));",
                      wfi_applier(prelude, wfi_placed_child(placed, 1), wfi_child_iter(iter, 0)->type).text, read.text);
        break;
    }
    case WFI_ZIP:
        read_zip(prelude, placed, in_pack, body);
        break;
    case WFI_PERMUTATION:
        write_index(prelude, placed, in_pack, "WF_WHEN_READ", body);
        wfi_text_addf(body, "return %s" AT("is_within ? at : 0") ");",
                      wfi_reader(prelude, wfi_placed_child(placed, WFI_VALUES), false).text);
        break;
    case WFI_ADJACENT:
        read_adjacent(prelude, placed, in_pack, body);
        break;
    case WFI_SKIPPING:
        wfi_read_skipping(prelude, placed, in_pack, body);
        break;
    case WFI_DISCARD:
    case WFI_OUTPUT_MAP:
    case WFI_AFTER_SKIPPING:
        break; /* refused by wfi_check_readable */
    }
}

wfi_name wfi_reader(wfi_prelude *prelude, wfi_placed placed, bool in_pack) {
    wfi_text body = {0};
    write_read(prelude, placed, in_pack, &body);
    const wfi_name name = wfi_new_function(prelude, "read");
    wfi_define(prelude, &body,
               "WF_INLINE %s %s(const wf_state *s, int64_t i, bool packed, const wf_in_pack *pack, int j)",
               wfi_type_name(prelude, ((const wf_iter *)placed.description)->type).text, name.text);
    return name;
}

/* `void name(type *to, type x)`, which leaves padding as it is. */
static wfi_name field_storer(wfi_prelude *prelude, const wf_type *type) {
    wfi_name name;
    if (!wfi_is_new_function(prelude, "store_fields", type, &name))
        return name;
    wfi_text body = {0};
    for (int i = 0; i < type->field_count; i++) {
        const wfi_name member = wfi_each_element(type, i, &body);
        wfi_text_addf(&body, "%s(&to->%s, x.%s);\n    ", field_storer(prelude, type->fields[i].type).text, member.text,
                      member.text);
    }
    wfi_text_add(&body, type->field_count ? "return;" : "*to = x;");
    const wfi_name spelled = wfi_type_name(prelude, type);
    wfi_define(prelude, &body, "WF_INLINE void %s(%s *to, %s x)", name.text, spelled.text, spelled.text);
    return name;
}

static void write_to_array(wfi_prelude *prelude, wfi_placed placed, const wf_type *value, bool in_pack,
                           wfi_text *body) {
    const wf_iter *array = placed.description;
    const wfi_name convert = wfi_converter(prelude, value, array->type);
    const wfi_name type = wfi_type_name(prelude, array->type), address = address_in(placed);
    if (array->traits.hint == WFI_FIELDS_ONLY) {
        wfi_text_addf(body, "%s((%s *)(%s), %s(x));", field_storer(prelude, array->type).text, type.text, address.text,
                      convert.text);
        return;
    }
    if (in_pack)
        wfi_text_addf(body, "if (%s)\n        pack->w%zu[j] = %s(x);\n    else\n        ",
                      join_pack(placed, type, &prelude->out_pack), placed.offset, convert.text);
    wfi_text_addf(body, "*(%s *)(%s) = %s(x);", type.text, address.text, convert.text);
}

static void write_to_map(wfi_prelude *prelude, wfi_placed placed, const wf_type *value, bool in_pack, wfi_text *body) {
    const wfi_placed op = wfi_placed_child(placed, 1);
    const wf_type *result = value;
    (void)wfi_check_apply(op.description, value, &result); /* passed already, in wfi_check_writable */
    const wfi_name apply = wfi_applier(prelude, op, value);
    wfi_text_addf(body, "%s" ONWARD ", %s(s, x));",
                  wfi_writer(prelude, wfi_placed_child(placed, 0), result, in_pack).text, apply.text);
}

static void write_write(wfi_prelude *prelude, wfi_placed placed, const wf_type *value, bool in_pack, wfi_text *body) {
    const wf_iter *iter = placed.description;
    switch (iter->traits.kind) {
    case WFI_ARRAY:
    case WFI_ND_ARRAY:
        write_to_array(prelude, placed, value, in_pack, body);
        break;
    case WFI_CUSTOM: {
        const wfi_name write = seek_custom(prelude, placed, WFI_WRITE, value, body);
        wfi_text_addf(body, "%s(s, &own, x);", write.text);
        break;
    }
    case WFI_OUTPUT_MAP:
        write_to_map(prelude, placed, value, in_pack, body);
        break;
    case WFI_AFTER_SKIPPING:
        wfi_write_after_skipping(prelude, placed, value, in_pack, body);
        break;
    case WFI_ZIP:
        for (int m = 0; m < iter->followers; m++)
            wfi_text_addf(body, "%s%s" ONWARD ", x.%s);", m ? "\n    " : "",
                          wfi_writer(prelude, wfi_placed_child(placed, m), value->fields[m].type, in_pack).text,
                          wfi_field_name(value, m).text);
        break;
    case WFI_PERMUTATION:
        write_index(prelude, placed, false, "WF_WHEN_WRITTEN", body);
        wfi_text_addf(body, "if (is_within)\n        %s" AT("at") ", x);",
                      wfi_writer(prelude, wfi_placed_child(placed, WFI_VALUES), value, false).text);
        break;
    default:
        break; /* a discard; wfi_check_writable refuses the rest */
    }
}

wfi_name wfi_writer(wfi_prelude *prelude, wfi_placed placed, const wf_type *value, bool in_pack) {
    wfi_text body = {0};
    write_write(prelude, placed, value, in_pack, &body);
    const wfi_name name = wfi_new_function(prelude, "write");
    wfi_define(prelude, &body,
               "WF_INLINE void %s(const wf_state *s, int64_t i, bool packed, wf_out_pack *pack, int j, %s x)",
               name.text, wfi_type_name(prelude, value).text);
    return name;
}

void wfi_define_if_plain(wfi_prelude *prelude, const char *macro, wfi_placed placed, const wf_type *item) {
    if (wfi_is_plain(placed.description, item))
        wfi_text_addf(&prelude->functions, "#define %s w%zu\n", macro, placed.offset);
}
