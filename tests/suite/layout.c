/* Addresses, strides and aliasing. */
#include "folds.h"

typedef struct placement {
    int64_t offset, stride; /* in items; the offset is that of the lowest address */
} placement;

static int64_t position(placement at, int64_t count, int64_t i) {
    return at.offset + (at.stride < 0 ? i - (count - 1) : i) * at.stride;
}

static const wf_iter *view(const array *whole, placement at, int64_t count) {
    return wf_strided(test_scope(), whole->data + position(at, count, 0) * whole->item_bytes, whole->type, count,
                      at.stride * (int64_t)whole->item_bytes);
}

static const char *gather(const array *whole, placement at, int64_t count) {
    char *items = test_alloc(count * whole->item_bytes);
    for (int64_t i = 0; i < count; i++)
        memcpy(items + i * whole->item_bytes, whole->host + position(at, count, i) * whole->item_bytes,
               whole->item_bytes);
    return items;
}

/* What `whole` would hold once `items` are written at `at`. */
static const char *scattered(const array *whole, placement at, const char *items, int64_t count) {
    size_t bytes = whole->item_bytes;
    char *image = memcpy(test_alloc(whole->length * bytes), whole->host, whole->length * bytes);
    for (int64_t i = 0; i < count; i++)
        memcpy(image + position(at, count, i) * bytes, items + i * bytes, bytes);
    return image;
}

/* `source` and `target` may be one array. */
static void check_scan_and_copy(const fold *f, const array *source, placement from, const array *target, placement to,
                                int64_t count) {
    test_note("%ld items from offset %ld, stride %ld, to offset %ld, stride %ld", count, from.offset, from.stride,
              to.offset, to.stride);
    int mark = test_mark();
    const wf_iter *in = view(source, from, count), *out = view(target, to, count);
    const char *prefixes = fold_prefixes(f, NULL, gather(source, from, count), count);
    const char *expected = scattered(target, to, prefixes + f->item_bytes, count);
    RUN(INCLUSIVE_SCAN(.in = in, .out = out, .op = f->op));
    CHECK_HOLDS(target, expected, target->length);
    expected = scattered(target, to, gather(source, from, count), count);
    RUN(TRANSFORM(.in = in, .out = out));
    CHECK_HOLDS(target, expected, target->length);
    test_unwind(mark);
}

static void check_reduce(const fold *f, const array *source, placement from, int64_t count) {
    test_note("%ld items from offset %ld, stride %ld", count, from.offset, from.stride);
    int mark = test_mark();
    const array *out = output(f->type, 1);
    RUN(REDUCE(.in = view(source, from, count), .out = out->iter, .op = f->op));
    CHECK_HOLDS(out, fold_prefixes(f, NULL, gather(source, from, count), count) + count * f->item_bytes, 1);
    test_unwind(mark);
}

/* Each input offset meets `pairings` output offsets, chosen so that every output offset occurs. */
static void sweep_offsets(fold f, int pairings) {
    int64_t most = by_device(12000, 70000, 70000) / (int64_t)f.item_bytes;
    const array *source = fold_input(&f, most + 16), *target = output(f.type, most + 16);
    for (int from = 0; from < 16; from++) {
        check_reduce(&f, source, (placement){from, 1}, most - random_below(16));
        check_reduce(&f, source, (placement){from, 1}, 1 + random_below(40));
        for (int i = 0; i < pairings; i++) {
            int64_t count = i % 4 == 1 ? 1 + random_below(40) : most - random_below(16);
            check_scan_and_copy(&f, source, (placement){from, 1}, target, (placement){(5 * from + 7 * i) % 16, 1},
                                count);
        }
    }
}

TEST(every_pair_of_offsets_for_bytes) {
    sweep_offsets(sum_fold(WF_U8), (int)by_device(2, 16, 16));
}

TEST(offsets_keep_the_order_of_bytes) {
    sweep_offsets(packed_affine_fold(WF_U8), 2);
}

TEST(offsets_for_2_byte_items) {
    skip_on_standin();
    sweep_offsets(sum_fold(WF_I16), 3);
}

TEST(offsets_for_4_byte_items) {
    sweep_offsets(sum_fold(WF_F32), 2);
}

TEST(offsets_for_3_byte_items) {
    sweep_offsets(affine_fold(WF_U8, 3), 2);
}

/* The struct is aligned to 1 and the array starts at odd addresses, so no word-sized access is safe. */
TEST(offsets_for_structs_aligned_below_their_size) {
    fold f = affine_fold(WF_U8, 16);
    const int64_t count = 3001;
    const array *source = random_input(WF_U8, 16 * (count + 1)), *target = output(WF_U8, 16 * (count + 1));
    for (int from = 0; from < 16; from++) {
        int to = (3 * from + 8) % 16;
        test_note("from byte %d to byte %d", from, to);
        RUN(INCLUSIVE_SCAN(.in = wf_array(test_scope(), source->data + from, f.type, count),
                           .out = wf_array(test_scope(), target->data + to, f.type, count), .op = f.op));
        CHECK_ITEMS(target->host + to, fold_prefixes(&f, NULL, source->host + from, count) + 16, count, 16);
    }
}

