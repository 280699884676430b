#include "fixture.h"

#include <stdlib.h>

static wf_context *context;
static wf_scope *scope;

void test_check_status(test_place place, const char *what, wf_status actual, wf_status expected, const char *part) {
    if (actual != expected) {
        const char *message = actual == WF_OK ? "" : wf_last_error();
        test_fail(place, "%s gave %s, not %s. %s", what, wf_status_name(actual), wf_status_name(expected), message);
    }
    if (actual != WF_OK)
        test_check_contains(place, "the message", wf_last_error(), part);
}

const char *test_context_name(void) {
    return test_device_is("cpu") ? "cpu" : "cuda";
}

static void close_context(void) {
    wf_context_close(context);
}

wf_context *test_context(void) {
    if (!context) {
        wf_status opening = wf_context_open(test_context_name(), &context);
        if (opening == WF_ERROR_UNAVAILABLE && test_device_is("cuda"))
            test_skip("%s", wf_last_error());
        CHECK_OK(opening);
        CHECK(atexit(close_context) == 0);
    }
    return context;
}

static void close_other_context(void *other) {
    wf_context_close(other);
}

wf_context *open_context(const char *device) {
    wf_context *other = NULL;
    CHECK_OK(wf_context_open(device, &other));
    test_defer(close_other_context, other);
    return other;
}

/* Else the tests that need no context would pass for a card that is not there. */
static void skip_without_card(void) {
    if (test_device_is("cuda"))
        test_context();
}

__attribute__((constructor)) static void install(void) {
    test_before_each(skip_without_card);
}

static void free_scope(void *unused) {
    (void)unused;
    wf_scope_free(scope);
    scope = NULL;
}

wf_scope *test_scope(void) {
    if (!scope) {
        scope = wf_scope_new();
        CHECK(scope != NULL);
        test_defer(free_scope, NULL);
    }
    return scope;
}

static void restore_setting(void *saved) {
    static const char *const variables[] = {"WARPFOLD_DEVICE",    "WARPFOLD_THREADS",    "WARPFOLD_CC",
                                            "WARPFOLD_CACHE_DIR", "WARPFOLD_CACHE_SIZE", "WARPFOLD_DEBUG",
                                            "WARPFOLD_DUMP_DIR"};
    wf_setting setting = *(wf_setting *)saved;
    CHECK_OK(wf_set(setting, getenv(variables[setting])));
}

void test_set(wf_setting setting, const char *value) {
    CHECK_OK(wf_set(setting, value));
    wf_setting *saved = test_alloc(sizeof *saved);
    *saved = setting;
    test_defer(restore_setting, saved);
}
