#include "generate/include.h"

#include "support/embedded.h"

#include <stdlib.h>
#include <string.h>

typedef struct includer {
    wfi_text *text;
    int depth; /* 1, and one more for each open #if */
    /* For each file, the depth of the open branch that added it, or 0. A file that only a closed branch added is added
     * again, and the guard that each copy has lets the compiler take the first that it reaches. */
    int *added_at;
} includer;

static bool begins_with(const char *line, const char *start) {
    return strncmp(line, start, strlen(start)) == 0;
}

static wf_status find_file(const char *path, size_t length, int *index) {
    for (*index = 0; *index < wfi_embedded_count; ++*index) {
        const char *known = wfi_embedded_files[*index].path;
        if (strncmp(known, path, length) == 0 && !known[length])
            return WF_OK;
    }
    return wfi_fail(WF_ERROR_COMPILE, "the library has no kernel file \"%.*s\"", (int)length, path);
}

static void follow_branches(includer *all, const char *line) {
    if (begins_with(line, "#if"))
        all->depth++;
    if (begins_with(line, "#el") || begins_with(line, "#endif")) {
        for (int i = 0; i < wfi_embedded_count; i++)
            if (all->added_at[i] == all->depth)
                all->added_at[i] = 0;
    }
    if (begins_with(line, "#endif"))
        all->depth--;
}

static wf_status include(includer *all, const char *path, size_t length) {
    static const char directive[] = "#include \"";
    int index;
    WFI_TRY(find_file(path, length, &index));
    if (all->added_at[index])
        return WF_OK;
    all->added_at[index] = all->depth;

    const wfi_embedded_file *file = &wfi_embedded_files[index];
    wfi_text_addf(all->text, "#ifndef WF_FILE_%d\n#define WF_FILE_%d\n#line 1 \"%s\"\n", index, index, file->path);
    const char *line = file->text;
    bool follows_include = false;
    for (int number = 1; *line; number++) {
        const char *end = strchrnul(line, '\n');
        if (begins_with(line, directive)) {
            const char *name = line + strlen(directive);
            WFI_TRY(include(all, name, strcspn(name, "\"\n")));
            follows_include = true;
        } else {
            /* A skipped branch hides its #line too, so each branch after it gets its own. */
            if (follows_include)
                wfi_text_addf(all->text, "#line %d \"%s\"\n", number, file->path);
            follows_include &= *line == '#';
            if (*line == '#')
                follow_branches(all, line);
            if (!begins_with(line, "#pragma once"))
                wfi_text_add_bytes(all->text, line, (size_t)(end - line));
            wfi_text_add(all->text, "\n");
        }
        line = *end ? end + 1 : end;
    }
    wfi_text_add(all->text, "#endif\n");
    return WF_OK;
}

wf_status wfi_include_files(wfi_text *text, const char *const *roots) {
    includer all = {.text = text, .depth = 1, .added_at = calloc((size_t)wfi_embedded_count, sizeof(int))};
    wf_status status = all.added_at ? WF_OK : wfi_out_of_memory();
    for (; *roots && status == WF_OK; roots++)
        status = include(&all, *roots, strlen(*roots));
    free(all.added_at);
    return status;
}

wf_status wfi_add_file(wfi_text *text, const char *path) {
    int index;
    WFI_TRY(find_file(path, strlen(path), &index));
    wfi_text_addf(text, "#line 1 \"%s\"\n", path);
    wfi_text_add(text, wfi_embedded_files[index].text);
    return WF_OK;
}
