/* NVRTC and nvJitLink, opened at run time. Nothing here needs a driver or a device. */
#pragma once
#include "backend/backend.h"

/* Opens NVRTC, once, and gives its version. It takes the newest major version that `driver_version` (13000 for
 * CUDA 13.0, 0 for any) can load. Fails with WF_ERROR_UNAVAILABLE, naming NVRTC. */
wf_status wfi_nvrtc_open(int driver_version, int *major, int *minor);
/* The back end's functions. The first opens NVRTC, which the second needs. */
wf_status wfi_cuda_identify_compiler(int driver_version, wfi_text *identity);
wf_status wfi_cuda_compile(wf_context *context, const wfi_source *source, wfi_text *binary);

/* A binary is an image for each part of its source, each after one of these. */
typedef struct wfi_image_header {
    _Alignas(16) size_t bytes; /* to the next header */
} wfi_image_header;
