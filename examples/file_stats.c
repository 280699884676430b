/* Counts a file's lines, finds the longest and computes its Adler-32 checksum, on the GPU if there is one.
 *
 * The file goes to the device a piece at a time, and each piece starts from the totals of those before it. An item is
 * a block of 64 bytes, held as 8 little-endian words, so that the operators and the scan's output cost little for
 * each byte. */
#include <warpfold.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BLOCK_BYTES = 64, PIECE_BYTES = 256 << 20, PIECE_BLOCKS = PIECE_BYTES / BLOCK_BYTES, ADLER_MODULUS = 65521 };

/* Of the lines that a newline ends: their number, the greatest length, and the position after the last. */
typedef struct lines {
    int64_t count, longest, end;
} lines;

/* Of a run of bytes, all modulo 65521: their sum, the sum of their running sums, and their number. */
typedef struct adler {
    uint32_t sum, sum_of_sums, length;
} adler;

typedef struct totals {
    lines lines;
    adler adler;
} totals;

typedef struct workspace {
    wf_context *context;
    char *piece;                      /* on the host */
    void *blocks, *newlines, *starts; /* on the device, with one item for each block */
    totals *result;                   /* on the device */
} workspace;

/* Operators are C text. Quoting it with a macro keeps it readable. */
#define SOURCE(...) #__VA_ARGS__

// clang-format off
/* A word at a time: flags the top bit of each byte that is a newline, then gathers the flags by multiplying. */
static const char find_newlines[] = SOURCE(
    uint64_t find_newlines(block b) {
        const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
        uint64_t mask = 0;
        for (int i = 0; i < 8; i++) {
            const uint64_t x = b.words[i] ^ 0x0a0a0a0a0a0a0a0a;
            const uint64_t flags = ~(((x & low_bits) + low_bits) | x | low_bits);
            mask |= flags * 0x0002040810204081 >> 56 << 8 * i;
        }
        return mask;
    });

static const char after_last_newline[] = SOURCE(
    int64_t after_last_newline(uint64_t newlines, int64_t position) {
        return newlines ? position + 64 - wf_leading_zeros64(newlines) : 0;
    });

static const char lines_of_block[] = SOURCE(
    lines lines_of_block(uint64_t newlines, int64_t position, int64_t start) {
        lines found = {wf_popcount(newlines), 0, start};
        for (; newlines; newlines &= newlines - 1) {
            const int64_t newline = position + wf_trailing_zeros64(newlines);
            if (newline - found.end > found.longest)
                found.longest = newline - found.end;
            found.end = newline + 1;
        }
        return found;
    });

static const char join_lines[] = SOURCE(
    lines join_lines(lines a, lines b) {
        lines both = {a.count + b.count, a.longest > b.longest ? a.longest : b.longest, b.end};
        return both;
    });

/* With a word's bytes spread over 16-bit lanes, a product's top lane is their sum, weighted by the other factor. */
static const char adler_of_block[] = SOURCE(
    adler adler_of_block(block b) {
        adler run = {0, 0, 64};
        for (int i = 0; i < 8; i++) {
            const uint64_t even = b.words[i] & 0x00ff00ff00ff00ff, odd = b.words[i] >> 8 & 0x00ff00ff00ff00ff;
            run.sum_of_sums += 8 * run.sum + ((even * 0x0008000600040002 + odd * 0x0007000500030001) >> 48);
            run.sum += (even + odd) * 0x0001000100010001 >> 48;
        }
        run.sum_of_sums %= 65521;
        return run;
    });

/* Associative but not commutative. No term overflows, since 65520 * 65522 is less than 2^32. */
static const char join_adler[] = SOURCE(
    adler join_adler(adler a, adler b) {
        adler both = {(a.sum + b.sum) % 65521, (a.sum_of_sums + a.sum * b.length + b.sum_of_sums) % 65521,
                      (a.length + b.length) % 65521};
        return both;
    });
// clang-format on

static void fail(const char *subject, const char *cause) {
    fprintf(stderr, "file_stats: %s: %s\n", subject, cause);
    exit(EXIT_FAILURE);
}

static void check(wf_status status) {
    if (status != WF_OK)
        fail(wf_status_name(status), wf_last_error());
}

static void queue_lines(const workspace *w, wf_scope *s, const wf_iter *blocks, int64_t position, const lines *before) {
    const wf_type *type =
        wf_struct(s, "lines", (wf_field[]){{"count", WF_I64, 0}, {"longest", WF_I64, 0}, {"end", WF_I64, 0}}, 3);
    const wf_type *parameters[] = {WF_U64, WF_I64, WF_I64};
    const wf_iter *newlines = wf_array(s, w->newlines, WF_U64, wf_iter_length(blocks));
    const wf_iter *positions = wf_counting(s, WF_I64, &position, &(int64_t){BLOCK_BYTES});
    const wf_iter *starts = wf_array(s, w->starts, WF_I64, wf_iter_length(blocks));

    /* One bit for each byte. */
    const wf_transform_args mark = {WF_TRANSFORM, .in = blocks, .out = newlines,
                                    .op = wf_unary(s, WF_U64, "find_newlines", wf_iter_type(blocks), find_newlines)};
    check(wf_transform(w->context, &mark));

    /* A block opens in the line that starts after the latest newline of all earlier blocks. */
    const wf_op *after = wf_function(s, WF_I64, "after_last_newline", parameters, 2, after_last_newline);
    const wf_scan_args locate = {WF_EXCLUSIVE_SCAN, .in = wf_map(s, wf_zip2(s, newlines, positions), after),
                                 .out = starts, .op = wf_builtin(WF_MAXIMUM),
                                 .init = wf_constant(s, WF_I64, &before->end)};
    check(wf_exclusive_scan(w->context, &locate));

    /* Knowing that, each block measures the lines that end in it. */
    const wf_iter *located = wf_zip(s, (const wf_iter *[]){newlines, positions, starts}, 3);
    const wf_reduce_args measure = {
        WF_REDUCE, .in = wf_map(s, located, wf_function(s, type, "lines_of_block", parameters, 3, lines_of_block)),
        .out = wf_array(s, &w->result->lines, type, 1), .op = wf_binary(s, type, "join_lines", join_lines),
        .init = wf_constant(s, type, before)};
    check(wf_reduce(w->context, &measure));
}

