/* Bad calls: each names its argument and cause, and touches no output. */
#include "folds.h"

static const wf_iter *numbers(int64_t length) {
    return input(WF_I32, NULL, length)->iter;
}

static const wf_iter *room(int64_t length) {
    return output(WF_I32, length)->iter;
}

static const wf_op *users_sum(void) {
    return wf_binary(test_scope(), WF_I32, "add", "int add(int a, int b) { return a + b; }");
}

TEST(missing_arguments) {
    const wf_iter *x = numbers(4), *out = room(4);
    CHECK_REFUSED(REDUCE(.out = out, .op = PLUS), "'in'");
    CHECK_REFUSED(REDUCE(.in = x, .op = PLUS), "'out'");
    CHECK_REFUSED(REDUCE(.in = x, .out = out), "'op'");
    CHECK_REFUSED(INCLUSIVE_SCAN(.in = x, .out = out), "'op'");
    CHECK_REFUSED(EXCLUSIVE_SCAN(.in = x, .op = PLUS), "'out'");
    CHECK_REFUSED(ARG_MIN(.in = x), "out_index");
    CHECK_REFUSED(ARG_MAX(.out_index = out), "'in'");
    CHECK_REFUSED(TRANSFORM(.in = x), "'out'");
    CHECK_REFUSED(FILL(.out = out), "'value'");
    CHECK_REFUSED(FOR_EACH(.in = x), "'op'");
}

TEST(null_pointers) {
    const void *args = REDUCE(.in = numbers(4), .out = room(1), .op = PLUS);
    wf_plan *plan = plan_for(args), *unmade = plan;
    size_t bytes;
    CHECK_FAILS(wf_reduce(NULL, args), WF_ERROR_ARGUMENT, "context");
    CHECK_FAILS(wf_reduce(test_context(), NULL), WF_ERROR_ARGUMENT, "args");
    CHECK_FAILS(wf_run(test_context(), NULL), WF_ERROR_ARGUMENT, "args");
    CHECK_FAILS(wf_plan_create(NULL, args, &unmade), WF_ERROR_ARGUMENT, "context");
    CHECK(unmade == NULL);
    CHECK_FAILS(wf_plan_create(test_context(), NULL, &unmade), WF_ERROR_ARGUMENT, "args");
    CHECK_FAILS(wf_plan_create(test_context(), args, NULL), WF_ERROR_ARGUMENT, "plan");
    CHECK_FAILS(wf_plan_run(NULL, args), WF_ERROR_ARGUMENT, "plan");
    CHECK_FAILS(wf_plan_run(plan, NULL), WF_ERROR_ARGUMENT, "args");
    CHECK_FAILS(wf_plan_scratch_bytes(NULL, args, &bytes), WF_ERROR_ARGUMENT, "plan");
    CHECK_FAILS(wf_plan_scratch_bytes(plan, args, NULL), WF_ERROR_ARGUMENT, "bytes");
    wf_plan_free(NULL);
    wf_scope_free(NULL);
}

TEST(a_description_of_the_wrong_sort) {
    CHECK_REFUSED(REDUCE(.in = (const void *)PLUS, .out = room(1), .op = PLUS), "'in' is not an iterator");
    CHECK_REFUSED(REDUCE(.in = numbers(1), .out = room(1), .op = (const void *)WF_I32), "'op' is not an operator");
}

TEST(an_endless_input) {
    wf_scope *s = test_scope();
    const wf_iter *endless = wf_counting(s, WF_I32, NULL, NULL);
    CHECK_REFUSED(REDUCE(.in = endless, .out = room(1), .op = PLUS), "wf_take");
    CHECK_REFUSED(TRANSFORM(.in = endless, .out = room(4)), "'in'");
    CHECK_REFUSED(FILL(.out = wf_discard(s), .value = endless), "'out'");
}

TEST(a_count_that_could_never_finish) {
    CHECK_REFUSED(REDUCE(.in = indices(WF_ENDLESS - 1), .out = room(1), .op = PLUS), "limit");
}

