#include "cuts.h"

static const char *const shape_names[SHAPES] = {
    "tiny", "mostly empty", "middling", "around powers of two", "a few huge", "Pareto", "ones and one huge"};

/* Of segment `number`, which has `before` items before it. */
static int64_t draw_length(lengths shape, int64_t number, int64_t before, int64_t items) {
    switch (shape) {
    case ALL_TINY:
        return 1 + random_below(4);
    case MOSTLY_EMPTY: /* with one run of nothing else, longer than a tile */
        return (number > 20 && number < items / 3) || random_below(40) ? 0 : random_below(200);
    case MIDDLING:
        return 5 + (random_below(1000) >> random_below(6));
    case AROUND_POWERS:
        return ((int64_t)1 << number / 3) - 1 + number % 3;
    case A_FEW_HUGE:
        return items / 5 + random_below(items / 4 + 1);
    case PARETO:
        return (int64_t)fmin(pow((double)(1 + random_below(1L << 32)) / 0x1p32, -1 / 1.1), (double)items);
    default:
        return before == items / 4 ? items / 2 : 1;
    }
}

static void shuffle_together(int64_t *first, int64_t *second, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        const int64_t j = random_below(i + 1), a = first[i], b = second[i];
        first[i] = first[j], second[i] = second[j];
        first[j] = a, second[j] = b;
    }
}

static int64_t draw_lengths(lengths shape, int64_t items, int64_t *drawn, int64_t most) {
    int64_t count = 0;
    for (int64_t total = 0; count < most; total += drawn[count++]) {
        if (shape == AROUND_POWERS ? (int64_t)2 << count / 3 > items : total >= items)
            break;
        drawn[count] = draw_length(shape, count, total, items);
    }
    if (shape == AROUND_POWERS)
        shuffle_together(drawn, drawn, count);
    return count;
}

/* Most are small or absent, but about two are longer than a tile. */
static int64_t draw_gap(int64_t segments, int64_t items) {
    if (random_below(segments + 1) < 2)
        return random_below(items / 3 + 1);
    return random_below(3) ? 0 : random_below(6);
}

cut ragged_cut(cut_kind kind, lengths shape, int64_t items) {
    const int64_t most = items + 100;
    int64_t *begins = test_alloc((most + 1) * sizeof *begins), *ends = test_alloc(most * sizeof *ends);
    const int64_t segments = draw_lengths(shape, items, ends, most);
    int64_t at = draw_gap(6, items);
    for (int64_t s = 0; s < segments; s++) {
        begins[s] = at + (kind == BY_RANGES ? draw_gap(segments, items) : 0);
        at = ends[s] += begins[s];
    }
    begins[segments] = at;
    if (kind == BY_RANGES)
        shuffle_together(begins, ends, segments);
    return (cut){kind, at + draw_gap(6, items), segments, .begins = begins, .ends = ends};
}

cut row_cut(int64_t rows, int64_t columns) {
    return (cut){BY_ROWS, rows * columns, rows, .rows = rows, .columns = columns};
}

cut column_cut(int64_t matrices, int64_t rows, int64_t columns) {
    return (cut){BY_COLUMNS, matrices * rows * columns, matrices * columns, .rows = rows, .columns = columns};
}

/* ---- Sweeps ---- */

static void try_named(cut_test test, cut c, const char *name) {
    static const char *const kinds[] = {"offsets", "ranges", "rows", "columns"};
    static const char *const arrangements[] = {"dense", "shifted", "strided", "counted"};
    const int mark = test_mark();
    c.offset_type = test.offset_type;
    c.may_plan = test.may_plan;
    test_note("%ld items, %s, in %ld segments by %s: %s", c.items, arrangements[c.how], c.segments, kinds[c.kind],
              name ? name : test_format("%ld x %ld", c.rows, c.columns));
    find_faults(&c);
    if (c.is_faulty)
        expect_faults();
#ifdef __SANITIZE_THREAD__
    if (c.overlaps) /* threads would race for the shared places */
        test_set(WF_SETTING_THREADS, "1");
#endif
    test.check(test.subject, &c);
    test_unwind(mark);
}

void try_cut(cut_test test, cut c) {
    try_named(test, c, c.begins ? "given" : NULL);
}

