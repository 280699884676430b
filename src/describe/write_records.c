#include "describe/records.h"

static uint64_t number_of(const wfi_records *records, const void *description) {
    for (uint64_t number = description ? wfi_record_count(records) : 0; number; number--)
        if (wfi_digest_equal(wfi_recorded(records, number)->digest, ((const wfi_node *)description)->digest))
            return number;
    return 0;
}

static void put_part(const wfi_records *records, const void *description, wfi_text *wire) {
    wfi_put_number(wire, number_of(records, description));
}

static void put_children(const wfi_records *records, const wfi_node *node, int count, wfi_text *wire) {
    for (int i = 0; i < count; i++)
        put_part(records, node->children[i], wire);
}

static void write_type(const wfi_records *records, const wf_type *type, wfi_text *wire) {
    if (type->kind == WF_KIND_POINTER) {
        wfi_put_number(wire, WFI_RECORD_POINTER);
        put_part(records, type->target, wire);
    } else if (type->kind == WF_KIND_STRUCT) {
        wfi_put_number(wire, WFI_RECORD_STRUCT);
        wfi_put_string(wire, type->fields[0].name ? type->name : NULL);
        wfi_put_number(wire, type->alignment);
        wfi_put_number(wire, (uint64_t)type->field_count);
        for (const wfi_field *field = type->fields; field < type->fields + type->field_count; field++) {
            wfi_put_string(wire, field->name);
            put_part(records, field->type, wire);
            wfi_put_number(wire, (uint64_t)field->length);
        }
    } else {
        wfi_put_number(wire, WFI_RECORD_PRIMITIVE);
        wfi_put_number(wire, type->kind);
    }
}

static void write_op(const wfi_records *records, const wf_op *op, wfi_text *wire) {
    const wfi_function *function = op->function;
    if (op->member_count) {
        wfi_put_number(wire, WFI_RECORD_JOINED);
        wfi_put_number(wire, (uint64_t)op->member_count);
        put_children(records, &op->node, op->member_count, wire);
        return;
    }
    if (function) {
        wfi_put_number(wire, WFI_RECORD_FUNCTION);
        wfi_put_string(wire, function->name);
        wfi_put_string(wire, function->source);
        put_part(records, function->result, wire);
        wfi_put_number(wire, (uint64_t)function->parameter_count);
        for (int i = 0; i < function->parameter_count; i++)
            put_part(records, function->parameters[i], wire);
        wfi_put_number(wire, (uint64_t)op->module_count);
        for (int i = 0; i < op->module_count; i++)
            wfi_put_bytes(wire, op->modules[i]->bytes, op->modules[i]->size);
        wfi_put_number(wire, op->node.state.has_words);
        put_part(records, op->node.state.value_type, wire);
    } else {
        wfi_put_number(wire, WFI_RECORD_BUILTIN);
        wfi_put_number(wire, (uint64_t)op->builtin->kind);
        put_part(records, op->operand, wire);
    }
    wfi_put_number(wire, op->commutative);
}

static void write_iter(const wfi_records *records, const wf_iter *iter, wfi_text *wire) {
    static const wfi_record_kind kinds[] = {
        [WFI_ARRAY] = WFI_RECORD_ARRAY,       [WFI_COUNTING] = WFI_RECORD_COUNTING,
        [WFI_CONSTANT] = WFI_RECORD_CONSTANT, [WFI_DISCARD] = WFI_RECORD_DISCARD,
        [WFI_SHUFFLE] = WFI_RECORD_SHUFFLE,   [WFI_CUSTOM] = WFI_RECORD_CUSTOM,
        [WFI_MAP] = WFI_RECORD_MAP,           [WFI_OUTPUT_MAP] = WFI_RECORD_OUTPUT_MAP,
        [WFI_ZIP] = WFI_RECORD_ZIP,           [WFI_PERMUTATION] = WFI_RECORD_PERMUTATION,
        [WFI_ND_ARRAY] = WFI_RECORD_ND_ARRAY};
    const wfi_iter_kind kind = iter->traits.kind;
    wfi_put_number(wire, kinds[kind]);
    if (kind == WFI_ZIP)
        wfi_put_number(wire, (uint64_t)iter->followers);
    put_children(records, &iter->node, kind == WFI_ZIP ? iter->followers : iter->node.child_count, wire);
    if (kind == WFI_ND_ARRAY)
        wfi_put_number(wire, (uint64_t)iter->traits.rank);
    if (wfi_is_array(iter))
        wfi_put_number(wire, iter->traits.hint);
    if (kind == WFI_COUNTING)
        wfi_put_number(wire, (uint64_t)iter->traits.stepped);
    if (kind == WFI_COUNTING || kind == WFI_SHUFFLE || kind == WFI_CUSTOM)
        wfi_put_number(wire, (uint64_t)iter->traits.backwards);
}

static void write_segments(const wfi_records *records, const wf_segments *segments, wfi_text *wire) {
    static const wfi_record_kind kinds[] = {
        [WFI_RAGGED] = WFI_RECORD_RANGES, [WFI_ROWS] = WFI_RECORD_ROWS, [WFI_COLUMNS] = WFI_RECORD_COLUMNS};
    wfi_put_number(wire, kinds[segments->kind]);
    if (segments->kind == WFI_RAGGED)
        put_children(records, &segments->node, 2, wire);
}

/* The others are the library's own doing, which a later release may do differently. */
static int given_children(const wfi_node *node) {
    if (node->class == WFI_SEGMENTS && ((const wf_segments *)node)->kind != WFI_RAGGED)
        return 0;
    return node->child_count - (node->class == WFI_ITER && ((const wf_iter *)node)->traits.kind == WFI_ZIP);
}

uint64_t wfi_write_records(wfi_records *records, const void *description, wfi_text *wire) {
    const wfi_node *node = description;
    const uint64_t known = number_of(records, node);
    if (!node || known || wire->failed)
        return known;
    for (int i = 0; i < given_children(node); i++)
        wfi_write_records(records, node->children[i], wire);
    if (node->class == WFI_CODE) /* part of its operator's record */
        return 0;
    if (node->class == WFI_TYPE)
        write_type(records, description, wire);
    else if (node->class == WFI_OP)
        write_op(records, description, wire);
    else if (node->class == WFI_ITER)
        write_iter(records, description, wire);
    else
        write_segments(records, description, wire);
    wfi_text_add_bytes(&records->list, &description, sizeof description);
    wire->failed |= records->list.failed;
    return wfi_record_count(records);
}