TEST(too_short_an_array) {
    const wf_iter *x = numbers(4);
    CHECK_REFUSED(REDUCE(.in = x, .out = room(0), .op = PLUS), "'out'");
    CHECK_REFUSED(INCLUSIVE_SCAN(.in = x, .out = room(3), .op = PLUS), "'out'");
    CHECK_REFUSED(TRANSFORM(.in = x, .out = room(3)), "'out'");
    CHECK_REFUSED(TRANSFORM(.in = wf_take_counted(test_scope(), x, numbers(1)), .out = room(3)), "'out'");
    CHECK_REFUSED(ARG_MIN(.in = x, .out_index = room(1), .out = room(0)), "'out'");
    CHECK_REFUSED(REDUCE(.in = x, .out = room(1), .op = PLUS, .init = numbers(0)), "'init'");
    CHECK_REFUSED(FILL(.out = room(4), .value = numbers(0)), "'value'");
}

TEST(reading_an_output_or_writing_an_input) {
    wf_scope *s = test_scope();
    const wf_iter *x = numbers(4), *out = room(4);
    CHECK_REFUSED(TRANSFORM(.in = wf_take(s, wf_discard(s), 4), .out = out), "cannot be read");
    CHECK_REFUSED(REDUCE(.in = x, .out = out, .op = PLUS, .init = wf_discard(s)), "'init'");
    const wf_iter *unwritable[] = {indices(4),
                                   CONSTANT(WF_I32, int32_t, 0),
                                   wf_shuffle(s, 4, 0),
                                   wf_map(s, out, wf_builtin(WF_NEGATE)),
                                   wf_cache_modified(s, out, WF_CACHE_STREAM),
                                   wf_permutation(s, indices(4), x)};
    for (int i = 0; i < COUNT_OF(unwritable); i++)
        CHECK_REFUSED(TRANSFORM(.in = x, .out = unwritable[i]), "cannot be written");
}

TEST(folds_refuse_builtins_that_are_not_associative) {
    static const wf_builtin_kind kinds[] = {WF_MINUS, WF_DIVIDES, WF_MODULUS, WF_LESS, WF_EQUAL_TO};
    const wf_iter *x = numbers(4), *out = room(4);
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        CHECK_REFUSED(REDUCE(.in = x, .out = out, .op = wf_builtin(kinds[i])), "associative");
        CHECK_REFUSED(INCLUSIVE_SCAN(.in = x, .out = out, .op = wf_builtin_on(test_scope(), kinds[i], WF_I32)),
                      "associative");
    }
    CHECK_REFUSED(REDUCE(.in = x, .out = out, .op = wf_builtin(WF_NEGATE)), "two parameters");
}

TEST(a_users_operator_has_no_identity) {
    const wf_iter *x = numbers(4), *out = room(4);
    CHECK_REFUSED(REDUCE(.in = numbers(0), .out = out, .op = users_sum()), "'init'");
    CHECK_REFUSED(REDUCE(.in = wf_take_counted(test_scope(), x, numbers(1)), .out = out, .op = users_sum()), "'init'");
    CHECK_REFUSED(EXCLUSIVE_SCAN(.in = x, .out = out, .op = users_sum()), "'init'");
}

