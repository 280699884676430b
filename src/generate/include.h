/* Adds embedded files to a kernel's text. No compiler sees an #include: the text is whole, so it can be hashed, dumped
 * and compiled without a file system. */
#pragma once
#include "support/error.h"
#include "support/text.h"

/* Adds one file as it is, also if the text has it already. */
wf_status wfi_add_file(wfi_text *text, const char *path);

/* Adds the files of `roots`, which ends with NULL, with each line `#include "..."` replaced by the file that it names.
 * A file takes effect once, as if it began with `#pragma once`, and may be included under an `#if`. */
wf_status wfi_include_files(wfi_text *text, const char *const *roots);
