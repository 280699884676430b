/* Arrays of several axes, against the plain arithmetic of their indices. */
#include "marked_items.h"
#include "sorts.h"
#include "views.h"

#include <stdlib.h>

/* Item i of `iter` is at position `first + i * step` of the view under it. */
typedef struct frame {
    const wf_iter *iter;
    int64_t first, step, count;
} frame;

static frame random_frame(const wf_iter *whole) {
    wf_scope *s = test_scope();
    frame f = {whole, 0, 1, wf_iter_length(whole)};
    for (int64_t changes = random_below(5); changes; changes--) {
        const int64_t choice = random_below(3), n = random_below(f.count / 2 + 1);
        if (choice == 0)
            f = (frame){wf_offset(s, f.iter, n), f.first + n * f.step, f.step, f.count - n};
        else if (choice == 1)
            f = (frame){wf_take(s, f.iter, f.count - n), f.first, f.step, f.count - n};
        else
            f = (frame){wf_reverse(s, f.iter), f.first + (f.count - 1) * f.step, -f.step, f.count};
    }
    return f;
}

static int64_t cell_in(const view *v, frame f, int64_t i) {
    return cell_of(v, f.first + i * f.step);
}

static void check_read(const wf_plan *plan, const array *memory, const view *v, frame f) {
    uint32_t *expected = test_alloc(f.count * sizeof *expected);
    for (int64_t i = 0; i < f.count; i++)
        expected[i] = ITEMS(uint32_t, memory)[cell_in(v, f, i)];
    const array *out = output(WF_U32, f.count);
    CHECK_OK(wf_plan_run(plan, TRANSFORM(.in = f.iter, .out = out->iter)));
    fetch_outputs();
    CHECK_HOLDS(out, expected, f.count);
}

static const wf_plan *plan_for_reading(void) {
    return loaded_from(saved_from(plan_for(TRANSFORM(.in = seen(NULL, WF_U32, &(view){0}), .out = no_items(WF_U32)))));
}

/* The memory ends with the items, so a stray read meets a guard page. */
TEST(one_saved_plan_reads_every_layout) {
    const wf_plan *plan = plan_for_reading();
    for (int64_t round = 0; round < by_device(30, 300, 300); round++) {
        const int mark = test_mark();
        view v = random_view(16, true);
        const array *memory = random_input(WF_U32, fit(&v));
        check_read(plan, memory, &v, random_frame(seen(memory->data, WF_U32, &v)));
        test_unwind(mark);
    }
}

/* Matrices of up to a few hundred items a side, and so of many patches, between any two layouts. */
static view random_matrices(const int64_t *shape, bool broadcasts) {
    view v = random_view(16, broadcasts);
    const int inner = 1 + (int)random_below(3), middle = 1 + (inner + (int)random_below(2)) % 3;
    const int axes[] = {inner, middle, 6 - inner - middle};
    v.shape[0] = 1;
    for (int64_t i = 0, stride = random_below(4) ? 1 : 2; i < 3; i++) {
        const int k = axes[i];
        v.shape[k] = shape[k - 1];
        v.strides[k] = v.strides[k] > 0 ? stride : v.strides[k] < 0 ? -stride : 0;
        stride = stride * v.shape[k] + random_below(2);
    }
    return v;
}

static void check_copies(const wf_type *type) {
    const int64_t size = (int64_t)wf_type_size(type);
    for (int round = 0; round < 80; round++) {
        const int mark = test_mark();
        const int64_t shape[] = {1 + random_below(3), 1 + (random_below(400) >> random_below(2) * 6),
                                 1 + (random_below(400) >> random_below(2) * 6)};
        const int64_t reshaped[] = {shape[0], shape[2], shape[1]}; /* so that the rows of the two end apart */
        view from = random_matrices(shape, true), to = random_matrices(round % 2 ? shape : reshaped, false);
        const array *source = random_input(type, fit(&from));
        const int64_t cells = fit(&to);
        char *expected = random_bytes(cells * size);
        const array *target = updated(type, expected, cells);
        for (int64_t i = 0; i < count_of(&to); i++)
            memcpy(expected + cell_of(&to, i) * size, (const char *)source->host + cell_of(&from, i) * size, size);
        RUN_ONCE(TRANSFORM(.in = seen(source->data, type, &from), .out = seen(target->data, type, &to)));
        CHECK_HOLDS(target, expected, cells);
        test_unwind(mark);
    }
}

