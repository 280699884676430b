#include "job.h"

#include <string.h>

const wf_op *fresh_addition(void) {
    static int made;
    const char *name = test_format("add%d", made++);
    const char *source = test_format("uint32_t %s(uint32_t a, uint32_t b) { return a + b; }", name);
    return wf_binary(test_scope(), WF_U32, name, source);
}

static size_t job_bytes(const job *work) {
    return (size_t)(2 * work->count + 1) * sizeof(uint32_t);
}

static void free_job(void *argument) {
    const job *work = argument;
    wf_free(work->context, work->device);
}

job *new_job(wf_context *context, int64_t count, const wf_op *add) {
    wf_scope *s = test_scope();
    job *work = test_alloc(sizeof *work);
    *work = (job){.context = context, .count = count, .round = (uint32_t)random_bits()};
    work->host = test_alloc(job_bytes(work));
    CHECK_OK(wf_alloc(context, job_bytes(work), (void **)&work->device));
    test_defer(free_job, work);
    const wf_iter *in = wf_array(s, work->device, WF_U32, count);
    const wf_iter *sums = wf_array(s, work->device + count, WF_U32, count);
    const wf_iter *total = wf_array(s, work->device + 2 * count, WF_U32, 1);
    const wf_op *op = add ? add : wf_builtin(WF_PLUS);
    work->scan = (wf_scan_args){WF_INCLUSIVE_SCAN, .in = in, .out = sums, .op = op};
    work->reduce = (wf_reduce_args){WF_REDUCE, .in = in, .out = total, .op = op};
    return work;
}

size_t scratch_needed(wf_context *context, const void *args) {
    wf_plan *plan = NULL;
    size_t bytes = 0;
    CHECK_OK(wf_plan_create(context, args, &plan));
    CHECK_OK(wf_plan_scratch_bytes(plan, args, &bytes));
    wf_plan_free(plan);
    return bytes;
}

static void *garbage(size_t bytes, size_t offset) {
    void *buffer = device_buffer_at(bytes, offset);
    upload(buffer, random_bytes(bytes), bytes);
    return buffer;
}

void job_give_scratch(job *work, size_t offset) {
    work->scan.scratch_bytes = scratch_needed(work->context, &work->scan);
    work->scan.scratch = garbage(work->scan.scratch_bytes, offset);
    work->reduce.scratch_bytes = scratch_needed(work->context, &work->reduce);
    work->reduce.scratch = garbage(work->reduce.scratch_bytes, offset);
}

static uint32_t item_at(const job *work, int64_t i) {
    return ((uint32_t)i + work->round) * 2654435761U >> 7;
}

void job_refill(job *work, void *stream) {
    work->round++;
    memset(work->host, POISON, job_bytes(work));
    for (int64_t i = 0; i < work->count; i++)
        work->host[i] = item_at(work, i);
    CHECK_OK(wf_copy(work->context, work->device, work->host, job_bytes(work), stream));
    CHECK_OK(wf_wait(work->context, stream));
}

void job_queue(job *work, void *stream) {
    work->scan.stream = work->reduce.stream = stream;
    CHECK_OK(wf_inclusive_scan(work->context, &work->scan));
    CHECK_OK(wf_reduce(work->context, &work->reduce));
}

static void queue_through_plan(wf_context *context, const void *args) {
    wf_plan *plan = NULL;
    CHECK_OK(wf_plan_create(context, args, &plan));
    CHECK_OK(wf_plan_run(plan, args));
    wf_plan_free(plan);
}

void job_queue_through_plans(job *work, void *stream) {
    work->scan.stream = work->reduce.stream = stream;
    queue_through_plan(work->context, &work->scan);
    queue_through_plan(work->context, &work->reduce);
}

void job_check(job *work, void *stream) {
    CHECK_OK(wf_copy(work->context, work->host, work->device, job_bytes(work), stream));
    CHECK_OK(wf_wait(work->context, stream));
    uint32_t sum = 0;
    for (int64_t i = 0; i < work->count; i++) {
        sum += item_at(work, i);
        if (work->host[work->count + i] != sum)
            FAIL("running sum %ld is %u, not %u", (long)i, work->host[work->count + i], sum);
    }
    CHECK_INT(work->host[2 * work->count], sum);
}

void job_run(job *work, void *stream) {
    job_refill(work, stream);
    job_queue(work, stream);
    job_check(work, stream);
}
