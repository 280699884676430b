/* Times N ranks of one thread against one process of N threads, on the same items, and prints CSV.
 *
 *     mpirun --bind-to none -n N bench_mpi [LOG2_ITEMS] */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <warpfold_mpi.h>

enum { SAMPLES = 15, LARGEST_ITEM = 8 };
typedef enum contender { RANKS, THREADS, FLOOR, CONTENDERS } contender;

typedef struct row {
    const char *name, *type_name;
    wf_algorithm algorithm;
    wf_kind kind;
} row;

static const row rows[] = {
    {"reduce.sum", "i32", WF_ALGORITHM_REDUCE, WF_KIND_I32},
    {"reduce.sum", "f64", WF_ALGORITHM_REDUCE, WF_KIND_F64},
    {"scan.sum", "i32", WF_ALGORITHM_EXCLUSIVE_SCAN, WF_KIND_I32},
    {"scan.sum", "f64", WF_ALGORITHM_EXCLUSIVE_SCAN, WF_KIND_F64},
    {"radix_sort", "u32", WF_ALGORITHM_SORT, WF_KIND_U32},
    {"radix_sort", "u64", WF_ALGORITHM_SORT, WF_KIND_U64},
};

/* Items from `first` on, with room for their results. */
typedef struct part {
    int64_t first, count;
    void *in, *out;
} part;

static int rank, ranks;
static wf_context *context;
static wf_mpi *mpi;

