/* What the tests of the public interface share: arrays with a copy on the host, and calls made in every form. */
#pragma once
#include "fixture.h"

#include <math.h>
#include <string.h>

typedef __int128 wf_i128;
typedef unsigned __int128 wf_u128;

/* The stand-in driver is slow to compile and to run, and a real card needs the most items to reach every tile size. */
int64_t by_device(int64_t standin, int64_t cpu, int64_t cuda);
/* For a test that only adds another type or size to what the stand-in already runs. */
void skip_on_standin(void);
/* For one whose kernels only a real card, or a run with --full, has the time to compile. */
void skip_without_real_card(void);
/* Tests of one statement, which run everywhere, not on the stand-in, and only on a real card or with --full. */
#define CASE(name, ...) \
    TEST(name) {        \
        __VA_ARGS__;    \
    }
#define EXTRA_CASE(name, ...) CASE(name, skip_on_standin(), __VA_ARGS__)
#define CARD_CASE(name, ...) CASE(name, skip_without_real_card(), __VA_ARGS__)
/* An odd count that spans many tiles, and is enough for the CPU to use its threads. */
#define MANY by_device(10007, 300007, 300007)

/* ---- Arrays ---- */

typedef struct array {
    const wf_iter *iter;
    const wf_type *type;
    int64_t length;
    size_t item_bytes;
    char *data;                        /* on the device */
    char *host;                        /* the same bytes, as of the latest RUN */
    size_t padding_start, padding_end; /* set these to ignore some bytes of each item */
    struct array *older;
} array;

/* Stands for two arguments: the items and their count. */
#define VALUES(type, ...) (const type[]){__VA_ARGS__}, COUNT_OF(((const type[]){__VA_ARGS__}))
#define ITEMS(type, array) ((const type *)(array)->host)

/* Checked on release to be unchanged. */
array *input(const wf_type *type, const void *items, int64_t length);
array *random_input(const wf_type *type, int64_t length);
/* Poisoned. */
array *output(const wf_type *type, int64_t length);
/* An output that starts as `items`, or as zeros for NULL. */
array *updated(const wf_type *type, const void *items, int64_t length);
void overwrite(array *target, const void *items, int64_t count);
/* The `length` items from `first` on, described by their own address. */
const wf_iter *slice(const array *whole, int64_t first, int64_t length);

/* CHECK_HOLDS(array, items, count): the array begins with these items, and any others are still poison. */
#define CHECK_HOLDS(target, ...) check_holds(HERE, #target, target, __VA_ARGS__)
void check_holds(test_place place, const char *what, const array *target, const void *items, int64_t count);

/* Device memory without guards or a copy. Skips the test unless a real card has that much. */
char *gigabytes(size_t bytes);
/* For test_defer, after wf_alloc. */
void free_on_device(void *memory);

/* For calls.c: the live outputs, linked by `older`, and their present bytes. */
array *newest_output(void);
void fetch(const array *source, char *host);

/* ---- Descriptions, in test_scope() ---- */

#define PLUS wf_builtin(WF_PLUS)
#define CONSTANT(type, c_type, ...) wf_constant(test_scope(), type, &(c_type){__VA_ARGS__})
#define ZIP(...) wf_zip(test_scope(), VALUES(wf_iter *const, __VA_ARGS__))
#define STRUCT(name, ...) wf_struct(test_scope(), name, VALUES(wf_field, __VA_ARGS__))
#define FUNCTION(result, name, source, ...) \
    wf_function(test_scope(), result, name, VALUES(wf_type *const, __VA_ARGS__), source)
