#include "folds.h"

#include <stdalign.h>

TEST(primitives_have_the_layout_of_c) {
    static const size_t layouts[][2] = {{1, 1}, {1, 1},   {2, 2}, {4, 4}, {8, 8}, {16, 16}, {1, 1}, {2, 2}, {4, 4},
                                        {8, 8}, {16, 16}, {2, 2}, {2, 2}, {4, 4}, {8, 8},   {8, 4}, {16, 8}};
    for (wf_kind kind = WF_KIND_BOOL; kind <= WF_KIND_C128; kind++) {
        CHECK_INT(wf_type_kind(wf_primitive(kind)), kind);
        CHECK_INT(wf_type_size(wf_primitive(kind)), layouts[kind][0]);
        CHECK_INT(wf_type_alignment(wf_primitive(kind)), layouts[kind][1]);
    }
    CHECK_INT(wf_type_kind(wf_pointer(test_scope(), NULL)), WF_KIND_POINTER);
    CHECK_INT(wf_type_size(wf_pointer(test_scope(), WF_U8)), sizeof(void *));
}

typedef struct point {
    int8_t tag;
    float at[3];
} point;

typedef struct shape {
    uint8_t flags[3];
    point corners[2];
    wf_i128 id;
    const int16_t *weights;
    bool last;
} shape;

static const wf_type *shape_type(void) {
    const wf_type *point_type = STRUCT("point", {"tag", WF_I8, 0}, {"at", WF_F32, 3});
    return STRUCT("shape", {"flags", WF_U8, 3}, {"corners", point_type, 2}, {"id", WF_I128, 0},
                  {"weights", wf_pointer(test_scope(), WF_I16), 0}, {"last", WF_BOOL, 0});
}

TEST(structs_have_the_layout_of_c) {
    const wf_type *type = shape_type();
    const int64_t offsets[] = {-1,
                               offsetof(shape, flags),
                               offsetof(shape, corners),
                               offsetof(shape, id),
                               offsetof(shape, weights),
                               offsetof(shape, last),
                               -1};
    CHECK_INT(wf_type_kind(type), WF_KIND_STRUCT);
    CHECK_INT(wf_type_size(type), sizeof(shape));
    CHECK_INT(wf_type_alignment(type), alignof(shape));
    for (int i = 0; i < COUNT_OF(offsets); i++)
        CHECK_INT(wf_type_field_offset(type, i - 1), offsets[i]);
    CHECK_INT(wf_type_size(wf_aligned(test_scope(), type, 64)), 128);
    CHECK_INT(wf_type_alignment(wf_aligned(test_scope(), type, 64)), 64);
}

TEST(operators_see_nested_structs_arrays_and_pointers) {
    const int64_t count = 777;
    const array *weights = random_input(WF_I16, count), *out = output(WF_I64, count);
    shape *shapes = test_alloc(count * sizeof *shapes);
    for (int i = 0; i < count; i++)
        shapes[i] = (shape){{0, 0, i % 200},
                            {{0, {0}}, {-5, {0, 0, (float)i}}},
                            (wf_i128)i << 70,
                            (const int16_t *)weights->data + i,
                            i % 2};
    const wf_op *measure =
        wf_unary(test_scope(), WF_I64, "measure", shape_type(), SOURCE(int64_t measure(shape x) {
                     point far = x.corners[1];
                     return x.flags[2] + far.tag * (int64_t)far.at[2] + (int64_t)(x.id >> 60) + *x.weights + x.last;
                 }));
    RUN(TRANSFORM(.in = input(shape_type(), shapes, count)->iter, .out = out->iter, .op = measure));
    for (int64_t i = 0; i < count; i++)
        CHECK_INT(ITEMS(int64_t, out)[i], i % 200 - 5 * i + 1024 * i + ITEMS(int16_t, weights)[i] + i % 2);
}

TEST(a_struct_with_padding_accumulates) {
    typedef struct {
        uint8_t count;
        double sum;
    } tally;
    const wf_type *type = STRUCT("tally", {"count", WF_U8, 0}, {"sum", WF_F64, 0});
    const wf_op *add = wf_binary(test_scope(), type, "add",
                                 "tally add(tally a, tally b) { a.count += b.count; a.sum += b.sum; return a; }");
    tally *items = random_bytes(MANY * sizeof *items), *sums = test_alloc(MANY * sizeof *sums), sum = {0, 0};
    for (int64_t i = 0; i < MANY; i++) {
        sum.count += items[i].count = 1 + i % 2;
        sum.sum += items[i].sum = i % 2 ? 0.25 : 0.5;
        sums[i] = sum;
    }
    array *x = input(type, items, MANY), *total = output(type, 1), *running = output(type, MANY);
    total->padding_start = running->padding_start = 1;
    total->padding_end = running->padding_end = offsetof(tally, sum);
    RUN(REDUCE(.in = slice(x, 0, 2), .out = total->iter, .op = add));
    CHECK_HOLDS(total, VALUES(tally, {3, 0.75}));
    RUN(INCLUSIVE_SCAN(.in = x->iter, .out = running->iter, .op = add));
    CHECK_HOLDS(running, sums, MANY);
}

