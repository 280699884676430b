/* Compile errors in the user's terms. */
#include "generate/prelude.h"
#include "generate/tokens.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_QUOTED_BYTES = 400 };

wfi_name wfi_operator_label(const wfi_function *function, int id) {
    return wfi_format_name("operator %s", wfi_private_name(function->name, WF_MAX_NAME_BYTES, id).text);
}

void wfi_quote_line(const wfi_function *function, int line, wfi_text *message) {
    wfi_text source = {0};
    wfi_normalise_lines(function->source, &source);
    const char *at = wfi_text_string(&source);
    for (int number = 1; number < line && *at; number++)
        at += strcspn(at, "\n") + !source.failed;
    wfi_text_addf(message, "operator '%s' does not compile", function->name);
    const size_t length = strcspn(at, "\n");
    if (*at)
        wfi_text_addf(message, ", at line %d:\n    %.*s\n", line,
                      length < MAX_QUOTED_BYTES ? (int)length : MAX_QUOTED_BYTES, at);
    else /* the check of its signature follows its last line */
        wfi_text_add(message, ":\n");
    wfi_text_free(&source);
}

/* Compilers begin a line with "file:12:" or "file(12):". */
static bool quote_if_blamed(const wfi_emitted *entry, const char *log_line, wfi_text *message) {
    if (!entry->op || !entry->op->function->source)
        return false;
    const wfi_name label = wfi_operator_label(entry->op->function, entry->id);
    const size_t length = strlen(label.text);
    if (strncmp(log_line, label.text, length) != 0 || (log_line[length] != ':' && log_line[length] != '('))
        return false;
    const int line = (int)strtol(log_line + length + 1, NULL, 10);
    if (line > 0)
        wfi_quote_line(entry->op->function, line, message);
    return line > 0;
}

void wfi_explain_compile_error(const wfi_prelude *prelude) {
    int count;
    const wfi_emitted *emitted = wfi_emitted_list(prelude, &count);
    wfi_text message = {0};
    bool blamed = false;
    for (const char *line = wf_last_error(); *line && !blamed; line += *line == '\n') {
        const size_t length = strcspn(line, "\n");
        for (int i = 0; i < count && !blamed && memmem(line, length, " error", 6); i++)
            blamed = quote_if_blamed(&emitted[i], line, &message);
        line += length;
    }
    wfi_text_addf(&message, "%s%s", blamed ? "" : "the kernel does not compile or link:\n", wf_last_error());
    if (!message.failed) {
        wfi_strip_private_marks(message.data);
        wfi_set_error("%s", message.data);
    }
    wfi_text_free(&message);
}
