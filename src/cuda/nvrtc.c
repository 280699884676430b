#include "cuda/nvrtc.h"

#include "cuda/compiler.h"
#include "cuda/toolkit.h"
#include "cuda/toolkit_api.h"
#include "support/locks.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/stat.h>

enum { NEWEST_MAJOR = 13, OLDEST_MAJOR = 12, MAX_ARCHS = 256 };

static const struct {
    const char *text;
    int since; /* as wfi_nvrtc_version */
} options[] = {
    {"--std=c++17", 0},
    {"-default-device", 0},
    {"--device-int128", 0},
    {"--fmad=false", 0},
    {"--modify-stack-limit=false", 0}, /* the limit belongs to the whole process */
    {"-w", 0},                         /* warnings could push the error out of the message */
    {"-minimal", 1204},
    {"-no-cache", WFI_TOOLKIT_CACHES_SINCE},
};

/* Written under the lock until `path` is set, and constant from then on. */
static struct {
    WFI_NVRTC_FUNCTIONS(WFI_TOOLKIT_MEMBER)
    int major, minor;
    const char *path;
} nvrtc;

static wf_status status_of(int result) {
    if (result == WFI_NVRTC_SUCCESS)
        return WF_OK;
    const wf_status status = result == WFI_NVRTC_ERROR_OUT_OF_MEMORY ? WF_ERROR_MEMORY : WF_ERROR_COMPILE;
    return wfi_fail(status, "NVRTC failed with %s", nvrtc.nvrtcGetErrorString(result));
}

static wf_status adopt(void *library) {
#define BIND(result, name, parameters) WFI_TRY(wfi_toolkit_bind(library, #name, (void *)&nvrtc.name));
    WFI_NVRTC_FUNCTIONS(BIND)
#undef BIND
    WFI_TRY(status_of(nvrtc.nvrtcVersion(&nvrtc.major, &nvrtc.minor)));
    Dl_info found;
    if (!dladdr((void *)nvrtc.nvrtcVersion, &found))
        return wfi_fail(WF_ERROR_UNAVAILABLE, "the dynamic loader cannot name its file");
    nvrtc.path = found.dli_fname;

    /* NVRTC asks the loader for this by name, which outside the loader's path works only if it is already loaded. */
    char builtins[64];
    snprintf(builtins, sizeof builtins, "libnvrtc-builtins.so.%d.%d", nvrtc.major, nvrtc.minor);
    wfi_toolkit_open_beside(nvrtc.path, builtins);
    return WF_OK;
}

static wf_status open_newest(int driver_version) {
    const int newest = driver_version && driver_version / 1000 < NEWEST_MAJOR ? OLDEST_MAJOR : NEWEST_MAJOR;
    for (int major = newest; major >= OLDEST_MAJOR; major--) {
        char soname[32];
        snprintf(soname, sizeof soname, "libnvrtc.so.%d", major);
        void *library = wfi_toolkit_open(soname);
        if (!library)
            continue;
        if (adopt(library) == WF_OK)
            return WF_OK;
        dlclose(library);
        return wfi_missing(WF_MISSING_NVRTC, major, "NVRTC (%s) is unusable: %s", soname, wf_last_error());
    }
    return wfi_missing(
        WF_MISSING_NVRTC, newest,
        "NVRTC (%s) was not found: install it, and name its directory in LD_LIBRARY_PATH or its toolkit in "
        "CUDA_HOME",
        newest == OLDEST_MAJOR ? "libnvrtc.so.12, to match the driver" : "libnvrtc.so.13 or .12");
}

wf_status wfi_nvrtc_open(int driver_version, int *major, int *minor) {
    wfi_lock(WFI_OPENING_LOCK);
    const wf_status status = nvrtc.path ? WF_OK : open_newest(driver_version);
    *major = nvrtc.major;
    *minor = nvrtc.minor;
    wfi_unlock(WFI_OPENING_LOCK);
    if (status == WF_OK && driver_version && driver_version / 1000 < *major) /* opened to compile ahead of time */
        return wfi_fail(WF_ERROR_UNAVAILABLE, "this process uses NVRTC %d.%d, which is too new for a driver of CUDA %d",
                        *major, *minor, driver_version / 1000);
    return status;
}

