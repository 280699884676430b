/* Records go through the public constructors, which check them as they would a user's arguments. Fields are read in
 * statements of their own, since C leaves the order of a call's arguments open. */
#include "describe/records.h"

typedef struct reading {
    wfi_records *records;
    wf_scope *scope;
    wfi_wire *wire;
} reading;

static char zeros[WF_MAX_ITEM_BYTES]; /* never written; not const, so that it takes no room in the library's file */

static int get_int(const reading *from, int most) {
    return (int)wfi_get_number(from->wire, (uint64_t)most);
}

static const void *get_part(const reading *from) {
    return wfi_recorded(from->records, wfi_get_number(from->wire, wfi_record_count(from->records)));
}

static int get_parts(const reading *from, const void *parts[WF_MAX_MEMBERS]) {
    const int count = get_int(from, WF_MAX_MEMBERS);
    for (int i = 0; i < count; i++)
        parts[i] = get_part(from);
    return count;
}

static const wf_type *zip_type(wf_scope *scope, const wf_field *fields, int count) {
    const wf_iter *members[WF_MAX_MEMBERS];
    for (int i = 0; i < count; i++)
        members[i] = wf_array(scope, NULL, fields[i].type, 0);
    const wf_iter *zip = wf_zip(scope, members, count);
    WFI_VET(zip, WFI_ITER);
    return zip->type;
}

static const void *read_struct(const reading *from) {
    const char *name = wfi_get_string(from->wire);
    const int alignment = get_int(from, WF_MAX_ALIGNMENT), count = get_int(from, WF_MAX_MEMBERS);
    wf_field fields[WF_MAX_MEMBERS];
    for (int i = 0; i < count; i++) {
        fields[i].name = wfi_get_string(from->wire);
        fields[i].type = get_part(from);
        fields[i].length = get_int(from, WF_MAX_ITEM_BYTES);
    }
    const wf_type *type = name ? wf_struct(from->scope, name, fields, count) : zip_type(from->scope, fields, count);
    return wf_aligned(from->scope, type, (size_t)alignment);
}

static const wf_op *read_commutative(const reading *from, const wf_op *op) {
    return get_int(from, 1) ? wf_commutative(from->scope, op) : op;
}

static const void *read_builtin(const reading *from) {
    const wf_builtin_kind kind = (wf_builtin_kind)get_int(from, INT32_MAX);
    const wf_type *operand = get_part(from);
    return read_commutative(from, operand ? wf_builtin_on(from->scope, kind, operand) : wf_builtin(kind));
}

static void never_called(void) {}

static const void *read_function(const reading *from) {
    wf_scope *scope = from->scope;
    const char *name = wfi_get_string(from->wire), *source = wfi_get_string(from->wire);
    const wf_type *result = get_part(from);
    const void *parts[WF_MAX_MEMBERS];
    const int count = get_parts(from, parts);
    const wf_type *const *parameters = (const wf_type *const *)parts;
    const wf_op *op = source ? wf_function(scope, result, name, parameters, count, source)
                             : wf_external(scope, result, name, parameters, count);
    for (int modules = get_int(from, WF_MAX_MEMBERS); modules; modules--) {
        const wfi_bytes ltoir = wfi_get_bytes(from->wire);
        op = wf_with_ltoir(scope, op, ltoir.data, ltoir.size);
    }
    if (get_int(from, 1))
        op = wf_with_host_function(scope, op, never_called);
    const wf_type *state = get_part(from);
    return read_commutative(from, state ? wf_with_state(scope, op, state, zeros) : op);
}

static const wf_iter *read_hint(const reading *from, const wf_iter *array) {
    const wf_cache_hint hint = (wf_cache_hint)get_int(from, INT32_MAX);
    return hint == WFI_FIELDS_ONLY ? wfi_fields_only(from->scope, array) : wf_cache_modified(from->scope, array, hint);
}

static const void *read_nd_array(const reading *from) {
    static const int64_t empty[WF_MAX_RANK];
    const wf_type *type = get_part(from);
    return read_hint(from, wf_nd_array(from->scope, NULL, type, get_int(from, WF_MAX_RANK), empty, NULL));
}

