/* The functions through which a kernel reaches a job's extras; see wfi_use. */
#include "generate/prelude.h"

#include <ctype.h>

static wfi_name in_capitals(const char *name) {
    wfi_name capitals = wfi_format_name("%s", name);
    for (char *letter = capitals.text; *letter; letter++)
        *letter = (char)toupper(*letter);
    return capitals;
}

static void emit_reader(wfi_prelude *prelude, const wfi_extra *extra, wfi_placed placed) {
    const wfi_name read = wfi_reader(prelude, placed, extra->use == WFI_READS_IN_STEP);
    const wfi_name convert = wfi_converter(prelude, ((const wf_iter *)extra->description)->type, extra->type);
    wfi_text_addf(&prelude->functions,
                  "WF_INLINE wf_%s wf_load_%s(const wf_state *s, int64_t i) {\n"
                  "    return %s(%s(s, i, false, NULL, 0));\n}\n",
                  extra->name, extra->name, convert.text, read.text);
    if (extra->use == WFI_READS_IN_STEP)
        wfi_text_addf(
            &prelude->functions,
            "WF_INLINE wf_%s wf_load_%s_packed(const wf_state *s, int64_t i, const wf_in_pack *pack, int j) {\n"
            "    return %s(%s(s, i, true, pack, j));\n}\n",
            extra->name, extra->name, convert.text, read.text);
}

static void emit_writer(wfi_prelude *prelude, const wfi_extra *extra, wfi_placed placed) {
    const wfi_name write = wfi_writer(prelude, placed, extra->type, false);
    wfi_text_addf(&prelude->functions,
                  "WF_INLINE void wf_store_%s(const wf_state *s, int64_t i, wf_%s x) {\n"
                  "    %s(s, i, false, NULL, 0, x);\n}\n",
                  extra->name, extra->name, write.text);
}

static void emit_iterator(wfi_prelude *prelude, const wfi_extra *extra, wfi_placed placed) {
    const wfi_name type = wfi_type_name(prelude, extra->type), macro = in_capitals(extra->name);
    wfi_text_addf(&prelude->functions, "typedef %s wf_%s;\n#define WF_%s_BYTES %zu\n", type.text, extra->name,
                  macro.text, extra->type->size);
    wfi_define_if_plain(prelude, wfi_format_name("WF_%s_PLAIN", macro.text).text, placed, extra->type);
    if (extra->use == WFI_WRITES)
        emit_writer(prelude, extra, placed);
    else
        emit_reader(prelude, extra, placed);
}

static void emit_test(wfi_prelude *prelude, const wfi_extra *extra, wfi_placed placed) {
    const wf_type *result = extra->type;
    wfi_name verdict = wfi_format_name("x");
    if (extra->description) {
        (void)wfi_check_apply(extra->description, extra->type, &result); /* passed already */
        verdict = wfi_format_name("%s(s, x)", wfi_applier(prelude, placed, extra->type).text);
    }
    wfi_text body = {0};
    wfi_text_addf(&body, "return %s(%s);", wfi_converter(prelude, result, WF_BOOL).text, verdict.text);
    wfi_define(prelude, &body, "WF_INLINE bool wf_%s(const wf_state *s, WF_OPERAND(%s) x)", extra->name,
               wfi_type_name(prelude, extra->type).text);
}

/* `bool name(type a, type b)`. */
static wfi_name equality_function(wfi_prelude *prelude, const wf_type *type) {
    if (type->family & WFI_NUMBER)
        return wfi_builtin_function(prelude, wf_builtin(WF_EQUAL_TO)->builtin, type);
    wfi_name name;
    if (!wfi_is_new_function(prelude, "same", type, &name))
        return name;
    wfi_text body = {0};
    wfi_text_addf(&body, "bool same = %s;\n    ", type->field_count ? "true" : "a == b");
    for (int i = 0; i < type->field_count; i++) {
        const wfi_name member = wfi_each_element(type, i, &body);
        wfi_text_addf(&body, "same &= %s(a.%s, b.%s);\n    ", equality_function(prelude, type->fields[i].type).text,
                      member.text, member.text);
    }
    wfi_text_add(&body, "return same;");
    const wfi_name operand = wfi_type_name(prelude, type);
    wfi_define(prelude, &body, "WF_INLINE bool %s(WF_OPERAND(%s) a, WF_OPERAND(%s) b)", name.text, operand.text,
               operand.text);
    return name;
}

static void emit_equality(wfi_prelude *prelude, const wfi_extra *extra, wfi_placed placed) {
    const wf_type *type = extra->type;
    wfi_text body = {0};
    if (extra->description)
        wfi_text_addf(&body, "return %s(s, a, b);",
                      wfi_caller(prelude, placed, NULL, (const wf_type *[]){type, type}, 2).text);
    else
        wfi_text_addf(&body, "return %s(a, b);", equality_function(prelude, type).text);
    const wfi_name operand = wfi_type_name(prelude, type);
    wfi_define(prelude, &body, "WF_INLINE bool wf_%s(const wf_state *s, WF_OPERAND(%s) a, WF_OPERAND(%s) b)",
               extra->name, operand.text, operand.text);
}

void wfi_emit_extras(wfi_prelude *prelude, const wfi_job *job, const wfi_placed *extras) {
    for (int i = 0; i < WFI_MAX_EXTRAS; i++) {
        const wfi_extra *extra = &job->extras[i];
        if (!extra->name)
            continue;
        if (extra->use == WFI_TESTS)
            emit_test(prelude, extra, extras[i]);
        else if (extra->use == WFI_EQUATES)
            emit_equality(prelude, extra, extras[i]);
        else
            emit_iterator(prelude, extra, extras[i]);
        wfi_text_addf(&prelude->functions, "#define WF_HAS_%s 1\n", in_capitals(extra->name).text);
    }
}
