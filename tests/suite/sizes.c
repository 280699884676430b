/* Counts on both sides of every edge that an engine may have. A count is a launch argument, so none compiles. */
#include "folds.h"

#include <stdlib.h>

enum { NO_INIT, WITH_INIT };

typedef struct sweep {
    fold f;
    wf_algorithm algorithm;
    const array *in;
    const wf_iter *init;
    const char *prefixes;
} sweep;

static void check_count(const sweep *w, int64_t count) {
    if ((count == 0 && !w->init && w->algorithm == WF_ALGORITHM_REDUCE) || count > w->in->length)
        return;
    test_note("%ld items", count);
    int mark = test_mark();
    const wf_iter *in = slice(w->in, 0, count);
    const array *out = output(w->f.type, w->algorithm == WF_ALGORITHM_REDUCE ? 1 : count);
    switch (w->algorithm) {
    case WF_ALGORITHM_REDUCE:
        RUN(REDUCE(.in = in, .out = out->iter, .op = w->f.op, .init = w->init));
        CHECK_HOLDS(out, w->prefixes + count * w->f.item_bytes, 1);
        break;
    case WF_ALGORITHM_INCLUSIVE_SCAN:
        RUN(INCLUSIVE_SCAN(.in = in, .out = out->iter, .op = w->f.op, .init = w->init));
        CHECK_HOLDS(out, w->prefixes + w->f.item_bytes, count);
        break;
    case WF_ALGORITHM_EXCLUSIVE_SCAN:
        RUN(EXCLUSIVE_SCAN(.in = in, .out = out->iter, .op = w->f.op, .init = w->init));
        CHECK_HOLDS(out, w->prefixes, count);
        break;
    default:
        RUN(TRANSFORM(.in = in, .out = out->iter));
        CHECK_HOLDS(out, w->in->host, count);
    }
    test_unwind(mark);
}

/* The items in a tile of the latest launch. */
static int64_t logged_tile(void) {
    const char *line = log_latest(LOG_LAUNCH);
    CHECK_CONTAINS(line, ", tile ");
    int64_t tile = strtol(strstr(line, ", tile ") + strlen(", tile "), NULL, 10);
    CHECK(tile > 0);
    return tile;
}

static void check_around(const sweep *w, int64_t count) {
    for (int64_t n = count - 1; n <= count + 1; n++)
        check_count(w, n);
}

static sweep new_sweep(fold f, wf_algorithm algorithm, bool with_init, int64_t length) {
    const void *init = with_init ? fold_input(&f, 1)->host : NULL;
    const array *in = fold_input(&f, length);
    log_capture();
    return (sweep){f, algorithm, in, init ? wf_constant(test_scope(), f.type, init) : NULL,
                   fold_prefixes(&f, init, in->host, length)};
}

/* Tiles grow with the count, so each power of two is followed by the nearest edge of the tile that it used. Large
 * counts get one side of that edge each. */
static void sweep_counts(fold f, wf_algorithm algorithm, bool with_init) {
    int64_t length = by_device(96 << 10, 6 << 20, 36 << 20) / (int64_t)f.item_bytes;
    int64_t dense_length = by_device(32 << 10, 1 << 20, 1 << 20) / (int64_t)f.item_bytes;
    sweep w = new_sweep(f, algorithm, with_init, length);
    check_around(&w, 1);
    for (int64_t count = 384; count < 1024; count += 256)
        check_around(&w, count);
    for (int64_t power = 4; power <= w.in->length; power *= 2) {
        check_count(&w, power);
        int64_t tile = logged_tile(), edge = (power / tile + 1) * tile;
        if (power > dense_length) {
            check_count(&w, edge - 1 + random_below(3));
            continue;
        }
        check_count(&w, power - 1);
        check_count(&w, power + 1);
        if (2 * power > tile)
            check_around(&w, edge);
    }
}

