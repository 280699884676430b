/* Compositions of iterators drawn at random, which stand in for plain arrays. */
#pragma once
#include "random_types.h"

/* Reads as `items`. */
const wf_iter *random_source(const model *m, const void *items, int64_t length);

/* An output, and what the memory under it must come to hold. */
typedef struct sink {
    const wf_iter *iter;
    const model *m;
    const array *memory;
    const char *expected;
} sink;

/* Expects `items` at the places where `written` is true, and nothing at the others. */
sink sparse_sink(const model *m, const void *items, const bool *written, int64_t length);
/* Expects `count` items, and has room for a few more. */
sink random_sink(const model *m, const void *items, int64_t count);

#define CHECK_SINK(s) check_sink(HERE, #s, s)
void check_sink(test_place place, const char *what, sink s);
