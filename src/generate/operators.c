/* Operators' own text, and the functions through which a kernel calls them. */
#include "generate/isolate.h"
#include "generate/tokens.h"

#include <string.h>

/* Ways to write one signature that mean the same to the caller; bits. */
enum { LONG_LONG = 1, CONST_POINTERS = 2, MUTABLE_STATE = 4, SPELLINGS = 8 };

static wfi_name spell(wfi_prelude *prelude, const wf_type *type, unsigned spelling) {
    if (type && spelling & LONG_LONG && type->family & WFI_INTEGER && type->size == 8)
        return wfi_format_name("%slong long", type->family == WFI_UNSIGNED ? "unsigned " : "");
    if (type && type->kind == WF_KIND_POINTER)
        return wfi_format_name("%s %s*", wfi_type_name(prelude, type->target).text,
                               spelling & CONST_POINTERS ? "const " : "");
    return wfi_type_name(prelude, type);
}

/* Whether the text declares the function's first parameter as a pointer to wf_faults. */
static bool takes_faults(wfi_prelude *prelude, const wfi_function *function) {
    if (!strstr(function->source, "wf_faults"))
        return false;
    wfi_text source = {0}, tokens = {0};
    bool found = false;
    wfi_normalise_lines(function->source, &source);
    if (wfi_tokenise(wfi_text_string(&source), &tokens, &(int){0}) && !tokens.failed) {
        for (const wfi_token *token = (const wfi_token *)tokens.data + 1; token->kind != WFI_END; token++) {
            if (!wfi_token_is(token, function->name) || !wfi_token_is(token + 1, "("))
                continue;
            const wfi_token *type = wfi_token_is(token + 2, "const") ? token + 3 : token + 2;
            found |= wfi_token_is(type, "wf_faults");
        }
    }
    prelude->functions.failed |= source.failed || tokens.failed;
    wfi_text_free(&source);
    wfi_text_free(&tokens);
    return found;
}

/* The parameters that the library supplies, ahead of the declared ones. */
typedef struct supplied {
    bool faults, owns_state;
    const wf_type *state; /* may be NULL */
} supplied;

static void write_signature(wfi_prelude *prelude, const wfi_function *function, supplied first, const char *name,
                            unsigned spelling, wfi_text *text) {
    wfi_text_addf(text, "%s %s(", spell(prelude, function->result, spelling & ~(unsigned)CONST_POINTERS).text, name);
    const bool has_first = first.faults || first.state;
    if (first.faults)
        wfi_text_addf(text, "const wf_faults *%s", first.state ? ", " : "");
    if (first.state)
        wfi_text_addf(text, "%s%s *", spelling & MUTABLE_STATE ? "" : "const ",
                      wfi_type_name(prelude, first.state).text);
    for (int i = 0; i < function->parameter_count; i++)
        wfi_text_addf(text, "%s%s", i || has_first ? ", " : "", spell(prelude, function->parameters[i], spelling).text);
    wfi_text_add(text, function->parameter_count || has_first ? ")" : "void)");
}

static unsigned spellings_that_differ(const wf_type *type) {
    if (type && type->kind == WF_KIND_POINTER)
        return CONST_POINTERS;
    return type && type->family & WFI_INTEGER && type->size == 8 ? LONG_LONG : 0;
}

static void assert_signature(wfi_prelude *prelude, const wfi_function *function, supplied first, const char *name) {
    unsigned allowed = first.owns_state ? MUTABLE_STATE : 0;
    for (int i = 0; i < function->node.child_count; i++)
        allowed |= spellings_that_differ((const wf_type *)function->node.children[i]);
    wfi_text *out = &prelude->functions;
    /* C's static_assert is a macro, and an error in it would be blamed on its definition. */
    wfi_text_add(out, prelude->device == WFI_CPU ? "_Static_assert(false" : "static_assert(false");
    for (unsigned spelling = 0; spelling < SPELLINGS; spelling++) {
        if (spelling & ~allowed)
            continue;
        wfi_text_addf(out, " || WF_SAME_TYPE(%s, ", name);
        write_signature(prelude, function, first, "", spelling, out);
        wfi_text_add(out, ")");
    }
    wfi_text_add(out, ", \"the text does not match the declared signature, ");
    write_signature(prelude, function, first, name, allowed & MUTABLE_STATE, out);
    wfi_text_add(out, "\");\n");
}

