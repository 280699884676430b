/* Just enough of C's lexical rules to tell names from strings, numbers and comments. */
#pragma once
#include "support/text.h"

typedef enum wfi_token_kind { WFI_NAME, WFI_LITERAL, WFI_PUNCTUATION, WFI_END } wfi_token_kind;

typedef struct wfi_token {
    const char *text;
    int length;
    int line;
    wfi_token_kind kind;
    bool in_directive, begins_directive;
} wfi_token;

/* Copies `source` without a byte order mark and with \n for every line end. */
void wfi_normalise_lines(const char *source, wfi_text *normalised);
/* Fills `tokens` with an array of wfi_token that has a WFI_END before the first and after the last. Fails with the
 * line of a comment that is never closed. */
bool wfi_tokenise(const char *normalised, wfi_text *tokens, int *fault_line);
bool wfi_token_is(const wfi_token *token, const char *text);