/* The operator also checks the addresses of its own copies, the state's included. */
TEST(over_aligned_structs) {
    wf_scope *s = test_scope();
    const int64_t count = 2001;
    const wf_type *type = wf_aligned(s, STRUCT("line", {"sum", WF_U64, 0}), WF_MAX_ALIGNMENT);
    uint64_t(*items)[16] = random_bytes(count * sizeof *items), (*sums)[16] = test_alloc((count + 1) * sizeof *sums);
    const wf_op *add = wf_binary(s, type, "add", SOURCE(line add(const line *zero, line a, line b) {
                                     volatile uintptr_t addresses = (uintptr_t)zero | (uintptr_t)&a | (uintptr_t)&b;
                                     a.sum += b.sum + zero->sum + addresses % 128 + (sizeof(line) - 128);
                                     return a;
                                 }));
    add = wf_with_state(s, add, type, sums[0]);
    sums[0][0] = 5;
    for (int64_t i = 0; i < count; i++)
        sums[i + 1][0] = sums[i][0] + items[i][0];
    array *x = input(type, items, count), *total = output(type, 1), *running = output(type, count);
    total->padding_start = running->padding_start = sizeof(uint64_t);
    total->padding_end = running->padding_end = sizeof *items;
    RUN(REDUCE(.in = x->iter, .out = total->iter, .op = add, .init = wf_constant(s, type, sums[0])));
    CHECK_HOLDS(total, sums[count], 1);
    RUN(EXCLUSIVE_SCAN(.in = x->iter, .out = running->iter, .op = add, .init = wf_constant(s, type, sums[0])));
    CHECK_HOLDS(running, sums, count);
}

TEST(structs_convert_field_by_field_by_position) {
    const wf_type *from = STRUCT("from", {"a", WF_F64, 2}, {"b", STRUCT("inner", {"x", WF_I64, 0}), 2});
    const wf_type *to = STRUCT("to", {"b", WF_I16, 2}, {"a", STRUCT("other", {"y", WF_F32, 0}), 2});
    struct from {
        double a[2];
        int64_t b[2];
    };
    struct to {
        int16_t b[2];
        float a[2];
    };
    const array *out = output(to, 1);
    RUN(TRANSFORM(.in = input(from, VALUES(struct from, {{-1.5, 1e9}, {3, -4}}))->iter, .out = out->iter));
    CHECK_HOLDS(out, VALUES(struct to, {{-1, INT16_MAX}, {3, -4}}));
}

TEST(the_order_of_fields_is_part_of_a_type) {
    const wf_field weight = {"w", WF_F32, 0}, number = {"n", WF_I32, 0};
    const char *source = "pair add(pair a, pair b) { a.w += b.w; a.n += b.n; return a; }";
    const wf_iter *w = input(WF_F32, VALUES(float, 1.5F, 2.5F))->iter, *n = input(WF_I32, VALUES(int32_t, 2, 3))->iter;
    const wf_type *first = STRUCT("pair", weight, number), *second = STRUCT("pair", number, weight);
    const array *a = output(first, 1), *b = output(second, 1);
    RUN(REDUCE(.in = ZIP(w, n), .out = a->iter, .op = wf_binary(test_scope(), first, "add", source)));
    RUN(REDUCE(.in = ZIP(n, w), .out = b->iter, .op = wf_binary(test_scope(), second, "add", source)));
    CHECK(ITEMS(float, a)[0] == 4 && ITEMS(int32_t, a)[1] == 5);
    CHECK(ITEMS(int32_t, b)[0] == 5 && ITEMS(float, b)[1] == 4);
}

TEST(two_structs_with_one_name_share_a_kernel) {
    wf_scope *s = test_scope();
    const wf_type *narrow = STRUCT("box", {"value", WF_I8, 0}), *wide = STRUCT("box", {"value", WF_F64, 0});
    const char *source = "double open(box b) { return b.value * (int)sizeof(box); }";
    const array *both =
        collect(ZIP(wf_map(s, input(narrow, VALUES(int8_t, -3))->iter, wf_unary(s, WF_F64, "open", narrow, source)),
                    wf_map(s, input(wide, VALUES(double, 0.5))->iter, wf_unary(s, WF_F64, "open", wide, source))));
    CHECK_HOLDS(both, ((double[]){-3, 4}), 1);
}