EXTRA_CASE(copies_of_1_byte, check_copies(WF_U8))
EXTRA_CASE(copies_of_2_bytes, check_copies(WF_U16))
EXTRA_CASE(copies_of_4_bytes, check_copies(WF_U32))
EXTRA_CASE(copies_of_8_bytes, check_copies(WF_U64))
EXTRA_CASE(copies_of_16_bytes, check_copies(WF_U128))

/* Division by a reciprocal is least exact at the highest positions. */
TEST(positions_around_31_bits_and_far_past_them) {
    const wf_plan *plan = plan_for_reading();
    const int64_t shapes[][RANK] = {{1 << 13, 1 << 9, 1 << 8, 2}, {2, 32767, 32769, 1},   {3, 32769, 21845, 1},
                                    {1, 65537, 65535, 1},         {7, 65537, 65539, 641}, {40009, 65537, 65521, 40013}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        const int mark = test_mark();
        view v = {.strides = {1, -3, 2, 1}};
        memcpy(v.shape, shapes[i], sizeof v.shape);
        const array *memory = random_input(WF_U32, fit(&v));
        const wf_iter *whole = seen(memory->data, WF_U32, &v);
        const int64_t count = count_of(&v), firsts[] = {count - 700, count - count / v.shape[0] / 2, count / 2 - 350};
        for (int k = 0; k < COUNT_OF(firsts); k++) {
            const wf_iter *part = wf_take(test_scope(), wf_offset(test_scope(), whole, firsts[k]), 700);
            check_read(plan, memory, &v, (frame){part, firsts[k], 1, 700});
            check_read(plan, memory, &v, (frame){wf_reverse(test_scope(), part), firsts[k] + 699, -1, 700});
        }
        test_unwind(mark);
    }
}

typedef const void *in_place_call(const wf_iter *items, uint32_t *expected, int64_t count);

static void check_in_place(in_place_call *call) {
    for (int64_t round = 0; round < by_device(4, 40, 40); round++) {
        const int mark = test_mark();
        view v = random_view(16, false);
        const int64_t cells = fit(&v);
        uint32_t *after = random_bytes(cells * sizeof *after);
        const array *memory = updated(WF_U32, after, cells);
        const frame f = random_frame(seen(memory->data, WF_U32, &v));
        uint32_t *items = test_alloc(f.count * sizeof *items);
        for (int64_t i = 0; i < f.count; i++)
            items[i] = after[cell_in(&v, f, i)];
        RUN_ONCE(call(f.iter, items, f.count));
        for (int64_t i = 0; i < f.count; i++)
            after[cell_in(&v, f, i)] = items[i];
        CHECK_HOLDS(memory, after, cells);
        test_unwind(mark);
    }
}

static const void *scan(const wf_iter *items, uint32_t *expected, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        expected[i] += expected[i - 1];
    wf_scan_args *args = test_alloc(sizeof *args);
    *args = *INCLUSIVE_SCAN(.in = items, .out = items, .op = PLUS);
    return args;
}

static const void *sort(const wf_iter *items, uint32_t *expected, int64_t count) {
    const order o = number_order(WF_KIND_U32);
    memcpy(expected, sorted_items(&o, expected, count), count * sizeof *expected);
    wf_sort_args *args = test_alloc(sizeof *args);
    *args = *SORT(.in = items, .out = items);
    return args;
}

CASE(scanned_in_place, check_in_place(scan))
CASE(sorted_in_place, check_in_place(sort))

