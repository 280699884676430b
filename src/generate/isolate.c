#include "generate/isolate.h"

#include "describe/names.h"
#include "generate/tokens.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_BRACES = 256, AMBIGUOUS = -1 };

typedef struct renaming {
    const char *name;
    size_t length;
    bool is_struct; /* of the signature; such a name is never the text's own */
    int id;
} renaming;

typedef struct isolation {
    wfi_prelude *prelude;
    const wfi_function *function;
    int id;
    wfi_text renamings; /* an array of renaming */
    wfi_text kept;      /* a bool for each token: it is a member of a struct or a parameter of a macro */
} isolation;

static void add_renaming(isolation *work, const char *name, size_t length, bool is_struct, int id) {
    const renaming entry = {name, length, is_struct, id};
    wfi_text_add_bytes(&work->renamings, &entry, sizeof entry);
}

static void rename_token(isolation *work, const wfi_token *token) {
    const char *text = token->text;
    const bool reserved_by_c = text[0] == '_' && (text[1] == '_' || (text[1] >= 'A' && text[1] <= 'Z'));
    const bool reserved = reserved_by_c || strncmp(text, "WF_", 3) == 0 || wfi_is_keyword(text, (size_t)token->length);
    if (token->kind == WFI_NAME && !reserved && token->length <= WF_MAX_NAME_BYTES)
        add_renaming(work, text, (size_t)token->length, false, work->id);
}

/* The types of zips all have one name, which goes to the outermost. */
static void rename_structs(isolation *work, const wf_type *type, bool in_zip) {
    if (!type || type->c_name)
        return;
    const bool is_zip = type->kind == WF_KIND_STRUCT && !type->fields[0].name;
    if (type->kind == WF_KIND_STRUCT && !(is_zip && in_zip)) {
        wfi_emitted entry = {.digest = type->node.digest};
        wfi_type_name(work->prelude, type);
        wfi_already_emitted(work->prelude, &entry);
        add_renaming(work, type->name, strlen(type->name), true, entry.id);
    }
    for (int i = 0; i < type->node.child_count; i++)
        rename_structs(work, (const wf_type *)type->node.children[i], in_zip || is_zip);
}

static bool is_one_of(const wfi_token *token, const char *marks) {
    return token->kind == WFI_PUNCTUATION && token->length == 1 && strchr(marks, *token->text);
}

static bool begins_tag(const wfi_token *token) {
    return wfi_token_is(token, "struct") || wfi_token_is(token, "union") || wfi_token_is(token, "enum");
}

/* The first letter of the struct, union or enum whose body `brace` opens; 0 for any other brace. */
static char body_opened_by(const wfi_token *brace) {
    const wfi_token *token = brace - 1;
    if (token->kind == WFI_NAME && !begins_tag(token))
        token--;
    for (int depth = 0; token->kind != WFI_END && (depth || is_one_of(token, ")")); token--) { /* an attribute */
        if (is_one_of(token, ")"))
            depth++;
        else if (is_one_of(token, "("))
            depth--;
        if (!depth && token[-1].kind == WFI_NAME) /* the name before its parentheses */
            token--;
    }
    return begins_tag(token) ? *token->text : '\0';
}

/* Where the scan stands. */
typedef struct nesting {
    int braces, brackets;    /* `brackets` counts ( and [ */
    char bodies[MAX_BRACES]; /* body_opened_by each open brace */
    bool in_initialiser;     /* at file scope */
} nesting;

static void follow_nesting(nesting *at, const wfi_token *token) {
    /* What stands in `extern "C" { }` is still at file scope. */
    if (is_one_of(token, "{") && !wfi_token_is(token - 1, "\"C\"") && ++at->braces < MAX_BRACES)
        at->bodies[at->braces] = body_opened_by(token);
    at->braces -= is_one_of(token, "}") && at->braces;
    at->brackets += is_one_of(token, "([") - is_one_of(token, ")]");
    if (!at->braces && !at->brackets && is_one_of(token, "=,;"))
        at->in_initialiser = *token->text == '=';
}

/* Whether a name is the one that a declaration introduces, as in `int name;` and `int (*name)(void)`. */
static bool is_declarator(const nesting *at, const wfi_token *token) {
    const wfi_token *star = token - 1 - wfi_token_is(token - 1, "const");
    if (at->brackets)
        return at->brackets == 1 && is_one_of(star, "*") && is_one_of(star - 1, "(") && is_one_of(token + 1, ")[");
    return is_one_of(token + 1, "[=,;:") || wfi_token_is(token + 1, "__attribute__") ||
           (is_one_of(token + 1, "(") && !is_one_of(token + 2, "*"));
}

