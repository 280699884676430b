/* Numbering keys on the CPU. A survey finds their box, and a fixed sample tells about how many differ. Those choose
 * the route, and the size of the hash set. */
#include "engines/numbering.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/scratch.h"
#include "kernels/cpu/groups/numbering_calls.h"

#include <stdatomic.h>
#include <string.h>

enum { GLANCE_ITEMS = 512, TASK_ITEMS = 16 << 10, MOST_SURVEYS = 64, TASK_BUCKETS = 8 << 10 };
enum { LEAST_SAMPLES = 128, MOST_SAMPLES = 8 << 10, ITEMS_PER_SAMPLE = 128 };
/* A slot for each code is best while the table is small, or else if this many codes or fewer go with each key. */
enum { FEW_SLOTS = 32 << 10, SLOTS_PER_KEY = 32 };
/* Many keys that each come less often than this are faster sorted. */
enum { FEW_KEYS = 1024, ITEMS_PER_KEY = 32 };
/* In so sparse a set nearly every key is found at the first probe. One that gets a quarter full is begun again. */
enum { LEAST_BITS = 12, BUCKETS_PER_KEY = 8, GROWTH_BITS = 4 };

typedef struct numbering_setup {
    const wf_numbering_calls *calls;
} numbering_setup;

typedef struct sampled_code {
    uint64_t code;
    int64_t times;
} sampled_code;

typedef struct numbering_job {
    const wfi_run *run;
    const wf_numbering_calls *calls;
    wf_numbering *numbering;

    int64_t surveys;
    wf_key_extremes extremes[MOST_SURVEYS];
    int64_t samples;
    uint64_t *sample;
    sampled_code *tallies; /* twice as many */

    wf_code_set set;
    int64_t most_codes;
    atomic_long codes;
    atomic_bool gives_up;
} numbering_job;

static void tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    (void)target, (void)setup;
    wfi_define_members(workload, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    numbering_setup *setup = program->setup;
    return wfi_cpu_find_entry(program, "wf_numbering_kernel", &setup->calls);
}

static numbering_job lay_out(const wfi_run *run, wfi_arena *arena) {
    const int64_t count = run->count.capacity;
    numbering_job job = {.run = run,
                         .calls = ((const numbering_setup *)run->program->setup)->calls,
                         .surveys = wfi_clamp(count / TASK_ITEMS, 1, MOST_SURVEYS),
                         .samples =
                             wfi_floor_power_of_two(wfi_clamp(count / ITEMS_PER_SAMPLE, LEAST_SAMPLES, MOST_SAMPLES))};
    job.sample = wfi_arena_take(arena, job.samples * (int64_t)sizeof *job.sample);
    job.tallies = wfi_arena_take(arena, 2 * job.samples * (int64_t)sizeof *job.tallies);
    job.set.codes = wfi_arena_take(arena, (wfi_hash_buckets(run->job) + 1) * (int64_t)sizeof *job.set.codes);
    return job;
}

static size_t scratch_bytes(const wfi_run *run) {
    wfi_arena arena = {0};
    lay_out(run, &arena);
    return arena.used;
}

/* ---- The box ---- */

static void survey_share(void *argument, int64_t share) {
    numbering_job *job = argument;
    const int64_t count = job->run->count.capacity;
    job->calls->survey(job->run->state, wfi_share_begins(count, job->surveys, share),
                       wfi_share_begins(count, job->surveys, share + 1), &job->extremes[share]);
}

