/* The names that may stand in text that is both C and C++. */
#pragma once
#include "support/error.h"

#include <stdbool.h>

bool wfi_is_keyword(const char *word, size_t length);
wf_status wfi_check_name(const char *what, const char *name);