TEST(the_rank_selects_the_kernel) {
    wf_scope *s = test_scope();
    const array *x = input(WF_U32, VALUES(uint32_t, 0, 1, 2, 3, 4, 5));
    const int64_t shape[] = {2, 3};
    CHECK(wf_iter_data(wf_nd_array(s, x->data, WF_U32, 1, shape, NULL)) == x->data);
    CHECK_INT(wf_iter_length(wf_nd_array(s, x->data, WF_U32, 0, NULL, NULL)), 1);
    const wf_iter *matrix = wf_nd_array(s, x->data, WF_U32, 2, shape, NULL);
    CHECK_FAILS(wf_plan_run(plan_for_reading(), TRANSFORM(.in = matrix, .out = output(WF_U32, 6)->iter)),
                WF_ERROR_ARGUMENT, "'in' differs");
    CHECK_HOLDS(collect(wf_cache_modified(s, matrix, WF_CACHE_STREAM)), x->host, 6);
    CHECK_HOLDS(collect(wf_take_counted(s, x->iter, wf_offset(s, matrix, 4))), x->host, 4);
}

/* ---- Overlaps ---- */

static view tangled_view(int64_t most_cells) {
    view v = {0};
    for (int k = 0; k < RANK; k++) {
        v.shape[k] = 1 + random_below(2) * random_below(4);
        v.strides[k] = (random_below(41) - 20) / (1 + random_below(2));
    }
    const int64_t room = most_cells - fit(&v);
    v.first += random_below(room < 40 ? room : 40);
    return v;
}

/* Every call is judged against a map of the u16s that it touches. */
TEST(overlaps_are_found_exactly) {
    enum { CELLS = 256 };
    const array *memory = updated(WF_U32, NULL, CELLS);
    int outcomes[3] = {0};
    for (int64_t round = 0; round < by_device(300, 20000, 3000); round++) {
        const int mark = test_mark();
        const view read = tangled_view(CELLS), written = tangled_view(CELLS);
        frame in = random_frame(seen(memory->data, WF_U16, &read));
        const frame out = random_frame(seen(memory->data, WF_U32, &written));
        in.count = in.count < out.count ? in.count : out.count;
        int writes[CELLS] = {0};
        bool repeats = false, shares = false;
        for (int64_t i = 0; i < count_of(&written); i++)
            repeats |= writes[cell_of(&written, i)]++ > 0;
        memset(writes, 0, sizeof writes);
        for (int64_t i = 0; i < in.count; i++)
            shares |= writes[cell_in(&written, out, i)]++ > 0;
        for (int64_t i = 0; i < in.count; i++)
            shares |= writes[cell_in(&read, in, i) / 2] > 0;
        const wf_status status =
            wf_transform(test_context(), TRANSFORM(.in = wf_take(test_scope(), in.iter, in.count), .out = out.iter));
        if (shares || !repeats) /* else the items that overlap are not both written, and either answer is right */
            CHECK_INT(status, shares ? WF_ERROR_ARGUMENT : WF_OK);
        outcomes[repeats ? 2 : shares]++;
        test_unwind(mark);
    }
    fetch_outputs();
    CHECK(outcomes[0] && outcomes[1] && outcomes[2]);
}

/* A search row by row would give up on these. */
TEST(long_interleaved_views_are_told_apart) {
    skip_on_standin();
    enum { ROWS = 250000, COLUMNS = 5 };
    const array *memory = updated(WF_U16, NULL, 3L * ROWS * COLUMNS);
    const view evens = {0, {1, 1, ROWS, 2}, {0, 0, 2L * COLUMNS, 2}};
    view odds = {1, {1, 1, ROWS, 2}, {0, 0, 3L * COLUMNS, 2}};
    RUN_ONCE(TRANSFORM(.in = seen(memory->data, WF_U16, &evens), .out = seen(memory->data, WF_U16, &odds)));
    odds.first++;
    CHECK_REFUSED(TRANSFORM(.in = seen(memory->data, WF_U16, &evens), .out = seen(memory->data, WF_U16, &odds)),
                  "'out' overlaps 'in'");
}

