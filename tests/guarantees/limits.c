/* Each row works at the limits of depth, state, operator length and item size, and is refused past them. */
#include "support/faults.h"

#include <string.h>

/* The most state that a row's other arguments and the library's own iterators add to that of its two inputs. */
enum { OTHER_STATE_BYTES = 256, COUNT = 150 };

static const wf_iter *apply_op(const disguise *self, wf_scope *scope, const wf_iter *floats) {
    for (int level = 1; level < self->depth; level++)
        floats = wf_map(scope, floats, wf_builtin(WF_IDENTITY));
    return wf_map(scope, floats, self->op);
}

static const char same[] = "float same(float x) { return x; }";

static disguise nested(const row *of, int excess) {
    (void)of;
    return (disguise){apply_op, .op = wf_unary(test_scope(), WF_F32, "same", WF_F32, same),
                      .depth = WF_MAX_DEPTH + excess};
}

/* The function comes last, so none of the text can have been cut. */
static disguise long_winded(const row *of, int excess) {
    (void)of;
    const size_t bytes = WF_MAX_SOURCE_BYTES + excess;
    char *source = memset(test_alloc(bytes + 1), '\n', bytes);
    memcpy(source + bytes - strlen(same), same, sizeof same);
    return (disguise){apply_op, .op = wf_unary(test_scope(), WF_F32, "same", WF_F32, source)};
}

static bool reads_twice(const row *of) {
    return of->algorithm == WF_ALGORITHM_MERGE || of->algorithm == WF_ALGORITHM_LOWER_BOUND ||
           of->algorithm == WF_ALGORITHM_UPPER_BOUND ||
           (of->algorithm >= WF_ALGORITHM_SET_UNION && of->algorithm <= WF_ALGORITHM_SEGMENTED_UPPER_BOUND);
}

/* The input alone is within the limit even when the call is past it. */
static disguise stateful(const row *of, int excess) {
    const int inputs = reads_twice(of) ? 2 : 1, array_bytes = 16;
    const int bytes =
        (WF_MAX_STATE_BYTES - (excess ? inputs * array_bytes - (inputs - 1) * 32 : OTHER_STATE_BYTES)) / inputs;
    char *state = test_alloc(bytes);
    state[bytes - 1] = 1;
    wf_scope *s = test_scope();
    const wf_op *op = wf_unary(s, WF_F32, "same", WF_F32,
                               "float same(const table *t, float x) { return x * t->bytes[sizeof *t - 1]; }");
    return (disguise){apply_op,
                      .op = wf_with_state(s, op, wf_struct(s, "table", &(wf_field){"bytes", WF_U8, bytes}, 1), state)};
}

/* The value is at both ends of the item. */
static disguise wide(const row *of, int excess) {
    static const char source[] =
        "enum { MORE = sizeof(item) / sizeof(float) - 1 };\n"
        "item widen(float x) { item y = {x}; y.more[MORE - 1] = x; return y; }\n"
        "float narrow(item x) { return x.value == x.more[MORE - 1] ? x.value : 0.5f; }\n"
        "item plus(item a, item b) { a.value += b.value; a.more[MORE - 1] += b.more[MORE - 1]; return a; }\n"
        "bool less(item a, item b) { return a.more[MORE - 1] < b.more[MORE - 1]; }";
    wf_scope *s = test_scope();
    const wf_field fields[] = {{"value", WF_F32, 0}, {"more", WF_F32, of->widest_item / 4 - 1 + excess}};
    const wf_type *item = wf_struct(s, "item", fields, 2);
    return (disguise){apply_op, wf_unary(s, WF_F32, "narrow", item, source), wf_binary(s, item, "plus", source),
                      wf_comparator(s, item, "less", source), .op = wf_unary(s, item, "widen", WF_F32, source)};
}

static const struct limit {
    const char *name;
    disguise (*reach)(const row *of, int excess);
    int value; /* 0 for the row's widest item */
} limits[] = {{"depth", nested, WF_MAX_DEPTH},
              {"operator length", long_winded, WF_MAX_SOURCE_BYTES},
              {"state", stateful, WF_MAX_STATE_BYTES},
              {"item size", wide, 0}};

static void for_each_limit(trial *t, int excess, void (*check)(trial *t, int value)) {
    for (const struct limit *limit = limits; limit < limits + COUNT_OF(limits); limit++) {
        const int value = limit->value ? limit->value : t->row->widest_item;
        if (!value)
            continue;
        test_note("%s, and the limit of %s", t->row->name, limit->name);
        t->call.items = limit->reach(t->row, excess);
        trial_describe(t, test_scope());
        check(t, value);
    }
}

static void check_refused(trial *t, int value) {
    CHECK_FAILS(wf_run(t->context, &t->call.args), WF_ERROR_ARGUMENT, test_format("limit of %d", value));
    trial_check_untouched(t);
}

static void go_past_limits(trial *t) {
    for_each_limit(t, 1, check_refused);
}

TEST(past_each_limit_is_refused) {
    for_each_row(COUNT, go_past_limits);
}

static void check_accepted(trial *t, int value) {
    (void)value;
    const wf_status status = wf_run(t->context, &t->call.args);
    if (!compiler_was_barred())
        CHECK_OK(status);
}

static void try_limits(trial *t) {
    for_each_limit(t, 0, check_accepted);
}

TEST(at_each_limit_the_call_reaches_the_compiler) {
    if (!test_device_is("cpu"))
        test_skip("the checks are the same on every device");
    bar_compilers();
    for_each_row(COUNT, try_limits);
}

static void check_works(trial *t, int value) {
    (void)value;
    trial_run(t);
}

/* Wider items from a map would fill a card with its threads' stacks. The suite has arrays of the widest. */
static void run_at_limits(trial *t) {
    enum { WIDEST_ON_CARD = 1024 };
    row narrower = *t->row;
    if (test_device_is("cuda") && narrower.widest_item > WIDEST_ON_CARD)
        narrower.widest_item = WIDEST_ON_CARD;
    trial limited = *t;
    limited.row = &narrower;
    for_each_limit(&limited, 0, check_works);
}

TEST(at_each_limit_an_arg_min_and_a_scan_work) {
    if (test_device_is("standin"))
        test_skip("these kernels are slow to compile");
    run_at_limits(new_trial(row_named("arg_min"), test_context(), NULL, COUNT));
    run_at_limits(new_trial(row_named("exclusive_scan"), test_context(), NULL, COUNT));
}

TEST(huge_at_each_limit_every_row_works) {
    if (test_device_is("standin"))
        test_skip("these kernels are slow to compile");
    for_each_row(COUNT, run_at_limits);
}
