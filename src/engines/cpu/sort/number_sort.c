/* The sort of numbers that carry nothing, on a processor with vectors. One thread quicksorts them in the output.
 * Several first cut tiles into a piece for each bucket, by sampled splitters, and then each collects whole buckets and
 * quicksorts them. The result is unique, so the division of the work is free to follow the number of threads. */
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/sort/sorter.h"
#include "support/numbers.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum {
    UNSHARED_BYTES = 256 << 10, /* one thread sorts this much */
    THREAD_BYTES = 64 << 10,
    PIECE_BYTES = 4 << 10, /* aimed at. Tiles and buckets are then of one size, which fits in a cache for longest */
    TILES_PER_THREAD = 2,
    BUCKETS_PER_THREAD = 4
};

typedef struct number_sort {
    wfi_sorter sorter;
    int threads, tiles;
    wf_splitters splitters;
    int64_t *starts; /* of each bucket in the result, and then its end */
    int64_t *ends;   /* of each tile's pieces, within it. Until there are any, the sample lies here */
    atomic_bool has_disorder;
} number_sort;

static int64_t data_bytes(const wfi_run *run) {
    return run->count.capacity * run->program->workload.item_bytes;
}

static int64_t ends_bytes(const wfi_run *run) {
    return (64 << 10) + data_bytes(run) / 32;
}

static int threads_for(const wfi_run *run) {
    const int64_t bytes = data_bytes(run);
    return bytes > UNSHARED_BYTES ? (int)wfi_min(bytes / THREAD_BYTES, wfi_cpu_threads(run->context)) : 1;
}

static void lay_out(number_sort *sort, const wfi_run *run, wfi_arena *arena) {
    sort->sorter = wfi_sorter_in(run, arena);
    if (data_bytes(run) <= UNSHARED_BYTES)
        return;
    const int64_t most = 2 * WF_MAX_BUCKETS + WF_FURTHER_BUCKETS;
    sort->splitters.buckets = (wf_code_bucket *)wfi_take_staggered(arena, most * (int64_t)sizeof(wf_code_bucket));
    sort->starts = (int64_t *)wfi_take_staggered(arena, (most + 1) * (int64_t)sizeof(int64_t));
    sort->ends = (int64_t *)wfi_take_staggered(arena, ends_bytes(run));
}

size_t wfi_number_sort_scratch_bytes(const wfi_run *run) {
    wfi_arena arena = {0};
    lay_out(&(number_sort){0}, run, &arena);
    return arena.used;
}

static char *key_at(const number_sort *sort, wf_buffer buffer, int64_t i) {
    return buffer.keys + i * sort->sorter.key_bytes;
}

static int64_t tile_begin(const number_sort *sort, int64_t tile) {
    return wfi_share_begin(sort->sorter.count, sort->tiles, tile);
}

/* ---- Input that is in order, one way or the other ---- */

static void bring_tile_home(void *argument, int64_t tile) {
    const number_sort *sort = argument;
    const wfi_sorter *sorter = &sort->sorter;
    sorter->kernel->copy(sorter->run->state, sorter->in, tile_begin(sort, tile), tile_begin(sort, tile + 1),
                         wfi_buffer_after(sorter, sorter->home, tile_begin(sort, tile)));
}

static void bring_home(number_sort *sort, wf_buffer from) {
    sort->sorter.in = from;
    wfi_pool_for(sort->threads, sort->tiles, bring_tile_home, sort);
    sort->sorter.in = sort->sorter.home;
}

static bool overwrites_input(const wfi_sorter *sorter) {
    return sorter->in.keys ? sorter->in.keys == sorter->home.keys : sorter->run->aliasing.out_is_in;
}

static void copy_ordered_tile(void *argument, int64_t tile) {
    number_sort *sort = argument;
    const wfi_sorter *sorter = &sort->sorter;
    const int64_t begin = tile_begin(sort, tile), end = tile_begin(sort, tile + 1);
    const char *from = key_at(sort, sorter->in, begin);
    char *mirrored = key_at(sort, overwrites_input(sorter) ? sorter->away : sorter->home, sorter->count - end);
    const bool overlaps = end < sorter->count;
    if (sort->has_disorder)
        return;
    if (sort->splitters.may_rise
            ? !sorter->kernel->copy_if_rising(from, key_at(sort, sorter->home, begin), end - begin, overlaps)
            : !sorter->kernel->reverse_if_falling(from, mirrored, end - begin, overlaps))
        sort->has_disorder = true;
}

static void deliver_tile(void *argument, int64_t tile) {
    const number_sort *sort = argument;
    wfi_deliver_range(&sort->sorter, tile_begin(sort, tile), tile_begin(sort, tile + 1));
}

static bool copy_if_ordered(number_sort *sort) {
    const wfi_sorter *sorter = &sort->sorter;
    if (!sorter->in.keys)
        bring_home(sort, sorter->in);
    wfi_pool_for(sort->threads, sort->tiles, copy_ordered_tile, sort);
    if (sort->has_disorder)
        return false;
    if (!sort->splitters.may_rise && overwrites_input(sorter))
        bring_home(sort, sorter->away);
    if (sorter->delivery.keys)
        wfi_pool_for(sort->threads, sort->tiles, deliver_tile, sort);
    return true;
}

/* ---- Tiles and buckets ---- */

static int64_t *ends_of(const number_sort *sort, int64_t tile) {
    return sort->ends + tile * sort->splitters.count;
}

