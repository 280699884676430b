#include "algorithms/group_keys.h"

#include "algorithms/member_images.h"
#include "generate/include.h"

#include <string.h>

bool wfi_key_holds(const wf_type *key, unsigned families) {
    for (int i = 0; i < key->field_count; i++)
        if (wfi_key_holds(key->fields[i].type, families))
            return true;
    return key->family & families;
}

bool wfi_has_plain_integers(const wf_type *key) {
    for (int i = 0; i < key->field_count; i++)
        if (!wfi_has_plain_integers(key->fields[i].type))
            return false;
    return key->field_count || (key->family & (WFI_BOOLEAN | WFI_INTEGER) && key->size <= sizeof(uint64_t));
}

/* What an integer's image adds to it. */
static uint64_t bias_of(const wf_type *integer) {
    return (uint64_t)(integer->family == WFI_SIGNED) << (8 * integer->size - 1);
}

/* ---- Operators ---- */

/* Adds a statement for one number, where `path` follows the name of a key. */
typedef void statement_writer(wfi_text *text, const wf_type *number, const char *path);

static void write_for_numbers(wfi_text *text, const wf_type *type, const char *path, statement_writer *write) {
    if (!type->field_count)
        write(text, type, path);
    for (int i = 0; i < type->field_count; i++) {
        const wfi_field *field = &type->fields[i];
        const int depth = type->node.depth;
        wfi_text longer = {0};
        if (field->name)
            wfi_text_addf(&longer, "%s.%s", path, field->name);
        else
            wfi_text_addf(&longer, "%s.field_%d", path, i);
        if (field->length) {
            wfi_text_addf(text, "    for (int k%d = 0; k%d < %ld; k%d++) {\n", depth, depth, field->length, depth);
            wfi_text_addf(&longer, "[k%d]", depth);
        }
        write_for_numbers(text, field->type, wfi_text_string(&longer), write);
        wfi_text_add(text, field->length ? "    }\n" : "");
        text->failed |= longer.failed;
        wfi_text_free(&longer);
    }
}

static void write_is_nan(wfi_text *text, const char *key, const char *path) {
    wfi_text_addf(text, "(isnan(%s%s.re) || isnan(%s%s.im))", key, path, key, path);
}

static void write_tie(wfi_text *text, const wf_type *number, const char *path) {
    if (number->family & (WFI_REAL | WFI_COMPLEX))
        wfi_text_addf(text, "    wf_holds &= wf_image_of_%s(wf_a%s) == wf_image_of_%s(wf_b%s)", number->name, path,
                      number->name, path);
    else
        wfi_text_addf(text, "    wf_holds &= wf_a%s == wf_b%s", path, path);
    if (number->family == WFI_COMPLEX) {
        wfi_text_add(text, " || (");
        write_is_nan(text, "wf_a", path);
        wfi_text_add(text, " && ");
        write_is_nan(text, "wf_b", path);
        wfi_text_add(text, ")");
    }
    wfi_text_add(text, ";\n");
}

static void write_one_nan(wfi_text *text, const wf_type *number, const char *path) {
    if (number->family != WFI_COMPLEX)
        return;
    wfi_text_add(text, "    if ");
    write_is_nan(text, "wf_a", path);
    wfi_text_addf(text, "\n        wf_a%s.re = wf_a%s.im = NAN;\n", path, path);
}

static void write_is_inside(wfi_text *text, const wf_type *number, const char *path) {
    (void)number;
    wfi_text_addf(text, "    wf_holds &= wf_b%s <= wf_a%s && wf_a%s <= wf_c%s;\n", path, path, path, path);
}

static void write_from_image(wfi_text *text, const wf_type *number, const char *path) {
    wfi_text_addf(text, "    wf_a%s = (%s)(*wf_next++ - %luUL);\n", path, number->c_name, bias_of(number));
}

static const char *name_in_text(const wf_type *key) {
    return key->field_count ? key->name : key->c_name;
}

/* Frees the text. */
static const wf_op *finish(wf_scope *scope, wfi_text *source, const wf_type *result, const char *name,
                           const wf_type *first, const wf_type *second, const wf_type *third) {
    const wf_type *const parameters[] = {first, second, third};
    const wf_status status = wfi_text_status(source);
    const wf_op *op = status == WF_OK
                          ? wf_function(scope, result, name, parameters, 1 + !!second + !!third, source->data)
                          : wfi_failure(scope, name, status);
    wfi_text_free(source);
    return op;
}

