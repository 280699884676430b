#include "describe/type.h"

#include "describe/aggregates.h"
#include "describe/names.h"
#include "describe/scaled.h"
#include "support/numbers.h"

#include <string.h>

/* A digest only has to differ from every other, so a primitive's is made up. */
#define PRIMITIVE(KIND, name_, c_name_, family_, size_, alignment_)                        \
    [WF_KIND_##KIND] = {.node = {.class = WFI_TYPE, .digest = {WF_KIND_##KIND, WFI_TYPE}}, \
                        .kind = WF_KIND_##KIND,                                            \
                        .family = (family_),                                               \
                        .size = (size_),                                                   \
                        .alignment = (alignment_),                                         \
                        .name = (name_),                                                   \
                        .c_name = (c_name_)}

static const wf_type primitives[] = {
    PRIMITIVE(BOOL, "bool", "bool", WFI_BOOLEAN, 1, 1),       PRIMITIVE(I8, "i8", "int8_t", WFI_SIGNED, 1, 1),
    PRIMITIVE(I16, "i16", "int16_t", WFI_SIGNED, 2, 2),       PRIMITIVE(I32, "i32", "int32_t", WFI_SIGNED, 4, 4),
    PRIMITIVE(I64, "i64", "int64_t", WFI_SIGNED, 8, 8),       PRIMITIVE(I128, "i128", "wf_i128", WFI_SIGNED, 16, 16),
    PRIMITIVE(U8, "u8", "uint8_t", WFI_UNSIGNED, 1, 1),       PRIMITIVE(U16, "u16", "uint16_t", WFI_UNSIGNED, 2, 2),
    PRIMITIVE(U32, "u32", "uint32_t", WFI_UNSIGNED, 4, 4),    PRIMITIVE(U64, "u64", "uint64_t", WFI_UNSIGNED, 8, 8),
    PRIMITIVE(U128, "u128", "wf_u128", WFI_UNSIGNED, 16, 16), PRIMITIVE(F16, "f16", "wf_f16", WFI_HALF, 2, 2),
    PRIMITIVE(BF16, "bf16", "wf_bf16", WFI_HALF, 2, 2),       PRIMITIVE(F32, "f32", "float", WFI_FLOAT, 4, 4),
    PRIMITIVE(F64, "f64", "double", WFI_FLOAT, 8, 8),         PRIMITIVE(C64, "c64", "wf_c64", WFI_COMPLEX, 8, 4),
    PRIMITIVE(C128, "c128", "wf_c128", WFI_COMPLEX, 16, 8),
};

const wf_type *wf_primitive(wf_kind kind) {
    static const wfi_failed unknown = {{.class = WFI_FAILURE}, WF_ERROR_ARGUMENT, "wf_primitive: not a primitive kind"};
    return (unsigned)kind < WFI_COUNT(primitives) ? &primitives[kind] : (const void *)&unknown;
}

const wf_type *wfi_computing_type(const wf_type *type) {
    return type->family == WFI_HALF ? WF_F32 : type;
}

static const char zip_name[] = "wf_zip";

static const char *keep_name(char **spare, const char *name) {
    char *kept = *spare;
    *spare = stpcpy(kept, name) + 1;
    return kept;
}

/* Sets the offsets of the fields, which follow the type in memory, and the type's own size and alignment. */
static void lay_out(wf_type *type, const wf_field *fields, int count, size_t alignment) {
    wfi_field *laid_out = wfi_node_spare(type, sizeof *type);
    size_t size = 0;
    for (int i = 0; i < count; i++) {
        const wf_type *member = fields[i].type;
        size += -size & (member->alignment - 1);
        laid_out[i] = (wfi_field){NULL, member, fields[i].length, size};
        size += member->size * (size_t)wfi_max(fields[i].length, 1);
        alignment = member->alignment > alignment ? member->alignment : alignment;
    }
    type->kind = WF_KIND_STRUCT;
    type->family = WFI_STRUCT;
    type->size = size + (-size & (alignment - 1));
    type->alignment = alignment;
    type->fields = laid_out;
    type->field_count = count;
}

static size_t bytes_of_names(const char *name, const wf_field *fields, int count) {
    size_t bytes = strlen(name) + 1;
    for (int i = 0; i < count; i++)
        bytes += strlen(fields[i].name) + 1;
    return bytes;
}