CASE(reduce_u8_sum, sweep_counts(sum_fold(WF_U8), WF_ALGORITHM_REDUCE, NO_INIT))
EXTRA_CASE(reduce_i16_sum, sweep_counts(sum_fold(WF_I16), WF_ALGORITHM_REDUCE, WITH_INIT))
CASE(reduce_i32_sum, sweep_counts(sum_fold(WF_I32), WF_ALGORITHM_REDUCE, WITH_INIT))
EXTRA_CASE(reduce_i128_sum, sweep_counts(sum_fold(WF_I128), WF_ALGORITHM_REDUCE, NO_INIT))
CASE(reduce_f32_sum, sweep_counts(sum_fold(WF_F32), WF_ALGORITHM_REDUCE, NO_INIT))
EXTRA_CASE(reduce_f64_sum, sweep_counts(sum_fold(WF_F64), WF_ALGORITHM_REDUCE, WITH_INIT))
EXTRA_CASE(reduce_ordered_u8, sweep_counts(packed_affine_fold(WF_U8), WF_ALGORITHM_REDUCE, WITH_INIT))
CASE(reduce_ordered_u32, sweep_counts(packed_affine_fold(WF_U32), WF_ALGORITHM_REDUCE, NO_INIT))
CASE(reduce_ordered_3_bytes, sweep_counts(affine_fold(WF_U8, 3), WF_ALGORITHM_REDUCE, NO_INIT))
CASE(reduce_ordered_8_bytes, sweep_counts(affine_fold(WF_U32, 2), WF_ALGORITHM_REDUCE, WITH_INIT))
EXTRA_CASE(reduce_ordered_12_bytes, sweep_counts(affine_fold(WF_U32, 3), WF_ALGORITHM_REDUCE, WITH_INIT))
EXTRA_CASE(reduce_ordered_24_bytes, sweep_counts(affine_fold(WF_U64, 3), WF_ALGORITHM_REDUCE, NO_INIT))
EXTRA_CASE(reduce_ordered_100_bytes, sweep_counts(affine_fold(WF_U32, 25), WF_ALGORITHM_REDUCE, WITH_INIT))
CASE(reduce_ordered_1024_bytes, sweep_counts(affine_fold(WF_U64, 128), WF_ALGORITHM_REDUCE, NO_INIT))

CASE(scan_i8_sum, sweep_counts(sum_fold(WF_I8), WF_ALGORITHM_EXCLUSIVE_SCAN, WITH_INIT))
EXTRA_CASE(scan_u16_sum, sweep_counts(sum_fold(WF_U16), WF_ALGORITHM_INCLUSIVE_SCAN, NO_INIT))
CASE(scan_i32_sum, sweep_counts(sum_fold(WF_I32), WF_ALGORITHM_EXCLUSIVE_SCAN, WITH_INIT))
EXTRA_CASE(scan_i64_sum, sweep_counts(sum_fold(WF_I64), WF_ALGORITHM_INCLUSIVE_SCAN, WITH_INIT))
EXTRA_CASE(scan_u128_sum, sweep_counts(sum_fold(WF_U128), WF_ALGORITHM_EXCLUSIVE_SCAN, WITH_INIT))
CASE(scan_f32_sum, sweep_counts(sum_fold(WF_F32), WF_ALGORITHM_INCLUSIVE_SCAN, NO_INIT))
EXTRA_CASE(scan_f64_sum, sweep_counts(sum_fold(WF_F64), WF_ALGORITHM_EXCLUSIVE_SCAN, WITH_INIT))
EXTRA_CASE(scan_ordered_u8, sweep_counts(packed_affine_fold(WF_U8), WF_ALGORITHM_INCLUSIVE_SCAN, NO_INIT))
CASE(scan_ordered_u32, sweep_counts(packed_affine_fold(WF_U32), WF_ALGORITHM_INCLUSIVE_SCAN, NO_INIT))
EXTRA_CASE(scan_ordered_u64, sweep_counts(packed_affine_fold(WF_U64), WF_ALGORITHM_EXCLUSIVE_SCAN, WITH_INIT))
CASE(scan_ordered_3_bytes, sweep_counts(affine_fold(WF_U8, 3), WF_ALGORITHM_INCLUSIVE_SCAN, WITH_INIT))
CASE(scan_ordered_8_bytes, sweep_counts(affine_fold(WF_U32, 2), WF_ALGORITHM_EXCLUSIVE_SCAN, WITH_INIT))
EXTRA_CASE(scan_ordered_12_bytes, sweep_counts(affine_fold(WF_U32, 3), WF_ALGORITHM_INCLUSIVE_SCAN, NO_INIT))
CASE(scan_ordered_24_bytes, sweep_counts(affine_fold(WF_U64, 3), WF_ALGORITHM_EXCLUSIVE_SCAN, WITH_INIT))
EXTRA_CASE(scan_ordered_64_bytes, sweep_counts(affine_fold(WF_U64, 8), WF_ALGORITHM_INCLUSIVE_SCAN, WITH_INIT))
EXTRA_CASE(scan_ordered_100_bytes, sweep_counts(affine_fold(WF_U32, 25), WF_ALGORITHM_EXCLUSIVE_SCAN, WITH_INIT))
CASE(scan_ordered_256_bytes, sweep_counts(affine_fold(WF_U64, 32), WF_ALGORITHM_EXCLUSIVE_SCAN, WITH_INIT))
EXTRA_CASE(scan_ordered_1024_bytes, sweep_counts(affine_fold(WF_U64, 128), WF_ALGORITHM_INCLUSIVE_SCAN, NO_INIT))

