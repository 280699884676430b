/* Each tile of the input is partitioned by bucket, a range of bins whose table fits the cache. A thread then takes a
 * bucket through all the tiles in order, and stores its results. A heavy bucket is cut into pieces by its count, each
 * with a table of its own, so that skew leaves no thread idle. */
#include "engines/cpu/groups/buckets.h"

#include "backend/arena.h"
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"

#include <stdatomic.h>

enum { MOST_BUCKET_BYTES = 288 << 10, LEAST_BUCKETS = 128 };
enum { LEAST_TILE_RECORDS = 32 << 10, TILE_ITEMS_PER_BUCKET = 64, MOST_WORKERS = 64, BINS_PER_THREAD = 32 << 10 };
/* A bucket is heavy with more than this fraction of the items, if they repay further tables. */
enum { HEAVY_SHARE = 64, ITEMS_PER_BIN = 4 };

/* Of a heavy bucket. */
typedef struct piece {
    int64_t bucket, first_tile, end_tile;
} piece;

typedef struct buckets_job {
    const wfi_run *run;
    const wf_table_calls *calls;
    wf_bucketed partition;
    int64_t tiles, piece_records;

    char *rooms; /* in which workers partition */
    int64_t room_bytes, most_workers;
    char *tables; /* one for each worker, and then one for each piece */
    int64_t table_bytes;
    int64_t *heavy;
    piece *pieces;

    int threads;
    atomic_long next_worker, next_task, heavy_count;
} buckets_job;

/* Every size is a bound that does not fall as the items or the bins grow. */
static buckets_job lay_out(const wfi_run *run, const wf_table_calls *calls, int64_t bins, wfi_arena *arena) {
    const int64_t items = run->count.capacity, per_item = calls->records_per_item, records = items * per_item;
    const int most_bits =
        wfi_floor_log2(wfi_clamp(MOST_BUCKET_BYTES / calls->bin_bytes, 1, (1 << WF_MOST_BUCKET_BITS) / per_item));
    const int bits = (int)wfi_min(most_bits, wfi_floor_log2(wfi_max(bins / LEAST_BUCKETS, 1)));
    const int64_t most_buckets = wfi_max(2L * LEAST_BUCKETS, (bins >> most_bits) + 1);
    const int64_t tile_items = wfi_clamp(TILE_ITEMS_PER_BUCKET * most_buckets, LEAST_TILE_RECORDS / per_item,
                                         (1L << (WFI_TABLE_ITEM_BITS - 1)) / per_item);
    buckets_job job = {.run = run, .calls = calls, .tiles = wfi_divide_up(items, tile_items)};
    job.partition = (wf_bucketed){.items = items,
                                  .bins = bins,
                                  .buckets = wfi_divide_up(bins, 1L << bits),
                                  .tile_items = tile_items,
                                  .bucket_bits = bits};
    job.piece_records =
        wfi_clamp(records / HEAVY_SHARE + 1, ITEMS_PER_BIN * per_item << bits, 1L << WFI_TABLE_ITEM_BITS);

    job.partition.records = wfi_arena_take(arena, records * calls->record_bytes);
    const int64_t starts =
        wfi_max(items / (TILE_ITEMS_PER_BUCKET / 2) + most_buckets + 1, job.tiles * (most_buckets + 1));
    job.partition.starts = wfi_arena_take(arena, starts * (int64_t)sizeof(uint32_t));

    const int64_t cursor_bytes = most_buckets * WF_LANES * (int64_t)sizeof(uint32_t),
                  place_bytes = per_item * (int64_t)sizeof(int64_t);
    job.room_bytes = wfi_round_up(wfi_min(items, tile_items) * place_bytes + cursor_bytes, WFI_CACHE_LINE);
    const int64_t rooms_bytes = wfi_clamp(items / 2 * place_bytes, job.room_bytes, MOST_WORKERS * job.room_bytes);
    job.most_workers = rooms_bytes / job.room_bytes;
    job.rooms = wfi_arena_take(arena, rooms_bytes);

    const int64_t most_pieces = 2 * wfi_max(HEAVY_SHARE, wfi_least_tables(records));
    job.table_bytes = wfi_table_bytes(calls, 1L << bits);
    const int64_t widest = wfi_max(job.table_bytes, wfi_table_bytes(calls, wfi_min(1L << bits, calls->copied_bins)));
    job.tables = wfi_arena_take(arena, most_pieces * widest);
    job.heavy = wfi_arena_take(arena, most_pieces * (int64_t)sizeof *job.heavy);
    job.pieces = wfi_arena_take(arena, most_pieces * (int64_t)sizeof *job.pieces);
    return job;
}

int64_t wfi_buckets_scratch_bytes(const wfi_run *run, const wf_table_calls *calls, int64_t bins) {
    wfi_arena arena = {0};
    lay_out(run, calls, bins, &arena);
    return (int64_t)arena.used;
}

