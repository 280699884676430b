/* Calls that hand each other their counts on the device. */
#include "support/job.h"

TEST(a_graph_selects_then_scans_then_reduces) {
    static const int percents_kept[] = {50, 100, 0, 1, 99};
    enter_device(0);
    void *stream = test_stream();
    wf_scope *s = test_scope();
    wf_context *context = test_context();
    const size_t bytes = JOB_ITEMS * sizeof(uint32_t);
    uint32_t *items = device_buffer(bytes), *kept = device_buffer(bytes), *sums = device_buffer(bytes);
    uint32_t *total = device_buffer(sizeof *total);
    int64_t *count = device_buffer(sizeof *count);
    const wf_iter *counter = wf_array(s, count, WF_I64, 1);
    const wf_select_args select = {WF_SELECT, .stream = stream, .in = wf_array(s, items, WF_U32, JOB_ITEMS),
                                   .out = wf_array(s, kept, WF_U32, JOB_ITEMS), .out_count = counter};
    const wf_scan_args scan = {WF_INCLUSIVE_SCAN, .stream = stream, .in = wf_take_counted(s, select.out, counter),
                               .out = wf_array(s, sums, WF_U32, JOB_ITEMS), .op = wf_builtin(WF_PLUS)};
    const wf_reduce_args reduce = {WF_REDUCE, .stream = stream, .in = wf_take_counted(s, scan.out, counter),
                                   .out = wf_array(s, total, WF_U32, 1), .op = scan.op};
    begin_capture(stream);
    CHECK_OK(wf_select(context, &select));
    CHECK_OK(wf_inclusive_scan(context, &scan));
    CHECK_OK(wf_reduce(context, &reduce));
    void *graph = end_capture(stream);

    uint32_t *host = test_alloc(bytes), *expected = test_alloc(bytes);
    for (int round = 0; round < COUNT_OF(percents_kept); round++) {
        test_note("%d%% kept", percents_kept[round]);
        int64_t passed = 0;
        uint32_t sum = 0, sum_of_sums = 0;
        for (int i = 0; i < JOB_ITEMS; i++) {
            host[i] = random_below(100) < percents_kept[round] ? (uint32_t)random_bits() | 1 : 0;
            if (host[i])
                sum_of_sums += expected[passed++] = sum += host[i];
        }
        upload(items, host, bytes);
        CHECK_CU(cuGraphLaunch, graph, stream);
        CHECK_OK(wf_wait(context, stream));
        CHECK_INT(*(int64_t *)download(count, sizeof *count), passed);
        CHECK_ITEMS(download(sums, bytes), expected, passed, sizeof *expected);
        CHECK_INT(*(uint32_t *)download(total, sizeof *total), sum_of_sums);
    }
}
