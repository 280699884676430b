#include "algorithms/outputs.h"

#include "describe/promotion.h"

#include <string.h>

static const wf_iter *unpermuted(const wf_iter *out) {
    while (out && out->traits.kind == WFI_PERMUTATION)
        out = wfi_child_iter(out, WFI_VALUES);
    return out;
}

/* NULL unless `out` is an array of numbers. */
static const wf_type *number_stored(const wf_iter *out) {
    out = unpermuted(out);
    return out && wfi_is_array(out) && out->type->family & WFI_NUMBER ? out->type : NULL;
}

static wf_status check_type_keeps(const char *argument, const wf_type *stored, const wf_type *item) {
    for (int i = 0; i < item->field_count; i++)
        WFI_TRY(check_type_keeps(argument, stored->fields[i].type, item->fields[i].type));
    if (!(item->family & WFI_NUMBER) || wfi_holds_every_value(stored, item))
        return WF_OK;
    return wfi_refuse("{'%s'} stores {%s}, which cannot hold every {%s}: widen it, or convert the items first",
                      argument, stored->name, item->name);
}

/* Every number from 0 up to this one is a value of the type. */
static int64_t greatest_exact(const wf_type *type) {
    const int digits = wfi_digits(type);
    if (digits >= 63)
        return INT64_MAX;
    return ((int64_t)1 << digits) - !(type->family & (WFI_REAL | WFI_COMPLEX));
}

static __int128 integer_at(const wf_type *type, const char *bytes) {
    unsigned __int128 bits = 0;
    memcpy(&bits, bytes, type->size);
    const size_t spare_bits = 128 - 8 * type->size;
    return type->family == WFI_SIGNED ? (__int128)(bits << spare_bits) >> spare_bits : (__int128)bits;
}

static bool holds_integer(const wf_type *type, __int128 number) {
    const __int128 greatest = greatest_exact(type);
    return number <= greatest && number >= (type->family & (WFI_UNSIGNED | WFI_BOOLEAN) ? 0 : -greatest);
}

/* The values of a counting or constant iterator are known, so its type need not fit. */
static bool holds_known_values(const wf_type *stored, const wf_iter *in, int64_t length) {
    const bool counts = in->traits.kind == WFI_COUNTING;
    if (!(counts || in->traits.kind == WFI_CONSTANT) || !(in->type->family & WFI_INTEGER) || in->type->size > 8)
        return false;
    const char *values = in->node.state.values;
    const __int128 start = integer_at(in->type, values);
    if (!counts)
        return holds_integer(stored, start);
    const __int128 step = in->traits.stepped ? integer_at(in->type, values + in->type->size) : 1;
    const __int128 first = start + step * in->node.state.words[0];
    if (length == 0 || length == WF_ENDLESS) /* as in a plan */
        return true;
    const __int128 last = first + (in->traits.backwards ? -step : step) * (length - 1);
    return holds_integer(stored, first) && holds_integer(stored, last) && holds_integer(in->type, first) &&
           holds_integer(in->type, last);
}

/* `in` is NULL for a field of an item that no iterator gives by itself. */
static wf_status check_arrays_keep(const char *argument, const wf_iter *out, const wf_type *item, const wf_iter *in,
                                   int64_t length) {
    out = unpermuted(out);
    if (wfi_is_array(out)) {
        if (wfi_same_type(out->type, item) || (in && holds_known_values(out->type, in, length)))
            return WF_OK;
        return check_type_keeps(argument, out->type, item);
    }
    for (int i = 0; out->traits.kind == WFI_ZIP && i < out->followers; i++) {
        const wf_iter *member = in && in->traits.kind == WFI_ZIP ? wfi_child_iter(in, i) : NULL;
        WFI_TRY(check_arrays_keep(argument, wfi_child_iter(out, i), item->fields[i].type, member, length));
    }
    return WF_OK;
}

wf_status wfi_check_keeps(const wf_scope *scope, const char *argument, const wf_iter *out, const wf_iter *in,
                          int64_t length) {
    if (!out)
        return WF_OK;
    WFI_TRY(wfi_check_writable(argument, out, in->type));
    return scope->converts_moved_items ? WF_OK : check_arrays_keep(argument, out, in->type, in, length);
}

wf_status wfi_check_holds(const char *argument, const wf_iter *out, int64_t greatest) {
    const wf_type *type = number_stored(out);
    if (!type || greatest <= greatest_exact(type))
        return WF_OK;
    return wfi_refuse("{'%s'} is an array of {%s}, which cannot hold %ld", argument, type->name, greatest);
}

wf_status wfi_check_holds_absence(const char *argument, const wf_iter *out) {
    const wf_type *type = number_stored(out);
    if (type && type->family & (WFI_UNSIGNED | WFI_BOOLEAN))
        return wfi_refuse("{'%s'} is an array of {%s}, which cannot hold -1", argument, type->name);
    return WF_OK;
}
