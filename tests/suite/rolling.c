#include "segmented.h"

#define ROLLING(...) (&(wf_rolling_args){WF_ROLLING, __VA_ARGS__})
#define SPAN(value) CONSTANT(WF_I64, int64_t, value)

/* ---- The reference ---- */

/* A window is folded from left to right. So that long ones are quick, it takes whole blocks where it can. */
enum { BLOCK = 4, LEVELS = 10 };

typedef struct line {
    const fold *f;
    char *blocks[LEVELS]; /* the folds of 1, BLOCK, BLOCK^2 ... items */
} line;

static line line_of(const fold *f, const char *items, span s) {
    const size_t bytes = f->item_bytes;
    line made = {f, {test_alloc(s.length * bytes)}};
    for (int64_t j = 0; j < s.length; j++)
        memcpy(made.blocks[0] + j * bytes, items + (s.first + j * s.step) * bytes, bytes);
    for (int64_t level = 1, count = s.length / BLOCK; level < LEVELS && count; level++, count /= BLOCK) {
        char *own = made.blocks[level] = test_alloc(count * bytes);
        for (int64_t j = 0; j < count * BLOCK; j++) {
            if (j % BLOCK)
                f->combine(f, own + j / BLOCK * bytes, made.blocks[level - 1] + j * bytes);
            else
                memcpy(own + j / BLOCK * bytes, made.blocks[level - 1] + j * bytes, bytes);
        }
    }
    return made;
}

static void fold_window(const line *l, int64_t first, int64_t end, char *total) {
    memcpy(total, l->blocks[0] + first * l->f->item_bytes, l->f->item_bytes);
    for (int64_t j = first + 1, size; j < end; j += size) {
        int level = 0;
        for (size = 1; level + 1 < LEVELS && j % (size * BLOCK) == 0 && j + size * BLOCK <= end; level++)
            size *= BLOCK;
        l->f->combine(l->f, total, l->blocks[level] + j / size * l->f->item_bytes);
    }
}

static void roll_segments(const fold *f, const cut *c, const char *items, const int64_t *times, int64_t window,
                          char *rolled) {
    for (int64_t segment = 0; segment < c->segments; segment++) {
        const int mark = test_mark();
        const span s = span_of(c, segment);
        const line l = line_of(f, items, s);
        for (int64_t j = 0, first = 0; j < s.length; j++) {
            const int64_t i = s.first + j * s.step;
            while ((times ? times[i] - times[s.first + first * s.step] : j - first) >= window)
                first++;
            fold_window(&l, first, j + 1, rolled + i * f->item_bytes);
        }
        test_unwind(mark);
    }
}

/* ---- Sweeps ---- */

typedef struct rolling {
    folding how;
    bool by_time, is_flat;
    int64_t window; /* 0 for one of any magnitude */
} rolling;

/* They restart in each segment, and come in bursts of every pace, so that starts stand still, creep and leap. */
static int64_t *times_for(const cut *c) {
    int64_t *times = test_alloc(c->items * sizeof *times);
    for (int64_t segment = 0; segment < c->segments; segment++) {
        const span s = span_of(c, segment);
        int64_t now = random_below(1000) - 500, pace = 1, left = 0;
        for (int64_t j = 0; j < s.length; j++, left--) {
            if (!left) {
                left = 1 + random_below(1L << random_below(15));
                pace = 1L << (random_below(3) ? random_below(3) : random_below(12));
            }
            times[s.first + j * s.step] = now += random_below(pace);
        }
    }
    return times;
}