/* Whether the statements hold for every number of two or three keys. */
static const wf_op *new_test(wf_scope *scope, const wf_type *key, const char *name, bool of_three, bool negates,
                             statement_writer *write) {
    const char *type = name_in_text(key);
    wfi_text source = {0};
    wfi_text_addf(&source, "static inline bool %s(%s wf_a, %s wf_b", name, type, type);
    if (of_three)
        wfi_text_addf(&source, ", %s wf_c", type);
    wfi_text_add(&source, ") {\n    bool wf_holds = true;\n");
    write_for_numbers(&source, key, "", write);
    wfi_text_addf(&source, "    return %swf_holds;\n}\n", negates ? "!" : "");
    return finish(scope, &source, WF_BOOL, name, key, key, of_three ? key : NULL);
}

static const wf_op *new_with_one_nan(wf_scope *scope, const wf_type *key) {
    wfi_text source = {0};
    wfi_text_addf(&source, "static inline %s wf_with_one_nan(%s wf_a) {\n", name_in_text(key), name_in_text(key));
    write_for_numbers(&source, key, "", write_one_nan);
    wfi_text_add(&source, "    return wf_a;\n}\n");
    return finish(scope, &source, key, "wf_with_one_nan", key, NULL, NULL);
}

/* One section of group_operators.h. `key` is NULL if it needs no codes. */
static wfi_text section(const char *name, const wf_type *key) {
    wfi_text source = {0};
    wfi_text_addf(&source, "#define %s\n", name);
    if (key) {
        wfi_text_addf(&source, "#define WF_MEMBERS %ld\n", wfi_member_count(key));
        source.failed |= wfi_add_file(&source, "kernels/common/key_codes.h") != WF_OK;
    }
    source.failed |= wfi_add_file(&source, "kernels/common/group_operators.h") != WF_OK;
    return source;
}

static const wf_op *new_slot_of(wf_scope *scope, const wf_type *key) {
    const wf_op *images = wfi_operator_for_keys(scope, key, WFI_KEY_IMAGES);
    WFI_VET(images, WFI_OP);
    wfi_text source = section("SLOT_OF", key);
    return finish(scope, &source, WF_U32, "slot_of", images->function->result, NULL, NULL);
}

static const wf_op *new_key_of(wf_scope *scope, const wf_type *key) {
    wfi_text source = section("KEY_OF", key);
    wfi_text_addf(&source,
                  "static inline %s wf_key_of(const wf_slots *wf_at, uint32_t wf_slot) {\n    %s wf_a;\n"
                  "    uint64_t wf_found[WF_MEMBERS];\n    const uint64_t *wf_next = wf_found;\n"
                  "    find_images(wf_at, wf_slot, wf_found);\n",
                  name_in_text(key), name_in_text(key));
    write_for_numbers(&source, key, "", write_from_image);
    wfi_text_add(&source, "    return wf_a;\n}\n");
    return finish(scope, &source, key, "wf_key_of", WF_U32, NULL, NULL);
}

static const wf_op *new_plain(wf_scope *scope, const char *define, const char *name, const wf_type *type,
                              const wf_type *second) {
    wfi_text source = section(define, NULL);
    return finish(scope, &source, type, name, type, second, NULL);
}

static const wf_op *new_operator(wf_scope *scope, const wf_type *key, wfi_key_operator which) {
    switch (which) {
    case WFI_KEY_TIES:
        return new_test(scope, key, "wf_ties", false, false, write_tie);
    case WFI_KEY_DIFFERS:
        return new_test(scope, key, "wf_differs", false, true, write_tie);
    case WFI_WITH_ONE_NAN:
        return new_with_one_nan(scope, key);
    case WFI_KEY_IS_INSIDE:
        return new_test(scope, key, "wf_is_inside", true, false, write_is_inside);
    case WFI_KEY_IMAGES:
        return wfi_member_images(scope, key, false);
    case WFI_SLOT_OF:
        return new_slot_of(scope, key);
    case WFI_KEY_OF:
        return new_key_of(scope, key);
    case WFI_SLOT_IF:
        return new_plain(scope, "SLOT_IF", "slot_if", WF_U32, WF_BOOL);
    case WFI_RANK_OF:
        return new_plain(scope, "RANK_OF", "rank_of", WF_U32, NULL);
    case WFI_FIRST_OR_ZERO:
        return new_plain(scope, "FIRST_OR_ZERO", "first_or_zero", WF_I64, NULL);
    case WFI_POSITION_BEFORE:
        return new_plain(scope, "POSITION_BEFORE", "position_before", WF_I64, NULL);
    default:
        return new_plain(scope, "ADD_GROUPS", "add_groups", WF_I64, NULL);
    }
}