/* Copies the names to after the fields, and gives their digest. */
static wfi_digest keep_names(wf_type *type, const char *name, const wf_field *fields) {
    wfi_field *laid_out = wfi_node_spare(type, sizeof *type);
    char *names = (char *)(laid_out + type->field_count);
    type->name = keep_name(&names, name);
    for (int i = 0; i < type->field_count; i++)
        laid_out[i].name = keep_name(&names, fields[i].name);
    return wfi_hash((wfi_digest){0}, type->name, (size_t)(names - type->name));
}

/* From checked fields. Those of a zip's type have no names, which spares every call that zips a hash. */
static const wf_type *new_struct(wf_scope *scope, const char *constructor, const char *name, const wf_field *fields,
                                 int count, size_t alignment) {
    const void *children[WF_MAX_MEMBERS];
    children[0] = NULL; /* the compiler cannot see that there is a field */
    bool has_names = false;
    for (int i = 0; i < count; i++) {
        children[i] = fields[i].type;
        has_names = fields[i].name;
    }
    const size_t spare = (size_t)count * sizeof(wfi_field) + (has_names ? bytes_of_names(name, fields, count) : 0);
    wf_type *type = wfi_node_new(scope, WFI_TYPE, sizeof *type, spare, children, count, NULL);
    if (!type)
        return wfi_node_finish(scope, constructor, NULL, (wfi_digest){0});

    lay_out(type, fields, count, alignment);
    if (type->size > WF_MAX_ITEM_BYTES)
        return wfi_failure(scope, constructor,
                           wfi_refuse("{%s} has %zu bytes, past the limit of %d", name, type->size, WF_MAX_ITEM_BYTES));
    type->name = zip_name;
    wfi_digest traits = has_names ? keep_names(type, name, fields) : (wfi_digest){0};
    if (!has_names && name != zip_name) /* a join's, which must not pass for a zip's */
        traits = wfi_hash(traits, type->name = name, strlen(name));
    traits.low ^= type->alignment;
    for (int i = 0; i < count; i++)
        if (fields[i].length)
            traits = wfi_mix(traits, (wfi_digest){(uint64_t)fields[i].length << 32, (uint64_t)i});
    return wfi_node_finish(scope, constructor, type, traits);
}

const wf_type *wf_struct(wf_scope *scope, const char *name, const wf_field *fields, int field_count) {
    WFI_ENSURE(wfi_check_name("a struct", name));
    if (field_count < 1 || field_count > WF_MAX_MEMBERS)
        WFI_REJECT("{%s} has %d fields, outside the limits of 1 and %d", name, field_count, WF_MAX_MEMBERS);
    if (!fields)
        WFI_REJECT("'fields' is NULL");
    for (int i = 0; i < field_count; i++) {
        WFI_ENSURE(wfi_check_name("a field", fields[i].name));
        WFI_VET(fields[i].type, WFI_TYPE);
        if (fields[i].length < 0 || fields[i].length > WF_MAX_ITEM_BYTES)
            WFI_REJECT("field '%s' has length %ld, negative or past the limit of %d bytes", fields[i].name,
                       fields[i].length, WF_MAX_ITEM_BYTES);
        for (int earlier = 0; earlier < i; earlier++)
            if (strcmp(fields[earlier].name, fields[i].name) == 0)
                WFI_REJECT("%s has two fields named '%s'", name, fields[i].name);
    }
    return new_struct(scope, __func__, name, fields, field_count, 1);
}

const wf_type *wfi_zip_type(wf_scope *scope, const wf_type *const *members, int count) {
    wf_field fields[WF_MAX_MEMBERS];
    for (int i = 0; i < count; i++)
        fields[i] = (wf_field){.type = members[i]};
    return new_struct(scope, "wf_zip", zip_name, fields, count, 1);
}

const wf_type *wfi_unchecked_struct(wf_scope *scope, const char *name, const wf_field *fields, int count) {
    return new_struct(scope, "wf_struct", name, fields, count, 1);
}

const wf_type *wfi_with_field_types(wf_scope *scope, const wf_type *type, const wf_type *const *field_types) {
    wf_field fields[WF_MAX_MEMBERS];
    for (int i = 0; i < type->field_count; i++)
        fields[i] = (wf_field){type->fields[i].name, field_types[i], type->fields[i].length};
    return new_struct(scope, "wf_struct", type->name, fields, type->field_count, 1);
}