/* The next of `count` tasks, or `count`. Successive ones lie far apart: neighbours would wait for each other while
 * the system clears their page of new memory. */
static int64_t draw(buckets_job *job, int64_t count) {
    const int64_t share = wfi_divide_up(count, job->threads);
    for (int64_t drawn; (drawn = atomic_fetch_add(&job->next_task, 1)) < share * job->threads;) {
        const int64_t task = drawn % job->threads * share + drawn / job->threads;
        if (task < count)
            return task;
    }
    return count;
}

static void share_out(buckets_job *job, int64_t threads, void (*work)(void *argument)) {
    job->threads = (int)wfi_max(threads, 1);
    job->next_worker = job->next_task = 0;
    wfi_pool_share(job->threads, work, job);
}

static void partition_tiles(void *argument) {
    buckets_job *job = argument;
    int64_t *room = (int64_t *)(job->rooms + atomic_fetch_add(&job->next_worker, 1) * job->room_bytes);
    for (int64_t tile; (tile = draw(job, job->tiles)) < job->tiles;)
        job->calls->partition(job->run->state, &job->partition, tile, room);
}

static int64_t records_in(const buckets_job *job, int64_t tile, int64_t bucket) {
    const uint32_t *start = job->partition.starts + tile * (job->partition.buckets + 1) + bucket;
    return start[1] - start[0];
}

static bool is_heavy(const buckets_job *job, int64_t bucket) {
    int64_t records = 0;
    for (int64_t tile = 0; tile < job->tiles; tile++)
        records += records_in(job, tile, bucket);
    return records > job->piece_records;
}

static wf_tables tables_of(const buckets_job *job, int64_t bucket, int64_t first, int64_t count) {
    const int bits = job->partition.bucket_bits;
    return (wf_tables){job->tables + first * job->table_bytes, count, job->table_bytes, 1L << bits, bucket << bits};
}

static int64_t bins_in_use(const buckets_job *job, const wf_tables *tables) {
    return wfi_min(tables->bins, job->partition.bins - tables->first_result);
}

static wf_tables fill_table(const buckets_job *job, int64_t index, piece own) {
    const wf_tables table = tables_of(job, own.bucket, index, 1);
    job->calls->clear(job->run->state, table.first, table.bins);
    job->calls->enter_bucket(job->run->state, table.first, &job->partition, own.bucket, own.first_tile, own.end_tile);
    return table;
}

static void finish_light_buckets(void *argument) {
    buckets_job *job = argument;
    const int64_t worker = atomic_fetch_add(&job->next_worker, 1);
    for (int64_t bucket; (bucket = draw(job, job->partition.buckets)) < job->partition.buckets;) {
        if (is_heavy(job, bucket)) {
            job->heavy[atomic_fetch_add(&job->heavy_count, 1)] = bucket;
        } else {
            const wf_tables table = fill_table(job, worker, (piece){bucket, 0, job->tiles});
            job->calls->store(job->run->state, &table, 0, bins_in_use(job, &table));
        }
    }
}

/* Gives their number. A bucket's pieces are together and in order. */
static int64_t cut_heavy_buckets(const buckets_job *job) {
    int64_t count = 0;
    for (int64_t i = 0; i < job->heavy_count; i++) {
        for (int64_t tile = 0; tile < job->tiles;) {
            const int64_t first = tile;
            for (int64_t records = 0; tile < job->tiles && records < job->piece_records; tile++)
                records += records_in(job, tile, job->heavy[i]);
            job->pieces[count++] = (piece){job->heavy[i], first, tile};
        }
    }
    return count;
}

static void fill_piece(void *argument, int64_t index) {
    const buckets_job *job = argument;
    fill_table(job, index, job->pieces[index]);
}

static void finish_heavy_buckets(buckets_job *job) {
    const int64_t count = cut_heavy_buckets(job);
    wfi_pool_for(wfi_cpu_threads_for(job->run, count), count, fill_piece, job);
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && job->pieces[end].bucket == job->pieces[first].bucket)
            end++;
        const wf_tables tables = tables_of(job, job->pieces[first].bucket, first, end - first);
        wfi_store_tables(job->run, job->calls, &tables, bins_in_use(job, &tables));
    }
}

void wfi_tabulate_by_buckets(const wfi_run *run, const wf_table_calls *calls, int64_t bins, char *scratch) {
    buckets_job job = lay_out(run, calls, bins, &(wfi_arena){.base = scratch});
    const int threads = wfi_cpu_threads_for(run, job.most_workers);
    wfi_cpu_log_launch(run, "wf_tables_kernel", job.tiles, threads, job.partition.tile_items);
    share_out(&job, threads, partition_tiles);
    const int64_t useful = wfi_min((bins + run->count.capacity) / BINS_PER_THREAD, MOST_WORKERS);
    share_out(&job, wfi_min(useful, wfi_cpu_threads(run->context)), finish_light_buckets);
    finish_heavy_buckets(&job);
}