/* Writing and hashing the texts would take longer than the launches, so those for numbers are made once and kept. */
const wf_op *wfi_operator_for_keys(wf_scope *scope, const wf_type *key, wfi_key_operator which) {
    static _Atomic(const wf_op *) kept[WF_KIND_C128 + 1][WFI_KEY_OPERATORS];
    if (which >= WFI_SLOT_IF)
        key = WF_BOOL;
    if (key->field_count)
        return new_operator(scope, key, which);
    const wf_op *found = kept[key->kind][which];
    if (found)
        return found;
    wf_scope lasting = {0};
    const wf_op *made = new_operator(&lasting, key, which);
    const wf_status status = wf_check(made);
    if (status == WF_OK && atomic_compare_exchange_strong(&kept[key->kind][which], &found, made))
        return made;
    wfi_scope_clear(&lasting); /* it failed, or another thread's is now in `found` */
    return status == WF_OK ? found : wfi_failure(scope, __func__, status);
}

const wf_op *wfi_with_slots(wf_scope *scope, const wf_op *op, const wfi_slots *slots) {
    const wf_type *to_words = wf_pointer(scope, WF_U64);
    const wf_field fields[] = {
        {"numbering", to_words, 0}, {"codes", to_words, 0}, {"box", WF_U64, sizeof(wf_key_box) / sizeof(uint64_t)}};
    return wf_with_state(scope, op, wf_struct(scope, "wf_slots", fields, WFI_COUNT(fields)), slots);
}

/* ---- Bounds ---- */

static bool is_constant(const wf_iter *iter) {
    for (int i = 0; iter->traits.kind == WFI_ZIP && i < iter->followers; i++)
        if (!is_constant(wfi_child_iter(iter, i)))
            return false;
    return iter->traits.kind == WFI_ZIP || iter->traits.kind == WFI_CONSTANT;
}

static bool has_same_numbers(const wf_type *a, const wf_type *b) {
    if (a->field_count != b->field_count)
        return false;
    for (int i = 0; i < a->field_count; i++)
        if (a->fields[i].length != b->fields[i].length || !has_same_numbers(a->fields[i].type, b->fields[i].type))
            return false;
    return a->kind == b->kind;
}

wf_status wfi_check_key_bound(const char *argument, const wf_iter *bound, const wf_type *key) {
    if (!wfi_has_plain_integers(key))
        return wfi_refuse("{'%s'} needs keys of integers of up to 64 bits, not {%s}", argument, key->name);
    if (!is_constant(bound) || !has_same_numbers(bound->type, key))
        return wfi_refuse("{'%s'} must be a constant of the keys' type, {%s}", argument, key->name);
    return WF_OK;
}

/* Gives the end of the images. Without `bytes`, those are the type's greatest. */
static uint64_t *read_images(const wf_type *type, const char *bytes, uint64_t *images) {
    for (int i = 0; i < type->field_count; i++) {
        const wfi_field *field = &type->fields[i];
        for (size_t k = 0; !k || k < (size_t)field->length; k++)
            images = read_images(field->type, bytes ? bytes + field->offset + k * field->type->size : NULL, images);
    }
    if (type->field_count)
        return images;
    uint64_t bits = ~bias_of(type);
    if (bytes)
        memcpy(&bits, bytes, type->size);
    bits = (bits ^ bias_of(type)) & UINT64_MAX >> (64 - 8 * type->size);
    *images = type->family == WFI_BOOLEAN ? bits != 0 : bits;
    return images + 1;
}

static uint64_t *read_bound(const wf_iter *bound, uint64_t *images) {
    if (bound->traits.kind == WFI_CONSTANT)
        return read_images(bound->type, bound->node.state.values, images);
    for (int i = 0; i < bound->followers; i++)
        images = read_bound(wfi_child_iter(bound, i), images);
    return images;
}

int64_t wfi_known_box(const wf_type *key, const wf_iter *least, const wf_iter *greatest, int64_t most,
                      wf_key_box *box) {
    *box = (wf_key_box){0};
    const int64_t members = wfi_member_count(key);
    if (!wfi_has_plain_integers(key) || members > WF_MOST_KEY_MEMBERS)
        return 0;
    uint64_t tops[WF_MOST_KEY_MEMBERS] = {0};
    if (least) {
        read_bound(least, box->least);
        read_bound(greatest, tops);
    } else {
        read_images(key, NULL, tops);
    }
    int64_t codes = 1;
    for (int m = 0; m < members; m++) {
        box->last[m] = tops[m] - box->least[m];
        if (tops[m] < box->least[m] || box->last[m] >= (uint64_t)(most / codes))
            return 0;
        codes *= (int64_t)box->last[m] + 1;
    }
    return codes;
}
