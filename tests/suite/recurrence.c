/* The linear recurrence, against the serial loop. */
#include "suite.h"

#include <math.h>

#define RECURRENCE(...) (&(wf_linear_recurrence_args){WF_LINEAR_RECURRENCE, __VA_ARGS__})

/* Odd, so that no step is ever forgotten. */
static const array *random_factors(int64_t count) {
    uint32_t *factors = random_bytes(count * sizeof *factors);
    for (int64_t i = 0; i < count; i++)
        factors[i] |= 1;
    return input(WF_U32, factors, count);
}

/* `length` steps from `first` on, each `step` items after the last. */
typedef struct walk {
    int64_t first, length, step;
} walk;

static void serially(const array *a, const array *b, walk steps, uint32_t h, uint32_t *states) {
    for (int64_t t = 0, i = steps.first; t < steps.length; t++, i += steps.step)
        states[i] = h = ITEMS(uint32_t, a)[i] * h + ITEMS(uint32_t, b)[i];
}

TEST(flat_in_both_directions) {
    const int64_t counts[] = {0, 1, 33, MANY};
    for (int i = 0; i < 2 * COUNT_OF(counts); i++) {
        const int64_t count = counts[i / 2], reverse = i % 2;
        test_note("%ld items, reverse %ld", count, reverse);
        const array *a = random_factors(count + 3), *b = random_input(WF_U32, count), *out = output(WF_U32, count + 5);
        uint32_t *states = test_alloc(count * sizeof *states);
        serially(a, b, reverse ? (walk){count - 1, count, -1} : (walk){0, count, 1}, 77, states);
        RUN_ONCE(RECURRENCE(.a = a->iter, .b = b->iter, .out = out->iter, .init = CONSTANT(WF_U32, uint32_t, 77),
                            .reverse = reverse));
        CHECK_HOLDS(out, states, count);
    }
}

TEST(in_place_with_a_count_in_device_memory) {
    const int64_t capacity = MANY, count = capacity - 100;
    const array *a = random_factors(capacity), *b = updated(WF_U32, random_bytes(capacity * 4), capacity);
    uint32_t *states = memcpy(test_alloc(capacity * sizeof *states), b->host, capacity * sizeof *states);
    serially(a, b, (walk){0, count, 1}, 77, states);
    RUN(RECURRENCE(.a = a->iter, .b = first_of(b->iter, count), .out = b->iter,
                   .init = CONSTANT(WF_U32, uint32_t, 77)));
    CHECK_HOLDS(b, states, capacity);
}

TEST(each_segment_starts_from_its_own_state) {
    const int64_t count = MANY, offsets[] = {0, 1, 1, 40, count - 3, count};
    const array *a = random_factors(count), *b = random_input(WF_U32, count), *out = output(WF_U32, count);
    const array *inits = random_input(WF_U32, COUNT_OF(offsets) - 1);
    uint32_t *states = test_alloc(count * sizeof *states);
    for (int s = 0; s < inits->length; s++)
        serially(a, b, (walk){offsets[s + 1] - 1, offsets[s + 1] - offsets[s], -1}, ITEMS(uint32_t, inits)[s], states);
    array *cuts = updated(WF_I64, offsets, COUNT_OF(offsets));
    const wf_linear_recurrence_args *args =
        RECURRENCE(.a = a->iter, .b = b->iter, .segments = wf_offset_segments(test_scope(), cuts->iter),
                   .out = out->iter, .inits = inits->iter, .reverse = 1);
    RUN(args);
    CHECK_HOLDS(out, states, count);

    overwrite(cuts, VALUES(int64_t, 0, 1, 1, 40, 39, count));
    CHECK_FAULT(args, WF_FAULT_SEGMENT, "linear_recurrence: the offsets of segment 3 fall");
    CHECK_INT(wf_last_failure().algorithm, WF_ALGORITHM_LINEAR_RECURRENCE);
}

/* The states wander between 2^-100 and 2^100, so products of factors leave the range at every level of a scan. All are
 * small multiples of powers of two, and so are exact in any grouping. */
