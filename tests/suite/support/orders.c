#include "orders.h"

order number_order(wf_kind kind) {
    const wf_type *type = wf_primitive(kind);
    return (order){.type = type, .item_bytes = wf_type_size(type), .parts = {{kind, 0}}, .part_count = 1};
}

order struct_order(const char *name, const wf_field *fields, int field_count) {
    order o = {.type = wf_struct(test_scope(), name, fields, field_count)};
    CHECK_OK(wf_check(o.type));
    o.item_bytes = wf_type_size(o.type);
    size_t end = 0;
    for (int i = 0; i <= field_count; i++) {
        const size_t start = i < field_count ? (size_t)wf_type_field_offset(o.type, i) : o.item_bytes;
        if (start > end) {
            CHECK_INT(o.padding_end, 0); /* an array can ignore only one gap */
            o.padding_start = end;
            o.padding_end = start;
        }
        end = start;
        for (int64_t k = 0; i < field_count && (k == 0 || k < fields[i].length); k++) {
            CHECK(o.part_count < MAX_KEY_PARTS);
            o.parts[o.part_count++] = (key_part){wf_type_kind(fields[i].type), end};
            end += wf_type_size(fields[i].type);
        }
    }
    return o;
}

order shifted_order(wf_kind integer, int shift) {
    order o = number_order(integer);
    const char *source = test_format("typedef %sint%zu_t item;\n"
                                     "bool before(const int *shift, item a, item b) {\n"
                                     "    return a >> *shift < b >> *shift;\n"
                                     "}",
                                     integer >= WF_KIND_U8 ? "u" : "", 8 * o.item_bytes);
    o.less = wf_with_state(test_scope(), wf_comparator(test_scope(), o.type, "before", source), WF_I32, &shift);
    o.ignored_bits = shift;
    return o;
}

static order records(size_t bytes) {
    const wf_type *type = STRUCT("record", {"rest", WF_U64, bytes / 8 - 1}, {"key", WF_U64, 0});
    return (order){.type = type, .item_bytes = bytes, .parts = {{WF_KIND_U64, bytes - 8}}, .part_count = 1};
}

order record_order(size_t bytes) {
    order o = records(bytes);
    o.less = wf_comparator(test_scope(), o.type, "before", "bool before(record a, record b) { return a.key < b.key; }");
    return o;
}

order keyed_record_order(size_t bytes) {
    order o = records(bytes);
    o.key = wf_unary(test_scope(), WF_U64, "key_of", o.type, "uint64_t key_of(record r) { return r.key; }");
    return o;
}

order descending(order o) {
    o.descending = true;
    return o;
}

order with_values(order o, const wf_type *value) {
    o.value = value;
    return o;
}

const wf_type *blob(size_t bytes) {
    return STRUCT("blob", {"bytes", WF_U8, bytes});
}

order radix_pairs(void) {
    return with_values(number_order(WF_KIND_U32), WF_U32);
}

order compared_pairs(void) {
    return with_values(descending(shifted_order(WF_KIND_I32, 20)), WF_U32);
}

order padded_struct(void) {
    return STRUCT_ORDER("padded", {"a", WF_I16, 0}, {"b", WF_F64, 0});
}

order struct_of_20_bytes(void) {
    return STRUCT_ORDER("score", {"a", WF_F32, 2}, {"b", WF_I16, 6});
}
