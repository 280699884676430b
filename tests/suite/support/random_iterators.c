/* Each layer works out what the layer under it must read or be given, down to an array. */
#include "random_iterators.h"

enum { MAX_DEPTH = 5 };

static int random_depth(void) {
    return (int)(random_below(2) ? random_below(2) : random_below(MAX_DEPTH + 1));
}

static char *copy_of(const model *m, const void *items, int64_t count) {
    return memcpy(test_alloc(count * m->bytes), items, count * m->bytes);
}

/* ---- Views of memory ---- */

static const wf_iter *zip_of_fields(const model *m, const char *first, int64_t length, int64_t stride) {
    const wf_iter *members[MAX_FIELDS];
    for (int i = 0; i < m->field_count; i++) {
        if (m->fields[i].length)
            return NULL;
        members[i] = wf_strided(test_scope(), first + wf_type_field_offset(m->type, i), m->fields[i].type, length,
                                stride * (int64_t)m->bytes);
    }
    return m->field_count ? wf_zip(test_scope(), members, m->field_count) : NULL;
}

static const wf_iter *custom_view(const model *m, const char *first, int64_t length) {
    wf_scope *s = test_scope();
    const char *text = test_format("typedef %s item;\n"
                                   "void advance(item **at, int64_t n) { *at += n; }\n"
                                   "item get(item *const *at) { return **at; }\n"
                                   "void put(item *const *at, item x) { **at = x; }",
                                   m->name);
    return wf_take(s,
                   wf_custom(s, wf_pointer(s, m->type), (const void *)&first,
                             wf_unary(s, NULL, "advance", WF_I64, text), wf_function(s, m->type, "get", NULL, 0, text),
                             wf_unary(s, NULL, "put", m->type, text)),
                   length);
}

/* With `columns`, it is the start of a matrix, whose rows are `row_stride` apart. */
typedef struct view {
    int64_t first, stride, cells, columns, row_stride;
} view;

static int64_t cell_of(view v, int64_t i) {
    return v.first + (v.columns ? i / v.columns * v.row_stride + i % v.columns * v.stride : i * v.stride);
}

/* Transposed, or with a gap after each row. */
static view random_matrix(int64_t length) {
    const int64_t columns = 1 + random_below(40), rows = length / columns + 1, before = random_below(4);
    if (random_below(2))
        return (view){before, rows, before + rows * columns, columns, 1};
    return (view){before, 1, before + rows * (columns + 1), columns, columns + 1};
}

static view random_view(int64_t length) {
    static const int64_t strides[] = {1, 1, 1, 1, 2, 3, -1, -2};
    if (!random_below(6))
        return random_matrix(length);
    const int64_t stride = strides[random_below(COUNT_OF(strides))], before = random_below(2) * random_below(4);
    const int64_t span = length * (stride < 0 ? -stride : stride);
    return (view){.first = before + (stride < 0 ? span : 0), .stride = stride, .cells = before + span + 1};
}

static const wf_iter *viewed(const model *m, const array *memory, view v, int64_t length, bool reading) {
    wf_scope *s = test_scope();
    const char *first = memory->data + v.first * m->bytes;
    if (v.columns) {
        const int64_t shape[] = {length / v.columns + 1, v.columns};
        const int64_t strides[] = {v.row_stride * (int64_t)m->bytes, v.stride * (int64_t)m->bytes};
        return wf_take(s, wf_nd_array(s, first, m->type, 2, shape, strides), length);
    }
    const int64_t choice = random_below(6);
    const wf_iter *zip = choice == 0 ? zip_of_fields(m, first, length, v.stride) : NULL;
    if (zip)
        return reading ? wf_map(s, zip, shifter(m, 0)) : zip;
    if (choice == 1 && v.stride == 1)
        return custom_view(m, first, length);
    const wf_iter *plain = wf_strided(s, first, m->type, length, v.stride * (int64_t)m->bytes);
    return reading && choice == 2 ? wf_cache_modified(s, plain, (wf_cache_hint)random_below(4)) : plain;
}

/* Where each of the `length` items of a layer lies in the `inner_length` of the layer under it. */
typedef struct layer {
    enum { OFFSET, REVERSE, PERMUTATION, MAP, DIFFERENCE } kind;
    int64_t *places, length, inner_length, before;
    uint32_t step;
} layer;

static layer random_layer(int kinds, int64_t length) {
    layer l = {random_below(kinds), test_alloc(length * sizeof(int64_t)), length, .inner_length = length};
    if (l.kind == OFFSET) {
        l.before = random_below(20);
        l.inner_length += l.before + random_below(20);
    }
    l.step = l.kind == MAP ? random_bits() : 0;
    for (int64_t i = 0; i < length; i++) {
        const int64_t other = l.kind == PERMUTATION ? random_below(i + 1) : i;
        l.places[i] = l.places[other];
        l.places[other] = l.kind == REVERSE ? length - 1 - i : l.before + i;
    }
    return l;
}

static const wf_iter *source_of(const model *m, const char *items, int64_t length, int depth);

static const wf_iter *indices_of(layer l, int depth) {
    const model *m = integer_model(random_below(2) ? WF_KIND_I32 : WF_KIND_I64);
    char *indices = test_alloc(l.length * m->bytes);
    for (int64_t i = 0; i < l.length; i++)
        set_leaf(m->leaves, indices + i * m->bytes, l.places[i]);
    return source_of(m, indices, l.length, depth / 2);
}

