/* Finding, repeating, copying ranges and reducing by index, in a graph. */
#include "support/job.h"

enum { RUNS = 3000, ROOM = 3 * RUNS };

static const wf_iter *numbers(const void *data, int64_t count) {
    return wf_array(test_scope(), data, WF_I64, count);
}

static void *new_numbers(int64_t count) {
    return device_buffer(count * sizeof(int64_t));
}

/* Each number below the count is repeated, and reducing by those numbers gives the lengths back. */
TEST(a_graph_takes_each_count_from_the_call_before) {
    enter_device(0);
    wf_scope *s = test_scope();
    void *stream = test_stream(), *lengths = new_numbers(RUNS), *counts = new_numbers(2), *repeated = new_numbers(ROOM);
    void *sums = new_numbers(RUNS), *copied = new_numbers(RUNS), *steps = new_numbers(RUNS);
    const wf_iter *runs = numbers(counts, 1), *items = numbers((int64_t *)counts + 1, 1);
    const wf_iter *each = wf_counting(s, WF_I64, NULL, NULL), *one = wf_constant(s, WF_I64, &(int64_t){1});
    const wf_iter *ones = wf_take(s, one, ROOM), *given = numbers(lengths, RUNS);
    const void *const calls[] = {
        &(wf_find_args){WF_FIND, stream, .in = given, .out_index = runs, .cond = wf_builtin(WF_LOGICAL_NOT)},
        &(wf_repeat_args){WF_REPEAT, stream, .in = wf_take_counted(s, wf_take(s, each, RUNS), runs),
                          .out = numbers(repeated, ROOM), .out_count = items, .lengths = given},
        &(wf_reduce_by_index_args){WF_REDUCE_BY_INDEX, stream, .in = wf_take_counted(s, ones, items),
                                   .out = numbers(sums, RUNS), .op = wf_builtin(WF_PLUS),
                                   .indices = numbers(repeated, ROOM)},
        &(wf_copy_ranges_args){WF_COPY_RANGES, stream, .in = numbers(sums, RUNS), .out = numbers(copied, RUNS),
                               .lengths = runs, .in_offsets = each, .out_offsets = each},
        &(wf_adjacent_difference_args){WF_ADJACENT_DIFFERENCE, stream,
                                       .in = wf_take_counted(s, numbers(copied, RUNS), runs),
                                       .out = numbers(steps, RUNS)}};
    begin_capture(stream);
    for (int i = 0; i < COUNT_OF(calls); i++)
        CHECK_OK(wf_run(test_context(), calls[i]));
    void *graph = end_capture(stream);

    const int64_t first_zeros[] = {7, RUNS - 1, 1100};
    for (int round = 0; round < COUNT_OF(first_zeros); round++) {
        int64_t host[RUNS], expected[RUNS];
        for (int i = 0; i < RUNS; i++) {
            host[i] = i == first_zeros[round] ? 0 : 1 + random_below(3);
            expected[i] = host[i] - (i ? host[i - 1] : 0);
        }
        upload(lengths, host, sizeof host);
        CHECK_OK(wf_wait(test_context(), NULL));
        CHECK_CU(cuGraphLaunch, graph, stream);
        CHECK_OK(wf_wait(test_context(), stream));
        CHECK_ITEMS(download(steps, sizeof host), expected, first_zeros[round], sizeof *host);
    }
}