static const wf_iter *read_direction(const reading *from, const wf_iter *iter) {
    return get_int(from, 1) ? wf_reverse(from->scope, wf_take(from->scope, iter, 0)) : iter;
}

static const void *read_counting(const reading *from) {
    const wf_type *type = get_part(from);
    return read_direction(from, wf_counting(from->scope, type, NULL, get_int(from, 1) ? zeros : NULL));
}

static const void *read_custom(const reading *from) {
    const wf_op *advance = get_part(from), *read = get_part(from), *write = get_part(from);
    return read_direction(from, wf_custom(from->scope, get_part(from), zeros, advance, read, write));
}

static const void *read_zip(const reading *from) {
    const void *members[WF_MAX_MEMBERS];
    const int count = get_parts(from, members);
    return wf_zip(from->scope, (const wf_iter *const *)members, count);
}

static const void *read_joined(const reading *from) {
    const void *members[WF_MAX_MEMBERS];
    const int count = get_parts(from, members);
    return wf_joined(from->scope, (const wf_op *const *)members, count);
}

static const void *read_pair(const reading *from, wfi_record_kind kind) {
    wf_scope *scope = from->scope;
    const void *first = get_part(from), *second = get_part(from);
    if (kind == WFI_RECORD_RANGES)
        return wf_range_segments(scope, wf_take(scope, first, 0), second);
    if (kind == WFI_RECORD_PERMUTATION)
        return wf_permutation(scope, second, first);
    return (kind == WFI_RECORD_MAP ? wf_map : wf_output_map)(scope, first, second);
}

static const void *read_record(const reading *from, wfi_record_kind kind) {
    wf_scope *scope = from->scope;
    switch (kind) {
    case WFI_RECORD_PRIMITIVE:
        return wf_primitive((wf_kind)get_int(from, INT32_MAX));
    case WFI_RECORD_STRUCT:
        return read_struct(from);
    case WFI_RECORD_POINTER:
        return wf_pointer(scope, get_part(from));
    case WFI_RECORD_BUILTIN:
        return read_builtin(from);
    case WFI_RECORD_FUNCTION:
        return read_function(from);
    case WFI_RECORD_JOINED:
        return read_joined(from);
    case WFI_RECORD_ARRAY:
        return read_hint(from, wf_array(scope, NULL, get_part(from), 0));
    case WFI_RECORD_ND_ARRAY:
        return read_nd_array(from);
    case WFI_RECORD_COUNTING:
        return read_counting(from);
    case WFI_RECORD_CONSTANT:
        return wf_constant(scope, get_part(from), zeros);
    case WFI_RECORD_DISCARD:
        return wf_discard(scope);
    case WFI_RECORD_SHUFFLE:
        return read_direction(from, wf_shuffle(scope, 0, 0));
    case WFI_RECORD_CUSTOM:
        return read_custom(from);
    case WFI_RECORD_ZIP:
        return read_zip(from);
    case WFI_RECORD_MAP:
    case WFI_RECORD_OUTPUT_MAP:
    case WFI_RECORD_PERMUTATION:
    case WFI_RECORD_RANGES:
        return read_pair(from, kind);
    case WFI_RECORD_ROWS:
        return wf_row_segments(scope, 0, 0);
    case WFI_RECORD_COLUMNS:
        return wf_column_segments(scope, 0, 0, 0);
    default:
        WFI_REJECT("unknown kind %d", (int)kind);
    }
}

wf_status wfi_read_records(wfi_records *records, wf_scope *scope, wfi_wire *wire) {
    const reading from = {records, scope, wire};
    for (int kind; (kind = get_int(&from, INT32_MAX)) != WFI_RECORD_END;) {
        const void *description = read_record(&from, (wfi_record_kind)kind);
        wf_status status = wf_check(description);
        if (wire->failed)
            status = wfi_refuse("a field is out of range");
        if (status != WF_OK)
            return wfi_fail(status, "record %lu: %s", wfi_record_count(records) + 1, wf_last_error());
        wfi_text_add_bytes(&records->list, &description, sizeof description);
        WFI_TRY(wfi_text_status(&records->list));
    }
    return WF_OK;
}