const char *wfi_nvrtc_path(void) {
    return nvrtc.path;
}

int wfi_nvrtc_version(void) {
    return 100 * nvrtc.major + nvrtc.minor;
}

wf_status wfi_nvrtc_choose_target(int card_arch, wfi_code_target *target) {
    int count = 0, known[MAX_ARCHS], best = 0;
    WFI_TRY(status_of(nvrtc.nvrtcGetNumSupportedArchs(&count)));
    if (count > MAX_ARCHS)
        return wfi_fail(WF_ERROR_UNAVAILABLE, "NVRTC lists %d architectures, which is too many", count);
    WFI_TRY(status_of(nvrtc.nvrtcGetSupportedArchs(known)));
    for (int i = 0; i < count; i++)
        if (known[i] <= card_arch && known[i] > best)
            best = known[i];
    if (!best)
        return wfi_fail(WF_ERROR_UNAVAILABLE, "NVRTC %d.%d cannot compile for a card as old as sm_%d", nvrtc.major,
                        nvrtc.minor, card_arch);
    *target = (wfi_code_target){.arch = best, .ptx = best != card_arch};
    return WF_OK;
}

/* `chosen` has room for all options. Returns their number. */
static int choose_options(const char **chosen) {
    int count = 0;
    for (int i = 0; i < WFI_COUNT(options); i++)
        if (wfi_nvrtc_version() >= options[i].since)
            chosen[count++] = options[i].text;
    return count;
}

void wfi_nvrtc_identify(wfi_text *identity) {
    wfi_text_addf(identity, "NVRTC %d.%d", nvrtc.major, nvrtc.minor);
    struct stat file; /* stands for the patch level, which NVRTC does not report */
    if (stat(nvrtc.path, &file) == 0)
        wfi_text_addf(identity, " (%lld bytes of %lld)", (long long)file.st_size, (long long)file.st_mtime);
    const char *chosen[WFI_COUNT(options)];
    const int count = choose_options(chosen);
    for (int i = 0; i < count; i++)
        wfi_text_addf(identity, " %s", chosen[i]);
}

static wf_status fetch(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *), wfi_text *to) {
    size_t size = 0;
    WFI_TRY(status_of(get_size(program, &size)));
    char *bytes = wfi_text_extend(to, size);
    if (!bytes)
        return wfi_out_of_memory();
    return status_of(get(program, bytes));
}

static wf_status fail_with_log(void *program, int result) {
    wfi_text log = {0};
    const bool told = fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, &log) == WF_OK;
    const wf_status status = status_of(result);
    if (told && *wfi_text_string(&log))
        wfi_set_error("%s", log.data);
    wfi_text_free(&log);
    return status;
}

static wf_status compile_program(void *program, wfi_code_target target, wfi_code_form form, wfi_text *code) {
    char arch[32];
    snprintf(arch, sizeof arch, "-arch=%s_%d", target.ptx ? "compute" : "sm", target.arch);
    const char *chosen[WFI_COUNT(options) + 2];
    int count = choose_options(chosen);
    chosen[count++] = arch;
    if (form == WFI_LTOIR)
        chosen[count++] = "-dlto";
    const int result = nvrtc.nvrtcCompileProgram(program, count, chosen);
    if (result != WFI_NVRTC_SUCCESS)
        return fail_with_log(program, result);
    if (form == WFI_LTOIR)
        return fetch(program, nvrtc.nvrtcGetLTOIRSize, nvrtc.nvrtcGetLTOIR, code);
    if (target.ptx)
        return fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, code);
    return fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN, code);
}

wf_status wfi_nvrtc_compile(wfi_code_target target, wfi_code_form form, const char *name, const wfi_text *text,
                            wfi_text *code) {
    WFI_TRY(wfi_text_status(text));
    void *program = NULL;
    WFI_TRY(status_of(nvrtc.nvrtcCreateProgram(&program, wfi_text_string(text), name, 0, NULL, NULL)));
    const wf_status status = compile_program(program, target, form, code);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
