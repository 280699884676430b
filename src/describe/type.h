#pragma once
#include "describe/node.h"

/* Bits, so that a rule can name several. */
typedef enum wfi_family {
    WFI_BOOLEAN = 1,
    WFI_SIGNED = 2,
    WFI_UNSIGNED = 4,
    WFI_HALF = 8, /* f16 and bf16, which are stored but not computed with */
    WFI_FLOAT = 16,
    WFI_COMPLEX = 32,
    WFI_POINTER = 64,
    WFI_STRUCT = 128,

    WFI_INTEGER = WFI_SIGNED | WFI_UNSIGNED,
    WFI_REAL = WFI_HALF | WFI_FLOAT,
    WFI_ORDERED = WFI_BOOLEAN | WFI_INTEGER | WFI_REAL,
    WFI_NUMBER = WFI_ORDERED | WFI_COMPLEX
} wfi_family;

typedef struct wfi_field {
    const char *name; /* NULL in the type of a zip */
    const wf_type *type;
    int64_t length;
    size_t offset;
} wfi_field;

struct wf_type {
    wfi_node node;
    wf_kind kind;
    wfi_family family;
    size_t size, alignment;
    const char *name;   /* in messages; for a struct also in operator text */
    const char *c_name; /* of a primitive */
    const wf_type *target;
    const wfi_field *fields;
    int field_count;
    int partial_of;     /* the kind of built-in whose partial type it is, or 0: see describe/aggregates.h */
    bool is_positioned; /* as from wfi_with_positions */
};

static inline bool wfi_same_type(const wf_type *a, const wf_type *b) {
    return wfi_digest_equal(a->node.digest, b->node.digest);
}

/* f32 for f16 and bf16, else the type itself. */
const wf_type *wfi_computing_type(const wf_type *type);
/* The struct that a zip reads. */
const wf_type *wfi_zip_type(wf_scope *scope, const wf_type *const *members, int count);
/* As wf_struct, for fields that are the library's own, and may have no names. */
const wf_type *wfi_unchecked_struct(wf_scope *scope, const char *name, const wf_field *fields, int count);
/* A struct whose fields have the names and lengths of those of `type`, but these types. */
const wf_type *wfi_with_field_types(wf_scope *scope, const wf_type *type, const wf_type *const *field_types);
wf_status wfi_check_conversion(const wf_type *from, const wf_type *to);
bool wfi_holds_bool(const wf_type *type);
/* The bits of all numbers in the type, which has no built-in order if this is 0: it holds a pointer. */
int wfi_image_bits(const wf_type *type);