static wfi_name emit_source(wfi_prelude *prelude, const wf_op *op, supplied first) {
    const wfi_function *function = op->function;
    const wfi_digest use[] = {first.state ? first.state->node.digest : (wfi_digest){0}, {first.owns_state, 0}};
    wfi_emitted text = {.digest = wfi_hash(function->node.digest, use, sizeof use), .op = op};
    const bool known = wfi_already_emitted(prelude, &text);
    const int id = text.id;
    const wfi_name name = wfi_private_name(function->name, WF_MAX_NAME_BYTES, id);
    if (known)
        return name;
    prelude->uses_atomics |= strstr(function->source, "wf_atomic_") != NULL;
    prelude->uses_images |= strstr(function->source, "wf_image_of_") != NULL;
    wfi_emit_isolated(prelude, function, first.state, id);
    assert_signature(prelude, function, first, name.text);
    /* Clang blames an unclosed brace on the next function, so that one still bears the text's name. */
    if (prelude->device == WFI_CPU)
        wfi_text_addf(&prelude->functions, "WF_INLINE void wf_end_of_text_%d(void) {}\n", id);
    wfi_text_add(&prelude->functions, "#line 1 \"prelude\"\n");
    return name;
}

wfi_name wfi_link_alias(const wfi_prelude *prelude, const wfi_emitted *external) {
    const char *symbol = external->op->function->name;
    int count;
    for (const wfi_emitted *earlier = wfi_emitted_list(prelude, &count); earlier->id < external->id; earlier++)
        if (earlier->op && earlier->op->module_count && strcmp(earlier->op->function->name, symbol) == 0)
            return wfi_private_name(symbol, WF_MAX_NAME_BYTES, external->id);
    return wfi_format_name("%s", symbol);
}

static void write_pointer_list(int count, wfi_text *text) {
    for (int i = 0; i < count; i++)
        wfi_text_add(text, i ? ", void *" : "void *");
}

static void refuse_missing_code(wfi_prelude *prelude, const wf_op *op, const char *code) {
    if (prelude->status == WF_OK)
        prelude->status = wfi_refuse("operator '{%s}' has no {%s}", wfi_op_name(op), code);
}

/* Adds an expression for the function. */
static void write_external(wfi_prelude *prelude, wfi_placed placed, int pointers, wfi_text *body) {
    const wf_op *op = placed.description;
    if (prelude->device == WFI_CPU) {
        if (!op->node.state.has_words)
            refuse_missing_code(prelude, op, "host function for the CPU: add one with wf_with_host_function");
        wfi_text_add(body, "((void (*)(");
        write_pointer_list(pointers, body);
        wfi_text_addf(body, "))s->w%zu.function)", placed.offset);
        return;
    }
    if (!op->module_count)
        refuse_missing_code(prelude, op, "LTO-IR for the GPU: add it with wf_with_ltoir");
    /* Uses of one symbol of the same modules share a link, whatever their types. */
    wfi_digest digest = wfi_hash((wfi_digest){0}, op->function->name, strlen(op->function->name));
    for (int i = 0; i < op->module_count; i++)
        digest = wfi_hash(digest, &op->modules[i]->node.digest, sizeof digest);
    wfi_emitted link = {.digest = digest, .op = op, .pointer_count = pointers};
    const bool known = wfi_already_emitted(prelude, &link);
    if (prelude->emitted.failed)
        return;
    const wfi_name alias = wfi_link_alias(prelude, &link);
    if (!known) {
        wfi_text_addf(&prelude->functions, "extern \"C\" __device__ void %s(", alias.text);
        write_pointer_list(pointers, &prelude->functions);
        wfi_text_add(&prelude->functions, ");\n");
    }
    wfi_text_addf(body, "::%s", alias.text);
}

/* Adds the arguments after `first`, which may be NULL. */
static void write_arguments(const char *first, const char *prefix, int count, wfi_text *body) {
    wfi_text_addf(body, "(%s", first ? first : "");
    for (int i = 0; i < count; i++)
        wfi_text_addf(body, "%s%sp%d", i || first ? ", " : "", prefix, i);
}

static void call_external(wfi_prelude *prelude, wfi_placed placed, bool on_iterator, wfi_text *body) {
    const wf_op *op = placed.description;
    const wfi_function *function = op->function;
    const char *state = on_iterator ? "own" : op->node.state.value_type ? "&copy" : NULL;
    if (op->node.state.value_type)
        wfi_emit_value_copy(prelude, placed, "copy", body);
    if (function->result)
        wfi_text_addf(body, "%s y;\n    ", wfi_type_name(prelude, function->result).text);
    else
        wfi_text_add(body, "uint8_t y = 0;\n    ");
    const int inputs = (state != NULL) + function->parameter_count;
    write_external(prelude, placed, inputs + (function->result != NULL), body);
    write_arguments(state, "&", function->parameter_count, body);
    if (function->result)
        wfi_text_add(body, inputs ? ", &y" : "&y");
    wfi_text_add(body, ");\n    ");
    if (op->node.state.value_type && strcmp(op->node.state.value_type->name, "wf_fault_report") == 0)
        wfi_text_add(body, "wf_fault_if(copy.cause != 0, &s->faults, copy.cause, copy.site, copy.value);\n    ");
    wfi_text_add(body, "return y;");
}

