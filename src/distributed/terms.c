/* What the ranks must give alike, each as one number. Names of types do not count, and nor does padding. */
#include "distributed/collective.h"
#include "support/hash.h"

#include <string.h>

static const wfi_digest nothing;
static const char name_letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

static void add_term(wfi_collective *call, const char *name, wfi_term term, wfi_term_kind kind) {
    const int index = call->term_count++;
    call->term_labels[index].name = name;
    call->term_labels[index].kind = kind;
    call->greeting.terms[index] = term;
}

static wfi_digest hash_layout(wfi_digest digest, const wf_type *type) {
    digest = wfi_hash(digest, (const size_t[]){wf_type_kind(type), wf_type_size(type)}, 2 * sizeof(size_t));
    wf_field field;
    for (int i = 0; wf_type_field(type, i, &field); i++) {
        const int64_t place[] = {wf_type_field_offset(type, i), field.length};
        digest = hash_layout(wfi_hash(digest, place, sizeof place), field.type);
    }
    return digest;
}

/* Each rank has addresses of its own, so pointers do not count either. */
static wfi_digest hash_values(wfi_digest digest, const wf_type *type, const char *values, int64_t count) {
    const size_t size = wf_type_size(type);
    if (wf_type_kind(type) < WF_KIND_POINTER)
        return wfi_hash(digest, values, (size_t)count * size);
    for (const char *value = values; count--; value += size) {
        wf_field field;
        for (int i = 0; wf_type_field(type, i, &field); i++)
            digest = hash_values(digest, field.type, value + wf_type_field_offset(type, i), wfi_max(field.length, 1));
    }
    return digest;
}

bool wfi_same_layout(const wf_type *a, const wf_type *b) {
    return wfi_digest_equal(hash_layout(nothing, a), hash_layout(nothing, b));
}

void wfi_term_number(wfi_collective *call, const char *name, int64_t number) {
    add_term(call, name, (wfi_term){.value = number}, WFI_NUMBER_TERM);
}

void wfi_term_hash(wfi_collective *call, const char *name, uint64_t hash) {
    add_term(call, name, (wfi_term){.value = (int64_t)hash}, WFI_HASH_TERM);
}

void wfi_term_type(wfi_collective *call, const char *name, const wf_type *type) {
    wfi_term_hash(call, name, hash_layout(nothing, type).low);
}

/* Leaves out white space, and the function's own name. Never 0. */
static uint32_t hash_source(const char *source, const char *symbol) {
    const size_t symbol_length = strlen(symbol);
    wfi_digest digest = nothing;
    for (const char *word = source; *word;) {
        const size_t length = strchr(name_letters, *word) ? strspn(word, name_letters) : 1;
        if (length == symbol_length && memcmp(word, symbol, length) == 0)
            digest = wfi_hash(digest, "", 1);
        else if (!strchr(" \t\r\n", *word))
            digest = wfi_hash(digest, word, length);
        word += length;
    }
    return (uint32_t)digest.low | 1;
}

/* A generated name may end in a serial number, which depends on what else its process has done. An external function
 * has only its name, since its code differs between devices. */
void wfi_term_op(wfi_collective *call, const char *name, const wf_op *op) {
    const char *symbol = wf_op_name(op), *source = wf_op_source(op);
    size_t length = strlen(symbol);
    while (length && strchr("0123456789", symbol[length - 1]))
        length--;
    wfi_term term = {.op = {.name = (uint32_t)wfi_hash(nothing, symbol, length).low}};
    if (source && !call->options.generates_source)
        term.op.source = hash_source(source, symbol);
    add_term(call, name, term, WFI_OPERATOR_TERM);
}

wf_status wfi_term_values(wfi_collective *call, const char *name, const wf_iter *values, const wf_type *type,
                          int64_t count) {
    wfi_digest digest = nothing;
    if (values) {
        wfi_column column;
        char *host;
        WFI_TRY(wfi_new_column(call, type, count, &column));
        WFI_TRY(wfi_new_host(call, count * column.item_bytes, &host));
        WFI_TRY(wfi_copy_items(call, wf_take(call->scope, values, count), wfi_slice(call, column, 0, count)));
        WFI_TRY(wfi_download(call, host, column, 0, count));
        digest = hash_values(hash_layout(digest, type), type, host, count);
    }
    wfi_term_hash(call, name, digest.low);
    return WF_OK;
}
