/* Finding the libraries of the CUDA toolkit at run time. */
#pragma once
#include "support/error.h"

/* Opens `soname` as the dynamic loader finds it, else in the toolkit's usual places. NULL if it is nowhere. */
void *wfi_toolkit_open(const char *soname);
/* Opens `soname` in the directory of the library at `path`, or gives NULL. */
void *wfi_toolkit_open_beside(const char *path, const char *soname);
/* Stores the address of `name` in the function pointer at `function`. */
wf_status wfi_toolkit_bind(void *library, const char *name, void *function);
