/* Binaries on disk, shared between processes. Any trouble here is a miss, never an error. */
#pragma once
#include "support/hash.h"
#include "support/text.h"

/* Fills the empty `binary` from an intact entry for `key`, or leaves it empty. */
bool wfi_disk_load(wfi_digest key, wfi_text *binary);
/* Also evicts the least recently used entries past the size limit. */
void wfi_disk_store(wfi_digest key, const wfi_text *binary);
/* The same, for a caller that must know of trouble. */
wf_status wfi_disk_write(wfi_digest key, const wfi_text *binary);
