/* What the composer does for any composite: here one of the test's own, which takes itself as a step. */
#include "calls/composer.h"
#include "fixture.h"

enum { TURN = WFI_ALGORITHM_IDS - 1, LONG = 1000 };

/* Takes `in` to `out` by a pass into a temporary, which negates a long input, and unless it is nested by two more. */
typedef struct turn_args {
    WF_ARGS_HEADER;
    const wf_iter *in, *out;
    int64_t is_nested;
} turn_args;

static wf_status choose_type(wf_scope *scope, const void *args, const wf_type **accumulator) {
    (void)scope;
    *accumulator = ((const turn_args *)args)->in->type;
    return WF_OK;
}

static wf_status add_pass(wfi_composer *composer, const wf_iter *in, const wf_iter *out) {
    const bool is_long = composer->count.capacity >= LONG;
    if (wfi_takes_route(composer, is_long))
        WFI_TRY(
            wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .in = in, .out = out, .op = wf_builtin(WF_NEGATE)}));
    if (wfi_takes_route(composer, !is_long))
        WFI_TRY(wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .in = in, .out = out}));
    return WF_OK;
}

static wf_status compose(wfi_composer *composer, const void *raw) {
    const turn_args *args = raw;
    const wf_iter *between = wfi_temporary(composer, composer->accumulator, composer->count.capacity);
    WFI_TRY(add_pass(composer, args->in, between));
    for (int i = 0; i < 2 && !args->is_nested; i++)
        WFI_TRY(wfi_step(composer, &(turn_args){sizeof *args, TURN, .in = between, .out = between, .is_nested = 1}));
    return wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .in = between, .out = args->out});
}

static const wfi_algorithm turn_algorithm = {
    .id = (wf_algorithm)TURN,
    .name = "turn",
    .args_bytes = sizeof(turn_args),
    .parameters = {WFI_REQUIRED(turn_args, in, WFI_SEQUENCE_IN), WFI_REQUIRED(turn_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(turn_args, is_nested, WFI_FLAG)},
    .in_place = true,
    .choose_type = choose_type,
    .compose = compose,
};
WFI_REGISTER(turn_algorithm)

static turn_args describe(const void *in, const void *out, int64_t count) {
    return (turn_args){sizeof(turn_args), TURN, .in = wf_array(test_scope(), in, WF_I32, count),
                       .out = wf_array(test_scope(), out, WF_I32, count)};
}

static void free_plan(void *plan) {
    wf_plan_free(plan);
}

/* Three passes. The two nested calls share one temporary's room. */
static void check_plan(const wf_plan *plan, int64_t count) {
    const size_t bytes = count * sizeof(int32_t);
    uint32_t *items = random_bytes(bytes);
    turn_args args = describe(device_copy(items, bytes), device_buffer(bytes), count);
    CHECK_OK(wf_plan_scratch_bytes(plan, &args, &args.scratch_bytes));
    CHECK_INT(args.scratch_bytes, 2 * bytes + WFI_SCRATCH_ALIGNMENT - 1);
    args.scratch = device_buffer_at(args.scratch_bytes, 1);
    CHECK_OK(wf_plan_run(plan, &args));
    for (int64_t i = 0; count >= LONG && i < count; i++)
        items[i] = -items[i];
    CHECK_ITEMS(download(wf_iter_data(args.out), bytes), items, count, sizeof *items);
}

static wf_plan *saved_and_loaded(wf_plan *plan) {
    size_t bytes = 0;
    test_defer(free_plan, plan);
    CHECK_OK(wf_plan_save(plan, NULL, 0, &bytes));
    void *saved = test_alloc(bytes);
    CHECK_OK(wf_plan_save(plan, saved, bytes, &bytes));
    CHECK_OK(wf_plan_load(test_context(), saved, bytes, &plan));
    test_defer(free_plan, plan);
    return plan;
}

TEST(a_plan_holds_every_route_of_nested_steps) {
    const turn_args empty = describe(NULL, NULL, 0);
    wf_plan *plan = NULL;
    const int architecture = wf_context_architecture(test_context());
    CHECK_OK(architecture ? wf_plan_compile(&empty, &architecture, 1, &plan)
                          : wf_plan_create(test_context(), &empty, &plan));
    plan = saved_and_loaded(plan);
    wf_cache_unload();
    log_capture();
    check_plan(plan, 64);
    check_plan(plan, 1024);
    CHECK_INT(log_count(LOG_COMPILE) + log_count(LOG_CACHE_HIT), 0);
}
