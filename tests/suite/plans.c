/* Plans, and when the library compiles. */
#include "folds.h"

TEST(a_plan_made_from_empty_arrays_runs_any_data_without_compiling) {
    wf_scope *s = test_scope();
    fold f = affine_fold(WF_U32, 2);
    const wf_iter *none = no_items(f.type);
    const wf_plan *scan = plan_for(EXCLUSIVE_SCAN(.in = none, .out = none, .op = f.op, .init = none));
    const wf_plan *reduce = plan_for(REDUCE(.in = none, .out = none, .op = f.op));
    log_capture();
    wf_cache_unload();
    for (int64_t count = 1; count <= MANY; count = 11 * count + 1) {
        const array *x = fold_input(&f, count), *init = fold_input(&f, 1);
        const array *running = output(f.type, count), *total = output(f.type, 1);
        const wf_iter *in = count % 2 ? x->iter : wf_take_counted(s, x->iter, input(WF_I64, &count, 1)->iter);
        fold again = affine_fold(WF_U32, 2);
        CHECK_OK(wf_plan_run(scan, EXCLUSIVE_SCAN(.in = in, .out = running->iter, .op = again.op, .init = init->iter)));
        CHECK_OK(wf_plan_run(reduce, REDUCE(.in = x->iter, .out = total->iter, .op = again.op)));
        fetch_outputs();
        CHECK_HOLDS(running, fold_prefixes(&f, init->host, x->host, count), count);
        CHECK_HOLDS(total, fold_prefixes(&f, NULL, x->host, count) + count * f.item_bytes, 1);
    }
    CHECK_INT(log_count(LOG_COMPILE) + log_count(LOG_CACHE_HIT), 0);
    CHECK(log_count(LOG_LAUNCH) > 0);
}

TEST(planning_launches_nothing) {
    const array *out = output(WF_I64, 1);
    log_capture();
    plan_for(REDUCE(.in = indices(9), .out = out->iter, .op = PLUS));
    fetch_outputs();
    CHECK_HOLDS(out, NULL, 0);
    CHECK_INT(log_count(LOG_LAUNCH), 0);
}

TEST(a_plan_refuses_another_description) {
    wf_scope *s = test_scope();
    const wf_iter *x = input(WF_I32, VALUES(int32_t, 1, 2))->iter;
    const array *out = output(WF_I32, 2), *wide = output(WF_I64, 2);
    const wf_plan *plan = plan_for(INCLUSIVE_SCAN(.in = x, .out = out->iter, .op = PLUS));
    const struct {
        const void *args;
        const char *argument;
    } others[] = {
        {INCLUSIVE_SCAN(.in = input(WF_U32, NULL, 2)->iter, .out = out->iter, .op = PLUS), "'in'"},
        {INCLUSIVE_SCAN(.in = wf_map(s, x, wf_builtin(WF_NEGATE)), .out = out->iter, .op = PLUS), "'in'"},
        {INCLUSIVE_SCAN(.in = x, .out = wide->iter, .op = PLUS), "'out'"},
        {INCLUSIVE_SCAN(.in = x, .out = out->iter, .op = wf_builtin(WF_MAXIMUM)), "'op'"},
        {INCLUSIVE_SCAN(.in = x, .out = out->iter, .op = PLUS, .init = CONSTANT(WF_I32, int32_t, 0)), "'init'"},
        {INCLUSIVE_SCAN(.in = x, .out = out->iter, .op = PLUS, .accumulator = WF_I64), "'accumulator'"},
        {EXCLUSIVE_SCAN(.in = x, .out = out->iter, .op = PLUS), "algorithm"}};
    for (int i = 0; i < COUNT_OF(others); i++) {
        size_t bytes;
        CHECK_FAILS(wf_plan_run(plan, others[i].args), WF_ERROR_ARGUMENT, others[i].argument);
        CHECK_FAILS(wf_plan_scratch_bytes(plan, others[i].args, &bytes), WF_ERROR_ARGUMENT, others[i].argument);
    }
    fetch_outputs();
    CHECK_HOLDS(out, NULL, 0);
    CHECK_HOLDS(wide, NULL, 0);
}

