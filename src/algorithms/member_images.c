#include "algorithms/member_images.h"

#include "support/text.h"

#include <stdio.h>

int64_t wfi_member_count(const wf_type *key) {
    int64_t count = key->field_count ? 0 : key->size > sizeof(uint64_t) ? 2 : 1;
    for (int i = 0; i < key->field_count; i++)
        count += wfi_member_count(key->fields[i].type) * (key->fields[i].length ? key->fields[i].length : 1);
    return count;
}

/* The statements of an operator from wf_key to wf_result. */
typedef struct body {
    wfi_text text;
    bool descending;
    bool fills_array; /* of u64; otherwise each member has a field of its own width */
    int members;      /* so far */
    const wf_type *widths[WF_MAX_MEMBERS];
} body;

static const wf_type *word_of(size_t bytes) {
    return bytes == 1 ? WF_U8 : bytes == 2 ? WF_U16 : bytes == 4 ? WF_U32 : WF_U64;
}

static void add_member(body *to, const wf_type *number, const char *path, int shift) {
    wfi_text *text = &to->text;
    const wf_type *word = word_of(number->size);
    wfi_text_addf(text, to->fills_array ? "    wf_result.of[%d]" : "    wf_result.of_%d", to->members);
    wfi_text_addf(text, " = (%s)%s((", word->c_name, to->descending ? "~" : "");
    if (number->family & (WFI_REAL | WFI_COMPLEX))
        wfi_text_addf(text, "wf_image_of_%s(%s)", number->name, path);
    else
        wfi_text_addf(text, "%s + ((%s)%d << %zu)", path, number->size > sizeof(uint64_t) ? "wf_u128" : "uint64_t",
                      number->family == WFI_SIGNED, 8 * number->size - 1);
    wfi_text_addf(text, ") >> %d);\n", shift);
    to->widths[to->members++] = word;
}

static void add_members(body *to, const wf_type *type, const char *path);

static void add_field(body *to, const wf_type *type, int index, const char *path) {
    const wfi_field *field = &type->fields[index];
    for (int64_t element = 0; !element || element < field->length; element++) {
        wfi_text longer = {0};
        if (field->name)
            wfi_text_addf(&longer, "%s.%s", path, field->name);
        else
            wfi_text_addf(&longer, "%s.field_%d", path, index);
        if (field->length)
            wfi_text_addf(&longer, "[%ld]", element);
        add_members(to, field->type, wfi_text_string(&longer));
        to->text.failed |= longer.failed;
        wfi_text_free(&longer);
    }
}

static void add_members(body *to, const wf_type *type, const char *path) {
    for (int shift = type->size > sizeof(uint64_t) ? 64 : 0; !type->field_count && shift >= 0; shift -= 64)
        add_member(to, type, path, shift);
    for (int i = 0; i < type->field_count; i++)
        add_field(to, type, i, path);
}

/* Frees the body. */
static const wf_op *finish(wf_scope *scope, const char *name, const wf_type *key, const char *result_name,
                           const wf_field *fields, int field_count, body *made) {
    wfi_text source = {0};
    wfi_text_addf(&source, "static inline %s %s(%s wf_key) {\n    %s wf_result;\n", result_name, name,
                  key->field_count ? key->name : key->c_name, result_name);
    wfi_text_add_text(&source, &made->text);
    wfi_text_add(&source, "    return wf_result;\n}\n");
    const wf_status status = wfi_text_status(&source);
    const wf_op *op = status == WF_OK
                          ? wf_unary(scope, wf_struct(scope, result_name, fields, field_count), name, key, source.data)
                          : wfi_failure(scope, name, status);
    wfi_text_free(&source);
    wfi_text_free(&made->text);
    return op;
}

const wf_op *wfi_member_images(wf_scope *scope, const wf_type *key, bool descending) {
    body made = {.descending = descending, .fills_array = true};
    add_members(&made, key, "wf_key");
    return finish(scope, "wf_member_images", key, "wf_images", &(wf_field){"of", WF_U64, made.members}, 1, &made);
}

const wf_op *wf_directed_key(wf_scope *scope, const wf_type *type, const int *descending, int field_count) {
    WFI_VET(type, WFI_TYPE);
    if (!type->field_count || !wfi_image_bits(type))
        WFI_REJECT("%s is not a struct with a built-in order", type->name);
    if (!descending)
        WFI_REJECT("'descending' is NULL");
    if (field_count != type->field_count)
        WFI_REJECT("there are %d directions, but %s has %d fields", field_count, type->name, type->field_count);
    if (wfi_member_count(type) > WF_MAX_MEMBERS)
        WFI_REJECT("the numbers in %s are past the limit of %d", type->name, WF_MAX_MEMBERS);
    body made = {0};
    for (int i = 0; i < field_count; i++) {
        made.descending = descending[i];
        add_field(&made, type, i, "wf_key");
    }
    char names[WF_MAX_MEMBERS][16];
    wf_field fields[WF_MAX_MEMBERS];
    for (int m = 0; m < made.members; m++) {
        snprintf(names[m], sizeof names[m], "of_%d", m);
        fields[m] = (wf_field){names[m], made.widths[m], 0};
    }
    return finish(scope, __func__, type, "wf_directed", fields, made.members, &made);
}