CASE(copy_1_byte, sweep_counts(sum_fold(WF_U8), WF_ALGORITHM_TRANSFORM, NO_INIT))
CASE(copy_4_bytes, sweep_counts(sum_fold(WF_I32), WF_ALGORITHM_TRANSFORM, NO_INIT))
EXTRA_CASE(copy_16_bytes, sweep_counts(sum_fold(WF_U128), WF_ALGORITHM_TRANSFORM, NO_INIT))
CASE(copy_3_bytes, sweep_counts(affine_fold(WF_U8, 3), WF_ALGORITHM_TRANSFORM, NO_INIT))
EXTRA_CASE(copy_100_bytes, sweep_counts(affine_fold(WF_U32, 25), WF_ALGORITHM_TRANSFORM, NO_INIT))

/* A tile looks back over its predecessors 32 at a time, and a reduce's blocks each take several tiles. */
static void sweep_tile_counts(wf_algorithm algorithm) {
    static const int tile_counts[] = {2, 3, 31, 32, 33, 64, 65, 96, 128};
    sweep w = new_sweep(affine_fold(WF_U32, 2), algorithm, WITH_INIT, by_device(1 << 17, 1 << 20, 1 << 21));
    for (int i = 0; i < COUNT_OF(tile_counts); i++) {
        check_count(&w, tile_counts[i] * 256 + 1);
        check_around(&w, tile_counts[i] * logged_tile());
    }
}

TEST(reduce_around_multiples_of_32_tiles) {
    sweep_tile_counts(WF_ALGORITHM_REDUCE);
}

TEST(scan_around_multiples_of_32_tiles) {
    sweep_tile_counts(WF_ALGORITHM_EXCLUSIVE_SCAN);
}

static void check_past_the_last_tile_size(fold f, wf_algorithm algorithm) {
    int64_t count = by_device(0, 1 << 22, 3 << 23) + random_below(1 << 16);
    sweep w = new_sweep(f, algorithm, WITH_INIT, count);
    check_count(&w, count);
}

EXTRA_CASE(reduce_many_f32, check_past_the_last_tile_size(sum_fold(WF_F32), WF_ALGORITHM_REDUCE))
EXTRA_CASE(reduce_many_in_order, check_past_the_last_tile_size(affine_fold(WF_U32, 2), WF_ALGORITHM_REDUCE))
EXTRA_CASE(scan_many_i32, check_past_the_last_tile_size(sum_fold(WF_I32), WF_ALGORITHM_EXCLUSIVE_SCAN))

TEST(scan_more_than_1100_tiles) {
    int64_t count = by_device(2900007, 1 << 23, 1 << 24) + 5;
    sweep w = new_sweep(affine_fold(WF_U32, 2), WF_ALGORITHM_EXCLUSIVE_SCAN, WITH_INIT, count);
    check_count(&w, count);
    CHECK(test_device_is("cpu") || count / logged_tile() > 1100);
}

/* Wide items make the smallest grid, so even the stand-in gives each warp several tiles. */
TEST(reduce_more_tiles_than_warps) {
    sweep w = new_sweep(affine_fold(WF_U64, 32), WF_ALGORITHM_REDUCE, WITH_INIT, 10007);
    check_count(&w, w.in->length);
}

/* To bound its scratch, a GPU scans many wide items in several launches. The second count ends in the first of them. */
TEST(scan_in_several_launches) {
    sweep w =
        new_sweep(affine_fold(WF_U64, 32), WF_ALGORITHM_EXCLUSIVE_SCAN, WITH_INIT, by_device(64007, 64007, 300007));
    const int64_t counts[] = {w.in->length, 1001};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        const array *out = output(w.f.type, w.in->length);
        const wf_iter *in = wf_take_counted(test_scope(), w.in->iter, input(WF_I64, &counts[i], 1)->iter);
        log_capture();
        CHECK_OK(wf_run(test_context(), EXCLUSIVE_SCAN(.in = in, .out = out->iter, .op = w.f.op, .init = w.init)));
        CHECK(test_device_is("cpu") || log_count(LOG_LAUNCH) > 1);
        fetch_outputs();
        CHECK_HOLDS(out, w.prefixes, counts[i]);
    }
}
