#include "generate/tokens.h"

#include <string.h>

void wfi_normalise_lines(const char *source, wfi_text *normalised) {
    if (strncmp(source, "\xef\xbb\xbf", 3) == 0)
        source += 3;
    do {
        const size_t length = strcspn(source, "\r\n");
        wfi_text_add_bytes(normalised, source, length);
        wfi_text_add(normalised, "\n");
        source += length;
        source += *source == '\r';
        source += *source == '\n';
    } while (*source);
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_byte(char c) {
    const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    return is_letter || is_digit(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

/* The end of white space, a comment or a line splice at `at`; `at` if there is none, NULL if it never ends. */
static const char *skip_gap(const char *at) {
    if (at[0] == '\\' && at[1] == '\n')
        return at + 2;
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : NULL;
    }
    if (at[0] == '/' && at[1] == '/') {
        while (*at && (*at != '\n' || at[-1] == '\\'))
            at++;
        return at;
    }
    return at + (strchr(" \t\v\f\n", *at) != NULL);
}

static const char *skip_token(const char *at, wfi_token_kind *kind) {
    const char first = *at++;
    *kind = WFI_LITERAL;
    if (first == '"' || first == '\'') {
        while (*at && *at != first && *at != '\n')
            at += at[0] == '\\' && at[1] ? 2 : 1;
        return at + (*at == first);
    }
    if (is_digit(first) || (first == '.' && is_digit(*at))) {
        while (is_name_byte(*at) || *at == '.')
            at++;
        return at;
    }
    *kind = is_name_byte(first) ? WFI_NAME : WFI_PUNCTUATION;
    while (*kind == WFI_NAME && is_name_byte(*at))
        at++;
    return at + (first == '-' && *at == '>');
}

bool wfi_tokenise(const char *normalised, wfi_text *tokens, int *fault_line) {
    const wfi_token boundary = {.text = "", .kind = WFI_END};
    wfi_text_add_bytes(tokens, &boundary, sizeof boundary);
    int line = 1;
    bool in_directive = false, at_line_start = true;
    for (const char *at = normalised; *at;) {
        const char *end = skip_gap(at);
        if (!end) {
            *fault_line = line;
            return false;
        }
        if (*at == '\n') {
            at_line_start = true;
            in_directive = false;
        } else if (end == at) {
            wfi_token token = {.text = at, .line = line, .begins_directive = at_line_start && *at == '#'};
            end = skip_token(at, &token.kind);
            token.length = (int)(end - at);
            in_directive |= token.begins_directive;
            token.in_directive = in_directive;
            at_line_start = false;
            wfi_text_add_bytes(tokens, &token, sizeof token);
        }
        for (; at < end; at++)
            line += *at == '\n';
    }
    wfi_text_add_bytes(tokens, &boundary, sizeof boundary);
    return true;
}

bool wfi_token_is(const wfi_token *token, const char *text) {
    return strncmp(token->text, text, (size_t)token->length) == 0 && !text[token->length];
}
