/* Tests that run on every rank. All ranks draw the same random numbers, so each knows the whole input. */
#pragma once
#include "fixture.h"

#include <warpfold_mpi.h>

/* A failed check on any rank ends the whole run, since the others would wait for it. */
#define RANKS_TEST(name)               \
    static void on_ranks_##name(void); \
    TEST(name) {                       \
        run_on_ranks(on_ranks_##name); \
    }                                  \
    static void on_ranks_##name(void)
void run_on_ranks(void (*body)(void));

extern int rank, ranks;
/* On test_context(), with messages cut so short that most take several pieces. One for each test. */
extern wf_mpi *mpi;
/* As a user opens it, until the test ends. */
wf_mpi *open_mpi(wf_context *context, MPI_Comm communicator);
/* For all ranks alike. */
_Noreturn void skip_on_all(const char *reason);
void need_ranks(int least);

/* This rank's part of `total` items. */
typedef struct share {
    int64_t first, count, total;
} share;

typedef enum layout {
    EVEN,
    UNEVEN,
    ODD_RANKS_EMPTY,
    EVEN_RANKS_EMPTY,
    ALL_ON_THE_LAST,
    ONE_EACH,
    NOTHING,
    LAYOUTS
} layout;
share share_in(layout how);
/* Runs `check` on each layout, which a failure names. */
void for_each_layout(void (*check)(share own));

/* The rank's part of `all`, on the device. */
const wf_iter *part_of(const void *all, const wf_type *type, share own);
const wf_iter *new_array(const wf_type *type, int64_t length);
void *contents(const wf_iter *array);
#define CHECK_ARRAY(array, expected) \
    CHECK_ITEMS(contents(array), expected, wf_iter_length(array), wf_type_size(wf_iter_type(array)))

/* Below `bound`. */
uint32_t *random_keys(int64_t count, int64_t bound);

/* x -> scale * x + shift. Composing them is associative, but does not commute. */
typedef struct affine {
    uint32_t scale, shift;
} affine;

const wf_type *affine_type(void);
const wf_op *compose_op(void);
affine compose(affine first, affine second);
/* Their scales are odd, so none hides those before it. */
affine *random_affines(int64_t count);
