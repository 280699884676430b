/* Bad input that the host can see gets a message that names the argument, and touches no output. */
#include "support/trial.h"

enum { COUNT = 150 };

static void check_refused(trial *t, const trial *faulty, wf_status status, const char *part) {
    CHECK_FAILS(wf_run(t->context, &faulty->call.args), status, part);
    trial_check_untouched(t);
}

static void check_negative_count(trial *t) {
    trial faulty = *t;
    faulty.call.data.count = -1;
    trial_describe(&faulty, test_scope());
    check_refused(t, &faulty, WF_ERROR_ARGUMENT, "negative");
}

TEST(a_negative_count) {
    for_each_row(COUNT, check_negative_count);
}

static void check_overlap(trial *t) {
    if (t->row->algorithm == WF_ALGORITHM_FOR_EACH) /* it has no output */
        return;
    trial faulty = *t;
    arrays *data = &faulty.call.data;
    data->items = data->sorted = t->call.data.out + 2;
    data->out = t->row->algorithm == WF_ALGORITHM_FILL ? t->call.data.out : data->items + 2;
    data->positions = (int64_t *)data->out;
    trial_describe(&faulty, test_scope());
    check_refused(t, &faulty, WF_ERROR_ARGUMENT, "overlap");
}

TEST(an_output_within_an_input) {
    for_each_row(COUNT, check_overlap);
}

static const wf_iter *apply_op(const disguise *self, wf_scope *scope, const wf_iter *floats) {
    return wf_map(scope, floats, self->op);
}

static void describe_under(trial *t, const char *source) {
    t->call.items = (disguise){apply_op, .op = wf_unary(test_scope(), WF_F32, "same", WF_F32, source)};
    trial_describe(t, test_scope());
}

static void check_other_structure(trial *t) {
    const wf_plan *plan = plan_of(t);
    describe_under(t, "float same(float x) { return x; }");
    CHECK_FAILS(wf_plan_run(plan, &t->call.args), WF_ERROR_ARGUMENT, "differs from the plan's");
    trial_check_untouched(t);
}

TEST(arguments_that_are_not_the_plans) {
    for_each_row(COUNT, check_other_structure);
}

static void check_compile_error(trial *t) {
    describe_under(t, "float same(float x) { return undeclared; }");
    check_refused(t, t, WF_ERROR_COMPILE, "undeclared");
}

TEST(an_operator_that_does_not_compile) {
    if (test_device_is("standin"))
        test_skip("the stand-in is slow to compile");
    for_each_row(COUNT, check_compile_error);
}
