/* Lower and upper bound where the sought and the sorted items have different types. */
#include "numbers.h"
#include "sorts.h"

#include <stdlib.h>

/* `high` * 2^64 + `low`, both with the number's sign. A long double holds either exactly. */
typedef struct exact_real {
    long double high, low;
} exact_real;

static exact_real real_part(number x) {
    if (is_floating_kind(x.kind))
        return (exact_real){truncl(x.re / 0x1p64L), isfinite(x.re) ? fmodl(x.re, 0x1p64L) : 0};
    const int sign = is_signed_kind(x.kind) && (wf_i128)x.bits < 0 ? -1 : 1;
    const wf_u128 size = sign < 0 ? -x.bits : x.bits;
    return (exact_real){sign * (long double)(uint64_t)(size >> 64), sign * (long double)(uint64_t)size};
}

static int compare_exactly(const void *first, const void *second) {
    long double parts[2][4];
    for (int side = 0; side < 2; side++) {
        const number x = *(const number *)(side ? second : first);
        const exact_real re = real_part(x);
        const double im = x.kind == WF_KIND_C64 || x.kind == WF_KIND_C128 ? x.im : 0;
        memcpy(parts[side], (long double[]){2 * !!isnan(re.high) + !!isnan(im), re.high, re.low, im}, sizeof *parts);
    }
    for (int i = 0; i < 4; i++)
        if (islessgreater(parts[0][i], parts[1][i]))
            return parts[0][i] < parts[1][i] ? -1 : 1;
    return 0;
}

typedef struct pairing {
    wf_kind sought, held;
} pairing;

/* The edge values of both types, and integers that no double holds, each as near as `kind` comes; in order. */
static const array *values_near(wf_kind kind, wf_kind other) {
    const array *sources[] = {edge_values(kind), edge_values(other),
                              input(WF_I64, VALUES(int64_t, 1L << 53, -(1L << 53), 1L << 62, -(1L << 62)))};
    number *values = test_alloc(3 * (sources[0]->length + sources[1]->length + sources[2]->length) * sizeof *values);
    int64_t count = 0;
    for (int s = 0; s < COUNT_OF(sources); s++)
        for (int64_t i = 0; i < sources[s]->length; i++)
            for (int step = -1; step <= 1; step++) {
                number x = converted(number_at(sources[s], i), kind);
                if (is_floating_kind(kind))
                    x.im = step ? step * 0.5 : x.im;
                else
                    x.bits += step;
                const int mark = test_mark();
                values[count++] = number_at(number_input(kind, &x, 1), 0); /* as the type holds it */
                test_unwind(mark);
            }
    qsort(values, count, sizeof *values, compare_exactly);
    return number_input(kind, values, count);
}

static const int64_t *expected_bounds(const array *sought, const array *held, bool upper, bool descending) {
    int64_t *bounds = memset(test_alloc(sought->length * sizeof *bounds), 0, sought->length * sizeof *bounds);
    for (int64_t i = 0; i < sought->length; i++)
        for (int64_t k = 0; k < held->length; k++) {
            const number x = number_at(sought, i), y = number_at(held, k);
            const int sign = descending ? compare_exactly(&x, &y) : compare_exactly(&y, &x);
            bounds[i] += sign < 0 || (upper && sign == 0);
        }
    return bounds;
}

static void check_bounds(const array *sought, const array *held, wf_bound_args args) {
    const bool descending = args.descending || args.less;
    const array *index = output(WF_I64, sought->length);
    args.out_index = index->iter;
    if (descending)
        args.sorted = wf_reverse(test_scope(), args.sorted);
    RUN_ONCE(&args);
    CHECK_HOLDS(index, expected_bounds(sought, held, args.algorithm == WF_ALGORITHM_UPPER_BOUND, descending),
                sought->length);
}

static void check_numbers(pairing kinds, wf_bound_args args) {
    const array *sought = values_near(kinds.sought, kinds.held), *held = values_near(kinds.held, kinds.sought);
    args.in = sought->iter;
    args.sorted = held->iter;
    check_bounds(sought, held, args);
}

CASE(reals_among_i64,
     check_numbers((pairing){WF_KIND_F64, WF_KIND_I64}, (wf_bound_args){WF_LOWER_BOUND, .descending = false}))
EXTRA_CASE(u64_among_falling_reals, check_numbers((pairing){WF_KIND_U64, WF_KIND_F32},
                                                  (wf_bound_args){WF_UPPER_BOUND, .less = wf_builtin(WF_GREATER)}))

