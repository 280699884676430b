/* The files under kernels/, embedded at build time. */
#pragma once

typedef struct wfi_embedded_file {
    const char *path; /* such as "kernels/cuda/fold/scan.cu" */
    const char *text;
} wfi_embedded_file;

extern const wfi_embedded_file wfi_embedded_files[];
extern const int wfi_embedded_count;