static void call_source(wfi_prelude *prelude, wfi_placed placed, const wf_type *iterator_state, wfi_text *body) {
    const wf_op *op = placed.description;
    const wf_type *state = iterator_state ? iterator_state : op->node.state.value_type;
    wfi_name pointer = wfi_format_name("s->v%zu", placed.offset);
    if (iterator_state) {
        pointer = wfi_format_name("own");
    } else if (state && wfi_is_held_as_words(state)) {
        wfi_emit_value_copy(prelude, placed, "copy", body);
        pointer = wfi_format_name("&copy");
    }
    const supplied first = {takes_faults(prelude, op->function), iterator_state != NULL, state};
    const wfi_name name = emit_source(prelude, op, first);
    if (first.faults)
        pointer = state ? wfi_format_name("&s->faults, %s", pointer.text) : wfi_format_name("&s->faults");
    wfi_text_addf(body, "%s%s", op->function->result ? "return " : "", name.text);
    write_arguments(first.faults || state ? pointer.text : NULL, "", op->function->parameter_count, body);
    wfi_text_add(body, op->function->result ? ");" : ");\n    return 0;");
}

static wfi_name result_name(wfi_prelude *prelude, const wf_op *op, const wf_type *first_argument) {
    const wf_type *result = wfi_op_result(op, first_argument);
    return wfi_type_name(prelude, result ? result : WF_U8);
}

wfi_name wfi_caller(wfi_prelude *prelude, wfi_placed placed, const wf_type *iterator_state,
                    const wf_type *const *arguments, int count) {
    const wf_op *op = placed.description;
    const wf_type *first = count ? arguments[0] : NULL;
    wfi_text parameters = {0}, body = {0};
    if (iterator_state)
        wfi_text_addf(&parameters, ", %s *own", wfi_type_name(prelude, iterator_state).text);
    for (int i = 0; i < count; i++) {
        const wf_type *parameter = wfi_op_parameter(op, i, first);
        wfi_text_addf(&parameters, ", %s a%d", wfi_type_name(prelude, arguments[i]).text, i);
        wfi_text_addf(&body, "%s p%d = %s(a%d);\n    ", wfi_type_name(prelude, parameter).text, i,
                      wfi_converter(prelude, arguments[i], parameter).text, i);
    }
    if (op->member_count) {
        wfi_write_joined_call(prelude, placed, first, &body);
    } else if (op->builtin) {
        wfi_text_addf(&body, "return %s",
                      wfi_builtin_function(prelude, op->builtin, wfi_op_parameter(op, 0, first)).text);
        write_arguments(NULL, "", count, &body);
        wfi_text_add(&body, ");");
    } else if (op->function->source) {
        call_source(prelude, placed, iterator_state, &body);
    } else {
        call_external(prelude, placed, iterator_state != NULL, &body);
    }
    const wfi_name name = wfi_new_function(prelude, "call");
    body.failed |= parameters.failed;
    wfi_define(prelude, &body, "WF_CALLER %s %s(const wf_state *s%s)", result_name(prelude, op, first).text, name.text,
               wfi_text_string(&parameters));
    wfi_text_free(&parameters);
    return name;
}

wfi_name wfi_applier(wfi_prelude *prelude, wfi_placed placed, const wf_type *item) {
    const wf_type *arguments[WF_MAX_MEMBERS];
    const int count = wfi_op_arguments(placed.description, item, arguments);
    const wfi_name caller = wfi_caller(prelude, placed, NULL, arguments, count);
    if (count == 1)
        return caller;
    wfi_text body = {0};
    wfi_text_addf(&body, "return %s(s", caller.text);
    for (int i = 0; i < count; i++)
        wfi_text_addf(&body, ", x.%s", wfi_field_name(item, i).text);
    wfi_text_add(&body, ");");
    const wfi_name name = wfi_new_function(prelude, "spread");
    wfi_define(prelude, &body, "WF_INLINE %s %s(const wf_state *s, %s x)",
               result_name(prelude, placed.description, arguments[0]).text, name.text,
               wfi_type_name(prelude, item).text);
    return name;
}
