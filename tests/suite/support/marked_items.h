/* What the tests of select, partition, unique and the keyed forms share. A marked item passes, or begins a run. */
#pragma once
#include "suite.h"

#define SELECT(...) (&(wf_select_args){WF_SELECT, __VA_ARGS__})
#define PARTITION(...) (&(wf_partition_args){WF_PARTITION, __VA_ARGS__})
#define UNIQUE(...) (&(wf_unique_args){WF_UNIQUE, __VA_ARGS__})
#define RUN_LENGTH_ENCODE(...) (&(wf_run_length_encode_args){WF_RUN_LENGTH_ENCODE, __VA_ARGS__})
#define REDUCE_BY_KEY(...) (&(wf_reduce_by_key_args){WF_REDUCE_BY_KEY, __VA_ARGS__})
#define INCLUSIVE_SCAN_BY_KEY(...) (&(wf_scan_by_key_args){WF_INCLUSIVE_SCAN_BY_KEY, __VA_ARGS__})
#define EXCLUSIVE_SCAN_BY_KEY(...) (&(wf_scan_by_key_args){WF_EXCLUSIVE_SCAN_BY_KEY, __VA_ARGS__})

/* ---- Trials ---- */

typedef enum pattern {
    HALF_MARKED,
    NONE_MARKED,
    ALL_MARKED,
    FEW_MARKED,  /* 1% */
    MOST_MARKED, /* 99% */
    EVERY_16TH,
    AT_TILE_EDGES, /* some of the items on either side of a multiple of 1,024 */
    FAR_APART,     /* about three in all */
    IN_BURSTS,     /* stretches of every length, each all marked or all unmarked */
    PATTERNS
} pattern;

/* None of these changes the kernel. */
typedef enum arrangement {
    DENSE,
    SHIFTED,   /* by one item, off the alignment of wide loads */
    STRIDED,   /* at every other place */
    COUNTED,   /* with the count in device memory, under a greater capacity */
    TOO_SHORT, /* outputs have no room for all results */
    ARRANGEMENTS
} arrangement;

typedef struct trial {
    const bool *marks;
    int64_t count;
    arrangement how;
} trial;

const bool *marks_in(pattern shape, int64_t count);

/* What a check allocates is released after each call. */
typedef void trial_check(const void *subject, trial t);
void try_once(trial_check *check, const void *subject, pattern shape, int64_t count, arrangement how);
/* On both sides of rows, tiles and groups of tiles, taking the patterns and arrangements in turn. */
void try_every_count(trial_check *check, const void *subject);
/* Every pattern at `most` items and at fewer, taking the arrangements in turn. */
void try_every_pattern(trial_check *check, const void *subject, int64_t most);
/* Every pattern, with enough items that every block of a card has several tiles of the greatest size. */
void try_millions(trial_check *check, const void *subject);

/* ---- Arrays for a trial ---- */

typedef struct arranged {
    const array *cells;
    const wf_iter *iter;
    int64_t first, step, length;
} arranged;

/* For COUNTED, the iterator is longer, and as_counted cuts it. */
arranged arranged_input(trial t, const wf_type *type, const void *items);
/* The same, to be written over. */
arranged arranged_in_place(trial t, const wf_type *type, const void *items);
const wf_iter *as_counted(trial t, arranged in);
/* For a data-dependent number of results, which should be `needed`. */
arranged arranged_room(trial t, const wf_type *type, int64_t needed);
/* The call's `truncate`. Without it, a room that is too short makes the test expect faults. */
bool truncates(trial t);
/* For one result an item. */
arranged arranged_output(trial t, const wf_type *type);

/* As many of the items as there is room for were written, and nothing else was. */
#define CHECK_RECEIVED(out, items, count) check_received(HERE, #out, out, items, count, true)
/* The same, with anything after those items. */
#define CHECK_BEGINS(out, items, count) check_received(HERE, #out, out, items, count, false)
void check_received(test_place place, const char *what, arranged out, const void *items, int64_t count, bool only);

/* A struct `record` of a word `tag` and further words, without padding. */
const wf_type *record_of(const wf_type *word, int words);
int64_t count_marks(const bool *marks, int64_t count);
/* The marked items, from test_alloc. */
void *marked_items(const void *items, size_t item_bytes, const bool *marks, int64_t count);

/* ---- Runs ---- */

typedef struct keying {
    const wf_type *type; /* without reals or padding */
    const wf_op *equal;  /* NULL, or from counting_keys */
} keying;

/* Keys of u32, under an equality that is neither symmetric nor transitive: a run counts up by one. */
keying counting_keys(void);
/* The marks, and the first item. */
const bool *run_heads(trial t);
/* Under the built-in equality, neighbouring runs differ in a single byte. */
void *keys_for(keying k, const bool *heads, int64_t count);

/* ---- Limits ---- */

/* CHECK_REFUSED without its plan, which compiles a kernel where only lengths or addresses are wrong. */
#define CHECK_CALL_REFUSED(args, part) CHECK_FAILS(wf_run(test_context(), args), WF_ERROR_ARGUMENT, part)

/* Scratch grows with the count, and stays under 2% of the input and 4 MB. `*in`, a field of `args`, is endless. */
void check_selecting_scratch(const void *args, const wf_iter **in, size_t item_bytes);