static void require(bool condition, const char *otherwise) {
    if (condition)
        return;
    fprintf(stderr, "bench_mpi: %s\n", otherwise);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void check(wf_status status) {
    require(status == WF_OK, wf_last_error());
}

static part new_part(int64_t first, int64_t count) {
    part made = {.first = first, .count = count};
    check(wf_alloc(context, count * LARGEST_ITEM, &made.in));
    check(wf_alloc(context, count * LARGEST_ITEM, &made.out));
    return made;
}

/* Random bits by SplitMix64. Reals have 16 of them, so that their sums are exact and can be compared. */
static void fill(part p, wf_kind kind) {
    for (int64_t i = 0; i < p.count; i++) {
        uint64_t x = (uint64_t)(p.first + i + 1) * 0x9E3779B97F4A7C15;
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
        x = (x ^ x >> 27) * 0x94D049BB133111EB;
        x ^= x >> 31;
        if (kind == WF_KIND_F64)
            ((double *)p.in)[i] = (double)(x >> 48) / 65536;
        else if (kind == WF_KIND_U64)
            ((uint64_t *)p.in)[i] = x;
        else
            ((uint32_t *)p.in)[i] = (uint32_t)x;
    }
}

static void run(const row *r, part p, bool across) {
    wf_scope *s = wf_scope_new();
    const wf_iter *in = wf_array(s, p.in, wf_primitive(r->kind), p.count);
    const wf_iter *out = wf_array(s, p.out, wf_primitive(r->kind), p.count);
    const wf_reduce_args reduce = {WF_REDUCE, .in = in, .out = out, .op = wf_builtin(WF_PLUS)};
    const wf_scan_args scan = {WF_EXCLUSIVE_SCAN, .in = in, .out = out, .op = wf_builtin(WF_PLUS)};
    const wf_sort_args sort = {WF_SORT, .in = in, .out = out};
    if (r->algorithm == WF_ALGORITHM_REDUCE)
        check(across ? wf_mpi_reduce(mpi, &reduce) : wf_reduce(context, &reduce));
    else if (r->algorithm == WF_ALGORITHM_SORT)
        check(across ? wf_mpi_sort(mpi, &sort) : wf_sort(context, &sort));
    else
        check(across ? wf_mpi_exclusive_scan(mpi, &scan) : wf_exclusive_scan(context, &scan));
    wf_scope_free(s);
}

static size_t bytes_of(const row *r, int64_t count) {
    return count * wf_type_size(wf_primitive(r->kind));
}

/* A plain read or copy. */
static void move_bytes(const row *r, part p) {
    if (r->algorithm != WF_ALGORITHM_REDUCE) {
        memcpy(p.out, p.in, bytes_of(r, p.count));
        return;
    }
    uint64_t sum = 0;
    for (size_t i = 0, words = bytes_of(r, p.count) / sizeof sum; i < words; i++)
        sum += ((const uint64_t *)p.in)[i];
    memcpy(p.out, &sum, sizeof sum);
}

static void sleep_milliseconds(long count) {
    nanosleep(&(struct timespec){.tv_nsec = count * 1000000}, NULL);
}

/* A barrier would keep the cores that the single process needs. */
static void sleep_until_all_arrive(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        sleep_milliseconds(5);
}

/* Those of the slowest rank. */
static double microseconds(const row *r, contender who, part own, part whole) {
    char threads[16];
    snprintf(threads, sizeof threads, "%d", who == THREADS ? ranks : 1);
    check(wf_set(WF_SETTING_THREADS, threads));
    sleep_milliseconds(15); /* lets the previous contender's threads stop spinning */
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (who == FLOOR)
        move_bytes(r, own);
    else if (who == RANKS || rank == 0)
        run(r, who == RANKS ? own : whole, who == RANKS);
    double taken = 1e6 * (MPI_Wtime() - start);
    sleep_until_all_arrive();
    MPI_Allreduce(MPI_IN_PLACE, &taken, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return taken;
}

/* A sum over the results, each weighted by its position. */
static uint64_t checksum(const row *r, part p) {
    const bool is_reduce = r->algorithm == WF_ALGORITHM_REDUCE;
    const size_t first = bytes_of(r, p.first) / sizeof(uint32_t);
    const size_t count = bytes_of(r, is_reduce ? p.count && !p.first : p.count) / sizeof(uint32_t);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (first + i + 1) * ((const uint32_t *)p.out)[i];
    return sum;
}

static void verify(const row *r, part own, part whole) {
    microseconds(r, RANKS, own, whole);
    microseconds(r, THREADS, own, whole);
    uint64_t difference = checksum(r, own) - checksum(r, whole);
    MPI_Allreduce(MPI_IN_PLACE, &difference, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    require(difference == 0, "the ranks' result differs from the single process's");
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const row *r, int log2_items, part own, part whole) {
    /* The contenders take turns, so that a disturbance falls on all of them. */
    double times[CONTENDERS][SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++)
        for (contender who = RANKS; who < CONTENDERS; who++)
            times[who][sample] = microseconds(r, who, own, whole);
    for (contender who = RANKS; who < CONTENDERS; who++)
        qsort(times[who], SAMPLES, sizeof **times, compare_times);
    if (rank == 0)
        printf("%s,%s,%d,%.3f,%.3f,one process of %d threads,%.3f,\"%s on each of %d ranks\"\n", r->name, r->type_name,
               log2_items, times[RANKS][SAMPLES / 2], times[THREADS][SAMPLES / 2], ranks, times[FLOOR][SAMPLES / 2],
               wf_context_description(context), ranks);
    fflush(stdout);
}

int main(int count, char **words) {
    int provided;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int log2_items = count > 1 ? (int)strtol(words[1], NULL, 10) : 26;
    require(log2_items >= 10 && log2_items <= 34, "LOG2_ITEMS must be from 10 to 34");
    check(wf_set(WF_SETTING_THREADS, "1"));
    check(wf_context_open("cpu", &context));
    check(wf_mpi_open(context, MPI_COMM_WORLD, &mpi));

    const int64_t items = (int64_t)1 << log2_items, first = items * rank / ranks;
    const part own = new_part(first, items * (rank + 1) / ranks - first), whole = new_part(0, rank == 0 ? items : 0);
    if (rank == 0)
        puts("algorithm,type,log2_items,warpfold_us,peer_us,peer,floor_us,device");
    for (const row *r = rows; r < rows + sizeof rows / sizeof *rows; r++) {
        fill(own, r->kind);
        fill(whole, r->kind);
        verify(r, own, whole);
        measure(r, log2_items, own, whole);
    }
    void *arrays[] = {own.in, own.out, whole.in, whole.out};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        wf_free(context, arrays[i]);
    wf_mpi_close(mpi);
    wf_context_close(context);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
