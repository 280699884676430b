/* C has no namespaces, so an operator is kept apart from the others by renaming all that its text declares at file
 * scope. A name that the scan misses, such as one pasted together by a macro, keeps its spelling, so the worst outcome
 * is a compile error when two operators share it. */
#pragma once
#include "generate/prelude.h"

/* Adds the text of `function` to the prelude, line for line, with its own names made private by `id` and the names of
 * the structs in its signature and `state` (which may be NULL) replaced by the generated ones. */
void wfi_emit_isolated(wfi_prelude *prelude, const wfi_function *function, const wf_type *state, int id);