static void check_rolling(const void *subject, const cut *c) {
    const rolling *r = subject;
    const fold *f = &r->how.f;
    if (c->overlaps && (r->how.strays || r->by_time)) /* the operands and times may then be anything */
        return;
    if (c->overlaps)
        expect_faults();
    char *items = fold_items(f, c->items);
    const int64_t *owners = owners_of(c), *times = r->by_time ? times_for(c) : NULL;
    for (int64_t i = 0; r->how.strays && i < c->items; i++)
        items[i * f->item_bytes] = (char)(owners[i] >= 0);
    const int64_t window = r->window ? r->window : 1 + random_below(2L << random_below(by_device(15, 18, 18)));
    const arranged in = arranged_input(by_item(c), f->type, items);
    const passage rolled = arrival_for(c, f->type);
    RUN_ONCE(ROLLING(.in = counted_if_ragged(c, in), .segments = r->is_flat ? NULL : segments_of(c),
                     .out = rolled.out.iter, .op = f->op, .window = times ? 0 : window,
                     .times = times ? arranged_input(by_item(c), WF_I64, times).iter : NULL,
                     .span = times ? SPAN(window) : NULL));
    roll_segments(f, c, items, times, window, rolled.expected);
    CHECK_ARRIVED(c, rolled);
    if (r->how.strays)
        CHECK_HOLDS(r->how.strays, VALUES(uint32_t, 0));
}

#define ROLLS(...) ((cut_test){check_rolling, &(rolling){__VA_ARGS__}, .offset_type = WF_I64})
#define MAPS watchful((folding){.from = NO_INIT})
#define WORDS ((folding){.f = packed_affine_fold(WF_U32)})
#define ENOUGH by_device(20011, 80021, 150001)
#define FEW (ENOUGH / 4)

/* Of a whole input, on both sides of runs, halos and tiles. */
static void try_windows(rolling r, int64_t items) {
    static const int64_t windows[] = {1,   2,   3,    7,    14,   15,   16,   17,   31,    100,   256,
                                      257, 897, 1441, 1442, 1793, 2049, 3841, 3842, 11521, 70001, INT64_MAX};
    r.is_flat = true;
    for (int i = 0; i < COUNT_OF(windows); i++) {
        r.window = windows[i];
        const int64_t count = r.window < 1000 ? 1 + random_below(10000) : items - i;
        try_cut(ROLLS(r.how, r.by_time, r.is_flat, r.window),
                (cut){BY_OFFSETS, count, 1, i % TOO_SHORT, .begins = &(int64_t){0}, .ends = &count});
    }
}

CASE(windows_by_count, try_windows((rolling){.how = WORDS}, ENOUGH))
CASE(windows_by_time, try_windows((rolling){.how = MAPS, .by_time = true}, ENOUGH))
CASE(in_segments, try_mixed_lengths(ROLLS(.how = MAPS), ENOUGH), try_bad_offsets(ROLLS(.how = MAPS)))
CARD_CASE(in_every_shape, try_every_shape(ROLLS(.how = MAPS)))
CASE(in_columns, try_columns(ROLLS(.how = WORDS), FEW))
CARD_CASE(in_rows, try_rows(ROLLS(.how = WORDS), FEW))
CARD_CASE(by_time_in_segments, try_mixed_lengths(ROLLS(.how = MAPS, .by_time = true), ENOUGH))
CARD_CASE(by_time_in_every_shape, try_every_shape(ROLLS(.how = WORDS, .by_time = true)))
CARD_CASE(by_time_in_rows, try_rows(ROLLS(.how = WORDS, .by_time = true), ENOUGH))
CARD_CASE(by_time_in_columns, try_columns(ROLLS(.how = MAPS, .by_time = true), ENOUGH))
CARD_CASE(overlapping_ranges_stay_in_bounds, try_overlapping_ranges(ROLLS(.how = WORDS)))

/* Their table of tiles takes three launches. */
TEST(windows_of_millions) {
    skip_without_real_card();
    const int64_t count = 2300007;
    const cut whole = {BY_OFFSETS, count, 1, .begins = &(int64_t){0}, .ends = &count};
    try_cut(ROLLS(.how = WORDS, .is_flat = true, .window = 2100000), whole);
    try_cut(ROLLS(.how = MAPS, .is_flat = true, .by_time = true, .window = 50000000), whole);
}

