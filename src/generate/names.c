/* Names in generated code, and the record of what has been emitted. */
#include "generate/prelude.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define PRIVATE_MARK "_wf"

wfi_name wfi_format_name(const char *format, ...) {
    wfi_name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

wfi_name wfi_new_function(wfi_prelude *prelude, const char *role) {
    return wfi_format_name("wf_%s_%d", role, ++prelude->last_id);
}

void wfi_define(wfi_prelude *prelude, wfi_text *body, const char *head, ...) {
    va_list arguments;
    va_start(arguments, head);
    wfi_text_vaddf(&prelude->functions, head, arguments);
    va_end(arguments);
    wfi_text_add(&prelude->functions, " {\n    ");
    wfi_text_add_text(&prelude->functions, body);
    wfi_text_add(&prelude->functions, "\n}\n");
    wfi_text_free(body);
}

wfi_name wfi_private_name(const char *name, size_t length, int id) {
    return wfi_format_name("%.*s" PRIVATE_MARK "%d", (int)length, name, id);
}

void wfi_strip_private_marks(char *message) {
    const size_t mark = strlen(PRIVATE_MARK);
    char *to = message;
    for (const char *from = message; *from;) {
        const size_t digits = strncmp(from, PRIVATE_MARK, mark) == 0 ? strspn(from + mark, "0123456789") : 0;
        if (digits)
            from += mark + digits;
        else
            *to++ = *from++;
    }
    *to = '\0';
}

const wfi_emitted *wfi_emitted_list(const wfi_prelude *prelude, int *count) {
    *count = (int)(prelude->emitted.size / sizeof(wfi_emitted));
    return (const wfi_emitted *)prelude->emitted.data;
}

bool wfi_already_emitted(wfi_prelude *prelude, wfi_emitted *entry) {
    int count;
    const wfi_emitted *list = wfi_emitted_list(prelude, &count);
    for (int i = 0; i < count; i++) {
        if (wfi_digest_equal(list[i].digest, entry->digest)) {
            entry->id = list[i].id;
            return true;
        }
    }
    entry->id = ++prelude->last_id;
    wfi_text_add_bytes(&prelude->emitted, entry, sizeof *entry);
    return prelude->emitted.failed; /* without the record, nested types would be emitted over and over */
}

bool wfi_is_new_function(wfi_prelude *prelude, const char *role, const wf_type *type, wfi_name *name) {
    wfi_emitted entry = {.digest = wfi_hash(type->node.digest, role, strlen(role))};
    const bool known = wfi_already_emitted(prelude, &entry);
    *name = wfi_format_name("wf_%s_%d", role, entry.id);
    return !known;
}
