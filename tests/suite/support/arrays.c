#include "suite.h"

#include <malloc.h>

static array *newest;

/* Otherwise each large array is mapped afresh, and its page faults take a third of the suite's time. */
__attribute__((constructor)) static void keep_freed_memory(void) {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT32_MAX);
}

array *newest_output(void) {
    return newest;
}

static void clear_padding(const array *layout, char *items, int64_t count) {
    for (int64_t i = 0; layout->padding_end && i < count; i++)
        memset(items + i * layout->item_bytes + layout->padding_start, POISON,
               layout->padding_end - layout->padding_start);
}

void fetch(const array *source, char *host) {
    download_to(host, source->data, source->length * source->item_bytes);
    clear_padding(source, host, source->length);
}

static array *new_array(const wf_type *type, const void *items, int fill, int64_t length) {
    CHECK_OK(wf_check(type));
    array *made = test_alloc(sizeof *made);
    *made = (array){.type = type, .length = length, .item_bytes = wf_type_size(type)};
    size_t bytes = length * made->item_bytes;
    made->host = test_alloc(bytes);
    if (items)
        memcpy(made->host, items, bytes);
    else
        memset(made->host, fill, bytes);
    made->data = device_copy(made->host, bytes);
    made->iter = slice(made, 0, length);
    return made;
}

static void check_unchanged(void *argument) {
    const array *in = argument;
    const void *input_after_the_test = download(in->data, in->length * in->item_bytes);
    CHECK_ITEMS(input_after_the_test, in->host, in->length, in->item_bytes);
}

array *input(const wf_type *type, const void *items, int64_t length) {
    array *made = new_array(type, items, 0, length);
    test_defer(check_unchanged, made);
    return made;
}

array *random_input(const wf_type *type, int64_t length) {
    return input(type, random_bytes(length * wf_type_size(type)), length);
}

static void forget_output(void *argument) {
    newest = ((array *)argument)->older;
}

static array *track_output(array *made) {
    made->older = newest;
    newest = made;
    test_defer(forget_output, made);
    return made;
}

array *output(const wf_type *type, int64_t length) {
    return track_output(new_array(type, NULL, POISON, length));
}

array *updated(const wf_type *type, const void *items, int64_t length) {
    return track_output(new_array(type, items, 0, length));
}

void overwrite(array *target, const void *items, int64_t count) {
    memcpy(target->host, items, count * target->item_bytes);
    upload(target->data, items, count * target->item_bytes);
}

const wf_iter *slice(const array *whole, int64_t first, int64_t length) {
    return wf_array(test_scope(), whole->data + first * whole->item_bytes, whole->type, length);
}

void check_holds(test_place place, const char *what, const array *target, const void *items, int64_t count) {
    int mark = test_mark();
    size_t bytes = count * target->item_bytes;
    test_check_int(place, "whether the expected items fit", count <= target->length, true);
    if (target->padding_end) {
        char *copy = memcpy(test_alloc(bytes), items, bytes);
        clear_padding(target, copy, count);
        items = copy;
    }
    test_check_items(place, what, target->host, items, count, target->item_bytes);
    for (size_t at = bytes; at < target->length * target->item_bytes; at++)
        if ((unsigned char)target->host[at] != POISON)
            test_fail(place, "item %zu of %s was written, past the first %ld", at / target->item_bytes, what, count);
    test_unwind(mark);
}

void free_on_device(void *memory) {
    wf_free(test_context(), memory);
}

char *gigabytes(size_t bytes) {
    if (!test_device_is("cuda"))
        test_skip("needs %.1f GB, which is asked only of a real card", 1e-9 * (double)bytes);
    void *memory = NULL;
    if (wf_alloc(test_context(), bytes, &memory) == WF_ERROR_MEMORY)
        test_skip("%s", wf_last_error());
    CHECK(memory != NULL);
    test_defer(free_on_device, memory);
    return memory;
}
