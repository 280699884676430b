/* nvJitLink, opened on first use. NVRTC must be open. */
#pragma once
#include "backend/backend.h"
#include "cuda/nvrtc.h"

typedef struct wfi_link_input {
    const char *name; /* for messages */
    wfi_bytes code;
    bool ptx; /* else LTO-IR */
} wfi_link_input;

/* Adds the linked code to `code`; PTX ends with its NUL. The inputs are all LTO-IR, which is optimised as a whole, or
 * one of PTX, which is assembled. */
wf_status wfi_nvjitlink(wfi_code_target target, const wfi_link_input *inputs, int input_count, wfi_text *code);