TEST(a_plan_outlives_its_scope_and_work_outlives_its_plan) {
    const array *x = random_input(WF_U32, MANY), *out = output(WF_U32, MANY);
    const char *source = "uint32_t flip(const uint32_t *mask, uint32_t x) { return x ^ *mask; }";
    wf_plan *plan = NULL;
    for (uint32_t mask = 0; mask < 2; mask++) {
        wf_scope *s = wf_scope_new();
        const void *args =
            TRANSFORM(.in = wf_array(s, x->data, WF_U32, MANY), .out = wf_array(s, out->data, WF_U32, MANY),
                      .op = wf_with_state(s, wf_unary(s, WF_U32, "flip", WF_U32, source), WF_U32, &mask));
        CHECK_OK(plan ? wf_plan_run(plan, args) : wf_plan_create(test_context(), args, &plan));
        wf_scope_free(s);
    }
    wf_plan_free(plan);
    wf_cache_unload();
    fetch_outputs();
    for (int64_t i = 0; i < MANY; i++)
        CHECK_INT(ITEMS(uint32_t, out)[i], ITEMS(uint32_t, x)[i] ^ 1);
}

TEST(launch_arguments_never_recompile) {
    wf_scope *s = test_scope();
    const wf_op *mix = FUNCTION(
        WF_I64, "mix", SOURCE(int64_t mix(int64_t a, int64_t b, int64_t c, int64_t d) { return a + b + c + d; }),
        WF_I64, WF_I64, WF_I64, WF_I64);
    for (int64_t round = 0; round < 6; round++) {
        if (round == 1)
            log_capture();
        int64_t count = 1 + round * round * 700, step = round - 2;
        const array *zeros = input(WF_I64, NULL, 3 * count), *sum = output(WF_I64, 1);
        const wf_iter *x = wf_strided(s, zeros->data + 8 * round, WF_I64, count, 8 * (round % 3));
        const wf_iter *in =
            ZIP(round % 2 ? wf_reverse(s, x) : x, wf_offset(s, wf_counting(s, WF_I64, &round, &step), round),
                wf_constant(s, WF_I64, &round), wf_shuffle(s, count, round));
        RUN(REDUCE(.in = wf_map(s, in, mix), .out = sum->iter, .op = PLUS, .init = wf_constant(s, WF_I64, &step)));
        CHECK_HOLDS(sum, VALUES(int64_t, step + (step + 1) * count * (count - 1) / 2 + count * round * (step + 2)));
    }
    CHECK_INT(log_count(LOG_COMPILE), 0);
}

TEST(a_kernel_compiles_once_and_survives_unloading) {
    const wf_iter *in = wf_map(test_scope(), indices(3), fresh_identity(WF_I64));
    log_capture();
    CHECK_HOLDS(collect(in), VALUES(int64_t, 0, 1, 2));
    CHECK_INT(log_count(LOG_COMPILE), 1);
    wf_cache_unload();
    CHECK_HOLDS(collect(in), VALUES(int64_t, 0, 1, 2));
    CHECK_INT(log_count(LOG_COMPILE), 1);
}

TEST(wf_run_serves_any_algorithm) {
    const array *sum = output(WF_I64, 1), *copy = output(WF_I64, 3);
    CHECK_OK(wf_run(test_context(), REDUCE(.in = indices(5), .out = sum->iter, .op = PLUS)));
    CHECK_OK(wf_run(test_context(), TRANSFORM(.in = indices(3), .out = copy->iter)));
    fetch_outputs();
    CHECK_HOLDS(sum, VALUES(int64_t, 10));
    CHECK_HOLDS(copy, VALUES(int64_t, 0, 1, 2));
}
