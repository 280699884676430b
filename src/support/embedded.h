/* The files under kernels/, embedded at build time. */
#pragma once

typedef struct wfi_embedded_file {
    const char *path; /* below kernels/, such as "cuda/scan.cu" */
    const char *text;
} wfi_embedded_file;

/* Ends with a NULL path. */
extern const wfi_embedded_file wfi_embedded_files[];
