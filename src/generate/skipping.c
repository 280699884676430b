/* The input and output of a fold that skips items; see algorithms/skipping.c. */
#include "generate/prelude.h"

/* Declares `passes`, for the item `x`. */
static void write_test(wfi_prelude *prelude, wfi_placed placed, bool in_pack, wfi_text *body) {
    const wf_iter *iter = placed.description;
    const wf_op *fold = wfi_child_op(iter, WFI_SKIPPING_FOLD);
    const wf_type *type = wfi_child_iter(iter, WFI_SKIPPING_IN)->type;
    wfi_name tested = {"x"};
    if (wfi_child_iter(iter, WFI_SKIPPING_FLAGS)) {
        type = wfi_child_iter(iter, WFI_SKIPPING_FLAGS)->type;
        tested = wfi_format_name("%s(s, i, packed, pack, j)",
                                 wfi_reader(prelude, wfi_placed_child(placed, WFI_SKIPPING_FLAGS), in_pack).text);
    } else if (type->is_positioned || (fold && wfi_is_first_extreme(fold->builtin))) {
        tested = wfi_format_name("x.%s", wfi_field_name(type, 0).text);
        type = type->fields[0].type;
    }
    const wfi_placed cond = wfi_placed_child(placed, WFI_SKIPPING_COND);
    if (cond.description) {
        tested = wfi_format_name("%s(s, %s)", wfi_applier(prelude, cond, type).text, tested.text);
        (void)wfi_check_apply(cond.description, type, &type); /* passed already */
    }
    wfi_text_addf(body, "const bool passes = %s(%s);\n    ", wfi_converter(prelude, type, WF_BOOL).text, tested.text);
}

/* `type name(bool first, type a, type b)`. A CPU's compiler would see that an identity changes nothing, and branch
 * around the operator, so there numbers are chosen by a mask. */
static wfi_name chooser(wfi_prelude *prelude, const wf_type *type) {
    wfi_name name;
    if (!wfi_is_new_function(prelude, "choose", type, &name))
        return name;
    const size_t bits = 8 * type->size;
    wfi_text body = {0};
    if (type->field_count) {
        for (int i = 0; i < type->field_count; i++) {
            const wfi_name field = wfi_each_element(type, i, &body);
            wfi_text_addf(&body, "a.%s = %s(first, a.%s, b.%s);\n    ", field.text,
                          chooser(prelude, type->fields[i].type).text, field.text, field.text);
        }
        wfi_text_add(&body, "return a;");
    } else if (prelude->device == WFI_CPU && type->size <= sizeof(uint64_t)) {
        wfi_text_addf(&body,
                      "uint%zu_t x, y;\n    memcpy(&x, &a, sizeof x);\n    memcpy(&y, &b, sizeof y);\n"
                      "    x = (x & -(uint%zu_t)first) | (y & ((uint%zu_t)first - 1));\n"
                      "    memcpy(&a, &x, sizeof x);\n    return a;",
                      bits, bits, bits);
    } else {
        wfi_text_add(&body, "return first ? a : b;");
    }
    const wfi_name spelled = wfi_type_name(prelude, type);
    wfi_define(prelude, &body, "WF_INLINE %s %s(bool first, %s a, %s b)", spelled.text, name.text, spelled.text,
               spelled.text);
    return name;
}

/* Declares `skipped`, which changes no result. */
static void write_skipped(wfi_prelude *prelude, const wf_op *fold, const wf_type *type, wfi_text *body) {
    const wfi_builtin *builtin = fold->builtin;
    if (wfi_is_first_extreme(builtin)) {
        wfi_write_losing_extreme(prelude, builtin, type, "skipped", body);
        return;
    }
    const wfi_name negate =
        builtin->kind == WF_PLUS ? wfi_builtin_function(prelude, wf_builtin(WF_NEGATE)->builtin, type) : (wfi_name){""};
    const wfi_name identity =
        fold->member_count ? wfi_empty_function(prelude, fold, type) : wfi_identity_function(prelude, builtin, type);
    wfi_text_addf(body, "const %s skipped = %s(%s());\n    ", wfi_type_name(prelude, type).text, negate.text,
                  identity.text);
}

void wfi_read_skipping(wfi_prelude *prelude, wfi_placed placed, bool in_pack, wfi_text *body) {
    const wf_iter *iter = placed.description;
    const wf_op *fold = wfi_child_op(iter, WFI_SKIPPING_FOLD);
    const wf_type *given = wfi_child_iter(iter, WFI_SKIPPING_IN)->type;
    wfi_text_addf(body, "const %s x = %s(s, i, packed, pack, j);\n    ", wfi_type_name(prelude, given).text,
                  wfi_reader(prelude, wfi_placed_child(placed, WFI_SKIPPING_IN), in_pack).text);
    write_test(prelude, placed, in_pack, body);
    if (!fold) {
        wfi_text_addf(body, "%s y = {%s(x), passes};\n    return y;", wfi_type_name(prelude, iter->type).text,
                      wfi_converter(prelude, given, iter->type->fields[0].type).text);
        return;
    }
    write_skipped(prelude, fold, iter->type, body);
    wfi_text_addf(body, "return %s(passes, %s(x), skipped);", chooser(prelude, iter->type).text,
                  wfi_converter(prelude, given, iter->type).text);
}

void wfi_write_after_skipping(wfi_prelude *prelude, wfi_placed placed, const wf_type *value, bool in_pack,
                              wfi_text *body) {
    const wf_op *fold = wfi_child_op(placed.description, 1);
    const wfi_placed out = wfi_placed_child(placed, 0);
    if (fold)
        wfi_text_addf(body, "%s(s, i, packed, pack, j, x.field_1 < 0 ? %s() : x);",
                      wfi_writer(prelude, out, value, in_pack).text,
                      wfi_identity_function(prelude, fold->builtin, value).text);
    else
        wfi_text_addf(body,
                      "wf_fault_if(!x.is_present, &s->faults, WF_FAULT_NO_ITEMS, 0, 0);\n"
                      "    if (x.is_present)\n        %s(s, i, packed, pack, j, x.value);",
                      wfi_writer(prelude, out, value->fields[0].type, in_pack).text);
}
