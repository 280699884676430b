/* The sort of entries by their images. All threads split the entries into buckets that fit in a core's caches, and then
 * each sorts whole buckets. A bucket that would hold the others up is split again by all. The result is unique, so the
 * division of the work is free to follow the number of threads. */
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/sort/few_values.h"
#include "engines/cpu/sort/sorter.h"
#include "support/numbers.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    UNSPLIT_BYTES = 256 << 10, /* one thread sorts this much */
    BUCKET_BYTES = 16 << 10,   /* aimed at, while there are buckets enough */
    THREAD_BYTES = 64 << 10,
    BATCHED_BYTES = 8 << 20, /* from which entries are written in batches, past the caches */
    BATCH_BYTES = 256,
    LEAST_BATCH = 16,
    MOST_UNBATCHED_BUCKETS = 32, /* that the caches follow by themselves */
    LEAST_SAMPLED_ENTRIES = 8192,
    MAX_ALONE_BYTES = 6 << 20,
    LEAST_BUCKET_BITS = 6,
    ONE_PASS_BITS = 8,   /* so narrow a range gets a bucket for each value */
    LEAST_LEFT_BITS = 5, /* in a bucket: with fewer values, each count waits for the one before it */
    BUCKET_STRIDE = 37,
    TASKS_PER_THREAD = 4,
    MAX_TASKS = 256,
    FINER_BITS = 6,     /* by which ranges are cut further, for reals */
    SAMPLES_A_SPAN = 4, /* of the ranges that share buckets evenly */
    SAMPLED_LEVELS = 4, /* past these, every key is surveyed, which bounds the depth */
    STARTS_BYTES = (WF_MAX_BUCKETS + 1) * sizeof(int64_t)
};

/* What every level of splitting shares. */
typedef struct radix_sort {
    const wfi_sorter *sorter;
    wf_wide_image mask;
    int64_t entry_bytes;
    int threads;
    int64_t most_alone;  /* entries that are left to one thread */
    int64_t *counts;     /* for each task and bucket */
    uint16_t *bucket_of; /* each range, where those are finer than buckets */
    char *rooms;         /* temporary buffers that stay in the threads' caches */
} radix_sort;

/* One level: entries from `begin` to `end`, on their way between two buffers. */
typedef struct radix_level {
    const radix_sort *sort;
    wf_buffer from, to;
    int64_t begin, end;
    int64_t *starts; /* of each bucket, then the end, then the next level's */
    int depth, threads, tasks;
    wf_buckets buckets;
    wf_few_values few;
    int64_t room_entries; /* for each thread */
} radix_level;

static int64_t data_bytes(const wfi_sorter *sorter) {
    return sorter->count * (sorter->key_bytes + sorter->carried_bytes);
}

static int64_t counts_bytes(const wfi_sorter *sorter) {
    return wfi_round_up((64 << 10) + data_bytes(sorter) / 128, WFI_SCRATCH_ALIGNMENT);
}

static int64_t rooms_bytes(const wfi_sorter *sorter) {
    return wfi_round_up((512 << 10) + data_bytes(sorter) / 32, WFI_SCRATCH_ALIGNMENT);
}

static int64_t ranges_bytes(const wfi_sorter *sorter) {
    const int64_t most = (WF_MAX_BUCKETS << FINER_BITS) * (int64_t)sizeof(uint16_t);
    return wfi_round_up(wfi_min(data_bytes(sorter) / 16, most), WFI_SCRATCH_ALIGNMENT);
}

/* A level that surveys takes all but one of LEAST_BUCKET_BITS off the range of the images. */
int64_t wfi_radix_working_bytes(const wfi_sorter *sorter) {
    const int64_t levels = SAMPLED_LEVELS + 1 + sorter->run->program->workload.image_bits / (LEAST_BUCKET_BITS - 1);
    return data_bytes(sorter) > UNSPLIT_BYTES
               ? counts_bytes(sorter) + ranges_bytes(sorter) + rooms_bytes(sorter) + levels * STARTS_BYTES
               : 0;
}

static int width_of(wf_wide_image x) {
    if (x >> 64)
        return 128 - __builtin_clzl((uint64_t)(x >> 64));
    return x ? 64 - __builtin_clzl((uint64_t)x) : 0;
}

