#include "fixture.h"

#include <string.h>

enum { GUARD_BYTES = 256, GUARD = 0x5c };

typedef struct guarded_buffer {
    char *allocation, *data;
    size_t bytes;
} guarded_buffer;

static void copy_and_wait(void *to, const void *from, size_t bytes) {
    CHECK_OK(wf_copy(test_context(), to, from, bytes, NULL));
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
    download_to(guards, buffer->data - GUARD_BYTES, GUARD_BYTES);
    download_to(guards + GUARD_BYTES, buffer->data + buffer->bytes, GUARD_BYTES);
    wf_free(test_context(), buffer->allocation);
    for (int i = 0; i < 2 * GUARD_BYTES; i++)
        if (guards[i] != GUARD)
            FAIL("byte %ld of a buffer of %zu bytes was written",
                 i - GUARD_BYTES + (i < GUARD_BYTES ? 0 : (long)buffer->bytes), buffer->bytes);
}

static void *new_buffer(const void *contents, size_t bytes, size_t offset) {
    guarded_buffer *buffer = test_alloc(sizeof *buffer);
    size_t start = GUARD_BYTES + offset, total = start + bytes + GUARD_BYTES;
    void *allocation = NULL;
    CHECK_OK(wf_alloc(test_context(), total, &allocation));
    *buffer = (guarded_buffer){allocation, (char *)allocation + start, bytes};
    test_defer(check_guards_and_free, buffer);

    int mark = test_mark();
    char *image = memset(test_alloc(total), GUARD, total);
    if (contents)
        memcpy(image + start, contents, bytes);
    else
        memset(image + start, POISON, bytes);
    upload(allocation, image, total);
    test_unwind(mark);
    return buffer->data;
}

void *device_buffer_at(size_t bytes, size_t offset) {
    return new_buffer(NULL, bytes, offset);
}

void *device_buffer(size_t bytes) {
    return new_buffer(NULL, bytes, 0);
}

void *device_copy(const void *host, size_t bytes) {
    return new_buffer(host, bytes, 0);
}