static void cut_tile(void *argument, int64_t tile) {
    const number_sort *sort = argument;
    const wfi_sorter *sorter = &sort->sorter;
    const int64_t begin = tile_begin(sort, tile);
    sorter->kernel->cut_tile(sorter->run->state, sorter->in.keys, begin, tile_begin(sort, tile + 1) - begin,
                             &sort->splitters, key_at(sort, sorter->away, begin), key_at(sort, sorter->home, begin),
                             ends_of(sort, tile));
}

static void place_buckets(number_sort *sort) {
    memset(sort->starts, 0, (size_t)(sort->splitters.count + 1) * sizeof *sort->starts);
    for (int tile = 0; tile < sort->tiles; tile++)
        for (int bucket = 0; bucket < sort->splitters.count; bucket++)
            sort->starts[bucket + 1] += ends_of(sort, tile)[bucket];
}

/* Brings home those of a bucket's codes that belong from `begin` to `end`: as numbers, if the bucket is settled. */
static void collect(const number_sort *sort, int bucket, int64_t begin, int64_t end) {
    const wfi_sorter *sorter = &sort->sorter;
    int64_t at = sort->starts[bucket];
    for (int tile = 0; at < end; tile++) {
        const int64_t *ends = ends_of(sort, tile), piece = bucket ? ends[bucket - 1] : 0;
        const int64_t first = wfi_max(at, begin), n = wfi_min(at + ends[bucket] - piece, end) - first;
        if (n > 0) {
            const char *from = key_at(sort, sorter->away, tile_begin(sort, tile) + piece + first - at);
            if (sort->splitters.buckets[bucket].settled)
                sorter->kernel->decode(from, key_at(sort, sorter->home, first), n);
            else
                memcpy(key_at(sort, sorter->home, first), from, (size_t)(n * sorter->key_bytes));
        }
        at += ends[bucket] - piece;
    }
}

static void finish_bucket(const number_sort *sort, int bucket, int64_t begin, int64_t end) {
    const wf_code_bucket *codes = &sort->splitters.buckets[bucket];
    if (begin >= end)
        return;
    collect(sort, bucket, begin, end);
    if (!codes->settled)
        sort->sorter.kernel->sort_codes(key_at(sort, sort->sorter.home, begin), end - begin, codes->least,
                                        codes->greatest);
    wfi_deliver_range(&sort->sorter, begin, end);
}

static void sort_bucket(void *argument, int64_t bucket) {
    const number_sort *sort = argument;
    if (!sort->splitters.buckets[bucket].settled)
        finish_bucket(sort, (int)bucket, sort->starts[bucket], sort->starts[bucket + 1]);
}

/* A settled bucket may hold most numbers, so threads take even shares of the result. */
static void settle_tile(void *argument, int64_t tile) {
    const number_sort *sort = argument;
    for (int bucket = 0; bucket < sort->splitters.count; bucket++)
        if (sort->splitters.buckets[bucket].settled)
            finish_bucket(sort, bucket, wfi_max(sort->starts[bucket], tile_begin(sort, tile)),
                          wfi_min(sort->starts[bucket + 1], tile_begin(sort, tile + 1)));
}

static bool any_settled(const number_sort *sort) {
    for (int bucket = 0; bucket < sort->splitters.count; bucket++)
        if (sort->splitters.buckets[bucket].settled && sort->starts[bucket] < sort->starts[bucket + 1])
            return true;
    return false;
}

static void sort_together(number_sort *sort) {
    const wfi_sorter *sorter = &sort->sorter;
    const wfi_run *run = sorter->run;
    const int64_t threads = sort->threads, even = (int64_t)sqrt((double)data_bytes(run) / PIECE_BYTES);
    const int wanted = (int)wfi_min(wfi_max(even, BUCKETS_PER_THREAD * threads), WF_MAX_BUCKETS);
    sorter->kernel->choose_splitters(run->state, sorter->in.keys, sorter->count, wanted, sort->ends, &sort->splitters);
    sort->tiles = (int)wfi_min(wfi_round_up(wfi_max(even, TILES_PER_THREAD * threads), threads),
                               ends_bytes(run) / (int64_t)sizeof *sort->ends / sort->splitters.count);
    if ((sort->splitters.may_rise || sort->splitters.may_fall) && copy_if_ordered(sort))
        return;
    wfi_pool_for(sort->threads, sort->tiles, cut_tile, sort);
    place_buckets(sort);
    wfi_pool_for(sort->threads, sort->splitters.count, sort_bucket, sort);
    if (any_settled(sort))
        wfi_pool_for(sort->threads, sort->tiles, settle_tile, sort);
}

static void sort_in_scratch(const wfi_run *run, wfi_arena *arena) {
    number_sort sort = {.threads = threads_for(run)};
    lay_out(&sort, run, arena);
    const wfi_sorter *sorter = &sort.sorter;
    if (sort.threads > 1) {
        sort_together(&sort);
        return;
    }
    sorter->kernel->sort_numbers(run->state, sorter->in.keys, sorter->count, sorter->home.keys, sorter->away.keys);
    wfi_deliver_range(sorter, 0, sorter->count);
}

/* Unless it meets ties, one thread needs no scratch. Freeing some would make malloc give the output's pages back too.
 */
static bool sort_without_scratch(const wfi_run *run) {
    const char *in = wfi_dense_items(run, run->job->in, run->job->item);
    char *out = wfi_dense_items(run, run->job->out, run->job->item);
    return in && out && in != out &&
           wfi_order_kernel(run)->sort_numbers(run->state, in, run->count.capacity, out, NULL);
}

wf_status wfi_sort_numbers(const wfi_run *run) {
    const int threads = threads_for(run);
    wfi_cpu_log_launch(run, "wf_kernel", threads, threads, run->count.capacity / threads);
    return threads == 1 && sort_without_scratch(run) ? WF_OK : wfi_with_scratch(run, sort_in_scratch);
}
