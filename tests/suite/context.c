/* Contexts, and the helpers for memory. */
#include "suite.h"

TEST(version_and_status_names) {
    CHECK_STRING(wf_version(), WF_VERSION);
    for (wf_status a = WF_OK; a <= WF_ERROR_DATA + 1; a++)
        for (wf_status b = WF_OK; b < a; b++)
            CHECK(strcmp(wf_status_name(a), wf_status_name(b)) != 0);
}

TEST(a_context_names_its_device) {
    const char *name = wf_context_device(test_context());
    CHECK_STRING(name, test_device_is("cpu") ? "cpu" : "cuda:0");
    CHECK_STRING(wf_context_device(open_context(name)), name);
    CHECK_CONTAINS(wf_context_description(test_context()), test_device_is("cpu") ? "thread" : "sm_");
}

TEST(the_queries_agree_with_the_description) {
    const wf_context *context = test_context();
    const char *model = wf_context_model(context), *description = wf_context_description(context);
    const int processors = wf_context_processors(context), nvrtc = wf_context_nvrtc_version(context);
    CHECK(*model && processors > 0);
    if (test_device_is("cpu")) {
        CHECK_INT(wf_context_ordinal(context), -1);
        CHECK_INT(nvrtc, 0);
        CHECK_CONTAINS(description, model);
        return;
    }
    CHECK_INT(wf_context_ordinal(context), 0);
    CHECK_STRING(description, test_format("%s, sm_%d, %d multiprocessors, NVRTC %d.%d", model,
                                          wf_context_architecture(context), processors, nvrtc / 100, nvrtc % 100));
}

TEST(auto_follows_the_setting) {
    test_set(WF_SETTING_DEVICE, test_context_name());
    CHECK_STRING(wf_context_device(open_context("auto")), wf_context_device(test_context()));
    test_set(WF_SETTING_DEVICE, "cpu");
    CHECK_STRING(wf_context_device(open_context(NULL)), "cpu");
}

TEST(unknown_devices_are_refused) {
    const char *names[] = {"gpu", "CPU", "cuda:", "cuda:x", "cuda:-1", "cuda:0x", "cuda0", "cpu:0"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        wf_context *context = test_context();
        CHECK_FAILS(wf_context_open(names[i], &context), WF_ERROR_ARGUMENT, names[i]);
        CHECK(context == NULL);
    }
    wf_context *absent = NULL;
    CHECK_FAILS(wf_context_open("cuda:999", &absent), WF_ERROR_UNAVAILABLE, "");
    CHECK_FAILS(wf_context_open("cpu", NULL), WF_ERROR_ARGUMENT, "context");
    wf_context_close(NULL);
}

TEST(closing_a_context_lets_its_work_finish_and_spares_the_others) {
    const array *out = output(WF_I64, MANY);
    const void *scan = INCLUSIVE_SCAN(.in = indices(MANY), .out = out->iter, .op = PLUS);
    int mark = test_mark();
    CHECK_OK(wf_run(open_context(test_context_name()), scan));
    test_unwind(mark);
    fetch_outputs();
    for (int64_t i = 0; i < MANY; i++)
        CHECK_INT(ITEMS(int64_t, out)[i], i * (i + 1) / 2);
    log_capture();
    RUN(scan);
    CHECK_INT(log_count(LOG_COMPILE), 0);
}

TEST(allocations_are_aligned) {
    for (size_t bytes = 0; bytes < 1 << 22; bytes = 31 * bytes + 1) {
        void *memory = &bytes;
        CHECK_OK(wf_alloc(test_context(), bytes, &memory));
        CHECK((memory == NULL) == (bytes == 0));
        CHECK_INT((uintptr_t)memory % 256, 0);
        wf_free(test_context(), memory);
    }
}

TEST(an_impossible_allocation_fails_and_the_next_call_works) {
    void *memory = &memory;
    CHECK_FAILS(wf_alloc(test_context(), SIZE_MAX - 7, &memory), WF_ERROR_MEMORY, "");
    CHECK(memory == NULL);
    CHECK_HOLDS(collect(indices(2)), VALUES(int64_t, 0, 1));
}

TEST(copies_go_between_any_two_memories) {
    wf_context *context = test_context();
    char *first = device_buffer_at(6, 1), *second = device_buffer_at(6, 2), back[6], again[6];
    CHECK_OK(wf_copy(context, first, "bytes", 6, NULL));
    CHECK_OK(wf_copy(context, second, first, 6, NULL));
    CHECK_OK(wf_copy(context, back, second, 6, NULL));
    CHECK_OK(wf_copy(context, again, back, 6, NULL));
    CHECK_OK(wf_copy(context, NULL, NULL, 0, NULL));
    CHECK_OK(wf_wait(context, NULL));
    CHECK_STRING(again, "bytes");
}

TEST(pinned_memory_is_the_hosts) {
    wf_context *context = test_context();
    void *pinned = &pinned;
    CHECK_OK(wf_alloc_host(context, 0, &pinned));
    CHECK(pinned == NULL);
    CHECK_FAILS(wf_alloc_host(NULL, 1, &pinned), WF_ERROR_ARGUMENT, "context");
    CHECK_OK(wf_alloc_host(context, 6, &pinned));
    CHECK_INT((uintptr_t)pinned % 256, 0);
    CHECK_OK(wf_copy(context, pinned, device_copy("bytes", 6), 6, NULL));
    CHECK_OK(wf_wait(context, NULL));
    CHECK_STRING(pinned, "bytes");
    wf_free_host(context, pinned);
    wf_free_host(context, NULL);
}

TEST(memory_helpers_refuse_null) {
    char byte = 0;
    void *memory;
    CHECK_FAILS(wf_alloc(NULL, 1, &memory), WF_ERROR_ARGUMENT, "context");
    CHECK_FAILS(wf_alloc(test_context(), 1, NULL), WF_ERROR_ARGUMENT, "memory");
    CHECK_FAILS(wf_copy(NULL, &byte, "", 1, NULL), WF_ERROR_ARGUMENT, "context");
    CHECK_FAILS(wf_copy(test_context(), NULL, &byte, 1, NULL), WF_ERROR_ARGUMENT, "NULL");
    CHECK_FAILS(wf_copy(test_context(), &byte, NULL, 1, NULL), WF_ERROR_ARGUMENT, "NULL");
    CHECK_FAILS(wf_wait(NULL, NULL), WF_ERROR_ARGUMENT, "context");
}
