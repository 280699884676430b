#include "fixture.h"

#include <string.h>

enum { GUARD_BYTES = 256, GUARD = 0x5c };

typedef struct guarded_buffer {
    char *allocation, *data;
    size_t bytes;
} guarded_buffer;

static void start_copy(void *to, const void *from, size_t bytes) {
    CHECK_OK(wf_copy(test_context(), to, from, bytes, NULL));
}

static void copy_and_wait(void *to, const void *from, size_t bytes) {
    start_copy(to, from, bytes);
    CHECK_OK(wf_wait(test_context(), NULL));
}

void upload(void *device, const void *host, size_t bytes) {
    copy_and_wait(device, host, bytes);
}

void download_to(void *host, const void *device, size_t bytes) {
    copy_and_wait(host, device, bytes);
}

void *download(const void *device, size_t bytes) {
    void *host = test_alloc(bytes);
    download_to(host, device, bytes);
    return host;
}

static void check_guards_and_free(void *argument) {
    guarded_buffer *buffer = argument;
    unsigned char guards[2 * GUARD_BYTES];
    start_copy(guards, buffer->data - GUARD_BYTES, GUARD_BYTES);
    download_to(guards + GUARD_BYTES, buffer->data + buffer->bytes, GUARD_BYTES);
    wf_free(test_context(), buffer->allocation);
    for (int i = 0; i < 2 * GUARD_BYTES; i++)
        if (guards[i] != GUARD)
            FAIL("byte %ld of a buffer of %zu bytes was written",
                 i - GUARD_BYTES + (i < GUARD_BYTES ? 0 : (long)buffer->bytes), buffer->bytes);
}

static char *between_guards(size_t bytes, size_t offset) {
    guarded_buffer *buffer = test_alloc(sizeof *buffer);
    void *allocation = NULL;
    CHECK_OK(wf_alloc(test_context(), GUARD_BYTES + offset + bytes + GUARD_BYTES, &allocation));
    *buffer = (guarded_buffer){allocation, (char *)allocation + GUARD_BYTES + offset, bytes};
    const char *guard = memset(test_alloc(GUARD_BYTES), GUARD, GUARD_BYTES);
    start_copy(buffer->data - GUARD_BYTES, guard, GUARD_BYTES);
    start_copy(buffer->data + bytes, guard, GUARD_BYTES);
    test_defer(check_guards_and_free, buffer);
    return buffer->data;
}

void *device_buffer_at(size_t bytes, size_t offset) {
    char *data = between_guards(bytes, offset);
    int mark = test_mark();
    upload(data, memset(test_alloc(bytes), POISON, bytes), bytes);
    test_unwind(mark);
    return data;
}

void *device_buffer(size_t bytes) {
    return device_buffer_at(bytes, 0);
}

void *device_copy(const void *host, size_t bytes) {
    char *data = between_guards(bytes, 0);
    upload(data, host, bytes);
    return data;
}