static int64_t share_begin(const radix_level *level, int64_t task) {
    return level->begin + wfi_share_begin(level->end - level->begin, level->tasks, task);
}

static wf_buffer opposite(const wfi_sorter *sorter, wf_buffer buffer) {
    return buffer.keys == sorter->home.keys ? sorter->away : sorter->home;
}

/* Shares overlap by one entry, so that all are sorted if each is. */
static void survey_share(void *argument, int64_t task) {
    const radix_level *level = argument;
    const radix_sort *sort = level->sort;
    const int64_t begin = task ? share_begin(level, task) - 1 : level->begin;
    sort->sorter->kernel->survey(sort->sorter->run->state, level->from, begin, share_begin(level, task + 1),
                                 &sort->mask, (wf_survey *)sort->counts + task);
}

static wf_survey survey_all(radix_level *level) {
    wfi_pool_for(level->threads, level->tasks, survey_share, level);
    const wf_survey *shares = (wf_survey *)level->sort->counts;
    wf_survey all = shares[0];
    for (int task = 1; task < level->tasks; task++) {
        all.least = shares[task].least < all.least ? shares[task].least : all.least;
        all.greatest = shares[task].greatest > all.greatest ? shares[task].greatest : all.greatest;
        all.sorted &= shares[task].sorted;
    }
    return all;
}

/* The rooms of 2^32 entries, which must be batched, hold a batch for each bucket and thread. */
static int batch_for(const radix_level *level, int buckets) {
    const wfi_sorter *sorter = level->sort->sorter;
    const int64_t most = wfi_min(level->room_entries / buckets, BATCH_BYTES / sorter->key_bytes);
    return data_bytes(sorter) >= BATCHED_BYTES && most >= LEAST_BATCH ? wfi_floor_power_of_two(most) : 0;
}

/* At most 2^bits buckets. They begin at multiples of their width, so that the bits above it never vary within one. */
static void cut_into_ranges(radix_level *level, wf_wide_image least, wf_wide_image greatest, int bits) {
    int shift = (int)wfi_max(width_of(greatest - least) - bits, 0);
    if ((greatest >> shift) - (least >> shift) >= 1U << bits) /* aligning took one bucket more */
        shift++;
    const wf_wide_image first = least >> shift;
    const int last = (int)((greatest >> shift) - first);
    level->buckets = (wf_buckets){level->sort->mask, first << shift, shift, last, .batch = batch_for(level, last + 1)};
}

/* Enough for buckets of `bucket_bytes`, and for all threads. */
static int bits_for(const radix_level *level, int64_t bucket_bytes) {
    const int64_t bytes = (level->end - level->begin) * level->sort->entry_bytes;
    const int64_t wanted = wfi_max(bytes / bucket_bytes, 2 * TASKS_PER_THREAD * level->threads);
    return width_of((wf_wide_image)wfi_clamp(wanted, 1 << LEAST_BUCKET_BITS, WF_MAX_BUCKETS) - 1);
}

static void choose_buckets(radix_level *level, const wf_survey *survey) {
    const int span_bits = width_of(survey->greatest - survey->least);
    const int64_t bits =
        wfi_clamp(span_bits - LEAST_LEFT_BITS, bits_for(level, UNSPLIT_BYTES), bits_for(level, BUCKET_BYTES));
    cut_into_ranges(level, survey->least, survey->greatest, span_bits <= ONE_PASS_BITS ? ONE_PASS_BITS : (int)bits);
}

/* The values that share their range with the one before. */
static int count_crowded(const wf_buckets *ranges, const wf_few_values *few) {
    int crowded = 0;
    for (int rank = 1; rank < few->count; rank++)
        crowded += few->images[rank - 1] >> ranges->shift == few->images[rank] >> ranges->shift;
    return crowded;
}

