/* This reads PTX as nvJitLink writes it: a declaration at file scope begins a line, and has its name on that line. */
#include "cuda/ptx.h"

#include <string.h>

#define EXTERN ".extern"

static const char name_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$";

typedef struct span {
    const char *start;
    size_t size;
} span;

static bool equal(span a, span b) {
    return a.size == b.size && memcmp(a.start, b.start, a.size) == 0;
}

static span whole(const char *string) {
    return (span){string, strlen(string)};
}

static bool begins(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool begins_any(const char *text, const char *const *prefixes) {
    while (*prefixes && !begins(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

/* What follows the directives, numbers and result list in `.visible .func (.param .b32 result) name(`. */
static span declared_name(const char *line) {
    while (*line && strchr(".(0123456789", *line)) {
        line += strcspn(line, *line == '(' ? ")" : " \n");
        line += strspn(line, ") ");
    }
    return (span){line, strspn(line, name_characters)};
}

/* Each name is followed by a space. */
static void list_definitions(const char *ptx, wfi_text *names) {
    static const char *const starts[] = {".visible ", ".weak ",  ".common ", ".func ", ".entry ",
                                         ".global ",  ".const ", ".shared ", NULL};
    for (const char *line = ptx; *line; line = next_line(line))
        if (begins_any(line, starts)) {
            const span name = declared_name(line);
            wfi_text_addf(names, "%.*s ", (int)name.size, name.start);
        }
}

static bool is_listed(span word, const char *names) {
    for (span name = {names, 0}; *name.start; name.start += name.size + 1) {
        name.size = strcspn(name.start, " ");
        if (equal(name, word))
            return true;
    }
    return false;
}

const char *wfi_ptx_find_extern(const char *ptx, const char *name) {
    for (const char *line = ptx; *line; line = next_line(line))
        if (begins(line, EXTERN) && equal(declared_name(line), whole(name)))
            return line;
    return NULL;
}

static void add_renamed(wfi_text *program, const char *line, const char *names, const char *entry, const char *alias) {
    for (const char *rest = line, *end = next_line(line); rest < end;) {
        const span word = {rest, strspn(rest, name_characters)};
        /* A name can also be spelt like a register, or like part of an instruction: %r1, add.f32. */
        const bool is_name = word.size && rest[word.size] != '.' && (rest == line || !strchr(".%:", rest[-1]));
        const size_t size = word.size ? word.size : 1;
        if (equal(word, whole(entry)))
            wfi_text_add(program, alias);
        else if (is_name && is_listed(word, names))
            wfi_text_addf(program, "%.*s$%s", (int)size, rest, alias);
        else
            wfi_text_add_bytes(program, rest, size);
        rest += size;
    }
}

void wfi_ptx_splice(wfi_text *program, const char *ptx, const char *entry, const char *alias) {
    const char *declaration = wfi_ptx_find_extern(wfi_text_string(program), alias);
    if (declaration)
        memset(program->data + (declaration - program->data), ' ', strlen(EXTERN));
    wfi_text names = {0};
    list_definitions(ptx, &names);
    program->failed |= names.failed;
    /* Debugging information numbers its files, so it cannot be joined. Its sections come last. */
    static const char *const dropped[] = {".version", ".target", ".address_size", ".file", ".loc\t", ".loc ", NULL};
    for (const char *line = ptx; *line; line = next_line(line)) {
        const char *directive = line + strspn(line, " \t");
        if (begins(directive, ".section"))
            break;
        if (!begins_any(directive, dropped))
            add_renamed(program, line, wfi_text_string(&names), entry, alias);
    }
    wfi_text_free(&names);
}
