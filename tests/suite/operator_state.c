/* Operators with state, and operators compiled elsewhere. */
#include "folds.h"

static const wf_op *add_state(int32_t amount) {
    const wf_op *add = wf_unary(test_scope(), WF_I32, "add", WF_I32, "int add(const int *k, int x) { return x + *k; }");
    return wf_with_state(test_scope(), add, WF_I32, &amount);
}

TEST(new_state_never_recompiles) {
    const wf_iter *x = input(WF_I32, VALUES(int32_t, 1, 2))->iter;
    CHECK_HOLDS(collect(wf_map(test_scope(), x, add_state(70000))), VALUES(int32_t, 70001, 70002));
    log_capture();
    for (int32_t k = 0; k < 500; k += 10)
        CHECK_HOLDS(collect(wf_map(test_scope(), x, add_state(k))), VALUES(int32_t, k + 1, k + 2));
    CHECK_INT(log_count(LOG_COMPILE), 0);
}

TEST(one_operator_with_three_states_in_one_kernel) {
    wf_scope *s = test_scope();
    const array *out = output(WF_I32, 2);
    RUN(TRANSFORM(.in = wf_map(s, input(WF_I32, VALUES(int32_t, 1, 2))->iter, add_state(10)), .op = add_state(200),
                  .out = wf_output_map(s, out->iter, add_state(3000))));
    CHECK_HOLDS(out, VALUES(int32_t, 3211, 3212));
}

TEST(a_table_in_the_state_is_read_when_the_work_runs) {
    wf_scope *s = test_scope();
    const wf_op *look_up =
        wf_unary(s, WF_I32, "look_up", WF_I64, "int look_up(int32_t *const *table, int64_t i) { return (*table)[i]; }");
    const wf_op *scale = wf_unary(s, WF_I32, "scale", WF_I32, "int scale(const int8_t *k, int x) { return *k * x; }");
    const array *sum = output(WF_I32, 1);
    const wf_iter *doubled = wf_output_map(s, sum->iter, wf_with_state(s, scale, WF_I8, &(int8_t){2}));
    const int32_t items[] = {3, 5, 7, 100, 1000}, sums[] = {15, 115, 1115};
    for (int length = 3; length <= 5; length++) {
        array *table = input(WF_I32, items, length);
        const wf_iter *in = wf_map(s, indices(length), with_pointer(look_up, table));
        RUN(REDUCE(.in = in, .out = doubled, .op = PLUS));
        CHECK_HOLDS(sum, VALUES(int32_t, 2 * sums[length - 3]));
        if (length == 3)
            log_capture();
        overwrite(table, VALUES(int32_t, 9));
        RUN(REDUCE(.in = in, .out = doubled, .op = PLUS));
        CHECK_HOLDS(sum, VALUES(int32_t, 2 * (sums[length - 3] + 6)));
    }
    CHECK_INT(log_count(LOG_COMPILE), 0);
}

static void check_state_of(int words) {
    wf_scope *s = test_scope();
    const uint32_t *table = random_bytes(4 * (size_t)words);
    const wf_op *look_up =
        wf_unary(s, WF_U32, "look_up", WF_I64, "uint32_t look_up(const table *t, int64_t i) { return t->words[i]; }");
    look_up = wf_with_state(s, look_up, STRUCT("table", {"words", WF_U32, words}), table);
    CHECK_HOLDS(collect(wf_map(s, indices(words), look_up)), table, words);
}

/* Older drivers take no more than 4 KiB of launch arguments. */
TEST(state_on_both_sides_of_4_kib) {
    check_state_of(900);
    check_state_of(WF_MAX_STATE_BYTES / 4 - 64);
}

TEST(folds_take_large_state) {
    wf_scope *s = test_scope();
    enum { WORDS = 3000 };
    fold f = packed_affine_fold(WF_U32);
    const uint32_t *table = random_bytes(WORDS * sizeof *table);
    const wf_op *look_up = wf_unary(s, WF_U32, "look_up", WF_I64,
                                    "uint32_t look_up(const table *t, int64_t i) { return t->words[i % 3000]; }");
    uint32_t *items = test_alloc(MANY * sizeof *items);
    for (int64_t i = 0; i < MANY; i++)
        items[i] = table[i % WORDS];
    look_up = wf_with_state(s, look_up, STRUCT("table", {"words", WF_U32, WORDS}), table);
    check_reduce_and_scans(&f, wf_map(s, indices(MANY), look_up), items, MANY, NULL);
}

