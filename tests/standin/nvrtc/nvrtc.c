/* A stand-in for libnvrtc.so.13, whose "cubins" are shared objects for the stand-in driver. */
#include "../standin.h"
#include "cuda/toolkit_api.h"
#include "host_compiler.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
#define DECLARE(result, name, parameters) EXPORT result name parameters;
WFI_NVRTC_FUNCTIONS(DECLARE)

enum { ERROR_INVALID_PROGRAM = 4, ERROR_COMPILATION = 6 };

static const int known_archs[] = {75, 80, 86, 89, 90, 100, 120};

typedef struct program {
    char *text, *binary, *log;
    size_t binary_bytes, log_bytes;
} program;

static atomic_int calls_to_failure, programs;
static const char *_Atomic failed;

/* Begins each function that can fail. */
#define ENTER()                                                \
    do {                                                       \
        if (calls_to_failure > 0 && --calls_to_failure == 0) { \
            failed = __func__;                                 \
            return WFI_NVRTC_ERROR_OUT_OF_MEMORY;              \
        }                                                      \
    } while (0)

static void fail_call(int nth) {
    failed = NULL;
    calls_to_failure = nth;
}

static const char *stop_failing(void) {
    calls_to_failure = 0;
    return failed;
}

static int count_programs(void) {
    return programs;
}

EXPORT const standin_nvrtc_controls standin_nvrtc = {fail_call, stop_failing, count_programs};

int nvrtcVersion(int *major, int *minor) {
    ENTER();
    *major = 13;
    *minor = 0;
    return WFI_NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(int result) {
    if (result == WFI_NVRTC_ERROR_OUT_OF_MEMORY)
        return "NVRTC_ERROR_OUT_OF_MEMORY";
    return result == ERROR_COMPILATION ? "NVRTC_ERROR_COMPILATION" : "an error of the stand-in";
}

int nvrtcGetNumSupportedArchs(int *count) {
    ENTER();
    *count = sizeof known_archs / sizeof *known_archs;
    return WFI_NVRTC_SUCCESS;
}

int nvrtcGetSupportedArchs(int *archs) {
    ENTER();
    memcpy(archs, known_archs, sizeof known_archs);
    return WFI_NVRTC_SUCCESS;
}

int nvrtcCreateProgram(void **handle, const char *text, const char *name, int header_count, const char *const *headers,
                       const char *const *header_names) {
    ENTER();
    if (!name || header_count || headers || header_names)
        return ERROR_INVALID_PROGRAM;
    const size_t bytes = strlen(text) + 1;
    program *made = calloc(1, sizeof *made + bytes);
    if (!made)
        return WFI_NVRTC_ERROR_OUT_OF_MEMORY;
    made->text = memcpy(made + 1, text, bytes);
    *handle = made;
    programs++;
    return WFI_NVRTC_SUCCESS;
}

int nvrtcDestroyProgram(void **handle) {
    program *destroyed = *handle;
    free(destroyed->binary);
    free(destroyed->log);
    free(destroyed);
    *handle = NULL;
    programs--;
    return WFI_NVRTC_SUCCESS;
}

static bool compile(const char *text, int option_count, const char *const *options, FILE *binary, FILE *log) {
    static const char arch_option[] = "-arch=sm_";
    long arch = 0;
    bool ltoir = false;
    for (int i = 0; i < option_count; i++) {
        if (strncmp(options[i], arch_option, strlen(arch_option)) == 0)
            arch = strtol(options[i] + strlen(arch_option), NULL, 10);
        ltoir |= strcmp(options[i], "-dlto") == 0;
    }
    if (arch && !ltoir)
        return compile_for_host(text, (int)arch, binary, log);
    fputs("the stand-in for NVRTC makes neither PTX nor LTO-IR\n", log);
    return false;
}

int nvrtcCompileProgram(void *handle, int option_count, const char *const *options) {
    ENTER();
    program *compiled = handle;
    FILE *binary = open_memstream(&compiled->binary, &compiled->binary_bytes);
    FILE *log = open_memstream(&compiled->log, &compiled->log_bytes);
    if (!binary || !log)
        abort();
    const bool succeeded = compile(compiled->text, option_count, options, binary, log);
    fclose(binary);
    fclose(log);
    return succeeded ? WFI_NVRTC_SUCCESS : ERROR_COMPILATION;
}

int nvrtcGetProgramLogSize(void *handle, size_t *size) {
    ENTER();
    *size = ((program *)handle)->log_bytes + 1;
    return WFI_NVRTC_SUCCESS;
}

int nvrtcGetProgramLog(void *handle, char *log) {
    ENTER();
    const program *compiled = handle;
    memcpy(log, compiled->log ? compiled->log : "", compiled->log_bytes + 1);
    return WFI_NVRTC_SUCCESS;
}

int nvrtcGetCUBINSize(void *handle, size_t *size) {
    ENTER();
    *size = ((program *)handle)->binary_bytes;
    return WFI_NVRTC_SUCCESS;
}

int nvrtcGetCUBIN(void *handle, char *cubin) {
    ENTER();
    const program *compiled = handle;
    memcpy(cubin, compiled->binary, compiled->binary_bytes);
    return WFI_NVRTC_SUCCESS;
}

/* Compiling to these forms has failed before anyone could ask. */
#define SAME_AS(name) __attribute__((alias(#name)))
int nvrtcGetPTXSize(void *handle, size_t *size) SAME_AS(nvrtcGetCUBINSize);
int nvrtcGetPTX(void *handle, char *ptx) SAME_AS(nvrtcGetCUBIN);
int nvrtcGetLTOIRSize(void *handle, size_t *size) SAME_AS(nvrtcGetCUBINSize);
int nvrtcGetLTOIR(void *handle, char *ltoir) SAME_AS(nvrtcGetCUBIN);
