#include "toolkit.h"

static void close_context(void *context) {
    wf_context_close(context);
}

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

wf_context *pretend_card(int arch) {
    controls();
    wf_cache_unload(); /* the library takes a context to keep its architecture */
    test_setenv("STANDIN_ARCH", test_format("%d", arch));
    test_setenv("STANDIN_SHARED_BYTES", test_format("%d", real_shared_kibibytes(arch) << 10));
    wf_context *context = NULL;
    const wf_status status = wf_context_open("cuda", &context);
    if (status == WF_ERROR_UNAVAILABLE)
        test_skip("%s", wf_last_error());
    CHECK_OK(status);
    test_defer(close_context, context);
    return context;
}

wf_context *any_card(void) {
    return test_device_is("cuda") ? test_context() : pretend_card(90);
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
    CHECK(bytes >= 0);
    return bytes;
}

const wf_iter *some_array(const wf_type *type) {
    return wf_array(test_scope(), NULL, type, 0);
}