TEST(the_operator_of_a_fold_may_have_state) {
    wf_scope *s = test_scope();
    const uint64_t modulus = 1000003;
    const wf_op *times = wf_binary(s, WF_U64, "times",
                                   "uint64_t times(const uint64_t *m, uint64_t a, uint64_t b) { return a * b % *m; }");
    times = wf_with_state(s, wf_commutative(s, times), WF_U64, &modulus);
    const wf_iter *factors = wf_offset(s, indices(MANY + 1), 1);
    const array *running = output(WF_U64, MANY), *total = output(WF_U64, 1);
    RUN(INCLUSIVE_SCAN(.in = factors, .out = running->iter, .op = times));
    RUN(REDUCE(.in = factors, .out = total->iter, .op = times));
    uint64_t factorial = 1;
    for (int64_t i = 0; i < MANY; i++) {
        factorial = factorial * (i + 1) % modulus;
        CHECK_INT(ITEMS(uint64_t, running)[i], factorial);
    }
    CHECK_HOLDS(total, &factorial, 1);
}

/* ---- Host functions ---- */

static const wf_op *host_op(wf_host_function function, const wf_type *result, const wf_type *const *parameters,
                            int count) {
    return wf_with_host_function(test_scope(), wf_external(test_scope(), result, "outside", parameters, count),
                                 function);
}

#define HOST_OP(function, result, ...) \
    host_op((wf_host_function)(function), result, VALUES(wf_type *const, __VA_ARGS__))

static void only_on_the_cpu(void) {
    if (!test_device_is("cpu"))
        test_skip("host functions run on the CPU only");
}

static void compose(const uint32_t f[2], const uint32_t g[2], uint32_t result[2]) {
    result[0] = (f[0] | 1) * (g[0] | 1);
    result[1] = f[1] * (g[0] | 1) + g[1];
}

TEST(a_host_function_folds) {
    only_on_the_cpu();
    fold f = affine_fold(WF_U32, 2);
    f.op = HOST_OP(compose, f.type, f.type, f.type);
    const array *x = fold_input(&f, MANY);
    check_reduce_and_scans(&f, x->iter, x->host, MANY, random_bytes(f.item_bytes));
}

static void add_and_spoil(int32_t *state, int16_t *x, int64_t *result) {
    *result = *state + *x;
    *state = *x = 0;
}

static void subtract(const int32_t *state, const int16_t *x, int64_t *result) {
    *result = *state - *x;
}

TEST(a_host_function_gets_private_copies_and_is_a_launch_argument) {
    only_on_the_cpu();
    wf_scope *s = test_scope();
    const wf_iter *x = input(WF_I16, VALUES(int16_t, 1, 2, 3))->iter;
    const int32_t ten = 10;
    CHECK_HOLDS(collect(wf_map(s, x, wf_with_state(s, HOST_OP(add_and_spoil, WF_I64, WF_I16), WF_I32, &ten))),
                VALUES(int64_t, 11, 12, 13));
    log_capture();
    CHECK_HOLDS(collect(wf_map(s, x, wf_with_state(s, HOST_OP(subtract, WF_I64, WF_I16), WF_I32, &ten))),
                VALUES(int64_t, 9, 8, 7));
    CHECK_INT(log_count(LOG_COMPILE), 0);
}

static void store_square(int64_t *const *squares, const int64_t *i) {
    (*squares)[*i] = *i * *i;
}

TEST(a_host_function_without_a_result) {
    only_on_the_cpu();
    const array *squares = output(WF_I64, 4);
    RUN(FOR_EACH(.in = indices(4), .op = with_pointer(HOST_OP(store_square, NULL, WF_I64), squares)));
    CHECK_HOLDS(squares, VALUES(int64_t, 0, 1, 4, 9));
}

static void skip_pairs(int32_t **at, const int64_t *n) {
    *at += 2 * *n;
}

static void read_first(int32_t *const *at, int32_t *result) {
    *result = **at;
}

static void write_second(int32_t *const *at, const int32_t *value) {
    (*at)[1] = *value;
}

TEST(host_functions_make_a_custom_iterator) {
    only_on_the_cpu();
    wf_scope *s = test_scope();
    const array *pairs = updated(WF_I32, VALUES(int32_t, 1, 0, 2, 0, 3, 0));
    const wf_iter *both =
        wf_custom(s, wf_pointer(s, WF_I32), (const void *)&pairs->data, HOST_OP(skip_pairs, NULL, WF_I64),
                  host_op((wf_host_function)read_first, WF_I32, NULL, 0), HOST_OP(write_second, NULL, WF_I32));
    RUN(INCLUSIVE_SCAN(.in = wf_take(s, both, 3), .out = both, .op = PLUS));
    CHECK_HOLDS(pairs, VALUES(int32_t, 1, 1, 2, 3, 3, 6));
}

TEST(an_external_operator_needs_code_for_the_device) {
    wf_scope *s = test_scope();
    const wf_op *bare = wf_external(s, WF_I32, "outside", VALUES(wf_type *const, WF_I32));
    const wf_op *for_another_device =
        test_device_is("cpu") ? wf_with_ltoir(s, bare, "never read", 10) : HOST_OP(read_first, WF_I32, WF_I32);
    const array *out = output(WF_I32, 1);
    CHECK_REFUSED(TRANSFORM(.in = indices(1), .out = out->iter, .op = bare), "outside");
    CHECK_REFUSED(TRANSFORM(.in = indices(1), .out = out->iter, .op = for_another_device), "outside");
}
