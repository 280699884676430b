/* The process's switches: read from the environment on first use, and changed by wf_set. */
#pragma once
#include "support/text.h"

typedef enum wfi_debug { WFI_DEBUG_LOG = 1, WFI_DEBUG_SYNC = 2, WFI_DEBUG_CHECK = 4 } wfi_debug;

/* Fails, naming the variable, while a bad value from the environment stands. Opening a context asks. */
wf_status wfi_settings_check(void);
/* Adds the setting's text to `value`, or nothing if it is unset. */
void wfi_setting_text(wf_setting which, wfi_text *value);

/* These two cost an atomic load, so the launch path may ask. */
int64_t wfi_setting_number(wf_setting which, int64_t if_unset);
bool wfi_debugging(wfi_debug flag);
