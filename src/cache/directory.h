/* The disk cache's directory: where it is, whether it is safe, and which of its files are ours. */
#pragma once
#include "support/hash.h"
#include "support/text.h"

#include <time.h>

/* A file is named by the 32 hexadecimal digits of a digest and the suffix of its kind. */
typedef enum wfi_file_kind { WFI_FILE_ENTRY, WFI_FILE_TEMPORARY, WFI_FILE_KINDS } wfi_file_kind;

typedef struct wfi_file_name {
    char text[48];
} wfi_file_name;

typedef struct wfi_cache_file {
    wfi_file_name name;
    wfi_file_kind kind;
    int64_t bytes;
    struct timespec modified;
} wfi_cache_file;

wfi_file_name wfi_cache_file_name(wfi_digest digest, wfi_file_kind kind);

/* Fills the empty `path`. */
wf_status wfi_cache_path(wfi_text *path);
/* Gives a descriptor, or -1 if the directory does not exist and `create` is false. Its files get run as code, so it
 * must belong to this user, and nobody else may write to it. */
wf_status wfi_cache_open(bool create, int *directory);
/* Our files, the least recently modified first. The caller frees `files`. */
wf_status wfi_cache_list(int directory, wfi_cache_file **files, size_t *count);