/* Dense arrays take the widest loads, so they get the most turns. */
static cut in_turn(cut c, int64_t turn) {
    static const arrangement turns[] = {DENSE, SHIFTED, COUNTED, DENSE, STRIDED};
    c.how = turns[turn % COUNT_OF(turns)];
    return c;
}

static void try_shape(cut_test test, cut_kind kind, lengths shape, int64_t items, int64_t turn) {
    const int mark = test_mark();
    try_named(test, in_turn(ragged_cut(kind, shape, items), turn), shape_names[shape]);
    test_unwind(mark);
}

void try_every_shape(cut_test test) {
    test.may_plan = true;
    int64_t turn = random_below(ARRANGEMENTS);
    for (cut_kind kind = BY_OFFSETS; kind <= BY_RANGES; kind++) {
        const int64_t *zeros = test_alloc(5 * sizeof *zeros);
        try_named(test, (cut){kind, 0, 0, .begins = zeros, .ends = zeros}, "nothing");
        try_named(test, (cut){kind, 0, 4, .begins = zeros, .ends = zeros}, "no items");
        try_named(test, (cut){kind, 9, 0, .begins = zeros, .ends = zeros}, "no segments");
        try_named(test, (cut){kind, 9, 0, COUNTED, .begins = zeros, .ends = zeros}, "no segments");
        for (lengths shape = 0; shape < SHAPES; shape++) {
            const bool short_only = shape <= MIDDLING;
            const int64_t items = MANY_TO_CUT / (short_only ? 6 : 1);
            try_shape(test, kind, shape, (shape + kind) % 2 ? items : 1 + random_below(300), turn++);
            if (!test_device_is("standin"))
                try_shape(test, kind, shape, (shape + kind) % 2 ? 1 + random_below(300) : items, turn++);
        }
    }
}

void try_mixed_lengths(cut_test test, int64_t items) {
    const int64_t turn = random_below(ARRANGEMENTS);
    try_shape(test, BY_OFFSETS, PARETO, items / 4, turn);
    try_shape(test, BY_RANGES, MOSTLY_EMPTY, items / 8, turn + 1);
    try_shape(test, BY_RANGES, AROUND_POWERS, items / 2, turn + 2);
    try_shape(test, BY_OFFSETS, A_FEW_HUGE, items, turn + 3);
}

void try_millions_of_items(cut_test test) {
    for (lengths shape = 0; shape < SHAPES; shape++)
        try_shape(test, shape % 2 ? BY_RANGES : BY_OFFSETS, shape, 12000017, shape == PARETO ? 2 : 0);
}

void try_rows(cut_test test, int64_t items) {
    int64_t turn = random_below(ARRANGEMENTS);
    try_cut(test, row_cut(0, 5));
    try_cut(test, row_cut(5, 0));
    try_cut(test, row_cut(1, items));
    for (int64_t power = 2; power < items; power *= 2, turn++) {
        const int64_t columns = power == 2 ? 1 : power - 1 + turn % 3;
        try_cut(test, in_turn(row_cut(2 + (items >> random_below(5)) / (columns + 3), columns), turn));
    }
}

void try_columns(cut_test test, int64_t items) {
    static const int64_t widths[] = {1, 2, 3, 16, 17, 33, 64, 300};
    int64_t turn = random_below(ARRANGEMENTS);
    try_cut(test, column_cut(0, 4, 5));
    try_cut(test, column_cut(2, 0, 5));
    try_cut(test, column_cut(1, 4, 0));
    for (int i = 0; i < COUNT_OF(widths); i++) {
        const int64_t columns = widths[i], matrices = 1 + i % 3, short_rows = 1 + random_below(20);
        try_cut(test, in_turn(column_cut(matrices, 1 + items / columns / matrices, columns), turn++));
        try_cut(test, in_turn(column_cut(2 + items / 8 / columns / short_rows, short_rows, columns), turn++));
    }
    try_cut(test, in_turn(column_cut(1, 1, items / 4), turn++));
    try_cut(test, in_turn(column_cut(2, 5, items / 8 + 1), turn));
    try_cut(test, column_cut(1, 16, items / 1024 * 64));
    /* Small matrices whose size is a power of two, which a GPU's scan pads. */
    try_cut(test, column_cut(1 + items / 256, 32, 1));
    try_cut(test, in_turn(column_cut(1 + items / 256, 8, 4), turn + 1));
}