static void check_swings(const wf_segments *segments, int64_t count, int64_t row_length) {
    const uint8_t *moves = random_bytes(count);
    float *factors = test_alloc(count * sizeof *factors), *terms = test_alloc(count * sizeof *terms);
    float *states = test_alloc(count * sizeof *states);
    for (int64_t i = 0, level = 0; i < count; i++) {
        const int64_t wanted = moves[i] % 3 - 1, move = (wanted > level) - (wanted < level);
        const bool starts = i % row_length == 0;
        level += move;
        factors[i] = ldexpf(1, 100 * (int)move);
        terms[i] = starts || moves[i] < 3 ? ldexpf(1, 100 * (int)level) : 0;
        states[i] = starts ? terms[i] : factors[i] * states[i - 1] + terms[i];
    }
    const array *out = output(WF_F32, count);
    RUN_ONCE(RECURRENCE(.a = input(WF_F32, factors, count)->iter, .b = input(WF_F32, terms, count)->iter,
                        .segments = segments, .out = out->iter));
    CHECK_HOLDS(out, states, count);
}

TEST(products_of_factors_may_leave_the_range) {
    const int64_t rows = 3, length = MANY / rows;
    check_swings(NULL, MANY, MANY);
    check_swings(wf_row_segments(test_scope(), rows, length), rows * length, length);
}

TEST(one_factor_down_columns) {
    skip_on_standin();
    const array *b = input(WF_F32, VALUES(float, 4, 8, 4, 0, 4, 0, 99)), *out = output(WF_F32, 7);
    RUN(RECURRENCE(.a = CONSTANT(WF_F32, float, 0.5F), .b = b->iter, .out = out->iter,
                   .segments = wf_column_segments(test_scope(), 1, 3, 2)));
    CHECK_HOLDS(out, VALUES(float, 4, 8, 6, 4, 7, 2));
}

/* Small whole numbers as f32 or bf16, after `skipped` items. */
static void *reals_of(const wf_type *type, const int8_t *numbers, int64_t count, int64_t skipped) {
    const size_t bytes = wf_type_size(type);
    char *reals = memset(test_alloc((skipped + count) * bytes), POISON, skipped * bytes);
    for (int64_t i = 0; i < count; i++) {
        const float real = numbers[i];
        memcpy(reals + (skipped + i) * bytes, (const char *)&real + sizeof real - bytes, bytes);
    }
    return reals;
}

/* A GPU steps through so many lines one item at a time. With factors of 1 and -1 no step is forgotten, and the terms
 * lead to small odd states, which are exact in any grouping. */
static void check_many_lines(const wf_type *type, int64_t matrices, int64_t steps, int64_t columns) {
    const int64_t lines = matrices * columns, count = lines * steps;
    const wf_segments *segments = columns == 1 ? wf_row_segments(test_scope(), lines, steps)
                                               : wf_column_segments(test_scope(), matrices, steps, columns);
    int8_t *factors = random_bytes(count), *terms = random_bytes(count), *starts = random_bytes(lines);
    int8_t *states = test_alloc(count);
    for (int64_t line = 0; line < lines; line++)
        starts[line] %= 16;
    const array *inits = input(type, reals_of(type, starts, lines, 0), lines);
    for (int form = 0; form < 3; form++) {
        const int64_t reverse = form == 1, skipped = form == 2;
        test_note("reverse %ld, misaligned by %ld", reverse, skipped);
        for (int64_t line = 0; line < lines; line++) {
            int8_t h = starts[line];
            for (int64_t t = 0; t < steps; t++) {
                const int64_t i = (line / columns * steps + (reverse ? steps - 1 - t : t)) * columns + line % columns;
                factors[i] = factors[i] < 0 ? -1 : 1;
                states[i] = (int8_t)(terms[i] % 32 * 2 + 1);
                terms[i] = (int8_t)(states[i] - factors[i] * h);
                h = states[i];
            }
        }
        const array *a = input(type, reals_of(type, factors, count, skipped), skipped + count);
        const array *b = updated(type, reals_of(type, terms, count, skipped), skipped + count);
        const wf_iter *in_place = slice(b, skipped, count);
        RUN_ONCE(RECURRENCE(.a = slice(a, skipped, count), .b = in_place, .segments = segments, .out = in_place,
                            .inits = inits->iter, .reverse = reverse));
        CHECK_HOLDS(b, reals_of(type, states, count, skipped), skipped + count);
    }
}

