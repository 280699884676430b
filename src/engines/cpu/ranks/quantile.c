/* Quantiles on the CPU. Threads first share out the segments that are not long, each with a room of its own. Then they
 * read each of the others together. */
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/scratch.h"
#include "engines/ranks.h"
#include "support/numbers.h"

#include <math.h>
#include <stdatomic.h>

#include "kernels/cpu/ranks/quantile_calls.h"

/* A thread's room holds a window of the longest segment that it takes alone. */
enum { LONGEST_ALONE = 1 << 20, TASKS_EACH = 16, LEAST_WORK = 1 << 13 };

typedef struct quantile_setup {
    int word_bytes;
    wf_find_quantiles *find;
} quantile_setup;

typedef struct quantile_job {
    const quantile_setup *setup;
    wf_quantile_call call;
    wf_quantile_crew alone, together;
    int threads; /* that work alone */
    int64_t segments, tasks;
    _Atomic int64_t next_task, next_room;
    _Atomic bool has_long;
} quantile_job;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    static const int64_t infinities[] = {[WF_KIND_F16] = 0x7c00,
                                         [WF_KIND_BF16] = 0x7f80,
                                         [WF_KIND_F32] = 0x7f800000,
                                         [WF_KIND_F64] = 0x7ff0000000000000};
    quantile_setup *setup = raw;
    const int kind = (int)workload->options.quantile.item;
    setup->word_bytes = (int)wfi_max(workload->item_bytes, 4);
    wfi_define_quantiles(workload, defines);
    wfi_define_int(defines, "WF_WORD_BYTES", setup->word_bytes);
    wfi_define_int(defines, "WF_INFINITY_BITS", kind < WFI_COUNT(infinities) ? infinities[kind] : 0);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    return wfi_cpu_find_entry(program, "wf_quantiles_of", &((quantile_setup *)program->setup)->find);
}

static void lay_out(const wfi_run *run, wfi_arena *arena, quantile_job *job) {
    const quantile_setup *setup = run->program->setup;
    const wf_segments *cut = run->job->segmenting.segments;
    const wfi_quantiles *asked = &run->job->quantiles;
    const int64_t count = run->count.capacity, longest = asked->is_sorted ? 0
                                                         : cut            ? wfi_min(cut->length, count)
                                                                          : count;
    const int64_t segments = cut ? run->other_count.capacity : 1;
    const int threads = wfi_cpu_threads(run->context);
    job->setup = setup;
    job->segments = segments;
    job->call = (wf_quantile_call){.state = run->state,
                                   .count = count,
                                   .step = cut ? cut->step : 1,
                                   .most_segments = cut ? cut->count.capacity : 1,
                                   .q = asked->q,
                                   .quantiles = asked->count,
                                   .q_bits = asked->q_bits,
                                   .method = asked->method,
                                   .is_sorted = asked->is_sorted,
                                   .pool_for = wfi_pool_for};
    job->threads = (int)wfi_clamp((count + segments) / LEAST_WORK, 1, wfi_min(segments, threads));
    job->tasks = wfi_min(segments, (int64_t)job->threads * TASKS_EACH);
    job->alone = (wf_quantile_crew){.longest = 2 * segments > threads ? LONGEST_ALONE : WF_LONGEST_COPIED,
                                    .threads = 1,
                                    .room_words = wfi_round_up(wfi_min(longest, WF_LONGEST_COPIED), WFI_CACHE_LINE)};
    /* Each window takes under 2.5% of the items, as words. */
    const int64_t windows =
        wfi_min(asked->count, WF_MOST_WINDOWS * run->program->workload.item_bytes / setup->word_bytes);
    const int64_t shared_words = longest > WF_LONGEST_COPIED ? windows * wf_window_words(longest) : 0;
    job->together = (wf_quantile_crew){.shortest = job->alone.longest + 1,
                                       .longest = WF_MAX_COUNT,
                                       .threads = threads,
                                       .room_words = wfi_max(shared_words, job->threads * job->alone.room_words)};
    job->alone.room = job->together.room = wfi_arena_take(arena, job->together.room_words * setup->word_bytes);
}

static size_t scratch_bytes(const wfi_run *run) {
    wfi_arena arena = {0};
    lay_out(run, &arena, &(quantile_job){0});
    return arena.used;
}

static void work_alone(void *argument) {
    quantile_job *job = argument;
    wf_quantile_crew crew = job->alone;
    if (crew.room)
        crew.room = (char *)crew.room + job->next_room++ * crew.room_words * job->setup->word_bytes;
    for (int64_t task; (task = job->next_task++) < job->tasks;)
        if (job->setup->find(&job->call, &crew, wfi_share_begins(job->segments, job->tasks, task),
                             wfi_share_begins(job->segments, job->tasks, task + 1)))
            job->has_long = true;
}

static void find_quantiles(const wfi_run *run, wfi_arena *arena) {
    quantile_job job = {0};
    lay_out(run, arena, &job);
    wfi_cpu_log_launch(run, "wf_quantiles_of", job.tasks, job.threads, job.alone.room_words);
    wfi_pool_share(job.threads, work_alone, &job);
    if (job.has_long)
        job.setup->find(&job.call, &job.together, 0, job.segments);
}

static wf_status run_quantile(const wfi_run *run) {
    return run->job->quantiles.count ? wfi_with_scratch(run, find_quantiles) : WF_OK;
}

const wfi_engine wfi_quantile_cpu = {
    .kernel = "kernels/cpu/ranks/quantile.c",
    .setup_bytes = sizeof(quantile_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_quantile,
};
