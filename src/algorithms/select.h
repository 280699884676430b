/* What the selections share. */
#pragma once
#include "calls/algorithm.h"

/* `raw` is a wf_select_args. */
wf_status wfi_lower_select(wf_scope *scope, const void *raw, wfi_job *job);

#define WFI_SELECTING(args)                                                                  \
    WFI_REQUIRED(args, in, WFI_SEQUENCE_IN), WFI_OPTIONAL(args, flags, WFI_SEQUENCE_IN),     \
        WFI_REQUIRED(args, out, WFI_ROOM_OUT), WFI_REQUIRED(args, out_count, WFI_VALUE_OUT), \
        WFI_OPTIONAL(args, cond, WFI_OPERATOR), WFI_OPTIONAL(args, truncate, WFI_LAUNCH_NUMBER)
