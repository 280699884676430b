#include "driver.h"

#include <stdlib.h>

typedef struct record {
    void *object;
    standin_kind kind;
    unsigned long long id;
    struct record *older;
} record;

static record *newest;
static unsigned long long latest_id;

void *must_allocate(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (!memory)
        abort();
    return memory;
}

void *object_adopt(standin_kind kind, void *object) {
    record *added = must_allocate(sizeof *added);
    *added = (record){object, kind, ++latest_id, newest};
    newest = added;
    return object;
}

void *object_new(standin_kind kind, size_t bytes) {
    return object_adopt(kind, must_allocate(bytes));
}

/* The link that leads to the object's record, or that ends the list. */
static record **find(const void *object) {
    record **link = &newest;
    while (*link && (*link)->object != object)
        link = &(*link)->older;
    return link;
}

void object_free(void *object) {
    record **link = find(object), *found = *link;
    if (!found)
        return;
    *link = found->older;
    free(found);
    free(object);
}

bool object_is(standin_kind kind, const void *object) {
    const record *found = *find(object);
    return found && found->kind == kind;
}

unsigned long long object_id(const void *object) {
    const record *found = *find(object);
    return found ? found->id : 0;
}

void *object_after(standin_kind kind, const void *previous) {
    const record *last = previous ? *find(previous) : NULL;
    for (const record *each = last ? last->older : newest; each; each = each->older)
        if (each->kind == kind)
            return each->object;
    return NULL;
}

int object_count(standin_kind kind) {
    int count = 0;
    for (const record *each = newest; each; each = each->older)
        count += each->kind == kind;
    return count;
}