static const pairing pairings[] = {
    {WF_KIND_I64, WF_KIND_F64},   {WF_KIND_F32, WF_KIND_U64},   {WF_KIND_I64, WF_KIND_U64},
    {WF_KIND_U128, WF_KIND_I8},   {WF_KIND_I128, WF_KIND_U128}, {WF_KIND_U128, WF_KIND_F64},
    {WF_KIND_BF16, WF_KIND_I128}, {WF_KIND_C128, WF_KIND_I64},  {WF_KIND_U64, WF_KIND_C64},
    {WF_KIND_F64, WF_KIND_C64},   {WF_KIND_I32, WF_KIND_F16},   {WF_KIND_U8, WF_KIND_I16}};

/* A zip with a member for each pairing. All but one are zeros, so a single kernel tries them all. */
static const wf_iter *among_zeros(const array *items, int place, bool is_sought) {
    const array *zero = input(WF_C128, VALUES(double, 0, 0) / 2);
    const wf_iter *members[COUNT_OF(pairings)];
    for (int i = 0; i < COUNT_OF(pairings); i++) {
        const wf_type *type = wf_primitive(is_sought ? pairings[i].sought : pairings[i].held);
        members[i] = i == place ? items->iter : wf_strided(test_scope(), zero->data, type, items->length, 0);
    }
    return wf_zip(test_scope(), members, COUNT_OF(members));
}

static void check_members(wf_bound_args args) {
    for (int i = 0; i < COUNT_OF(pairings); i++) {
        const int mark = test_mark();
        const pairing kinds = pairings[i];
        test_note("kind %d among kind %d", kinds.sought, kinds.held);
        const array *sought = values_near(kinds.sought, kinds.held), *held = values_near(kinds.held, kinds.sought);
        args.in = among_zeros(sought, i, true);
        args.sorted = among_zeros(held, i, false);
        check_bounds(sought, held, args);
        test_unwind(mark);
    }
}

CASE(lower_member_by_member, check_members((wf_bound_args){WF_LOWER_BOUND, .descending = false}))
CARD_CASE(upper_member_by_member, check_members((wf_bound_args){WF_UPPER_BOUND, .descending = false}))
CARD_CASE(descending_member_by_member, check_members((wf_bound_args){WF_LOWER_BOUND, .descending = true}))

TEST(every_pairing_by_itself) {
    skip_without_real_card();
    for (int i = 0; i < COUNT_OF(pairings); i++) {
        const int mark = test_mark();
        check_numbers(pairings[i], (wf_bound_args){WF_UPPER_BOUND, .descending = false});
        test_unwind(mark);
    }
}

TEST(a_later_field_decides_only_an_exact_tie) {
    skip_on_standin();
    const int64_t big = (1L << 53) + 1;
    const wf_type *integers = STRUCT("integers", {"at", WF_I64, 2}), *reals = STRUCT("reals", {"x", WF_F64, 2});
    const array *held = input(integers, VALUES(int64_t, 2, 0, 2, 9, big - 1, 1, big - 1, 7, big, 0) / 2);
    const array *sought = input(reals, VALUES(double, 2.5, -1, 1.5, 99, 2, 0.5, 0x1p53, 7, 0x1p53, 99, NAN, 0) / 2);
    const array *index = output(WF_I64, sought->length);
    RUN(LOWER_BOUND(.in = sought->iter, .sorted = held->iter, .out_index = index->iter));
    CHECK_HOLDS(index, VALUES(int64_t, 2, 0, 1, 3, 4, 5));
}

TEST(keys_of_different_structure_are_refused) {
    const wf_iter *x = no_items(WF_I32), *out = no_items(WF_I64), *pointers = no_items(wf_pointer(test_scope(), NULL));
    const wf_iter *row = no_items(STRUCT("row", {"a", WF_I32, 2}));
    CHECK_REFUSED(LOWER_BOUND(.in = ZIP(x), .sorted = x, .out_index = out), "cannot compare wf_zip with i32");
    CHECK_REFUSED(LOWER_BOUND(.in = ZIP(x), .sorted = ZIP(x, x), .out_index = out), "cannot compare");
    CHECK_REFUSED(LOWER_BOUND(.in = ZIP(x), .sorted = row, .out_index = out), "cannot compare wf_zip with row");
    CHECK_REFUSED(LOWER_BOUND(.in = ZIP(x, pointers), .sorted = ZIP(out, pointers), .out_index = out), "pointer");
    CHECK_REFUSED(LOWER_BOUND(.in = x, .sorted = out, .out_index = out, .less = wf_builtin(WF_LESS_EQUAL)),
                  "'in' gives i32");
}
