/* NVRTC, once wfi_nvrtc_open has succeeded. */
#pragma once
#include "support/text.h"

/* An architecture that NVRTC knows, and whether to stop at PTX, which the driver then compiles for a newer card. */
typedef struct wfi_code_target {
    int arch;
    bool ptx;
} wfi_code_target;

/* From this version on, NVRTC and nvJitLink have a cache, which starts the driver. We keep our own. */
enum { WFI_TOOLKIT_CACHES_SINCE = 1209 };

typedef enum wfi_code_form { WFI_LOADABLE, WFI_LTOIR } wfi_code_form;

wf_status wfi_nvrtc_choose_target(int card_arch, wfi_code_target *target);
void wfi_nvrtc_identify(wfi_text *identity);
/* Adds the code to `code`. PTX ends with its NUL. */
wf_status wfi_nvrtc_compile(wfi_code_target target, wfi_code_form form, const char *name, const wfi_text *text,
                            wfi_text *code);
/* The file of the library, and its version (1204 for 12.4), which nvJitLink has to match. */
const char *wfi_nvrtc_path(void);
int wfi_nvrtc_version(void);
