#include "access.h"

#include <dlfcn.h>
#include <stdlib.h>

static void *library(void) {
    static void *opened;
    if (!opened)
        opened = dlopen("libcuda.so.1", RTLD_NOW);
    if (!opened && test_device_is("standin"))
        FAIL("the stand-in driver is not on LD_LIBRARY_PATH: %s", dlerror());
    if (!opened)
        test_skip("there is no CUDA driver");
    return opened;
}

static void *find(const char *name) {
    wfi_cu_result (*get)(const char *, void **, int, uint64_t, int *) = dlsym(library(), "cuGetProcAddress_v2");
    void *function = NULL;
    CHECK(get && get(name, &function, WFI_CUDA_API_VERSION, 0, NULL) == WFI_CUDA_SUCCESS && function);
    return function;
}

const driver_functions *driver(void) {
    static driver_functions functions;
    if (!functions.cuInit) {
#define FIND(name, parameters) functions.name = find(#name);
        WFI_DRIVER_FUNCTIONS(FIND)
        EXTRA_DRIVER_FUNCTIONS(FIND)
#undef FIND
    }
    return &functions;
}

const standin_controls *controls(void) {
    static const standin_controls *found;
    if (!found && !test_device_is("cpu"))
        found = dlsym(library(), "standin");
    if (!found)
        test_skip("this needs the stand-in driver");
    return found;
}

const standin_nvrtc_controls *nvrtc_controls(void) {
    static const standin_nvrtc_controls *found;
    void *nvrtc = !found && test_device_is("standin") ? dlopen("libnvrtc.so.13", RTLD_NOW) : NULL;
    if (nvrtc)
        found = dlsym(nvrtc, "standin_nvrtc");
    if (!found)
        test_skip("this needs the stand-in for NVRTC");
    return found;
}

static void leave_device(void *unused) {
    driver()->cuCtxPopCurrent(&unused);
}

void *enter_device(int device) {
    int count = 0;
    if (driver()->cuInit(0) != WFI_CUDA_SUCCESS || driver()->cuDeviceGetCount(&count) || device >= count)
        test_skip("there is no CUDA device %d", device);
    void *context = NULL;
    CHECK_CU(cuDevicePrimaryCtxRetain, &context, device);
    CHECK_CU(cuCtxPushCurrent, context);
    test_defer(leave_device, NULL);
    return context;
}

static void destroy_context(void *context) {
    driver()->cuCtxDestroy(context);
}

void enter_own_context(void) {
    void *own = NULL;
    CHECK_CU(cuInit, 0);
    CHECK_CU(cuCtxCreate, &own, NULL, 0, 0, 0);
    test_defer(destroy_context, own);
}

static void destroy_stream(void *stream) {
    driver()->cuStreamDestroy(stream);
}

void *test_stream(void) {
    void *stream = NULL;
    CHECK_CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    test_defer(destroy_stream, stream);
    return stream;
}

static void abandon_capture(void *stream) {
    int status = WFI_CU_STREAM_CAPTURE_STATUS_NONE;
    void *graph = NULL;
    driver()->cuStreamIsCapturing(stream, &status);
    if (status != WFI_CU_STREAM_CAPTURE_STATUS_NONE && driver()->cuStreamEndCapture(stream, &graph) == WFI_CUDA_SUCCESS)
        driver()->cuGraphDestroy(graph);
}

void begin_capture(void *stream) {
    CHECK_CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    test_defer(abandon_capture, stream);
}

static void destroy_executable(void *executable) {
    driver()->cuGraphExecDestroy(executable);
}

void *end_capture(void *stream) {
    void *graph = NULL, *executable = NULL;
    CHECK_CU(cuStreamEndCapture, stream, &graph);
    CHECK_CU(cuGraphInstantiateWithFlags, &executable, graph, 0);
    test_defer(destroy_executable, executable);
    CHECK_CU(cuGraphDestroy, graph);
    return executable;
}

static void restore_variable(void *saved) {
    char **name_and_value = saved;
    if (name_and_value[1])
        setenv(name_and_value[0], name_and_value[1], 1);
    else
        unsetenv(name_and_value[0]);
}

void test_setenv(const char *name, const char *value) {
    const char *before = getenv(name);
    char **saved = test_alloc(2 * sizeof *saved);
    saved[0] = test_format("%s", name);
    saved[1] = before ? test_format("%s", before) : NULL;
    test_defer(restore_variable, (void *)saved);
    CHECK_INT(setenv(name, value, 1), 0);
}
