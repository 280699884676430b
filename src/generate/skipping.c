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
    } else if (fold && wfi_is_first_extreme(fold->builtin)) {
        type = type->fields[0].type;
        tested = wfi_format_name("x.field_0");
    }
    const wfi_placed cond = wfi_placed_child(placed, WFI_SKIPPING_COND);
    if (cond.description) {
        tested = wfi_format_name("%s(s, %s)", wfi_applier(prelude, cond, type).text, tested.text);
        (void)wfi_check_apply(cond.description, type, &type); /* passed already */
    }
    wfi_text_addf(body, "const bool passes = %s(%s);\n    ", wfi_converter(prelude, type, WF_BOOL).text, tested.text);
}

/* A skipped position is -1, which loses every tie, since positions are compared as unsigned. */
static void write_pair_or_worst(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *pair, wfi_text *body) {
    const wf_op *extreme = wf_builtin(builtin->kind == WFI_FIRST_MINIMUM ? WF_MINIMUM : WF_MAXIMUM);
    wfi_text_addf(body,
                  "x.field_0 = passes ? x.field_0 : %s();\n    x.field_1 = passes ? x.field_1 : -1;\n    return x;",
                  wfi_identity_function(prelude, extreme->builtin, pair->fields[0].type).text);
}

static void write_item_or_identity(wfi_prelude *prelude, const wfi_builtin *builtin, const wf_type *given,
                                   const wf_type *type, wfi_text *body) {
    const wfi_name negate =
        builtin->kind == WF_PLUS ? wfi_builtin_function(prelude, wf_builtin(WF_NEGATE)->builtin, type) : (wfi_name){""};
    wfi_text_addf(body, "const %s kept = %s(x), identity = %s(%s());\n    return passes ? kept : identity;",
                  wfi_type_name(prelude, type).text, wfi_converter(prelude, given, type).text, negate.text,
                  wfi_identity_function(prelude, builtin, type).text);
}

void wfi_read_skipping(wfi_prelude *prelude, wfi_placed placed, bool in_pack, wfi_text *body) {
    const wf_iter *iter = placed.description;
    const wf_op *fold = wfi_child_op(iter, WFI_SKIPPING_FOLD);
    const wf_type *given = wfi_child_iter(iter, WFI_SKIPPING_IN)->type;
    wfi_text_addf(body, "%s x = %s(s, i, packed, pack, j);\n    ", wfi_type_name(prelude, given).text,
                  wfi_reader(prelude, wfi_placed_child(placed, WFI_SKIPPING_IN), in_pack).text);
    write_test(prelude, placed, in_pack, body);
    if (!fold)
        wfi_text_addf(body, "%s y;\n    y.value = %s(x);\n    y.is_present = passes;\n    return y;",
                      wfi_type_name(prelude, iter->type).text,
                      wfi_converter(prelude, given, iter->type->fields[0].type).text);
    else if (wfi_is_first_extreme(fold->builtin))
        write_pair_or_worst(prelude, fold->builtin, given, body);
    else
        write_item_or_identity(prelude, fold->builtin, given, iter->type, body);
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
