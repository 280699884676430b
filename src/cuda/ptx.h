/* Joining the PTX of programs that were linked apart and may use the same names. */
#pragma once
#include "support/text.h"

/* The line that declares `name` as defined elsewhere, or NULL. */
const char *wfi_ptx_find_extern(const char *ptx, const char *name);
/* Adds the code and data of `ptx` to `program`, where `alias` is at most declared. The function `entry` becomes
 * `alias`, and every other name that `ptx` defines is made unique with `alias`. */
void wfi_ptx_splice(wfi_text *program, const char *ptx, const char *entry, const char *alias);