/* A lone member whose first values are too far apart for slots needs no survey. */
static void find_box(numbering_job *job) {
    const wfi_run *run = job->run;
    const int members = run->program->workload.item_bytes / (int)sizeof(uint64_t);
    wf_key_box *box = &job->numbering->box;
    const wf_key_extremes *extremes = job->extremes;
    job->calls->survey(run->state, 0, wfi_min(run->count.capacity, GLANCE_ITEMS), job->extremes);
    if (members == 1 && extremes->greatest[0] - extremes->least[0] >= (uint64_t)wfi_most_ranged_slots(run->job)) {
        box->last[0] = UINT64_MAX;
        return;
    }
    wfi_pool_for(wfi_cpu_threads_for(run, job->surveys), job->surveys, survey_share, job);
    for (int m = 0; m < members; m++) {
        uint64_t least = UINT64_MAX, greatest = 0;
        for (int64_t share = 0; share < job->surveys; share++) {
            least = extremes[share].least[m] < least ? extremes[share].least[m] : least;
            greatest = extremes[share].greatest[m] > greatest ? extremes[share].greatest[m] : greatest;
        }
        box->least[m] = least;
        box->last[m] = greatest - least;
    }
}

/* ---- The sample ---- */

/* By Chao's estimator: the keys that were missed follow from those seen once and those seen twice. */
static int64_t estimate_distinct(const numbering_job *job) {
    const int64_t count = job->run->count.capacity, slots = 2 * job->samples;
    for (int64_t k = 0; k < job->samples; k++)
        job->sample[k] = wf_sampled_position(k, count);
    job->calls->sample(job->run->state, &job->numbering->box, job->sample, job->samples);
    memset(job->tallies, 0, (size_t)slots * sizeof *job->tallies);
    for (int64_t k = 0; k < job->samples; k++) {
        const uint64_t code = job->sample[k];
        int64_t at = (int64_t)wf_home_of(code, wfi_floor_log2(slots));
        while (job->tallies[at].times && job->tallies[at].code != code)
            at = (at + 1) & (slots - 1);
        job->tallies[at] = (sampled_code){code, job->tallies[at].times + 1};
    }
    int64_t seen = 0, once = 0, twice = 0;
    for (int64_t at = 0; at < slots; at++) {
        seen += job->tallies[at].times > 0;
        once += job->tallies[at].times == 1;
        twice += job->tallies[at].times == 2;
    }
    return seen + once * (once - 1) / (2 * (twice + 1));
}

/* ---- The hash set ---- */

static int64_t buckets_of(const numbering_job *job) {
    return 1L << job->set.bits;
}

static void clear_buckets(void *argument, int64_t task) {
    const numbering_job *job = argument;
    memset(job->set.codes + task * TASK_BUCKETS, 0, (size_t)wfi_min(TASK_BUCKETS, buckets_of(job)) * sizeof(uint64_t));
}

static void enter_keys(void *argument, int64_t task) {
    numbering_job *job = argument;
    if (job->gives_up)
        return;
    const int64_t begin = task * TASK_ITEMS, end = wfi_min(begin + TASK_ITEMS, job->run->count.capacity);
    uint32_t *buckets = wf_iter_data(job->run->job->extras[WFI_BUCKET].description);
    const int64_t added = job->calls->enter(job->run->state, &job->numbering->box, job->set, buckets, begin, end);
    if (added == WF_CROWDED || (added && atomic_fetch_add(&job->codes, added) + added > job->most_codes))
        job->gives_up = true;
}

static void list_code(const numbering_job *job, int64_t at, uint64_t code, int64_t bucket) {
    const wfi_extra *extras = job->run->job->extras;
    ((uint64_t *)wf_iter_data(extras[WFI_FOUND_CODE].description))[at] = code;
    ((uint32_t *)wf_iter_data(extras[WFI_FOUND_BUCKET].description))[at] = (uint32_t)bucket;
}

