/* Shared objects loaded from memory. */
#pragma once
#include "support/text.h"

wf_status wfi_module_load(const wfi_text *binary, void **module);
void wfi_module_unload(void *module);
wf_status wfi_module_symbol(void *module, const char *name, void **address);
