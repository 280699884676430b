/* Nothing but the count, the types and the operator decides how a row groups its items. */
#include "access.h"
#include "support/rival.h"

#include <string.h>

static void (*variation)(trial *t);

/* Sevenths round, so that any other grouping of a sum shows. The plain call's results are the ones to match. */
static void check_variation(trial *t) {
    t->stream = stream_if_any();
    trial_describe(t, test_scope());
    const arrays host = arrays_at((uintptr_t)t->before, t->call.data.count);
    for (int64_t i = 0; i < host.count; i++)
        host.items[i] /= 7;
    trial_reset(t);
    CHECK_OK(wf_run(t->context, &t->call.args));
    trial_fetch(t);
    memcpy(t->after, t->seen, host.bytes);
    variation(t);
}

static void vary_each_row(void (*vary)(trial *t)) {
    variation = vary;
    for_each_row(usual_count(), check_variation);
}

static void add_a_rival(trial *t) {
    const int64_t count = (test_device_is("cuda") ? 8 : 1) * t->call.data.count;
    rival *other = start_rival(t->context, row_named("inclusive_scan"), count);
    for (int round = 0; round < (test_device_is("standin") ? 1 : 6); round++) {
        await_rival(other);
        trial_run(t);
    }
}

TEST(while_another_stream_fills_the_device) {
    vary_each_row(add_a_rival);
}

static void change_threads(trial *t) {
    for (int threads = 1; threads <= 7; threads += 3) {
        test_set(WF_SETTING_THREADS, test_format("%d", threads));
        trial_run(t);
    }
}

TEST(with_any_number_of_threads) {
    if (!test_device_is("cpu"))
        test_skip("WARPFOLD_THREADS concerns the CPU");
    vary_each_row(change_threads);
}

static void replay(trial *t) {
    begin_capture(t->stream);
    CHECK_OK(wf_run(t->context, &t->call.args));
    void *graph = end_capture(t->stream);
    trial_reset(t);
    CHECK_CU(cuGraphLaunch, graph, t->stream);
    trial_check(t);
}

/* A captured kernel stays loaded, which other tests of the usual context would notice. */
static void replay_on_own_context(trial *t) {
    check_variation(new_trial(t->row, open_context("cuda"), NULL, usual_count()));
}

TEST(in_a_graph) {
    skip_on_cpu();
    test_context();
    enter_own_context();
    variation = replay;
    for_each_row(0, replay_on_own_context);
}

static void misalign(trial *t) {
    const arrays *data = &t->call.data;
    trial moved = *t;
    moved.call.data = arrays_at((uintptr_t)device_buffer_at(data->bytes, sizeof(int64_t)), data->count);
    trial_describe(&moved, test_scope());
    trial_run(&moved);
}

TEST(at_any_alignment) {
    vary_each_row(misalign);
}

enum { STEP = 3 };

static const wf_iter *copy_backwards_with_gaps(const disguise *self, wf_scope *scope, const wf_iter *floats) {
    (void)self;
    const int64_t count = wf_iter_length(floats);
    const float *first = (const float *)device_buffer((count + 1) * STEP * sizeof(float)) + count * STEP;
    const wf_iter *copy = wf_strided(scope, first, WF_F32, count, -STEP * (int64_t)sizeof(float));
    CHECK_OK(wf_transform(test_context(), &(wf_transform_args){WF_TRANSFORM, .in = floats, .out = copy}));
    CHECK_OK(wf_wait(test_context(), NULL));
    return copy;
}

static void stride(trial *t) {
    t->call.items = (disguise){.put_on = copy_backwards_with_gaps};
    trial_describe(t, test_scope());
    trial_run(t);
}

TEST(at_a_negative_stride) {
    vary_each_row(stride);
}