void try_very_long_segments(cut_test test) {
    const int64_t length = by_device(140001, 1000003, 5000011), offsets[] = {1, 4, length, length + 5000};
    try_cut(test, (cut){BY_OFFSETS, length + 5001, COUNT_OF(offsets) - 1, .begins = offsets, .ends = offsets + 1});
    try_cut(test, column_cut(1, length / 16, 17));
    try_cut(test, column_cut(1, length / 2, 2));
}

static int64_t wild_offset(int64_t items) {
    const int64_t choices[] = {-1, INT32_MIN, INT64_MIN, items + 1, 2 * items, (1L << 32) + 1, INT64_MAX};
    return random_below(2) ? choices[random_below(COUNT_OF(choices))] : random_below(items + 1);
}

/* The segments still lie apart, but the first and the last are faulty. */
static void spoil_harmlessly(cut *c, bool extremely) {
    int64_t *begins = (int64_t *)c->begins, *ends = (int64_t *)c->ends, first = 0, last = 0;
    for (int64_t s = 0; s < c->segments; s++) {
        first = begins[s] < begins[first] ? s : first;
        last = ends[s] > ends[last] ? s : last;
    }
    for (int64_t s = 0; c->kind == BY_RANGES && s < c->segments; s++)
        if (s != first && s != last && !random_below(5))
            ends[s] = random_below(2) ? begins[s] - 1 - random_below(c->items) : INT64_MIN;
    begins[first] = extremely ? INT64_MIN : -3;
    last = c->kind == BY_OFFSETS ? c->segments - 1 : last;
    begins[c->segments] = ends[last] = extremely ? INT64_MAX : c->items + 1;
    if (!extremely)
        c->items -= c->items / 3;
}

/* One offset in `rarity` could be anything. */
static void spoil(cut *c, int64_t rarity) {
    int64_t *begins = (int64_t *)c->begins, *ends = (int64_t *)c->ends;
    for (int64_t s = 0; s <= c->segments; s++)
        if (!random_below(rarity))
            begins[s] = wild_offset(c->items);
    for (int64_t s = 0; s < c->segments; s++)
        ends[s] = c->kind == BY_OFFSETS ? begins[s + 1] : random_below(rarity) ? ends[s] : wild_offset(c->items);
}

void try_bad_offsets(cut_test test) {
    for (int turn = 0; turn < 8; turn++) {
        const int mark = test_mark();
        const bool harmless = turn < 4, extremely = turn / 2 % 2;
        cut c = ragged_cut(turn % 2 ? BY_RANGES : BY_OFFSETS, extremely ? AROUND_POWERS : PARETO, MANY_TO_CUT / 4);
        if (harmless)
            spoil_harmlessly(&c, extremely);
        else
            spoil(&c, extremely ? 1 : 1 + c.segments / 8);
        try_named(test, in_turn(c, turn), harmless ? "out of bounds" : "wild");
        test_unwind(mark);
    }
}

void try_overlapping_ranges(cut_test test) {
    const int64_t items = MANY_TO_CUT;
    const struct {
        int64_t segments, longest;
    } rounds[] = {{items / 20, 40}, {items / 200, 600}, {by_device(40, 16, 600), items / 2}, {4, items}};
    for (int turn = 0; turn < COUNT_OF(rounds); turn++) {
        const int mark = test_mark();
        const int64_t segments = rounds[turn].segments, longest = rounds[turn].longest;
        int64_t *begins = test_alloc(segments * sizeof *begins), *ends = test_alloc(segments * sizeof *ends);
        for (int64_t s = 0; s < segments; s++) {
            const int64_t length = longest - random_below(longest / 2);
            begins[s] = random_below(items - length + 1);
            ends[s] = begins[s] + length;
        }
        const cut c = {BY_RANGES, items, segments, .begins = begins, .ends = ends};
        try_named(test, in_turn(c, turn), "overlapping");
        test_unwind(mark);
    }
}
