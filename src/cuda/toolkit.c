#include "cuda/toolkit.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *open_library(const char *path) {
    return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

void *wfi_toolkit_open(const char *soname) {
    const char *const roots[] = {secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH"), "/usr/local/cuda"};
    void *library = open_library(soname);
    for (int i = 0; !library && i < WFI_COUNT(roots); i++) {
        char path[PATH_MAX];
        if (roots[i] && *roots[i] && snprintf(path, sizeof path, "%s/lib64/%s", roots[i], soname) < PATH_MAX)
            library = open_library(path);
    }
    return library;
}

void *wfi_toolkit_open_beside(const char *path, const char *soname) {
    const char *slash = strrchr(path, '/');
    char sibling[PATH_MAX];
    if (!slash || snprintf(sibling, sizeof sibling, "%.*s/%s", (int)(slash - path), path, soname) >= PATH_MAX)
        return NULL;
    return open_library(sibling);
}

wf_status wfi_toolkit_bind(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    if (!address)
        return wfi_fail(WF_ERROR_UNAVAILABLE, "the CUDA toolkit's library lacks the function %s", name);
    memcpy(function, (const void *)&address, sizeof address);
    return WF_OK;
}