TEST(types_that_do_not_fit) {
    wf_scope *s = test_scope();
    const wf_iter *x = numbers(4), *out = room(4), *pairs = ZIP(x, x), *complex = input(WF_C64, NULL, 4)->iter;
    CHECK_REFUSED(TRANSFORM(.in = complex, .out = out), "c64 to i32");
    CHECK_REFUSED(TRANSFORM(.in = pairs, .out = out), "'out'");
    CHECK_REFUSED(TRANSFORM(.in = x, .out = ZIP(out, room(4))), "'out'");
    CHECK_REFUSED(TRANSFORM(.in = ZIP(x, x, x), .out = ZIP(out, room(4))), "'out'");
    CHECK_REFUSED(TRANSFORM(.in = x, .out = out, .op = users_sum()), "2 parameters");
    CHECK_REFUSED(TRANSFORM(.in = ZIP(x, indices(4)), .out = out, .op = PLUS), "wf_builtin_on");
    CHECK_REFUSED(TRANSFORM(.in = x, .out = out, .op = wf_unary(s, NULL, "f", WF_I32, "void f(int x) {}")),
                  "no result");
    CHECK_REFUSED(FILL(.out = out, .value = complex), "c64 to i32");
    CHECK_REFUSED(REDUCE(.in = pairs, .out = wf_discard(s), .op = PLUS), "WF_PLUS");
    CHECK_REFUSED(REDUCE(.in = x, .out = out, .op = wf_builtin(WF_BIT_OR), .accumulator = WF_F32), "f32");
    CHECK_REFUSED(REDUCE(.in = complex, .out = wf_discard(s), .op = wf_builtin(WF_MAXIMUM)), "c64");
    CHECK_REFUSED(REDUCE(.in = complex, .out = out, .op = users_sum()), "'in'");
    CHECK_REFUSED(REDUCE(.in = x, .out = out, .op = users_sum(), .init = pairs), "'init'");
    CHECK_REFUSED(REDUCE(.in = x, .out = out, .op = wf_unary(s, WF_I32, "f", WF_I32, "int f(int x) { return x; }")),
                  "'f'");
    CHECK_REFUSED(REDUCE(.in = x, .out = out, .op = FUNCTION(NULL, "f", "void f(int a, int b) {}", WF_I32, WF_I32)),
                  "'f'");
    CHECK_REFUSED(ARG_MIN(.in = complex, .out_index = out), "c64");
    CHECK_REFUSED(ARG_MAX(.in = pairs, .out_index = out), "'in'");
}

TEST(an_accumulator_past_the_limit) {
    fold f = affine_fold(WF_U8, WF_MAX_ACCUMULATOR_BYTES + 1);
    const wf_iter *x = fold_input(&f, 2)->iter, *out = output(f.type, 2)->iter;
    CHECK_REFUSED(REDUCE(.in = x, .out = out, .op = f.op), "1024");
    CHECK_REFUSED(INCLUSIVE_SCAN(.in = x, .out = out, .op = f.op), "1024");
}

TEST(state_past_the_limit_in_all_arguments_together) {
    wf_scope *s = test_scope();
    const wf_type *half = STRUCT("half", {"bytes", WF_U8, WF_MAX_STATE_BYTES / 2});
    const wf_op *op = wf_with_state(s, wf_unary(s, WF_I32, "f", WF_I32, "int f(const half *h, int x) { return x; }"),
                                    half, test_alloc(wf_type_size(half)));
    CHECK_REFUSED(TRANSFORM(.in = wf_map(s, numbers(4), op), .out = wf_output_map(s, room(4), op)), "16384");
}

TEST(outputs_that_share_bytes_with_an_input) {
    wf_scope *s = test_scope();
    const array *a = updated(WF_I32, NULL, 16);
    const wf_iter *first = slice(a, 0, 8), *x = numbers(8);
    const wf_iter *clashing[] = {slice(a, 1, 8),
                                 slice(a, 7, 8),
                                 wf_reverse(s, first),
                                 wf_strided(s, a->data, WF_I32, 8, 8),
                                 wf_array(s, a->data, WF_I64, 8),
                                 wf_array(s, a->data, WF_I16, 8),
                                 wf_output_map(s, slice(a, 1, 8), wf_builtin(WF_NEGATE)),
                                 wf_permutation(s, first, x)};
    for (int i = 0; i < COUNT_OF(clashing); i++) {
        test_note("output %d", i);
        CHECK_REFUSED(TRANSFORM(.in = first, .out = clashing[i]), "'out'");
        CHECK_CONTAINS(wf_last_error(), "'in'");
    }
    test_note("%s", "");
    CHECK_REFUSED(INCLUSIVE_SCAN(.in = slice(a, 1, 8), .out = first, .op = PLUS), "'out'");
    CHECK_REFUSED(TRANSFORM(.in = wf_map(s, ZIP(first, slice(a, 1, 8)), PLUS), .out = first), "'out'");
    CHECK_REFUSED(TRANSFORM(.in = wf_permutation(s, first, x), .out = first), "'out'");
    CHECK_REFUSED(TRANSFORM(.in = wf_take_counted(s, x, slice(a, 3, 1)), .out = first), "'out'");
    CHECK_REFUSED(REDUCE(.in = first, .out = first, .op = PLUS), "'out'");
    CHECK_REFUSED(INCLUSIVE_SCAN(.in = x, .out = first, .op = PLUS, .init = first), "'init'");
    CHECK_REFUSED(FILL(.out = first, .value = slice(a, 5, 1)), "'value'");
}