TEST(only_the_same_items_in_the_same_order_are_in_place) {
    wf_scope *s = test_scope();
    const array *x = updated(WF_U32, VALUES(uint32_t, 1, 2, 3, 4, 5, 6)), *kept = output(WF_I64, 1);
    const wf_iter *dense = seen(x->data, WF_U32, &(view){0, {1, 1, 2, 3}, {0, 0, 3, 1}});
    const wf_iter *transposed = seen(x->data, WF_U32, &(view){0, {1, 1, 3, 2}, {0, 0, 1, 3}});
    const wf_iter *broadcast = seen(x->data, WF_U32, &(view){0, {1, 1, 2, 3}, {0, 0, 0, 1}});
    const wf_iter *last_rows = seen(x->data, WF_U32, &(view){1, {2, 1, 2, 1}, {1, 0, 3, 0}});
    RUN(TRANSFORM(.in = dense, .out = x->iter));
    RUN(INCLUSIVE_SCAN(.in = wf_offset(s, transposed, 2), .out = last_rows, .op = PLUS));
    CHECK_HOLDS(x, VALUES(uint32_t, 1, 2, 10, 4, 7, 16));
    CHECK_REFUSED(TRANSFORM(.in = transposed, .out = dense), "'out' overlaps 'in'");
    CHECK_REFUSED(TRANSFORM(.in = wf_reverse(s, transposed), .out = transposed), "'out' overlaps 'in'");
    CHECK_CALL_REFUSED(SELECT(.in = broadcast, .out = wf_take(s, broadcast, 3), .out_count = kept->iter),
                       "overlaps 'in'");
    CHECK_REFUSED(TRANSFORM(.in = indices(6), .out = broadcast), "the items of 'out' overlap each other");
}

/* ---- Refusals ---- */

TEST(outputs_follow_the_rules_of_arrays) {
    const wf_iter *bytes = seen(output(WF_U8, 300)->data, WF_U8, &(view){0, {1, 1, 2, 150}, {0, 0, 1, 2}});
    const wf_iter *words = random_input(WF_U32, 300)->iter;
    CHECK_REFUSED(SORT(.in = words, .out = bytes), "cannot hold every u32");
    CHECK_CALL_REFUSED(ARG_SORT(.in = words, .out_index = bytes), "cannot hold 299");
    CHECK_REFUSED(TRANSFORM(.in = words, .out = wf_cache_modified(test_scope(), bytes, WF_CACHE_GLOBAL)),
                  "cannot be written");
}

TEST(faulty_descriptions) {
    wf_scope *s = test_scope();
    static const int32_t data[4];
    const int64_t two[] = {2, 2}, huge[] = {1L << 32, 1L << 32}, zeros[] = {0, 0};
    CHECK_FAULTY(wf_nd_array(s, data, WF_I32, -1, two, NULL), "'rank'");
    CHECK_FAULTY(wf_nd_array(s, data, WF_I32, WF_MAX_RANK + 1, two, NULL), "'rank'");
    CHECK_FAULTY(wf_nd_array(s, data, NULL, 2, two, NULL), "'type'");
    CHECK_FAULTY(wf_nd_array(s, data, WF_I32, 2, NULL, NULL), "'shape' is NULL");
    CHECK_FAULTY(wf_nd_array(s, data, WF_I32, 2, (int64_t[]){0, -1}, NULL), "negative");
    CHECK_FAULTY(wf_nd_array(s, NULL, WF_I32, 2, two, NULL), "'data' is NULL");
    CHECK_FAULTY(wf_nd_array(s, (const char *)data + 1, WF_I32, 2, two, NULL), "not aligned");
    CHECK_FAULTY(wf_nd_array(s, data, WF_I32, 2, two, (int64_t[]){8, 2}), "not aligned");
    CHECK_FAULTY(wf_nd_array(s, data, WF_I32, 2, huge, zeros), "does not fit");
    CHECK_FAULTY(wf_nd_array(s, data, WF_I32, 2, two, (int64_t[]){INT64_MIN, 4}), "does not fit");
    CHECK_OK(wf_check(wf_nd_array(s, data, WF_I32, 2, (int64_t[]){1, 2}, (int64_t[]){INT64_MAX, 4})));
    CHECK_INT(wf_iter_length(wf_nd_array(s, NULL, WF_I32, 3, (int64_t[]){INT64_MAX, 0, INT64_MAX}, NULL)), 0);
}
