/* What the prelude adds for a job that compares: the order of its keys, and its further sequences. */
#include "generate/prelude.h"

enum { MAX_IMAGE_BITS = 128 };

static const char *image_type(int bits) {
    return bits <= 32 ? "uint32_t" : bits <= 64 ? "uint64_t" : "wf_u128";
}

/* `image name(type x)`. The first field of a struct is the most significant. */
static wfi_name image_function(wfi_prelude *prelude, const wf_type *type) {
    wfi_name name = wfi_format_name("wf_image_of_%s", type->name);
    if (type->family & (WFI_REAL | WFI_COMPLEX) || !wfi_is_new_function(prelude, "image", type, &name))
        return name;
    const int bits = wfi_image_bits(type);
    const char *image = image_type(bits);
    wfi_text body = {0};
    wfi_text_addf(&body, "%s y = %s;\n    ", image, type->field_count ? "0" : "x");
    if (type->family == WFI_SIGNED)
        wfi_text_addf(&body, "y += (%s)1 << %d;\n    ", image, bits - 1);
    for (int i = 0; i < type->field_count; i++) {
        const wf_type *field = type->fields[i].type;
        const wfi_name member = wfi_each_element(type, i, &body);
        wfi_text_addf(&body, "y = y << 1 << %d | %s(x.%s);\n    ", wfi_image_bits(field) - 1,
                      image_function(prelude, field).text, member.text);
    }
    wfi_text_add(&body, "return y;");
    wfi_define(prelude, &body, "WF_INLINE %s %s(%s x)", image, name.text, wfi_type_name(prelude, type).text);
    return name;
}

/* `int name(const type *a, const type *b)`: below, at or above 0. */
static wfi_name compare_function(wfi_prelude *prelude, const wf_type *type) {
    wfi_name name;
    if (!wfi_is_new_function(prelude, "compare", type, &name))
        return name;
    wfi_text body = {0};
    if (type->field_count) {
        wfi_text_add(&body, "int order;\n    ");
        for (int i = 0; i < type->field_count; i++) {
            const wfi_name member = wfi_each_element(type, i, &body);
            wfi_text_addf(&body, "if ((order = %s(&a->%s, &b->%s)))\n        return order;\n    ",
                          compare_function(prelude, type->fields[i].type).text, member.text, member.text);
        }
        wfi_text_add(&body, "return 0;");
    } else {
        const wfi_name image = image_function(prelude, type);
        wfi_text_addf(&body, "return %s(*a) < %s(*b) ? -1 : %s(*a) != %s(*b);", image.text, image.text, image.text,
                      image.text);
    }
    const wfi_name operand = wfi_type_name(prelude, type);
    wfi_define(prelude, &body, "WF_INLINE int %s(const %s *a, const %s *b)", name.text, operand.text, operand.text);
    return name;
}

static void emit_less(wfi_prelude *prelude, const wfi_job *job, wfi_placed less) {
    const wf_type *key = job->item;
    wfi_text body = {0};
    if (job->order.less) {
        wfi_text_addf(&body, "return %s(s, *a, *b);",
                      wfi_caller(prelude, less, NULL, (const wf_type *[]){key, key}, 2).text);
    } else if (key->family & (WFI_BOOLEAN | WFI_INTEGER)) {
        wfi_text_add(&body, "return *a < *b;");
    } else if (wfi_image_bits(key) <= MAX_IMAGE_BITS) {
        const wfi_name image = image_function(prelude, key);
        wfi_text_addf(&body, "return %s(*a) < %s(*b);", image.text, image.text);
    } else {
        wfi_text_addf(&body, "return %s(a, b) < 0;", compare_function(prelude, key).text);
    }
    wfi_define(prelude, &body, "WF_INLINE bool wf_less(const wf_state *s, const wf_item *%s, const wf_item *%s)",
               job->order.descending ? "b" : "a", job->order.descending ? "a" : "b");
}

static void emit_image(wfi_prelude *prelude, const wfi_job *job, int bits) {
    const wfi_name image = image_function(prelude, job->item);
    wfi_text_addf(&prelude->functions,
                  "typedef %s wf_image;\nWF_INLINE wf_image wf_image_of(wf_item x) {\n    return %s(x)",
                  image_type(bits), image.text);
    if (job->order.descending)
        wfi_text_addf(&prelude->functions, " ^ (~(wf_image)0 >> (8 * sizeof(wf_image) - %d))", bits);
    wfi_text_add(&prelude->functions, ";\n}\n");
}

/* Defines `function(s, i)` if the job has that input. */
static void emit_load(wfi_prelude *prelude, const char *function, wfi_placed input, const wf_type *type) {
    const wf_iter *iter = input.description;
    if (!iter)
        return;
    const wfi_name read = wfi_reader(prelude, input, false);
    wfi_text body = {0};
    wfi_text_addf(&body, "return %s(%s(s, i, false, NULL, 0));", wfi_converter(prelude, iter->type, type).text,
                  read.text);
    wfi_define(prelude, &body, "WF_INLINE %s %s(const wf_state *s, int64_t i)", wfi_type_name(prelude, type).text,
               function);
}

static void emit_values(wfi_prelude *prelude, const wf_type *value, const wfi_placed *parts) {
    emit_load(prelude, "wf_load_value", parts[WFI_PART_IN_VALUES], value);
    emit_load(prelude, "wf_load_other_value", parts[WFI_PART_OTHER_VALUES], value);
    const wfi_name write = wfi_writer(prelude, parts[WFI_PART_OUT_VALUES], value, false);
    wfi_text_addf(&prelude->functions,
                  "typedef %s wf_value;\n"
                  "WF_INLINE void wf_store_value(const wf_state *s, int64_t i, wf_value x) {\n"
                  "    %s(s, i, false, NULL, 0, x);\n}\n",
                  wfi_type_name(prelude, value).text, write.text);
}

void wfi_emit_ordering(wfi_prelude *prelude, const wfi_job *job, const wfi_placed *parts) {
    const wfi_ordering *order = &job->order;
    const int image_bits = wfi_job_image_bits(job);
    prelude->uses_images |= !order->less;
    emit_less(prelude, job, parts[WFI_PART_LESS]);
    if (image_bits)
        emit_image(prelude, job, image_bits);
    emit_load(prelude, "wf_load_other", parts[WFI_PART_OTHER], job->item);
    wfi_define_if_plain(prelude, "WF_OTHER_PLAIN", parts[WFI_PART_OTHER], job->item);
    if (order->value)
        emit_values(prelude, order->value, parts);
    if (order->index)
        wfi_text_addf(&prelude->functions, "typedef %s wf_index;\n", order->index->c_name);
    wfi_text_addf(&prelude->functions,
                  "#define WF_IMAGE_BITS %d\n#define WF_VALUE_BYTES %zu\n#define WF_HAS_OTHER %d\n#define WF_UPPER %d\n"
                  "#define WF_GATHERS_KEYS %d\n#define WF_GATHERS_VALUES %d\n",
                  image_bits, order->value ? order->value->size : 0, order->other != NULL, order->upper,
                  order->gathers_keys, order->gathers_values);
}
