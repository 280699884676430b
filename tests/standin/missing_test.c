/* What is missing is named. A process opens the driver and NVRTC once, so each test has a child of its own, and this
 * program itself never opens a context. */
#include "cuda/toolkit.h"
#include "fixture.h"
#include "support/access.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

static void in_child(void (*body)(void)) {
    const pid_t child = fork();
    if (child == 0) {
        body();
        _exit(0);
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_INT(status, 0);
}

static void check_auto_gives(const char *device) {
    wf_context *context = NULL;
    CHECK_OK(wf_set(WF_SETTING_DEVICE, NULL));
    CHECK_OK(wf_context_open("auto", &context));
    CHECK_STRING(wf_context_device(context), device);
    wf_context_close(context);
}

static void check_missing(const char *named) {
    wf_context *context = NULL;
    CHECK_FAILS(wf_context_open("cuda", &context), WF_ERROR_UNAVAILABLE, named);
    CHECK(context == NULL);
    check_auto_gives("cpu");
}

static void without_driver(void) {
    check_missing("driver");
}

TEST(the_driver) {
    if (dlopen("libcuda.so.1", RTLD_LAZY))
        test_skip("a CUDA driver is present");
    in_child(without_driver);
}

static void without_device(void) {
    test_setenv("STANDIN_NO_DEVICE", "1");
    check_missing("device");
    test_setenv("STANDIN_NO_DEVICE", "0");
    check_auto_gives("cuda:0");
}

TEST(the_device_until_it_comes) {
    controls();
    in_child(without_device);
}

/* A driver of CUDA 12 cannot use the stand-in, which is NVRTC 13. */
static void without_nvrtc(void) {
    test_setenv("STANDIN_DRIVER_VERSION", "12040");
    check_missing("NVRTC");
}

TEST(nvrtc) {
    controls();
    void *installed = wfi_toolkit_open("libnvrtc.so.12");
    if (installed) {
        dlclose(installed);
        test_skip("NVRTC 12 is installed");
    }
    in_child(without_nvrtc);
}

static void with_old_card(void) {
    test_setenv("STANDIN_ARCH", "61");
    check_missing("sm_61");
}

TEST(a_card_that_is_new_enough) {
    controls();
    in_child(with_old_card);
}
