#include "trial.h"

#include "access.h"

#include <string.h>

int64_t usual_count(void) {
    return test_device_is("standin") ? 7001 : test_device_is("cpu") ? 100003 : 1000003;
}

void skip_on_cpu(void) {
    if (test_device_is("cpu"))
        test_skip("this concerns the GPU");
}

void for_each_row(int64_t count, void (*check)(trial *t)) {
    for (const row *each = table; each->name; each++) {
        if (each->is_slow && test_device_is("standin"))
            continue;
        const int mark = test_mark();
        test_note("%s", each->name);
        check(new_trial(each, test_context(), NULL, count));
        test_unwind(mark);
    }
}

static void free_block(void *argument) {
    const trial *t = argument;
    wf_free(t->context, t->call.data.items);
}

trial *new_trial(const row *of, wf_context *context, void *stream, int64_t count) {
    const size_t bytes = arrays_at(0, count).bytes;
    trial *t = test_alloc(sizeof *t);
    *t = (trial){of, context, stream, .before = test_alloc(bytes), test_alloc(bytes), test_alloc(bytes)};
    void *block = NULL;
    CHECK_OK(wf_alloc(context, bytes, &block));
    t->call.data = arrays_at((uintptr_t)block, count);
    test_defer(free_block, t);
    trial_seed(t, random_bits());
    trial_describe(t, test_scope());
    return t;
}

void *stream_if_any(void) {
    if (test_device_is("cpu"))
        return NULL;
    void *current = NULL;
    CHECK_CU(cuCtxGetCurrent, &current);
    if (!current)
        enter_device(0);
    return test_stream();
}

static void free_plan(void *plan) {
    wf_plan_free(plan);
}

wf_plan *plan_of(const trial *t) {
    wf_plan *plan = NULL;
    CHECK_OK(wf_plan_create(t->context, &t->call.args, &plan));
    test_defer(free_plan, plan);
    return plan;
}

size_t scratch_needed_by(const trial *t) {
    size_t bytes = 0;
    CHECK_OK(wf_plan_scratch_bytes(plan_of(t), &t->call.args, &bytes));
    return bytes;
}

const void *trial_describe(trial *t, wf_scope *scope) {
    t->call.scope = scope;
    t->row->describe(&t->call);
    t->call.args.algorithm = t->row->algorithm;
    t->call.args.stream = t->stream;
    return &t->call.args;
}

void trial_seed(trial *t, uint64_t seed) {
    const arrays *data = &t->call.data;
    arrays_fill(arrays_at((uintptr_t)t->before, data->count), seed);
    memcpy(t->after, t->before, data->bytes);
    t->row->reference(arrays_at((uintptr_t)t->after, data->count));
    trial_reset(t);
}

static void copy_block(const trial *t, void *to, const void *from) {
    CHECK_OK(wf_copy(t->context, to, from, t->call.data.bytes, t->stream));
    CHECK_OK(wf_wait(t->context, t->stream));
}

void trial_reset(trial *t) {
    copy_block(t, t->call.data.items, t->before);
}

void trial_fetch(trial *t) {
    copy_block(t, t->seen, t->call.data.items);
}

static void compare(trial *t, const char *expected) {
    trial_fetch(t);
    test_check_items(HERE, t->row->name, t->seen, expected, (int64_t)(t->call.data.bytes / sizeof(float)),
                     sizeof(float));
}

void trial_check(trial *t) {
    compare(t, t->after);
}

void trial_check_untouched(trial *t) {
    compare(t, t->before);
}

void trial_run(trial *t) {
    trial_reset(t);
    CHECK_OK(wf_run(t->context, &t->call.args));
    trial_check(t);
}