static char innermost_body(const nesting *at) {
    return at->braces < MAX_BRACES ? at->bodies[at->braces] : '\0';
}

static bool declares_member(const nesting *at, const wfi_token *token) {
    const char body = innermost_body(at);
    return (body == 's' || body == 'u') && is_declarator(at, token) && !is_one_of(token - 1, ":");
}

/* A tag, an enumerator, or a declarator at file scope. */
static bool declares_own_name(const nesting *at, const wfi_token *token) {
    if (is_one_of(token + 1, "{"))
        return body_opened_by(token + 1);
    if (innermost_body(at) == 'e')
        return is_one_of(token - 1, "{,") && !at->brackets;
    return !at->braces && !at->in_initialiser && is_declarator(at, token);
}

/* `hash` begins the directive that holds `token`. */
static bool is_macro_parameter(const wfi_token *hash, const wfi_token *token) {
    if (token - hash < 4 || !wfi_token_is(hash + 1, "define") || hash[2].text[hash[2].length] != '(')
        return false;
    for (const wfi_token *parameter = hash + 4; parameter <= token && !is_one_of(parameter, ")"); parameter++)
        if (parameter->length == token->length && memcmp(parameter->text, token->text, (size_t)token->length) == 0)
            return true;
    return false;
}

static void scan_declarations(isolation *work, const wfi_token *tokens) {
    nesting at = {0};
    const wfi_token *hash = tokens;
    for (const wfi_token *token = tokens; token->kind != WFI_END; token++) {
        hash = token->begins_directive ? token : hash;
        const bool is_name = token->kind == WFI_NAME && !token->in_directive;
        const bool member =
            is_one_of(token - 1, ".") || wfi_token_is(token - 1, "->") || (is_name && declares_member(&at, token));
        const bool kept = member || (token->in_directive && is_macro_parameter(hash, token));
        wfi_text_add_bytes(&work->kept, &kept, sizeof kept);
        work->prelude->has_initialisers |= is_one_of(token, "{") && is_one_of(token - 1, "=");
        if (is_name && declares_own_name(&at, token))
            rename_token(work, token);
        if (!token->in_directive)
            follow_nesting(&at, token);
    }
}

static int compare_names(const void *left, const void *right) {
    const renaming *a = left, *b = right;
    return a->length != b->length ? (a->length > b->length) - (a->length < b->length)
                                  : memcmp(a->name, b->name, a->length);
}

/* Sorts the renamings and leaves one for each name; gives their number. */
static size_t settle(isolation *work) {
    renaming *list = (renaming *)work->renamings.data;
    const size_t count = work->renamings.size / sizeof *list;
    qsort(list, count, sizeof *list, compare_names);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        renaming *last = &list[kept - 1];
        if (compare_names(last, &list[i]) != 0)
            list[kept++] = list[i];
        else if (list[i].is_struct && !last->is_struct)
            *last = list[i];
        else if (list[i].is_struct && list[i].id != last->id)
            last->id = AMBIGUOUS;
    }
    return kept;
}

/* What these declare is supplied already. Other headers are refused, since the cache could not see them change. */
static bool includes_supplied_header(const wfi_token *hash) {
    static const char *const supplied[] = {"float",  "limits", "math",   "stdbool",
                                           "stddef", "stdint", "stdlib", "string"};
    for (int i = 0; i < WFI_COUNT(supplied); i++)
        if (is_one_of(hash + 2, "<") && wfi_token_is(hash + 3, supplied[i]))
            return true;
    return false;
}

/* Others, such as `pack` and `GCC optimize`, would change the meaning of all that follows the operator. */
static bool is_harmless_pragma(const wfi_token *hash) {
    static const char *const harmless[] = {"diagnostic", "ivdep", "loop", "nounroll", "once", "unroll"};
    const wfi_token *word = hash + 2 + (wfi_token_is(hash + 2, "GCC") || wfi_token_is(hash + 2, "clang"));
    for (int i = 0; i < WFI_COUNT(harmless); i++)
        if (wfi_token_is(word, harmless[i]))
            return true;
    return false;
}

static void refuse(isolation *work, int line, const char *cause) {
    wfi_text message = {0};
    wfi_quote_line(work->function, line, &message);
    if (work->prelude->status == WF_OK)
        work->prelude->status = wfi_fail(WF_ERROR_COMPILE, "%s%s", wfi_text_string(&message), cause);
    wfi_text_free(&message);
}

