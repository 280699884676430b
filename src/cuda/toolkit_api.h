/* The parts of NVRTC and nvJitLink that we use, declared here so that building needs no toolkit. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum {
    WFI_NVRTC_SUCCESS = 0,
    WFI_NVRTC_ERROR_OUT_OF_MEMORY = 1,
    WFI_NVJITLINK_SUCCESS = 0,
    WFI_NVJITLINK_INPUT_PTX = 2,
    WFI_NVJITLINK_INPUT_LTOIR = 3
};

// clang-format off
#define WFI_NVRTC_FUNCTIONS(ROW) \
    ROW(int, nvrtcVersion, (int *major, int *minor)) \
    ROW(const char *, nvrtcGetErrorString, (int result)) \
    ROW(int, nvrtcGetNumSupportedArchs, (int *count)) \
    ROW(int, nvrtcGetSupportedArchs, (int *archs)) \
    ROW(int, nvrtcCreateProgram, (void **program, const char *text, const char *name, int header_count, \
                                  const char *const *headers, const char *const *header_names)) \
    ROW(int, nvrtcDestroyProgram, (void **program)) \
    ROW(int, nvrtcCompileProgram, (void *program, int option_count, const char *const *options)) \
    ROW(int, nvrtcGetProgramLogSize, (void *program, size_t *size)) \
    ROW(int, nvrtcGetProgramLog, (void *program, char *log)) \
    ROW(int, nvrtcGetCUBINSize, (void *program, size_t *size)) \
    ROW(int, nvrtcGetCUBIN, (void *program, char *cubin)) \
    ROW(int, nvrtcGetPTXSize, (void *program, size_t *size)) \
    ROW(int, nvrtcGetPTX, (void *program, char *ptx)) \
    ROW(int, nvrtcGetLTOIRSize, (void *program, size_t *size)) \
    ROW(int, nvrtcGetLTOIR, (void *program, char *ltoir))

/* The library exports these as __nvJitLinkCreate_13_0 and so on. */
#define WFI_NVJITLINK_FUNCTIONS(ROW) \
    ROW(int, nvJitLinkCreate, (void **handle, uint32_t option_count, const char *const *options)) \
    ROW(int, nvJitLinkDestroy, (void **handle)) \
    ROW(int, nvJitLinkAddData, (void *handle, int input_type, const void *data, size_t size, const char *name)) \
    ROW(int, nvJitLinkComplete, (void *handle)) \
    ROW(int, nvJitLinkGetErrorLogSize, (void *handle, size_t *size)) \
    ROW(int, nvJitLinkGetErrorLog, (void *handle, char *log)) \
    ROW(int, nvJitLinkGetLinkedCubinSize, (void *handle, size_t *size)) \
    ROW(int, nvJitLinkGetLinkedCubin, (void *handle, char *cubin)) \
    ROW(int, nvJitLinkGetLinkedPtxSize, (void *handle, size_t *size)) \
    ROW(int, nvJitLinkGetLinkedPtx, (void *handle, char *ptx))
// clang-format on

#define WFI_TOOLKIT_MEMBER(result, name, parameters) result(*name) parameters;
