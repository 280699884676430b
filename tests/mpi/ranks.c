#include "ranks.h"

#include "mpi/handle.h"

#include <stdio.h>
#include <stdlib.h>

enum { SHORT_PIECE_BYTES = 1000 };

int rank, ranks;
wf_mpi *mpi;
static bool in_step; /* with the other ranks */

static void finalize(void) {
    MPI_Finalize();
}

static void abort_unless_in_step(void *unused) {
    (void)unused;
    if (in_step)
        return;
    printf("on rank %d of %d\n", rank, ranks);
    fflush(stdout);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void close_mpi(void *handle) {
    abort_unless_in_step(NULL);
    wf_mpi_close(handle);
}

wf_mpi *open_mpi(wf_context *context, MPI_Comm communicator) {
    wf_mpi *opened;
    CHECK_OK(wf_mpi_open(context, communicator, &opened));
    test_defer(close_mpi, opened);
    return opened;
}

void run_on_ranks(void (*body)(void)) {
    if (!ranks) {
        CHECK(MPI_Init(NULL, NULL) == MPI_SUCCESS && atexit(finalize) == 0);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    }
    in_step = false;
    test_defer(abort_unless_in_step, NULL);
    mpi = open_mpi(test_context(), MPI_COMM_WORLD);
    mpi->group.piece_bytes = SHORT_PIECE_BYTES;
    body();
    in_step = true;
}

void skip_on_all(const char *reason) {
    in_step = true;
    test_skip("%s", reason);
}

void need_ranks(int least) {
    if (ranks < least)
        skip_on_all("too few ranks");
}

static int64_t count_in(layout how, int of) {
    const int64_t many = test_device_is("standin") ? 700 : 20011;
    switch (how) {
    case EVEN:
        return many;
    case UNEVEN:
        return of % 3 == 1 ? 3 : many / (of + 1);
    case ODD_RANKS_EMPTY:
    case EVEN_RANKS_EMPTY:
        return of % 2 == (how == ODD_RANKS_EMPTY) ? 0 : 300 + of;
    case ALL_ON_THE_LAST:
        return of == ranks - 1 ? 500 : 0;
    default:
        return how == ONE_EACH;
    }
}

share share_in(layout how) {
    share own = {.count = count_in(how, rank)};
    for (int each = 0; each < ranks; each++) {
        own.first += each < rank ? count_in(how, each) : 0;
        own.total += count_in(how, each);
    }
    return own;
}

void for_each_layout(void (*check)(share own)) {
    for (layout how = EVEN; how < LAYOUTS; how++) {
        test_note("layout %d", how);
        check(share_in(how));
    }
}

const wf_iter *part_of(const void *all, const wf_type *type, share own) {
    const size_t size = wf_type_size(type);
    return wf_array(test_scope(), device_copy((const char *)all + own.first * size, own.count * size), type, own.count);
}

const wf_iter *new_array(const wf_type *type, int64_t length) {
    return wf_array(test_scope(), device_buffer(length * wf_type_size(type)), type, length);
}

void *contents(const wf_iter *array) {
    return download(wf_iter_data(array), wf_iter_length(array) * wf_type_size(wf_iter_type(array)));
}

uint32_t *random_keys(int64_t count, int64_t bound) {
    uint32_t *keys = test_alloc(count * sizeof *keys);
    for (int64_t i = 0; i < count; i++)
        keys[i] = (uint32_t)random_below(bound);
    return keys;
}

const wf_type *affine_type(void) {
    return wf_struct(test_scope(), "affine", (wf_field[]){{"scale", WF_U32, 0}, {"shift", WF_U32, 0}}, 2);
}

const wf_op *compose_op(void) {
    return wf_binary(test_scope(), affine_type(), "compose",
                     "affine compose(affine f, affine g) {\n"
                     "    affine h = {f.scale * g.scale, f.shift * g.scale + g.shift};\n"
                     "    return h;\n"
                     "}");
}

affine compose(affine first, affine second) {
    return (affine){first.scale * second.scale, first.shift * second.scale + second.shift};
}

affine *random_affines(int64_t count) {
    affine *maps = random_bytes(count * sizeof *maps);
    for (int64_t i = 0; i < count; i++)
        maps[i].scale |= 1;
    return maps;
}