/* C for an operator, without the quotes. It becomes one line, so it cannot hold directives. */
#define SOURCE(...) #__VA_ARGS__
/* The i64 numbers 0 to count - 1. */
const wf_iter *indices(int64_t count);
/* An empty array at NULL. */
const wf_iter *no_items(const wf_type *type);
/* For calls that never run: an array apart from those of other numbers, or NULL without a type. */
const wf_iter *imaginary(int number, const wf_type *type, int64_t count);
/* `iter`, with its count in device memory. */
const wf_iter *first_of(const wf_iter *iter, int64_t count);
/* Over i64 cells. A write adds 1000 plus the value to its cell, so a second one shows; a read adds a million. */
const wf_iter *ledger(const array *cells);
/* An endless output of which only the items from `first` on reach `kept`, which has i32 or i64. */
const wf_iter *window(const array *kept, int64_t first);
/* On i64. */
const wf_op *times_ten(void);
/* The operator with one pointer as its state, which it takes as `type *const *`. */
const wf_op *with_pointer(const wf_op *op, const array *target);
/* An identity that no cache can have seen. */
const wf_op *fresh_identity(const wf_type *integer);

/* ---- Calls ---- */

#define REDUCE(...) (&(wf_reduce_args){WF_REDUCE, __VA_ARGS__})
#define ARG_MIN(...) (&(wf_arg_extreme_args){WF_ARG_MIN, __VA_ARGS__})
#define ARG_MAX(...) (&(wf_arg_extreme_args){WF_ARG_MAX, __VA_ARGS__})
#define INCLUSIVE_SCAN(...) (&(wf_scan_args){WF_INCLUSIVE_SCAN, __VA_ARGS__})
#define EXCLUSIVE_SCAN(...) (&(wf_scan_args){WF_EXCLUSIVE_SCAN, __VA_ARGS__})
#define TRANSFORM(...) (&(wf_transform_args){WF_TRANSFORM, __VA_ARGS__})
#define FILL(...) (&(wf_fill_args){WF_FILL, __VA_ARGS__})
#define FOR_EACH(...) (&(wf_for_each_args){WF_FOR_EACH, __VA_ARGS__})

/* Makes the call in one step, with a plan, and with that plan saved and loaded, on misaligned scratch full of garbage.
 * Every live output is restored in between, and must end with the same bytes each time. */
#define RUN(args) run_every_form(HERE, args)
void run_every_form(test_place place, const void *args);
/* For sweeps, and for results that may vary: the first or the last of those forms, at random. */
#define RUN_ONCE(args) run_one_form(HERE, args)
void run_one_form(test_place place, const void *args);

/* Until the test ends or unwinds, each form that those two run must report a fault in the data. */
void expect_faults(void);
/* Takes the status of a call, waits for it, and checks that it reported a fault only if that is expected. */
void check_outcome(test_place place, const char *form, wf_status status);
/* The one-call form reports that cause once, with a message that holds `part`. Fetches the outputs. */
#define CHECK_FAULT(args, cause, part) check_fault(HERE, args, cause, part)
void check_fault(test_place place, const void *args, wf_cause cause, const char *part);

/* Both forms fail with `status` and a message that holds `part`, and no output changes. */
#define CHECK_REFUSED_AS(args, status, part) check_refused(HERE, args, status, part)
#define CHECK_REFUSED(args, part) CHECK_REFUSED_AS(args, WF_ERROR_ARGUMENT, part)
void check_refused(test_place place, const void *args, wf_status status, const char *part);
/* The type, operator or iterator failed to be made. */
#define CHECK_FAULTY(description, part) CHECK_FAILS(wf_check(description), WF_ERROR_ARGUMENT, part)

/* For tests that call the library themselves: waits, and refreshes the host's copy of every live output. */
void fetch_outputs(void);
/* Freed when the test ends. */
wf_plan *plan_for(const void *args);
size_t scratch_bytes(const wf_plan *plan, const void *args);

typedef struct saved_plan {
    char *data; /* from test_alloc */
    size_t bytes;
} saved_plan;

saved_plan saved_from(const wf_plan *plan);
/* Freed when the test ends. */
wf_plan *loaded_from(saved_plan saved);

/* The items of `iter`, by a transform. */
const array *collect(const wf_iter *iter);
