/* warpfold_mpi compiles this too. */
#include "support/vocabulary.h"

#include <stdio.h>
#include <string.h>

enum { OPENING = '\x0e', CLOSING = '\x0f', TERM_BYTES = 512 };

static wfi_translator *translate;
static _Thread_local unsigned in_use;

void wfi_set_translator(wfi_translator *translator) {
    translate = translator;
}

unsigned wfi_vocabulary(void) {
    return in_use;
}

unsigned wfi_use_vocabulary(unsigned vocabulary) {
    const unsigned previous = in_use;
    in_use = vocabulary;
    return previous;
}

bool wfi_are_named_alike(const char *field, const char *other_field) {
    char words[2][TERM_BYTES];
    for (int i = 0; i < 2; i++) {
        snprintf(words[i], sizeof words[i], "%c'%s'%c", OPENING, i ? other_field : field, CLOSING);
        wfi_translate_terms(words[i], sizeof words[i]);
    }
    return strcmp(words[0], words[1]) == 0;
}

void wfi_mark_terms(const char *text, char *marked, size_t capacity) {
    snprintf(marked, capacity, "%s", text);
    for (char *brace = marked; (brace = strpbrk(brace, "{}"));)
        *brace = *brace == '{' ? OPENING : CLOSING;
}

/* Puts `word` in place of the text from `begin` up to `end`, as far as there is room before `limit`. Gives its end. */
static char *replace(char *begin, const char *end, const char *limit, const char *word) {
    const size_t room = (size_t)(limit - begin) - 1, length = strnlen(word, room), rest = strnlen(end, room - length);
    memmove(begin + length, end, rest);
    begin[length + rest] = '\0';
    return (char *)memcpy(begin, word, length) + length;
}

void wfi_translate_terms(char *marked, size_t capacity) {
    for (char *begin = marked; (begin = strchr(begin, OPENING));) {
        const char *end = strchr(begin, CLOSING);
        if (!end) { /* the message was cut short */
            *begin = '\0';
            return;
        }
        char term[TERM_BYTES], key[TERM_BYTES];
        snprintf(term, sizeof term, "%.*s", (int)(end - begin - 1), begin + 1);
        const size_t key_length = strcspn(term, "|");
        snprintf(key, sizeof key, "%.*s", (int)key_length, term);
        const char *own = term[key_length] ? term + key_length + 1 : term;
        const char *word = translate ? translate(in_use, key) : NULL;
        begin = replace(begin, end + 1, marked + capacity, word ? word : own);
    }
}