TEST(the_members_of_a_zip_have_their_own_offsets) {
    const int64_t count = 9001;
    const array *a = random_input(WF_U8, count + 16), *b = random_input(WF_U32, count + 16);
    const wf_op *times = wf_builtin_on(test_scope(), WF_MULTIPLIES, WF_U32);
    fold f = sum_fold(WF_U32);
    uint32_t *products = test_alloc(count * sizeof *products);
    for (int round = 0; round < 16; round++) {
        int a_first = round / 4 * 4 + round / 8, b_first = round % 4;
        test_note("offsets %d and %d", a_first, b_first);
        for (int64_t i = 0; i < count; i++)
            products[i] = ITEMS(uint8_t, a)[a_first + i] * ITEMS(uint32_t, b)[b_first + i];
        const wf_iter *in = wf_map(test_scope(), ZIP(slice(a, a_first, count), slice(b, b_first, count)), times);
        check_reduce_and_scans(&f, in, products, count, NULL);
        CHECK_HOLDS(collect(in), products, count);
    }
}

static void sweep_strides(fold f) {
    static const int64_t strides[][2] = {{1, 2}, {2, 1}, {-1, 1}, {1, -1}, {-3, -2}, {0, 1}, {0, -3}, {3, 3}};
    const int64_t count = by_device(5003, 70001, 70001);
    const array *source = fold_input(&f, 3 * count + 1), *target = output(f.type, 3 * count + 1);
    for (int i = 0; i < COUNT_OF(strides); i++) {
        check_reduce(&f, source, (placement){i % 2, strides[i][0]}, count);
        check_scan_and_copy(&f, source, (placement){i % 2, strides[i][0]}, target, (placement){0, strides[i][1]},
                            count);
    }
}

TEST(strides_for_sums) {
    sweep_strides(sum_fold(WF_F32));
}

TEST(strides_keep_operand_order) {
    sweep_strides(affine_fold(WF_U8, 3));
}

TEST(a_stride_need_not_be_a_multiple_of_the_item_size) {
    fold f = affine_fold(WF_U32, 2);
    const array *words = random_input(WF_U32, 3 * MANY);
    char *items = test_alloc(MANY * f.item_bytes);
    for (int64_t i = 0; i < MANY; i++)
        memcpy(items + 8 * i, words->host + 12 * i + 4, 8);
    check_reduce_and_scans(&f, wf_strided(test_scope(), words->data + 4, f.type, MANY, 12), items, MANY, items);
}

TEST(inputs_may_overlap) {
    const array *x = random_input(WF_U32, MANY + 1);
    const array *steps = collect(wf_map(test_scope(), ZIP(slice(x, 1, MANY), slice(x, 0, MANY)), wf_builtin(WF_MINUS)));
    for (int64_t i = 0; i < MANY; i++)
        CHECK_INT(ITEMS(uint32_t, steps)[i], ITEMS(uint32_t, x)[i + 1] - ITEMS(uint32_t, x)[i]);
}

TEST(input_and_output_may_interleave) {
    fold f = packed_affine_fold(WF_U8);
    const array *both = updated(f.type, random_bytes(2 * MANY), 2 * MANY);
    check_scan_and_copy(&f, both, (placement){0, 2}, both, (placement){1, 2}, MANY);
    check_scan_and_copy(&f, both, (placement){1, -2}, both, (placement){0, 2}, MANY);
}

TEST(input_and_output_may_touch) {
    fold f = packed_affine_fold(WF_U8);
    const array *both = updated(f.type, random_bytes(2 * MANY), 2 * MANY);
    check_scan_and_copy(&f, both, (placement){0, 1}, both, (placement){MANY, 1}, MANY);
    check_scan_and_copy(&f, both, (placement){MANY, 1}, both, (placement){0, -1}, MANY);
}

TEST(scans_run_in_place) {
    static const placement places[] = {{0, 1}, {1, 1}, {0, -1}, {1, 2}};
    fold f = affine_fold(WF_U32, 2);
    const int64_t count = 3 * MANY;
    const array *x = updated(f.type, random_bytes((2 * count + 1) * f.item_bytes), 2 * count + 1);
    const void *init = random_bytes(f.item_bytes);
    for (int i = 0; i < COUNT_OF(places); i++) {
        check_scan_and_copy(&f, x, places[i], x, places[i], count);
        const wf_iter *both = view(x, places[i], count);
        const char *expected =
            scattered(x, places[i], fold_prefixes(&f, init, gather(x, places[i], count), count), count);
        RUN(EXCLUSIVE_SCAN(.in = both, .out = both, .op = f.op, .init = wf_constant(test_scope(), f.type, init)));
        CHECK_HOLDS(x, expected, x->length);
    }
}

TEST(a_transform_may_swap_its_arrays_in_place) {
    const void *first = random_bytes(4 * MANY), *second = random_bytes(4 * MANY);
    const array *a = updated(WF_U32, first, MANY), *b = updated(WF_U32, second, MANY);
    RUN(TRANSFORM(.in = ZIP(a->iter, b->iter), .out = ZIP(b->iter, a->iter)));
    CHECK_HOLDS(a, second, MANY);
    CHECK_HOLDS(b, first, MANY);
}

TEST(in_place_may_change_the_type_but_not_the_size) {
    int32_t *items = test_alloc(MANY * sizeof *items);
    for (int32_t i = 0; i < MANY; i++)
        items[i] = i % 2 ? 3 : -2;
    const array *x = updated(WF_I32, items, MANY);
    RUN(INCLUSIVE_SCAN(.in = x->iter, .out = wf_array(test_scope(), x->data, WF_F32, MANY), .op = PLUS));
    for (int64_t i = 0, sum = 0; i < MANY; i++) {
        sum += items[i];
        CHECK_REAL(ITEMS(float, x)[i], (double)sum);
    }
}