/* False unless the keys have few values. Ranges are quicker to find than those, so they serve if they part most. */
static bool choose_by_values(radix_level *level, const wf_wide_image *images) {
    const wf_few_values *few = &level->few;
    if (level->sort->sorter->run->program->workload.image_bits > 64 || !wfi_list_few_values(images, &level->few))
        return false;
    cut_into_ranges(level, few->images[0], few->images[few->count - 1],
                    (int)wfi_max(bits_for(level, BUCKET_BYTES), ONE_PASS_BITS));
    const int last = 2 * few->count;
    if (count_crowded(&level->buckets, few) > few->count / 8)
        level->buckets = (wf_buckets){level->sort->mask, .last = last, .batch = batch_for(level, last + 1), .few = few};
    return true;
}

/* Of the sampled images in a bucket, or of all of them if that is -1. */
static wf_survey survey_sample(const wf_wide_image *images, const int *buckets, int bucket) {
    wf_survey survey = {.least = ~(wf_wide_image)0, .sorted = true};
    for (int j = 0; j < WF_SAMPLES; j++) {
        if (bucket < 0 || buckets[j] == bucket) {
            survey.sorted &= images[j] >= survey.greatest;
            survey.least = images[j] < survey.least ? images[j] : survey.least;
            survey.greatest = images[j] > survey.greatest ? images[j] : survey.greatest;
        }
    }
    return survey;
}

/* The bucket that holds most of the sample, or -1. The first and last also take what lies beyond them. */
static int crowded_bucket(const wf_buckets *chosen, const wf_wide_image *images, int *buckets) {
    int16_t held[WF_MAX_BUCKETS] = {0};
    int crowded = -1;
    for (int j = 0; j < WF_SAMPLES; j++) {
        const wf_wide_image bucket = (images[j] - chosen->least) >> chosen->shift;
        buckets[j] = images[j] >= chosen->least && bucket <= (wf_wide_image)chosen->last ? (int)bucket : -1;
        if (buckets[j] >= 0 && ++held[buckets[j]] > WF_SAMPLES / 2)
            crowded = buckets[j];
    }
    return crowded;
}

/* Whether some bucket has much more of the sample than its share, which `buckets` lists. */
static bool is_skewed(const wf_buckets *chosen, const int *buckets) {
    int16_t held[WF_MAX_BUCKETS] = {0};
    const int limit = 2 * SAMPLES_A_SPAN + 3 * WF_SAMPLES / (chosen->last + 1);
    for (int j = 0; j < WF_SAMPLES; j++)
        if (buckets[j] >= 0 && ++held[buckets[j]] > limit)
            return true;
    return false;
}

