#pragma once
#include "backend/backend.h"
#include "cuda/nvrtc.h"

/* Compiles a source that has links, and links it with their modules. */
wf_status wfi_compile_with_links(wfi_code_target target, const wfi_source *source, wfi_text *binary);