/* Compilers, CUDA and the library itself know these names as macros or types. */
TEST(structs_and_fields_may_have_names_in_use_elsewhere) {
    const wf_type *inner = STRUCT("dim3", {"linux", WF_I32, 0}, {"unix", WF_I32, 0});
    const wf_type *outer =
        STRUCT("float2", {"dim3", inner, 0}, {"sqrt", WF_I32, 0}, {"isnan", WF_I32, 0}, {"threadIdx", WF_I32, 0});
    const wf_op *add =
        wf_unary(test_scope(), WF_I32, "add", outer,
                 "int add(float2 x) { dim3 d = x.dim3; return d.linux + d.unix + x.sqrt + x.isnan + x.threadIdx; }");
    CHECK_HOLDS(collect(wf_map(test_scope(), input(outer, (int32_t[]){1, 2, 4, 8, 16}, 1)->iter, add)),
                VALUES(int32_t, 31));
}

TEST(pointers_reach_structs_and_untyped_memory) {
    wf_scope *s = test_scope();
    const wf_type *cell = STRUCT("cell", {"value", WF_I32, 0});
    const wf_type *links = STRUCT("links", {"typed", wf_pointer(s, cell), 0}, {"untyped", wf_pointer(s, NULL), 0});
    const array *cells = input(cell, VALUES(int32_t, 30, 4));
    const wf_op *follow =
        wf_unary(s, WF_I32, "follow", links,
                 SOURCE(int32_t follow(links x) { return x.typed->value + ((const cell *)x.untyped)[1].value; }));
    CHECK_HOLDS(collect(wf_map(s, input(links, (char *[]){cells->data, cells->data}, 1)->iter, follow)),
                VALUES(int32_t, 34));
}

static void check_wide_transform(int bytes) {
    const int64_t count = 67;
    const wf_type *page = STRUCT("page", {"words", WF_U32, bytes / 4});
    const wf_op *swap_ends = wf_unary(test_scope(), page, "swap_ends", page, SOURCE(page swap_ends(page p) {
                                          uint32_t first = p.words[0];
                                          p.words[0] = p.words[sizeof p / 4 - 1];
                                          p.words[sizeof p / 4 - 1] = first;
                                          return p;
                                      }));
    const array *x = random_input(page, count), *out = output(page, count);
    char *expected = memcpy(test_alloc(count * bytes), x->host, count * bytes);
    for (int64_t first = 0, last = bytes - 4; first < count * bytes; first += bytes, last += bytes) {
        memcpy(expected + first, x->host + last, 4);
        memcpy(expected + last, x->host + first, 4);
    }
    RUN(TRANSFORM(.in = x->iter, .out = out->iter, .op = swap_ends));
    CHECK_HOLDS(out, expected, count);
}

TEST(transform_takes_1_kib_items) {
    check_wide_transform(1024);
}

TEST(transform_takes_the_widest_item) {
    check_wide_transform(WF_MAX_ITEM_BYTES);
}

TEST(fill_takes_the_widest_item) {
    const wf_type *page = STRUCT("page", {"bytes", WF_U8, WF_MAX_ITEM_BYTES});
    const array *value = random_input(page, 1), *out = output(page, 5);
    RUN(FILL(.out = out->iter, .value = value->iter));
    for (int i = 0; i < out->length; i++)
        CHECK_ITEMS(out->host + i * out->item_bytes, value->host, 1, out->item_bytes);
}

TEST(a_narrow_accumulator_reads_wide_items) {
    const int64_t count = 41, words = 4096;
    fold f = sum_fold(WF_U64);
    const wf_type *page = STRUCT("page", {"words", WF_U64, words});
    const wf_op *last = wf_unary(test_scope(), WF_U64, "last", page, "uint64_t last(page p) { return p.words[4095]; }");
    const array *x = random_input(page, count);
    uint64_t *items = test_alloc(count * sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = ITEMS(uint64_t, x)[(i + 1) * words - 1];
    check_reduce_and_scans(&f, wf_map(test_scope(), x->iter, last), items, count, NULL);
}

TEST(a_wide_struct_takes_an_initialiser) {
    enum { WORDS = WF_MAX_STATE_BYTES / 4 };
    const wf_type *row = STRUCT("row", {"key", WF_I32, 0}, {"rest", WF_I32, WORDS});
    int32_t *items = test_alloc(2 * wf_type_size(row));
    items[0] = 6;
    items[1 + WORDS] = 8;
    const char *source = "bool above(row x) { const row bar = {3, {4}}; return x.key > bar.key + bar.rest[0]; }";
    const array *index = output(WF_I64, 1);
    RUN_ONCE((&(wf_find_args){WF_FIND, .in = input(row, items, 2)->iter, .out_index = index->iter,
                              .cond = wf_unary(test_scope(), WF_BOOL, "above", row, source)}));
    CHECK_HOLDS(index, VALUES(int64_t, 1));
}