static int compare_ints(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

/* For reals, which crowd into the ranges of a few exponents. Ranges become finer than buckets, and every span of them
 * that has a few of the sample gets as many buckets as the others. */
static void even_out_buckets(radix_level *level, const wf_wide_image *images) {
    wf_buckets *chosen = &level->buckets;
    const int spans = WF_SAMPLES / SAMPLES_A_SPAN, buckets = chosen->last + 1, ranges = buckets << FINER_BITS;
    if (ranges * (int64_t)sizeof(uint16_t) > ranges_bytes(level->sort->sorter))
        return;
    chosen->shift -= FINER_BITS;
    int sampled[WF_SAMPLES];
    for (int j = 0; j < WF_SAMPLES; j++) {
        const wf_wide_image range = images[j] < chosen->least ? 0 : (images[j] - chosen->least) >> chosen->shift;
        sampled[j] = range < (wf_wide_image)ranges ? (int)range : ranges - 1;
    }
    qsort(sampled, WF_SAMPLES, sizeof *sampled, compare_ints);
    for (int bucket = 0, range = 0; bucket < buckets; bucket++) {
        const int span = (bucket + 1) * spans / buckets, part = (bucket + 1) * spans % buckets;
        const int low = span < spans ? sampled[span * SAMPLES_A_SPAN] : ranges;
        const int high = span + 1 < spans ? sampled[(span + 1) * SAMPLES_A_SPAN] : ranges;
        for (const int end = low + (high - low) * part / buckets; range < end; range++)
            level->sort->bucket_of[range] = (uint16_t)bucket;
    }
    chosen->last_range = ranges - 1;
    chosen->bucket_of = level->sort->bucket_of;
}

/* The images take the place of the counts. */
static const wf_wide_image *take_sample(const radix_level *level) {
    const wfi_sorter *sorter = level->sort->sorter;
    wf_wide_image *images = (wf_wide_image *)level->sort->counts;
    sorter->kernel->sample(sorter->run->state, level->from, level->begin, level->end, &level->sort->mask, images);
    return images;
}

/* False if the sample shows no disorder. While one bucket would hold most keys, the buckets close in on those, and
 * leave the rest to the two at the ends. */
static bool choose_by_sample(radix_level *level) {
    const wfi_workload *workload = &level->sort->sorter->run->program->workload;
    const wf_wide_image *images = take_sample(level);
    int buckets[WF_SAMPLES];
    wf_survey range = survey_sample(images, NULL, -1);
    if (range.sorted)
        return false;
    if (choose_by_values(level, images))
        return true;
    choose_buckets(level, &range);
    while (level->buckets.shift) {
        const int crowded = crowded_bucket(&level->buckets, images, buckets);
        if (crowded < 0)
            break;
        range = survey_sample(images, buckets, crowded);
        if (range.least > 0)
            range.least--;
        if (range.greatest < level->sort->mask)
            range.greatest++;
        choose_buckets(level, &range);
    }
    /* One counting pass sorts an equal range of 16-bit reals, however full. */
    if (workload->real_keys && workload->image_bits > 16 && level->buckets.shift > FINER_BITS &&
        is_skewed(&level->buckets, buckets))
        even_out_buckets(level, images);
    return true;
}

/* False if the keys are sorted. */
static bool choose_by_survey(radix_level *level) {
    const wf_survey survey = survey_all(level);
    choose_buckets(level, &survey);
    return !survey.sorted;
}

/* Whole cache lines for each task. */
static int64_t counts_pitch(const radix_level *level) {
    return wfi_round_up(level->buckets.last + 1, WFI_CACHE_LINE / sizeof(int64_t));
}

/* Every thread scatters to every page. If those were fresh, each would clear a huge page for itself, and all but one in
 * vain. So a task first touches the pages that begin in its share. */
static void touch_pages(const radix_level *level, int64_t task, char *column, int64_t bytes) {
    const int64_t address = (int64_t)(uintptr_t)column;
    const int64_t begin = address + share_begin(level, task) * bytes,
                  end = address + share_begin(level, task + 1) * bytes;
    for (int64_t page = wfi_round_up(begin, WFI_HUGE_PAGE_BYTES); page < end; page += WFI_HUGE_PAGE_BYTES)
        column[page - address] = 0;
}

static void count_share(void *argument, int64_t task) {
    const radix_level *level = argument;
    const wfi_sorter *sorter = level->sort->sorter;
    touch_pages(level, task, level->to.keys, sorter->key_bytes);
    touch_pages(level, task, level->to.carried, sorter->carried_bytes);
    sorter->kernel->count(sorter->run->state, level->from, share_begin(level, task), share_begin(level, task + 1),
                          &level->buckets, level->sort->counts + task * counts_pitch(level));
}

/* Turns each count into the place where that task's part of the bucket begins. */
static void place_buckets(radix_level *level) {
    const int64_t pitch = counts_pitch(level);
    int64_t at = level->begin;
    for (int bucket = 0; bucket <= level->buckets.last; bucket++) {
        level->starts[bucket] = at;
        for (int task = 0; task < level->tasks; task++) {
            int64_t *count = &level->sort->counts[task * pitch + bucket];
            at += *count;
            *count = at - *count;
        }
    }
    level->starts[level->buckets.last + 1] = at;
}

static bool needs_batches(const radix_level *level) {
    int filled = 0;
    for (int bucket = 0; bucket <= level->buckets.last; bucket++)
        filled += level->starts[bucket] < level->starts[bucket + 1];
    return filled > MOST_UNBATCHED_BUCKETS || level->end > UINT32_MAX;
}

typedef struct roomy_tasks {
    const radix_level *level;
    int tasks;
    void (*task)(const radix_level *level, int index, wf_buffer room);
    atomic_int rooms_taken, tasks_taken;
} roomy_tasks;

static void draw_roomy_tasks(void *argument) {
    roomy_tasks *supply = argument;
    const radix_level *level = supply->level;
    char *room = level->sort->rooms + supply->rooms_taken++ * level->room_entries * level->sort->entry_bytes;
    for (int index; (index = supply->tasks_taken++) < supply->tasks;)
        supply->task(level, index, (wf_buffer){room, room + level->room_entries * level->sort->sorter->key_bytes});
}

static void scatter_share(const radix_level *level, int task, wf_buffer room) {
    const wfi_sorter *sorter = level->sort->sorter;
    sorter->kernel->scatter(sorter->run->state, level->from, share_begin(level, task), share_begin(level, task + 1),
                            &level->buckets, level->sort->counts + task * counts_pitch(level), level->to, room);
}

/* A power of two, so that any odd stride visits each once. */
static int bucket_turns(const radix_level *level) {
    return 1 << width_of((wf_wide_image)level->buckets.last);
}

/* Threads keep apart, as they too may write to fresh pages. */
static void sort_bucket(const radix_level *level, int turn, wf_buffer room) {
    const wfi_sorter *sorter = level->sort->sorter;
    const int bucket = turn * BUCKET_STRIDE % bucket_turns(level);
    if (bucket > level->buckets.last)
        return;
    const int64_t begin = level->starts[bucket], n = level->starts[bucket + 1] - begin;
    if (!n || n > level->sort->most_alone)
        return;
    sorter->kernel->sort_entries(
        wfi_buffer_after(sorter, level->to, begin),
        n <= level->room_entries ? room : wfi_buffer_after(sorter, opposite(sorter, level->to), begin),
        wfi_buffer_after(sorter, sorter->home, begin), n, &level->sort->mask);
    wfi_deliver_range(sorter, begin, begin + n);
}

/* The input is read through its iterators, since home may lie on its arrays. */
static void copy_home(const wfi_sorter *sorter, wf_buffer from, int64_t begin, int64_t end) {
    const bool is_input = from.keys == sorter->in.keys && from.carried == sorter->in.carried;
    sorter->kernel->copy(sorter->run->state, is_input && sorter->run->aliasing.out_is_in ? (wf_buffer){0} : from, begin,
                         end, wfi_buffer_after(sorter, sorter->home, begin));
}

static void keep_share(void *argument, int64_t task) {
    const radix_level *level = argument;
    copy_home(level->sort->sorter, level->from, share_begin(level, task), share_begin(level, task + 1));
    wfi_deliver_range(level->sort->sorter, share_begin(level, task), share_begin(level, task + 1));
}

/* Leaves the buckets that are too large for one thread. */
static void split_and_sort(radix_level *level) {
    wfi_pool_for(level->threads, level->tasks, count_share, level);
    place_buckets(level);
    if (!needs_batches(level))
        level->buckets.batch = 0;
    wfi_pool_share(level->threads, draw_roomy_tasks, &(roomy_tasks){level, level->tasks, .task = scatter_share});
    wfi_pool_share(level->threads, draw_roomy_tasks, &(roomy_tasks){level, bucket_turns(level), .task = sort_bucket});
}

static void sort_together(radix_level *level) {
    const radix_sort *sort = level->sort;
    const wfi_sorter *sorter = sort->sorter;
    level->threads = (int)wfi_clamp((level->end - level->begin) * sort->entry_bytes / THREAD_BYTES, 1, sort->threads);
    level->tasks = (int)wfi_min(level->threads > 1 ? level->threads * TASKS_PER_THREAD : 1, MAX_TASKS);
    level->room_entries = rooms_bytes(sorter) / level->threads / sort->entry_bytes & -WFI_SCRATCH_ALIGNMENT;
    const bool has_buckets = (level->depth < SAMPLED_LEVELS && choose_by_sample(level)) || choose_by_survey(level);
    if (!has_buckets) { /* sorted already */
        wfi_pool_for(level->threads, level->tasks, keep_share, level);
        return;
    }
    level->tasks = (int)wfi_min(level->tasks, counts_bytes(sorter) / (int64_t)sizeof(int64_t) / counts_pitch(level));
    split_and_sort(level);
    for (int bucket = 0; bucket <= level->buckets.last; bucket++)
        if (level->starts[bucket + 1] - level->starts[bucket] > sort->most_alone)
            sort_together(&(radix_level){sort, level->to, opposite(sorter, level->to), level->starts[bucket],
                                         level->starts[bucket + 1], level->starts + level->buckets.last + 2,
                                         .depth = level->depth + 1});
}

_Static_assert(UNSPLIT_BYTES / BUCKET_BYTES <= 1 << ONE_PASS_BITS, "the most buckets of one thread alone");

/* Entries that fit the cache are split only if they have few values, and then need no working memory. */
static void sort_alone(const wfi_sorter *sorter, wf_buffer first, wf_wide_image mask) {
    const int64_t count = sorter->count;
    _Alignas(wf_wide_image) int64_t counts[WF_SAMPLES * sizeof(wf_wide_image) / sizeof(int64_t)];
    int64_t starts[(1 << ONE_PASS_BITS) + 1];
    if (count >= LEAST_SAMPLED_ENTRIES) {
        const radix_sort sort = {.sorter = sorter,
                                 .mask = mask,
                                 .entry_bytes = data_bytes(sorter) / count,
                                 .most_alone = count,
                                 .counts = counts,
                                 .rooms = (char *)counts};
        radix_level level = {&sort, sorter->in, first, 0, count, starts, .threads = 1, .tasks = 1};
        const wf_wide_image *images = take_sample(&level);
        if (!survey_sample(images, NULL, -1).sorted && choose_by_values(&level, images)) {
            split_and_sort(&level);
            return;
        }
    }
    copy_home(sorter, sorter->in, 0, count);
    sorter->kernel->sort_entries(sorter->home, sorter->away, sorter->home, count, &mask);
    wfi_deliver_range(sorter, 0, count);
}

static wf_wide_image bits_below(int bit) {
    return bit ? ~(wf_wide_image)0 >> (128 - bit) : 0;
}

void wfi_radix_sort(const wfi_sorter *sorter, wf_buffer first) {
    const wfi_run *run = sorter->run;
    const int64_t count = sorter->count, bytes = data_bytes(sorter);
    const wf_wide_image mask = bits_below(run->job->order.bits.end) ^ bits_below(run->job->order.bits.begin);
    const int threads = bytes > UNSPLIT_BYTES ? (int)wfi_min(bytes / THREAD_BYTES, wfi_cpu_threads(run->context)) : 1;
    wfi_cpu_log_launch(run, "wf_kernel", threads, threads, count / threads);
    if (bytes <= UNSPLIT_BYTES) {
        sort_alone(sorter, first, mask);
        return;
    }
    const int64_t alone_bytes = wfi_clamp(bytes / threads / TASKS_PER_THREAD, UNSPLIT_BYTES, MAX_ALONE_BYTES);
    const radix_sort sort = {.sorter = sorter,
                             .mask = mask,
                             .entry_bytes = bytes / count,
                             .threads = threads,
                             .most_alone = alone_bytes / (bytes / count),
                             .counts = (int64_t *)sorter->working,
                             .bucket_of = (uint16_t *)(sorter->working + counts_bytes(sorter)),
                             .rooms = sorter->working + counts_bytes(sorter) + ranges_bytes(sorter)};
    sort_together(
        &(radix_level){&sort, sorter->in, first, 0, count, .starts = (int64_t *)(sort.rooms + rooms_bytes(sorter))});
}

static wfi_sorter sorter_in(const wfi_run *run, wfi_arena *arena) {
    wfi_sorter sorter = wfi_sorter_in(run, arena);
    sorter.working = wfi_take_staggered(arena, wfi_radix_working_bytes(&sorter));
    return sorter;
}

size_t wfi_radix_sort_scratch_bytes(const wfi_run *run) {
    wfi_arena arena = {0};
    sorter_in(run, &arena);
    return arena.used;
}

static void sort_input(const wfi_run *run, wfi_arena *arena) {
    const wfi_sorter sorter = sorter_in(run, arena);
    wfi_radix_sort(&sorter, run->aliasing.out_is_in ? sorter.away : sorter.home);
    wfi_deliver_rest(&sorter);
}

wf_status wfi_sort_by_radix(const wfi_run *run) {
    return wfi_with_scratch(run, sort_input);
}
