/* Descriptions as a saved plan holds them (docs/saved-plans.md): a record for each, without its launch state. Records
 * are numbered from 1, refer only to earlier ones, and refer to nothing as 0. */
#pragma once
#include "describe/segments.h"
#include "support/wire.h"

/* Users have stored these numbers, and each record's fields. A new kind of description needs a new number. */
typedef enum wfi_record_kind {
    WFI_RECORD_END = 0,
    WFI_RECORD_PRIMITIVE = 1,
    WFI_RECORD_STRUCT = 2,
    WFI_RECORD_POINTER = 3,
    WFI_RECORD_BUILTIN = 4,
    WFI_RECORD_FUNCTION = 5,
    WFI_RECORD_ARRAY = 6,
    WFI_RECORD_COUNTING = 7,
    WFI_RECORD_CONSTANT = 8,
    WFI_RECORD_DISCARD = 9,
    WFI_RECORD_SHUFFLE = 10,
    WFI_RECORD_CUSTOM = 11,
    WFI_RECORD_MAP = 12,
    WFI_RECORD_OUTPUT_MAP = 13,
    WFI_RECORD_ZIP = 14,
    WFI_RECORD_PERMUTATION = 15,
    WFI_RECORD_RANGES = 16,
    WFI_RECORD_ROWS = 17,
    WFI_RECORD_COLUMNS = 18,
    WFI_RECORD_ND_ARRAY = 19,
    WFI_RECORD_JOINED = 20
} wfi_record_kind;

/* The descriptions written or read so far. A zeroed one is empty. */
typedef struct wfi_records {
    wfi_text list;
} wfi_records;

static inline const wfi_node *wfi_recorded(const wfi_records *records, uint64_t number) {
    return number ? ((const wfi_node **)records->list.data)[number - 1] : NULL;
}

static inline uint64_t wfi_record_count(const wfi_records *records) {
    return records->list.size / sizeof(void *);
}

/* Writes what is missing of a description that a user made, which may be NULL, and gives its number. */
uint64_t wfi_write_records(wfi_records *records, const void *description, wfi_text *wire);
/* Reads up to and including WFI_RECORD_END. Arrays come empty, and values as zeros. */
wf_status wfi_read_records(wfi_records *records, wf_scope *scope, wfi_wire *wire);