TEST(outputs_that_share_bytes_with_each_other) {
    wf_scope *s = test_scope();
    const array *a = output(WF_I32, 16);
    const wf_iter *x = numbers(4), *pair = input(affine_fold(WF_U32, 2).type, NULL, 4)->iter;
    CHECK_REFUSED(TRANSFORM(.in = x, .out = wf_strided(s, a->data, WF_I32, 4, 0)), "'out'");
    CHECK_REFUSED(TRANSFORM(.in = pair, .out = wf_strided(s, a->data, wf_iter_type(pair), 4, 4)), "'out'");
    CHECK_REFUSED(TRANSFORM(.in = ZIP(x, x), .out = ZIP(slice(a, 0, 4), slice(a, 0, 4))), "'out'");
    CHECK_REFUSED(TRANSFORM(.in = ZIP(x, x), .out = ZIP(slice(a, 0, 4), slice(a, 3, 4))), "'out'");
    CHECK_REFUSED(ARG_MIN(.in = x, .out_index = a->iter, .out = a->iter), "'out'");
}

/* Marks the bytes of `count` items, and says whether any was marked already. */
static bool mark_bytes(bool *marks, int64_t first, int64_t stride, int64_t count, int64_t bytes) {
    bool clash = false;
    for (int64_t at = 0; at < count * bytes; at++) {
        bool *mark = &marks[first + at / bytes * stride + at % bytes];
        clash |= *mark;
        *mark = true;
    }
    return clash;
}

TEST(strided_arrays_are_refused_exactly_when_they_share_a_byte) {
    wf_scope *s = test_scope();
    enum { BYTES = 512, ITEM = 3 };
    const wf_type *type = affine_fold(WF_U8, ITEM).type;
    const array *memory = output(WF_U8, BYTES);
    for (int round = 0; round < by_device(300, 5000, 1000); round++) {
        int64_t count = 2 + random_below(7), from = 220 + random_below(70), to = 220 + random_below(70);
        int64_t in_stride = random_below(49) - 24, out_stride = random_below(49) - 24;
        test_note("%ld items from %ld by %ld, to %ld by %ld", count, from, in_stride, to, out_stride);
        bool read[BYTES] = {0};
        if (from != to || in_stride != out_stride)
            mark_bytes(read, from, in_stride, count, ITEM);
        CHECK_FAILS(
            wf_transform(test_context(), TRANSFORM(.in = wf_strided(s, memory->data + from, type, count, in_stride),
                                                   .out = wf_strided(s, memory->data + to, type, count, out_stride))),
            mark_bytes(read, to, out_stride, count, ITEM) ? WF_ERROR_ARGUMENT : WF_OK, "overlap");
    }
}

/* Only the items that a call uses count, not all that its arrays could hold. */
TEST(unused_room_may_overlap) {
    const array *a = updated(WF_I32, VALUES(int32_t, 0, 0, 0, 4, 5));
    RUN(REDUCE(.in = slice(a, 3, 2), .out = a->iter, .op = PLUS));
    RUN(TRANSFORM(.in = slice(a, 3, 2), .out = slice(a, 1, 4)));
    CHECK_HOLDS(a, VALUES(int32_t, 9, 4, 5, 4, 5));
}

TEST(the_first_cause_reaches_the_call) {
    wf_scope *s = test_scope();
    const wf_iter *deep = wf_reverse(s, ZIP(numbers(4), wf_map(s, wf_take(s, numbers(4), 5), wf_builtin(WF_NEGATE))));
    CHECK_REFUSED(TRANSFORM(.in = deep, .out = room(4), .op = PLUS), "wf_take: 'n' is 5");
    CHECK_CONTAINS(wf_last_error(), "'in'");
    CHECK_REFUSED(REDUCE(.in = numbers(4), .out = room(1), .op = wf_builtin(99)), "wf_builtin");
    CHECK_REFUSED(REDUCE(.in = numbers(4), .out = room(1), .op = PLUS, .accumulator = wf_primitive(99)),
                  "'accumulator'");
}
