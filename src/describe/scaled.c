#include "describe/scaled.h"

#include "describe/op.h"

#include <string.h>

/* They are known by name, which survives in a saved plan. */
static const struct {
    const char *name;
    wf_kind accumulator, mantissa;
} scaled_types[] = {{"wf_scaled_f32", WF_KIND_F32, WF_KIND_F64},
                    {"wf_scaled_f64", WF_KIND_F64, WF_KIND_F64},
                    {"wf_scaled_c64", WF_KIND_C64, WF_KIND_C128},
                    {"wf_scaled_c128", WF_KIND_C128, WF_KIND_C128}};

const wf_type *wfi_unscaled_type(const wf_type *type) {
    if (type->field_count != 2 || type->fields[1].type->kind != WF_KIND_I64)
        return type;
    for (int i = 0; i < WFI_COUNT(scaled_types); i++)
        if (type->fields[0].type->kind == scaled_types[i].mantissa && strcmp(type->name, scaled_types[i].name) == 0)
            return wf_primitive(scaled_types[i].accumulator);
    return type;
}

static bool multiplies_reals(const wf_op *op) {
    return op->builtin && op->builtin->kind == WF_MULTIPLIES &&
           (!op->operand || op->operand->family & (WFI_REAL | WFI_COMPLEX | WFI_STRUCT));
}

/* Making one would take a fifth of a small call, so the first of each is copied to where it lives for ever. */
static const wf_type *scaled_type(wf_scope *scope, int i) {
    static struct {
        atomic_bool is_claimed, is_ready;
        wf_type type;
        wfi_field fields[2];
        const wfi_node *children[2];
    } kept[WFI_COUNT(scaled_types)];
    if (kept[i].is_ready)
        return &kept[i].type;
    const wf_field fields[] = {{"mantissa", wf_primitive(scaled_types[i].mantissa), 0}, {"exponent", WF_I64, 0}};
    const wf_type *made = wf_struct(scope, scaled_types[i].name, fields, 2);
    if (made->node.class != WFI_TYPE || atomic_exchange(&kept[i].is_claimed, true))
        return made;
    for (int k = 0; k < 2; k++) {
        kept[i].fields[k] = (wfi_field){fields[k].name, fields[k].type, 0, made->fields[k].offset};
        kept[i].children[k] = &fields[k].type->node;
    }
    wf_type *type = memcpy(&kept[i].type, made, sizeof *made);
    type->node.references = 0;
    type->node.older_in_scope = NULL;
    type->node.children = kept[i].children;
    type->name = scaled_types[i].name;
    type->fields = kept[i].fields;
    kept[i].is_ready = true;
    return made;
}

static const wf_type *with_exponents(wf_scope *scope, const wf_type *type) {
    for (int i = 0; i < WFI_COUNT(scaled_types); i++)
        if (wfi_computing_type(type)->kind == scaled_types[i].accumulator)
            return scaled_type(scope, i);
    if (wfi_is_scaled(type))
        return type;
    const wf_type *fields[WF_MAX_MEMBERS];
    bool differs = false;
    for (int i = 0; i < type->field_count; i++) {
        fields[i] = with_exponents(scope, type->fields[i].type);
        WFI_VET(fields[i], WFI_TYPE);
        differs |= fields[i] != type->fields[i].type;
    }
    return differs ? wfi_with_field_types(scope, type, fields) : type;
}

const wf_type *wf_partial_type(wf_scope *scope, const wf_op *op, const wf_type *accumulator) {
    WFI_VET(op, WFI_OP);
    WFI_VET(accumulator, WFI_TYPE);
    return multiplies_reals(op) ? with_exponents(scope, accumulator) : accumulator;
}

static const char affine_map_name[] = "wf_affine_map";

const wf_type *wfi_affine_map_type(wf_scope *scope, const wf_type *number) {
    const wf_type *real = number->kind == WF_KIND_F32 || number->kind == WF_KIND_C64 ? WF_F32 : WF_F64;
    const wf_field fields[] = {{"factor", number, 0}, {"term", number, 0}, {"exponent", real, 0}};
    return wf_struct(scope, affine_map_name, fields, WFI_COUNT(fields));
}

bool wfi_is_affine_map(const wf_type *type) {
    return type->field_count == 3 && strcmp(type->name, affine_map_name) == 0;
}