const wf_type *wf_aligned(wf_scope *scope, const wf_type *struct_type, size_t alignment) {
    WFI_VET(struct_type, WFI_TYPE);
    if (struct_type->kind != WF_KIND_STRUCT)
        WFI_REJECT("%s is not a struct", struct_type->name);
    if (alignment < struct_type->alignment || alignment > WF_MAX_ALIGNMENT || (alignment & (alignment - 1)))
        WFI_REJECT("the alignment of %s must be a power of two from %zu to the limit of %d, not %zu", struct_type->name,
                   struct_type->alignment, WF_MAX_ALIGNMENT, alignment);
    wf_field fields[WF_MAX_MEMBERS];
    for (int i = 0; i < struct_type->field_count; i++) {
        const wfi_field *field = &struct_type->fields[i];
        fields[i] = (wf_field){field->name, field->type, field->length};
    }
    return new_struct(scope, __func__, struct_type->name, fields, struct_type->field_count, alignment);
}

const wf_type *wf_pointer(wf_scope *scope, const wf_type *target) {
    if (target)
        WFI_VET(target, WFI_TYPE);
    wf_type *type = wfi_node_new(scope, WFI_TYPE, sizeof *type, 0, (const void *[]){target}, 1, NULL);
    if (type) {
        type->kind = WF_KIND_POINTER;
        type->family = WFI_POINTER;
        type->size = type->alignment = sizeof(void *);
        type->name = "pointer";
        type->target = target;
    }
    return wfi_node_finish(scope, __func__, type, (wfi_digest){0});
}

static bool is_type(const wf_type *type) {
    return type && type->node.class == WFI_TYPE;
}

wf_kind wf_type_kind(const wf_type *type) {
    return is_type(type) ? type->kind : WF_KIND_INVALID;
}

size_t wf_type_size(const wf_type *type) {
    return is_type(type) ? type->size : 0;
}

size_t wf_type_alignment(const wf_type *type) {
    return is_type(type) ? type->alignment : 0;
}

int64_t wf_type_field_offset(const wf_type *type, int field) {
    return is_type(type) && field >= 0 && field < type->field_count ? (int64_t)type->fields[field].offset : -1;
}

int wf_type_field(const wf_type *type, int field, wf_field *found) {
    const bool exists = wf_type_field_offset(type, field) >= 0;
    if (exists && found)
        *found = (wf_field){type->fields[field].name, type->fields[field].type, type->fields[field].length};
    return exists;
}

static wf_status check_fields(const wf_type *from, const wf_type *to) {
    if (from->field_count != to->field_count)
        return wfi_refuse("cannot convert {%s}, of %d fields, to {%s}, of %d", from->name, from->field_count, to->name,
                          to->field_count);
    for (int i = 0; i < from->field_count; i++) {
        if (from->fields[i].length != to->fields[i].length)
            return wfi_refuse("cannot convert {%s} to {%s}: field %d differs in length", from->name, to->name, i);
        if (wfi_check_conversion(from->fields[i].type, to->fields[i].type) != WF_OK)
            return wfi_refuse("%s, in field %d of {%s}", wf_last_error(), i, from->name);
    }
    return WF_OK;
}

wf_status wfi_check_conversion(const wf_type *from, const wf_type *to) {
    if (from == to)
        return WF_OK;
    if (to->partial_of && !wfi_same_type(from, to))
        return wfi_check_lift(from, to);
    if (wfi_is_aggregate(from->partial_of) && !to->partial_of)
        from = wfi_aggregate_result(from);
    from = wfi_unscaled_type(from);
    to = wfi_unscaled_type(to);
    if (wfi_same_type(from, to) || (from->family & WFI_ORDERED && to->family & WFI_NUMBER) ||
        (from->family == WFI_COMPLEX && to->family & (WFI_COMPLEX | WFI_BOOLEAN)))
        return WF_OK;
    if (from->family & to->family & WFI_STRUCT)
        return check_fields(from, to);
    if (from->family & to->family & WFI_POINTER)
        return !from->target || !to->target ? WF_OK
                                            : wfi_refuse("cannot convert a pointer to {%s} to a pointer to {%s}",
                                                         from->target->name, to->target->name);
    return wfi_refuse("cannot convert {%s} to {%s}", from->name, to->name);
}

bool wfi_holds_bool(const wf_type *type) {
    for (int i = 0; i < type->field_count; i++)
        if (wfi_holds_bool(type->fields[i].type))
            return true;
    return type->family == WFI_BOOLEAN;
}

int wfi_image_bits(const wf_type *type) {
    int bits = type->family & WFI_NUMBER ? 8 * (int)type->size : 0;
    for (int i = 0; i < type->field_count; i++) {
        const int field_bits = wfi_image_bits(type->fields[i].type);
        if (!field_bits)
            return 0;
        bits += field_bits * (type->fields[i].length ? (int)type->fields[i].length : 1);
    }
    return bits;
}