static void queue_adler(const workspace *w, wf_scope *s, const wf_iter *blocks, const adler *before) {
    const wf_type *type =
        wf_struct(s, "adler", (wf_field[]){{"sum", WF_U32, 0}, {"sum_of_sums", WF_U32, 0}, {"length", WF_U32, 0}}, 3);
    const wf_reduce_args checksum = {
        WF_REDUCE, .in = wf_map(s, blocks, wf_unary(s, type, "adler_of_block", wf_iter_type(blocks), adler_of_block)),
        .out = wf_array(s, &w->result->adler, type, 1), .op = wf_binary(s, type, "join_adler", join_adler),
        .init = wf_constant(s, type, before)};
    check(wf_reduce(w->context, &checksum));
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Adds the piece that lies at `position` in the file. Returns the seconds that the computing took. */
static double add_piece(const workspace *w, size_t bytes, int64_t position, totals *so_far) {
    const uint32_t padding = -bytes % BLOCK_BYTES;
    memset(w->piece + bytes, 0, padding);
    check(wf_copy(w->context, w->blocks, w->piece, bytes + padding, NULL));
    check(wf_wait(w->context, NULL));

    const double start = now();
    wf_scope *s = wf_scope_new();
    const wf_type *block = wf_aligned(s, wf_struct(s, "block", &(wf_field){"words", WF_U64, BLOCK_BYTES / 8}, 1), 16);
    const wf_iter *blocks = wf_array(s, w->blocks, block, (int64_t)(bytes + padding) / BLOCK_BYTES);
    queue_lines(w, s, blocks, position, &so_far->lines);
    queue_adler(w, s, blocks, &so_far->adler);
    wf_scope_free(s);
    check(wf_copy(w->context, so_far, w->result, sizeof *so_far, NULL));
    check(wf_wait(w->context, NULL));

    /* Each zero of the padding counted the sum once more. */
    adler *run = &so_far->adler;
    run->sum_of_sums = (run->sum_of_sums + padding * (ADLER_MODULUS - run->sum)) % ADLER_MODULUS;
    return now() - start;
}

static workspace open_workspace(void) {
    workspace w = {.piece = calloc(PIECE_BYTES, 1)};
    if (!w.piece)
        fail("cannot allocate a piece", strerror(errno));
    check(wf_context_open("auto", &w.context));
    check(wf_alloc(w.context, PIECE_BYTES, &w.blocks));
    check(wf_alloc(w.context, PIECE_BLOCKS * sizeof(uint64_t), &w.newlines));
    check(wf_alloc(w.context, PIECE_BLOCKS * sizeof(int64_t), &w.starts));
    check(wf_alloc(w.context, sizeof(totals), (void **)&w.result));
    return w;
}

static void close_workspace(const workspace *w) {
    wf_free(w->context, w->result);
    wf_free(w->context, w->starts);
    wf_free(w->context, w->newlines);
    wf_free(w->context, w->blocks);
    wf_context_close(w->context);
    free(w->piece);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: file_stats FILE\n", stderr);
        return 2;
    }
    FILE *file = fopen(argv[1], "rb");
    if (!file)
        fail(argv[1], strerror(errno));
    const workspace w = open_workspace();
    add_piece(&w, BLOCK_BYTES, 0, &(totals){0}); /* first calls compile, which is not to be timed */

    totals found = {.adler.sum = 1};
    int64_t size = 0;
    double seconds = 0;
    for (size_t bytes; (bytes = fread(w.piece, 1, PIECE_BYTES, file)) > 0; size += (int64_t)bytes)
        seconds += add_piece(&w, bytes, size, &found);
    if (ferror(file))
        fail(argv[1], strerror(errno));
    fclose(file);

    const int64_t unended_line = size - found.lines.end;
    printf("lines %" PRId64 "\n", found.lines.count);
    printf("longest %" PRId64 "\n", unended_line > found.lines.longest ? unended_line : found.lines.longest);
    printf("adler32 %08" PRIx32 "\n", found.adler.sum_of_sums << 16 | found.adler.sum);
    printf("device %s (%s)\n", wf_context_device(w.context), wf_context_description(w.context));
    printf("rate %.2f GB/s (%" PRId64 " bytes in %.3f ms of computing)\n", size ? 1e-9 * (double)size / seconds : 0,
           size, 1e3 * seconds);
    close_workspace(&w);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