static void list_codes(void *argument, int64_t task) {
    numbering_job *job = argument;
    const uint64_t *codes = job->set.codes + task * TASK_BUCKETS;
    const int buckets = (int)wfi_min(TASK_BUCKETS, buckets_of(job));
    uint16_t full[TASK_BUCKETS] = {0};
    int count = 0;
    for (int first = 0; first < buckets; first += WF_CROWD_BUCKETS) {
        const int before = count;
        for (int k = first; k < wfi_min(first + WF_CROWD_BUCKETS, buckets); k++) {
            full[count] = (uint16_t)k;
            count += codes[k] != 0;
        }
        if (count - before == WF_CROWD_BUCKETS)
            job->gives_up = true;
    }
    const int64_t at = atomic_fetch_add(&job->codes, count);
    for (int k = 0; k < count; k++)
        list_code(job, at + k, codes[full[k]], task * TASK_BUCKETS + full[k]);
}

/* Whether there are at most `most_codes`, and the set is not crowded. Then they are listed. */
static bool try_set(numbering_job *job, int bits, int64_t most_codes) {
    job->set.bits = bits;
    job->most_codes = most_codes;
    job->codes = 0;
    job->gives_up = false;
    const int64_t buckets = buckets_of(job), stretches = wfi_divide_up(buckets, TASK_BUCKETS);
    const int64_t tasks = wfi_divide_up(job->run->count.capacity, TASK_ITEMS);
    const int threads = wfi_cpu_threads_for(job->run, tasks);
    wfi_cpu_log_launch(job->run, "wf_numbering_kernel", tasks, threads, TASK_ITEMS);
    wfi_pool_for((int)wfi_min(threads, stretches), stretches, clear_buckets, job);
    job->set.codes[buckets] = 0;
    wfi_pool_for(threads, tasks, enter_keys, job);
    if (job->gives_up)
        return false;
    job->codes = 0;
    if (job->set.codes[buckets])
        list_code(job, job->codes++, 0, buckets);
    wfi_pool_for((int)wfi_min(threads, stretches), stretches, list_codes, job);
    return !job->gives_up;
}

static bool hash(numbering_job *job, int64_t estimate) {
    const int64_t most_buckets = wfi_hash_buckets(job->run->job);
    if (estimate > wfi_min(wfi_max(job->run->count.capacity / ITEMS_PER_KEY, FEW_KEYS), most_buckets / 2))
        return false;
    const int most_bits = wfi_floor_log2(most_buckets);
    for (int bits = (int)wfi_max(wfi_ceil_log2(estimate * BUCKETS_PER_KEY), LEAST_BITS); bits < most_bits;
         bits += GROWTH_BITS)
        if (try_set(job, bits, 1L << (bits - 2)))
            return true;
    return try_set(job, most_bits, most_buckets / 2);
}

/* ---- The route ---- */

static void number(const wfi_run *run, wfi_arena *arena) {
    numbering_job job = lay_out(run, arena);
    wf_numbering *numbering = job.numbering = wfi_numbering_of(run->job);
    *numbering = (wf_numbering){0};
    const int64_t count = run->count.capacity;
    if (!count)
        return;
    find_box(&job);
    uint64_t last_code = 0;
    const bool has_codes = job.calls->find_last_code(&numbering->box, &last_code);
    const bool may_range = has_codes && last_code < (uint64_t)wfi_most_ranged_slots(run->job);
    bool hashes = has_codes && !(may_range && last_code < FEW_SLOTS);
    if (hashes) {
        const int64_t estimate = estimate_distinct(&job);
        hashes = !(may_range && (int64_t)last_code / SLOTS_PER_KEY < estimate) && hash(&job, estimate);
    }
    if (hashes) {
        numbering->hashed_items = count;
        numbering->slots = numbering->hashed_slots = job.codes;
    } else if (may_range) {
        numbering->ranged_items = count;
        numbering->slots = numbering->ranged_slots = (int64_t)last_code + 1;
    } else {
        numbering->sorted_items = count;
    }
}

static wf_status run_numbering(const wfi_run *run) {
    return wfi_with_scratch(run, number);
}

const wfi_engine wfi_numbering_cpu = {
    .kernel = "kernels/cpu/groups/numbering.c",
    .setup_bytes = sizeof(numbering_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_numbering,
};