static void check_type(fold f, int64_t items) {
    try_mixed_lengths(ROLLS(.how.f = f), items);
    try_columns(ROLLS(.how.f = f), items);
}

CARD_CASE(bytes, check_type(sum_fold(WF_U8), FEW))
CARD_CASE(floats, check_type(sum_fold(WF_F32), FEW))
CARD_CASE(structs_of_3_bytes, check_type(affine_fold(WF_U8, 3), FEW))
CARD_CASE(structs_of_20_bytes, check_type(affine_fold(WF_U32, 5), FEW))
CARD_CASE(structs_of_1_kib, check_type(affine_fold(WF_U64, WF_MAX_ACCUMULATOR_BYTES / 8), 3001))

/* ---- Times and mistakes ---- */

TEST(ages_do_not_overflow) {
    skip_on_standin();
    const array *times = input(WF_I64, VALUES(int64_t, INT64_MIN, INT64_MIN, -1, 0, INT64_MAX));
    const array *x = input(WF_I32, VALUES(int32_t, 1, 2, 4, 8, 16)), *out = output(WF_I32, 5);
    RUN(ROLLING(.in = x->iter, .out = out->iter, .op = PLUS, .times = times->iter, .span = SPAN(INT64_MAX)));
    CHECK_HOLDS(out, VALUES(int32_t, 1, 3, 4, 12, 16));

    times = input(WF_I64, VALUES(int64_t, 1, 2, 2, 1, 5));
    CHECK_FAULT(ROLLING(.in = x->iter, .out = out->iter, .op = PLUS, .times = times->iter, .span = SPAN(2)),
                WF_FAULT_TIMES, "item 3 of 'times' is below the one before it");
}

TEST(faults_in_real_times_and_spans) {
    skip_without_real_card();
    const array *x = input(WF_F64, VALUES(double, 1, 2, 3)), *out = output(WF_F64, 3);
    const array *with_nan = input(WF_F64, VALUES(double, 1, NAN, 3)), *zero = input(WF_F64, VALUES(double, 0));
    CHECK_FAULT(ROLLING(.in = x->iter, .out = out->iter, .op = PLUS, .times = with_nan->iter, .span = x->iter),
                WF_FAULT_TIMES, "item 1 of 'times' is NaN");
    CHECK_FAULT(ROLLING(.in = x->iter, .out = out->iter, .op = PLUS, .times = x->iter, .span = zero->iter),
                WF_FAULT_TIMES, "'span' must be above 0");
}

TEST(refusals) {
    const wf_iter *x = input(WF_F32, VALUES(float, 1, 2))->iter, *out = output(WF_F32, 2)->iter;
#define SUMS .in = x, .out = out, .op = PLUS
    CHECK_CALL_REFUSED(ROLLING(SUMS), "'window' is 0, but must be at least 1");
    CHECK_CALL_REFUSED(ROLLING(SUMS, .window = -3), "'window' is -3");
    CHECK_CALL_REFUSED(ROLLING(SUMS, .times = x), "'span' is NULL, but 'times' is not");
    CHECK_CALL_REFUSED(ROLLING(SUMS, .times = x, .span = SPAN(2), .window = 2), "must be 0 with 'times'");
    CHECK_CALL_REFUSED(ROLLING(SUMS, .times = x, .span = SPAN(-1)), "'span' must be above 0");
    CHECK_CALL_REFUSED(ROLLING(SUMS, .times = x, .span = CONSTANT(WF_F64, double, NAN)), "'span' must be above 0");
    CHECK_CALL_REFUSED(ROLLING(SUMS, .times = imaginary(1, WF_C64, 2), .span = SPAN(1)), "'times' gives c64");
    CHECK_CALL_REFUSED(ROLLING(.in = out, .out = out, .op = PLUS, .window = 2), "'out' overlaps 'in'");
}