static const wf_iter *moved(layer l, const wf_iter *inner, int depth) {
    wf_scope *s = test_scope();
    if (l.kind == OFFSET)
        return wf_take(s, wf_offset(s, inner, l.before), l.length);
    return l.kind == REVERSE ? wf_reverse(s, inner) : wf_permutation(s, inner, indices_of(l, depth));
}

/* ---- Sources ---- */

/* One whose items are not chosen. They go to `items`. */
static const wf_iter *free_source(const model *m, char *items, int64_t length, int depth) {
    wf_scope *s = test_scope();
    const int64_t choice = random_below(m->field_count ? 3 : 4), skipped = random_below(9) - 4;
    if (choice == 0)
        return source_of(m, memcpy(items, items_of(m, length), length * m->bytes), length, depth);
    const char *start = items_of(m, 1), *step = random_bytes(m->bytes);
    for (int64_t i = 0; i < length; i++) {
        char *item = memcpy(items + i * m->bytes, start, m->bytes);
        if (choice == 3)
            set_leaf(m->leaves, item, leaf_value(m->leaves, start) + (i + skipped) * leaf_value(m->leaves, step));
    }
    if (choice == 1)
        return wf_strided(s, input(m->type, start, 1)->data, m->type, length, 0);
    return wf_offset(s, choice == 2 ? wf_constant(s, m->type, start) : wf_counting(s, m->type, start, step), skipped);
}

static const wf_iter *array_source(const model *m, const char *items, int64_t length) {
    const view v = random_view(length);
    char *cells = random_bytes(v.cells * m->bytes);
    for (int64_t i = 0; i < length; i++)
        memcpy(cells + cell_of(v, i) * m->bytes, items + i * m->bytes, m->bytes);
    return viewed(m, input(m->type, cells, v.cells), v, length, true);
}

static const wf_iter *difference_source(const model *m, const char *items, int64_t length, int depth) {
    char *others = test_alloc(length * m->bytes), *sums = copy_of(m, items, length);
    const wf_iter *other = free_source(m, others, length, depth);
    for (int64_t i = 0; i < length; i++)
        add_item(m, sums + i * m->bytes, others + i * m->bytes, 1);
    const wf_iter *sum = source_of(m, sums, length, depth);
    return wf_map(test_scope(), ZIP(sum, other), subtracter(m));
}

static const wf_iter *source_of(const model *m, const char *items, int64_t length, int depth) {
    if (depth == 0)
        return array_source(m, items, length);
    const layer l = random_layer(DIFFERENCE + 1, length);
    if (l.kind == DIFFERENCE)
        return difference_source(m, items, length, depth - 1);
    char *inner_items = random_bytes(l.inner_length * m->bytes);
    for (int64_t i = 0; i < length; i++)
        shift_item(m, memcpy(inner_items + l.places[i] * m->bytes, items + i * m->bytes, m->bytes), -(int64_t)l.step);
    const wf_iter *inner = source_of(m, inner_items, l.inner_length, depth - 1);
    return l.kind == MAP ? wf_map(test_scope(), inner, shifter(m, l.step)) : moved(l, inner, depth);
}

const wf_iter *random_source(const model *m, const void *items, int64_t length) {
    return source_of(m, items, length, random_depth());
}

/* ---- Sinks ---- */

static sink array_sink(const model *m, const char *items, const bool *written, int64_t length) {
    const view v = random_view(length);
    const array *memory = output(m->type, v.cells);
    char *expected = copy_of(m, memory->host, v.cells);
    for (int64_t i = 0; i < length; i++)
        if (written[i])
            memcpy(expected + cell_of(v, i) * m->bytes, items + i * m->bytes, m->bytes);
    return (sink){viewed(m, memory, v, length, false), m, memory, expected};
}

static sink sink_of(const model *m, const char *items, const bool *written, int64_t length, int depth) {
    if (depth == 0)
        return array_sink(m, items, written, length);
    const layer l = random_layer(MAP + 1, length);
    char *inner_items = test_alloc(l.inner_length * m->bytes);
    bool *inner_written = test_alloc(l.inner_length);
    for (int64_t i = 0; i < length; i++) {
        inner_written[l.places[i]] = written[i];
        if (written[i])
            shift_item(m, memcpy(inner_items + l.places[i] * m->bytes, items + i * m->bytes, m->bytes), l.step);
    }
    sink made = sink_of(m, inner_items, inner_written, l.inner_length, depth - 1);
    made.iter = l.kind == MAP ? wf_output_map(test_scope(), made.iter, shifter(m, l.step)) : moved(l, made.iter, depth);
    return made;
}

sink sparse_sink(const model *m, const void *items, const bool *written, int64_t length) {
    return sink_of(m, items, written, length, random_depth());
}

sink random_sink(const model *m, const void *items, int64_t count) {
    const int64_t length = count + random_below(3);
    return sparse_sink(m, items, memset(test_alloc(length), true, count), length);
}

void check_sink(test_place place, const char *what, sink s) {
    const int64_t cells = s.memory->length;
    test_check_items(place, what, without_padding(s.m, s.memory->host, cells), without_padding(s.m, s.expected, cells),
                     cells, s.m->bytes);
}