CASE(many_rows, check_many_lines(WF_F32, 4070, 264, 1))
CASE(many_columns, check_many_lines(WF_F32, 64, 261, 40))
CARD_CASE(many_rows_of_bf16, check_many_lines(WF_BF16, 4100, 1000, 1))
CARD_CASE(many_columns_of_bf16, check_many_lines(WF_BF16, 3, 1001, 1384))

static void check_accumulator(const wf_type *a, const wf_type *b, const wf_type *out, const wf_type *expected) {
    const wf_type *chosen = NULL;
    CHECK_OK(wf_accumulator_type(RECURRENCE(.a = no_items(a), .b = no_items(b), .out = no_items(out)), &chosen));
    CHECK(chosen == expected);
}

TEST(it_computes_in_the_type_of_a_sum) {
    check_accumulator(WF_U8, WF_U8, WF_U8, WF_U8);
    check_accumulator(WF_U8, WF_U8, WF_I64, WF_I64);
    check_accumulator(WF_BF16, WF_BF16, WF_BF16, WF_F32);
    check_accumulator(WF_F64, WF_I32, WF_F32, WF_F64);
    check_accumulator(WF_C64, WF_F32, WF_C64, WF_C64);
}

TEST(integers_of_128_bits) {
    skip_on_standin();
    const wf_i128 a = (wf_i128)1 << 50;
    const array *out = output(WF_I128, 3);
    RUN_ONCE(RECURRENCE(.a = CONSTANT(WF_I128, wf_i128, a), .b = input(WF_I8, VALUES(int8_t, -3, 1, 5))->iter,
                        .out = out->iter));
    CHECK_HOLDS(out, VALUES(wf_i128, -3, -3 * a + 1, (-3 * a + 1) * a + 5));
}

static void check_refusal(const wf_linear_recurrence_args *args, const char *message) {
    CHECK_FAILS(wf_linear_recurrence(test_context(), args), WF_ERROR_ARGUMENT, message);
    CHECK(strstr(wf_last_error(), "linear_recurrence: ") == wf_last_error());
    CHECK_FAILS(wf_check_args(args), WF_ERROR_ARGUMENT, message);
}

TEST(refusals_name_its_own_arguments) {
    const wf_iter *x = imaginary(1, WF_F32, 6), *out = imaginary(2, WF_F32, 6), *z = imaginary(3, WF_C64, 6);
    const wf_segments *rows = wf_row_segments(test_scope(), 2, 3);
    const wf_iter *one = imaginary(4, WF_F32, 1);
    CHECK_OK(wf_check_args(RECURRENCE(.a = x, .b = x, .out = out)));
    check_refusal(RECURRENCE(.b = x, .out = out), "'a' is NULL");
    check_refusal(RECURRENCE(.a = one, .b = x, .out = out), "'a' has length 1, but needs 6");
    check_refusal(RECURRENCE(.a = x, .b = CONSTANT(WF_F32, float, 1), .out = out), "'b' is endless");
    check_refusal(RECURRENCE(.a = x, .b = ZIP(x, x), .out = out), "'b' gives wf_zip, which is not a number");
    check_refusal(RECURRENCE(.a = z, .b = x, .out = out), "'out'");
    check_refusal(RECURRENCE(.a = z, .b = x, .out = out, .accumulator = WF_F32), "'a' does not suit the accumulator");
    check_refusal(RECURRENCE(.a = x, .b = x, .out = out, .accumulator = wf_iter_type(ZIP(x, x))), "'accumulator'");
    check_refusal(RECURRENCE(.a = x, .b = x, .out = out, .inits = x), "'segments' is NULL");
    check_refusal(RECURRENCE(.a = x, .b = x, .out = out, .segments = rows, .inits = one), "'inits' has length 1");
    check_refusal(RECURRENCE(.a = x, .b = x, .out = out, .segments = rows, .init = x, .inits = x), "both given");
    check_refusal(RECURRENCE(.a = x, .b = first_of(x, 3), .out = out, .reverse = 1), "the length of 'b'");
    check_refusal(RECURRENCE(.a = wf_offset(test_scope(), out, 1), .b = wf_take(test_scope(), x, 5), .out = out),
                  "'out' overlaps 'a'");
}
