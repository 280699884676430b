#include "toolkit.h"

#include "cuda/compiler.h"

static int real_shared_kibibytes(int arch) {
    switch (arch) {
    case 75:
        return 64;
    case 80:
        return 163;
    case 90:
    case 100:
        return 227;
    default:
        return 99;
    }
}

int nvrtc_version(void) {
    int driver_version = 0, major, minor;
    CHECK_CU(cuDriverGetVersion, &driver_version);
    if (wfi_nvrtc_open(driver_version, &major, &minor) != WF_OK)
        test_skip("%s", wf_last_error());
    return 100 * major + minor;
}

/* A context opens without NVRTC, for saved plans. */
static wf_context *with_nvrtc(wf_context *card) {
    nvrtc_version();
    return card;
}

wf_context *pretend_card(int arch) {
    controls();
    wf_cache_unload(); /* the library takes a context to keep its architecture */
    test_setenv("STANDIN_ARCH", test_format("%d", arch));
    test_setenv("STANDIN_SHARED_BYTES", test_format("%d", real_shared_kibibytes(arch) << 10));
    return with_nvrtc(open_context("cuda"));
}

wf_context *any_card(void) {
    return test_device_is("cuda") ? with_nvrtc(test_context()) : pretend_card(90);
}

wf_status try_plan(wf_context *context, const void *args) {
    wf_plan *plan = NULL;
    const wf_status status = wf_plan_create(context, args, &plan);
    if (status == WF_OK)
        wf_plan_free(plan);
    return status;
}

void check_no_stack(wf_context *context, const void *args) {
    wf_cache_unload();
    controls()->latest_stack_bytes(); /* forgets earlier kernels */
    CHECK_OK(try_plan(context, args));
    CHECK_INT(controls()->latest_stack_bytes(), 0);
}

int stack_bytes(wf_context *card, const void *args) {
    wf_cache_unload();
    controls()->latest_stack_bytes(); /* forgets earlier kernels */
    CHECK_OK(wf_run(card, args));
    const int bytes = controls()->latest_stack_bytes();
    CHECK(bytes >= 0 || wf_context_architecture(card) > 90); /* an old NVRTC leaves later cards PTX */
    return bytes;
}

int sort_stack_bytes(void) {
    return nvrtc_version() >= 1209 ? 32 : 128;
}

const wf_iter *some_array(const wf_type *type) {
    return wf_array(test_scope(), NULL, type, 0);
}

/* For LeakSanitizer. nvJitLink loses some memory of a link even once its handle is destroyed. */
const char *__lsan_default_suppressions(void) {
    return "leak:libnvJitLink.so";
}
