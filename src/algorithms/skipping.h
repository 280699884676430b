/* Folds that skip the items which fail a condition. */
#pragma once
#include "calls/algorithm.h"

/* Makes a fold's finished job skip items; without `cond` and `flags` it stays as it is. */
wf_status wfi_skip_failing(wf_scope *scope, const wf_op *cond, const wf_iter *flags, wfi_job *job);

/* Their rows of a table of parameters. They come before the outputs', which may then be written over the flags. */
#define WFI_CONDITION(args) WFI_OPTIONAL(args, flags, WFI_SEQUENCE_IN), WFI_OPTIONAL(args, cond, WFI_OPERATOR)
