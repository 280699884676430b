/* In an array any byte but 0 is true, while a C bool must be 0 or 1. Only the prelude's readers see to that. */
#pragma once
#include "generate/job.h"

/* Keeps an engine from reading the job's arrays of bools, or of structs that hold one, directly. */
void wfi_read_bools_indirectly(wf_scope *scope, wfi_job *job);
/* Makes a fold by a logical built-in the minimum or maximum of bytes: compilers make no vectors of bools. */
void wfi_fold_bools_as_bytes(wf_scope *scope, wfi_job *job);
