/* What the manual's fragments take for granted, and the means to check what they leave. */
#include <warpfold.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_UNAVAILABLE = 77 };

static wf_context *context;
static wf_scope *s;

static inline void require(int holds, const char *otherwise) {
    if (!holds) {
        fprintf(stderr, "%s\n", otherwise);
        exit(EXIT_FAILURE);
    }
}

static inline void check(wf_status status) {
    require(status == WF_OK, wf_last_error());
}

static inline void begin(void) {
    check(wf_context_open("auto", &context));
    s = wf_scope_new();
}

static inline void *on_device(const void *host, size_t bytes) {
    void *memory;
    check(wf_alloc(context, bytes, &memory));
    check(wf_copy(context, memory, host, bytes, NULL));
    check(wf_wait(context, NULL));
    return memory;
}

static inline void expect(const void *memory, const void *expected, size_t bytes, const char *otherwise) {
    void *found = malloc(bytes);
    check(wf_copy(context, found, memory, bytes, NULL));
    check(wf_wait(context, NULL));
    require(memcmp(found, expected, bytes) == 0, otherwise);
    free(found);
}

#define ON_DEVICE(type, ...) on_device((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define EXPECT(memory, type, ...) \
    expect(memory, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), #memory " is not " #__VA_ARGS__)
