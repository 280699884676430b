/* Faults in the data, in words. */
#pragma once
#include "support/error.h"

/* The message of an operator's fault ends with its site. From this one on that is left to a binding, which knows the
 * place in the source that the number stands for. */
enum { WFI_FIRST_BINDING_SITE = 1 << 30 };

/* What a fault's record keeps of the call: its algorithm, and the vocabulary that it is to be worded in. */
uint32_t wfi_faulting_call(wf_algorithm algorithm);

/* The message for wf_last_failure(), without the algorithm's name if `status` is WF_ERROR_DATA. Passes `status` on. */
wf_status wfi_word_own_fault(wf_status status);
/* The same for a fault of an earlier call, which the message names. */
wf_status wfi_word_earlier_fault(wf_status status);

/* Reports a fault that any stream has noted so far. Does not wait. */
wf_status wfi_poll_faults(wf_context *context);
