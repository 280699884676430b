/* Keeps the disk cache within its size, without listing it at every store. */
#pragma once
#include <stdint.h>

/* Notes that `bytes` were just stored, and evicts if the cache may have passed `limit`. */
void wfi_cache_account(int directory, int64_t bytes, int64_t limit);