static bool changes_macro(const wfi_token *hash) {
    return hash->begins_directive && (wfi_token_is(hash + 1, "define") || wfi_token_is(hash + 1, "undef")) &&
           hash[2].kind == WFI_NAME;
}

/* A macro that begins with __ may be the compiler's, which could not be restored. This notes those that are. */
static void note_compilers_macros(isolation *work, const wfi_token *tokens) {
    for (const wfi_token *token = tokens; token->kind != WFI_END; token++)
        if (changes_macro(token) && strncmp(token[2].text, "__", 2) == 0)
            wfi_text_addf(&work->prelude->functions, "#ifdef %.*s\n#define WF_KEEP_%.*s\n#endif\n", token[2].length,
                          token[2].text, token[2].length, token[2].text);
}

/* Undoes what the text did to macros. */
static void undo_macros(isolation *work, const wfi_token *tokens) {
    wfi_text *out = &work->prelude->functions;
    const size_t start = out->size;
    for (const wfi_token *token = tokens; token->kind != WFI_END; token++)
        if (changes_macro(token))
            wfi_text_addf(out, "#ifndef WF_KEEP_%.*s\n#undef %.*s\n#endif\n", token[2].length, token[2].text,
                          token[2].length, token[2].text);
    if (out->size == start)
        return;
    wfi_restore_macros(work->prelude);
    /* Past its last line, so that the check of the signature blames the operator and quotes nothing. */
    wfi_text_addf(out, "#line %d \"%s\"\n", WF_MAX_SOURCE_BYTES + 2, wfi_operator_label(work->function, work->id).text);
}

static void rewrite(isolation *work, const char *source, const wfi_token *tokens) {
    wfi_text *out = &work->prelude->functions;
    const size_t count = settle(work);
    note_compilers_macros(work, tokens);
    wfi_text_addf(out, "#line 1 \"%s\"\n", wfi_operator_label(work->function, work->id).text);
    for (const wfi_token *token = tokens; token->kind != WFI_END; token++) {
        wfi_text_add_bytes(out, source, (size_t)(token->text - source));
        source = token->text + token->length;
        if (token->begins_directive && wfi_token_is(token + 1, "pragma") && !is_harmless_pragma(token))
            refuse(work, token->line, "operators cannot use pragmas, besides those about loops and warnings");
        if (token->begins_directive && wfi_token_is(token + 1, "include")) {
            if (!includes_supplied_header(token))
                refuse(work, token->line, "operators cannot include headers, besides standard ones that are supplied");
            while (token[1].in_directive && !token[1].begins_directive)
                token++;
            source = token->text + token->length;
            continue;
        }
        const renaming key = {.name = token->text, .length = (size_t)token->length};
        const renaming *found = bsearch(&key, work->renamings.data, count, sizeof key, compare_names);
        if (!found || work->kept.data[token - tokens])
            wfi_text_add_bytes(out, key.name, key.length);
        else if (found->id == AMBIGUOUS)
            refuse(work, token->line, "two different structs of the operator's signature and state have one name");
        else
            wfi_text_add(out, wfi_private_name(key.name, key.length, found->id).text);
    }
    wfi_text_addf(out, "%s\n", source); /* an empty line, in case the text ends with a backslash */
    undo_macros(work, tokens);
}

void wfi_emit_isolated(wfi_prelude *prelude, const wfi_function *function, const wf_type *state, int id) {
    isolation work = {.prelude = prelude, .function = function, .id = id};
    add_renaming(&work, function->name, strlen(function->name), false, id);
    rename_structs(&work, state, false);
    for (int i = 0; i < function->node.child_count; i++)
        rename_structs(&work, (const wf_type *)function->node.children[i], false);

    wfi_text source = {0}, tokens = {0};
    int fault_line;
    wfi_normalise_lines(function->source, &source);
    /* Text that memory ran out for may end anywhere. */
    if (!source.failed && !wfi_tokenise(wfi_text_string(&source), &tokens, &fault_line)) {
        refuse(&work, fault_line, "the comment is never closed");
    } else if (!source.failed && !tokens.failed) {
        const wfi_token *first = (const wfi_token *)tokens.data + 1;
        scan_declarations(&work, first);
        if (!work.renamings.failed && !work.kept.failed)
            rewrite(&work, source.data, first);
    }
    prelude->functions.failed |= source.failed || tokens.failed || work.renamings.failed || work.kept.failed;
    wfi_text_free(&source);
    wfi_text_free(&tokens);
    wfi_text_free(&work.renamings);
    wfi_text_free(&work.kept);
}
