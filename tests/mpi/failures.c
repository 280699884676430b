/* What goes wrong on one rank is an error on all, and the handle still works afterwards. */
#include "access.h"
#include "ranks.h"

enum { COUNT = 40 };

static bool is_last(void) {
    return rank == ranks - 1;
}

static const char *from_last(const char *cause) {
    return test_format("rank %d: %s", ranks - 1, cause);
}

static const char *disagreement(const char *on) {
    return test_format("ranks 0 and %d disagree on %s", ranks - 1, on);
}

static share even_share(void) {
    return (share){rank * COUNT, COUNT, ranks * COUNT};
}

static const wf_iter *some_keys(void) {
    return part_of(random_keys(ranks * COUNT, 100), WF_U32, even_share());
}

static const wf_iter *number(uint32_t value) {
    return wf_constant(test_scope(), WF_U32, &value);
}

static wf_sort_args some_sort(void) {
    return (wf_sort_args){WF_SORT, .in = some_keys(), .out = new_array(WF_U32, COUNT), .in_values = some_keys(),
                          .out_values = new_array(WF_U32, COUNT)};
}

static wf_reduce_args some_reduce(void) {
    return (wf_reduce_args){WF_REDUCE, .in = part_of(random_affines(ranks * COUNT), affine_type(), even_share()),
                            .out = new_array(affine_type(), 1), .op = compose_op()};
}

RANKS_TEST(a_fault_in_the_data_of_one_rank) {
    const wf_reduce_args good = some_reduce();
    wf_reduce_args bad = good;
    const wf_iter *indices = wf_counting(test_scope(), WF_I64, &(int64_t){is_last()}, NULL);
    bad.in = wf_permutation(test_scope(), good.in, wf_take(test_scope(), indices, COUNT));
    CHECK_FAILS(wf_mpi_reduce(mpi, &bad), WF_ERROR_DATA, "index 40 is out of range");
    CHECK_INT(wf_last_failure().cause, WF_FAULT_PERMUTATION);
    CHECK_INT(wf_last_failure().value, COUNT);
    CHECK_INT(wf_last_failure().rank, ranks - 1);
    CHECK_OK(wf_mpi_reduce(mpi, &good));
}

static void check_sort_is_refused(wf_sort_args good, const wf_sort_args *bad, const char *cause) {
    CHECK_FAILS(wf_mpi_sort(mpi, is_last() ? bad : &good), WF_ERROR_ARGUMENT, from_last(cause));
    CHECK_ARRAY(good.out, contents(new_array(WF_U32, COUNT)));
}

#define CHECK_SORT_REFUSES(field, value, cause)   \
    do {                                          \
        wf_sort_args bad = good;                  \
        bad.field = value;                        \
        check_sort_is_refused(good, &bad, cause); \
    } while (0)

RANKS_TEST(bad_arguments_on_one_rank_touch_no_output) {
    wf_scope *s = test_scope();
    const wf_sort_args good = some_sort();
    check_sort_is_refused(good, NULL, "'args' is NULL");
    CHECK_SORT_REFUSES(in, NULL, "sort: 'in'");
    CHECK_SORT_REFUSES(in, wf_counting(s, WF_U32, NULL, NULL), "sort: 'in' is endless");
    CHECK_SORT_REFUSES(out, wf_take(s, good.out, 1), "sort: 'out' has length 1");
    CHECK_INT(wf_last_failure().cause, WF_ARGUMENT_TOO_SHORT);
    CHECK_STRING(wf_last_failure().argument, "out");
    CHECK_SORT_REFUSES(out_values, good.out, "sort: 'out' overlaps");
    CHECK_SORT_REFUSES(in, wf_take_counted(s, good.in, good.in), "the length of 'in' is a count in device memory");
    CHECK_SORT_REFUSES(scratch, device_buffer(8), "'scratch' is not for");
    CHECK_SORT_REFUSES(bits, &(wf_bit_range){0}, "'bits' is not for");
    CHECK_SORT_REFUSES(size, 0, "'size' is 0");
    CHECK_SORT_REFUSES(algorithm, WF_ALGORITHM_REDUCE, "'size' is");
    CHECK_OK(wf_mpi_sort(mpi, &good));
}

RANKS_TEST(shorter_and_longer_structs) {
    struct {
        wf_sort_args args;
        int64_t later;
    } longer = {some_sort(), 1};
    longer.args.size = sizeof longer;
    CHECK_FAILS(wf_mpi_sort(mpi, &longer.args), WF_ERROR_ARGUMENT, "unknown to version");
    longer.later = 0;
    CHECK_OK(wf_mpi_sort(mpi, &longer.args));
    const uint32_t *ascending = contents(longer.args.out);
    longer.args.size = offsetof(wf_sort_args, descending);
    longer.args.descending = 1;
    CHECK_OK(wf_mpi_sort(mpi, &longer.args));
    CHECK_ARRAY(longer.args.out, ascending);
}

RANKS_TEST(ranks_that_disagree) {
    need_ranks(2);
    wf_sort_args sort = some_sort();
    wf_reduce_args reduce = some_reduce();
    CHECK_FAILS(is_last() ? wf_mpi_sort(mpi, &sort) : wf_mpi_reduce(mpi, &reduce), WF_ERROR_ARGUMENT,
                disagreement("the algorithm"));
    sort.descending = is_last();
    CHECK_FAILS(wf_mpi_sort(mpi, &sort), WF_ERROR_ARGUMENT, disagreement("'descending': 0 and 1"));
    CHECK_INT(wf_last_failure().cause, WF_RANKS_DISAGREE);
    CHECK_INT(wf_last_failure().rank, ranks - 1);
    sort.in = new_array(is_last() ? WF_U16 : WF_U32, 0);
    CHECK_FAILS(wf_mpi_sort(mpi, &sort), WF_ERROR_ARGUMENT, disagreement("the type of 'in'"));

    reduce.init = part_of(&(affine){1, is_last()}, affine_type(), (share){.count = 1});
    CHECK_FAILS(wf_mpi_reduce(mpi, &reduce), WF_ERROR_ARGUMENT, disagreement("'init'"));
    reduce = (wf_reduce_args){WF_REDUCE, .in = some_keys(), .out = sort.out,
                              .op = wf_builtin(is_last() ? WF_PLUS : WF_MAXIMUM)};
    CHECK_FAILS(wf_mpi_reduce(mpi, &reduce), WF_ERROR_ARGUMENT, disagreement("'op'"));

    const wf_top_k_args top = {WF_TOP_K, .in = some_keys(), .out = sort.out, .k = 3 + is_last()};
    CHECK_FAILS(wf_mpi_top_k(mpi, &top), WF_ERROR_ARGUMENT, disagreement("'k': 3 and 4"));
    wf_histogram_args bins = {WF_HISTOGRAM, .in = some_keys(), .out = sort.out, .lower = number(0),
                              .upper = number(100 + is_last())};
    CHECK_FAILS(wf_mpi_histogram(mpi, &bins), WF_ERROR_ARGUMENT, disagreement("'upper'"));
    bins.out = new_array(WF_U32, 1 + is_last());
    CHECK_FAILS(wf_mpi_histogram(mpi, &bins), WF_ERROR_ARGUMENT, disagreement("the number of bins"));
}

RANKS_TEST(operators_of_one_name_are_compared_by_their_source) {
    need_ranks(2);
    wf_scope *s = test_scope();
    const char *source = test_format("uint32_t f(uint32_t a, uint32_t b) { return a %c b; }", is_last() ? '|' : '+');
    wf_reduce_args reduce = {WF_REDUCE, .in = wf_take(s, number(1), 2), .out = new_array(WF_U32, 1),
                             .op = wf_binary(s, WF_U32, "f", source)};
    CHECK_FAILS(wf_mpi_reduce(mpi, &reduce), WF_ERROR_ARGUMENT, disagreement("'op': its source differs"));

    /* A serial number, white space and state may differ. */
    const char *name = is_last() ? "f12" : "f3";
    source = test_format("uint32_t %s(const int32_t *rank, uint32_t a, uint32_t b) {%sreturn a + b; }", name,
                         is_last() ? "\n" : "");
    reduce.op = wf_with_state(s, wf_binary(s, WF_U32, name, source), WF_I32, &rank);
    CHECK_OK(wf_mpi_reduce(mpi, &reduce));
    CHECK_ARRAY(reduce.out, &(uint32_t){2 * ranks});
}

RANKS_TEST(limits_apply_to_the_whole) {
    need_ranks(2);
    wf_scope *s = test_scope();
    const wf_top_k_args top = {WF_TOP_K, .in = some_keys(), .out = wf_discard(s), .k = ranks * COUNT + 1};
    CHECK_FAILS(wf_mpi_top_k(mpi, &top), WF_ERROR_ARGUMENT, test_format("'in', %d", ranks * COUNT));
    const wf_histogram_args bins = {WF_HISTOGRAM, .in = new_array(WF_U32, 200), .out = new_array(WF_U8, 1),
                                    .lower = number(0), .upper = number(1)};
    CHECK_FAILS(wf_mpi_histogram(mpi, &bins), WF_ERROR_ARGUMENT, test_format("cannot hold %d", ranks * 200));
    const wf_reduce_args sum = {WF_REDUCE, .in = wf_take(s, number(1), WF_MAX_COUNT), .out = wf_discard(s),
                                .op = wf_builtin(WF_PLUS)};
    CHECK_FAILS(wf_mpi_reduce(mpi, &sum), WF_ERROR_ARGUMENT, "together are past the limit");
}

RANKS_TEST(an_operator_that_does_not_compile_on_one_rank) {
    wf_reduce_args args = some_reduce();
    args.op = wf_binary(test_scope(), affine_type(), "compose", "affine compose(affine f, affine g) { nonsense; }");
    args.in = wf_take(test_scope(), args.in, is_last() ? COUNT : 0); /* the others have nothing to compile yet */
    CHECK_FAILS(wf_mpi_reduce(mpi, &args), WF_ERROR_COMPILE, from_last("reduce: "));
    CHECK_CONTAINS(wf_last_error(), "nonsense");
}

RANKS_TEST(no_memory_on_one_rank) {
    wf_scope *s = test_scope();
    const wf_sort_args args = {WF_SORT, .in = wf_take(s, number(1), is_last() ? (int64_t)1 << 47 : 5),
                               .out = wf_discard(s)};
    CHECK_FAILS(wf_mpi_sort(mpi, &args), WF_ERROR_MEMORY, from_last(""));
}

RANKS_TEST(opening_fails_on_all_ranks_or_none) {
    wf_mpi *other = mpi;
    CHECK_FAILS(wf_mpi_open(is_last() ? NULL : test_context(), MPI_COMM_WORLD, &other), WF_ERROR_ARGUMENT,
                from_last("wf_mpi_open: 'context' is NULL"));
    CHECK(other == NULL);
    CHECK_FAILS(wf_mpi_open(test_context(), MPI_COMM_NULL, &other), WF_ERROR_ARGUMENT, "MPI_COMM_NULL");
    CHECK_FAILS(wf_mpi_sort(NULL, NULL), WF_ERROR_ARGUMENT, "wf_mpi_sort: 'mpi' is NULL");
    wf_mpi_close(NULL);
}

RANKS_TEST(a_stream_is_used_but_cannot_be_captured) {
    if (test_device_is("cpu"))
        skip_on_all("the CPU has no streams");
    enter_device(0);
    wf_sort_args args = some_sort();
    CHECK_OK(wf_mpi_sort(mpi, &args));
    const uint32_t *expected = contents(args.out);
    args.out = new_array(WF_U32, COUNT);
    args.stream = test_stream();
    CHECK_OK(wf_mpi_sort(mpi, &args));
    CHECK_ARRAY(args.out, expected);
    if (is_last())
        begin_capture(args.stream);
    CHECK_FAILS(wf_mpi_sort(mpi, &args), WF_ERROR_DEVICE, from_last("a distributed algorithm must wait for 'stream'"));
}

/* Fails the driver's calls on one rank, each in turn. A call that succeeds all the same must be right. */
#define FAIL_EACH_CALL(function, args)                                                                    \
    do {                                                                                                  \
        CHECK_OK(function(mpi, &(args)));                                                                 \
        const void *expected = contents((args).out);                                                      \
        const int live = controls()->count_live(STANDIN_ALLOCATION);                                      \
        for (int nth = 1; arm_failure(#function, nth) && failure_happened(function(mpi, &(args))); nth++) \
            CHECK_INT(controls()->count_live(STANDIN_ALLOCATION), live);                                  \
        CHECK_ARRAY((args).out, expected);                                                                \
    } while (0)

static bool arm_failure(const char *function, int nth) {
    test_note("%s, call %d failing", function, nth);
    if (rank == ranks / 2)
        controls()->fail_call(NULL, nth, CUDA_ERROR_UNKNOWN);
    return true;
}

static bool failure_happened(wf_status status) {
    int outcome[] = {rank == ranks / 2 && controls()->stop_failing(), status};
    MPI_Bcast(outcome, 2, MPI_INT, ranks / 2, MPI_COMM_WORLD);
    CHECK_FAILS(status, outcome[0] ? (wf_status)outcome[1] : WF_OK, test_format("rank %d: ", ranks / 2));
    return outcome[0];
}

RANKS_TEST(each_call_of_the_driver_fails_in_turn) {
    if (!test_device_is("standin") || ranks > 3)
        skip_on_all("it is for a few ranks of the stand-in");
    enter_device(0);
    const wf_sort_args sort = some_sort();
    const wf_reduce_args reduce = some_reduce();
    const wf_scan_args scan = {WF_INCLUSIVE_SCAN, .in = reduce.in, .out = new_array(affine_type(), COUNT),
                               .op = reduce.op, .accumulator = affine_type()};
    const wf_top_k_args top = {WF_TOP_K, .in = sort.in, .out = new_array(WF_U32, 5), .k = 5};
    const wf_histogram_args bins = {WF_HISTOGRAM, .in = sort.in, .out = new_array(WF_U32, 4), .lower = number(0),
                                    .upper = number(100)};
    const wf_reduce_by_key_args runs = {WF_REDUCE_BY_KEY, .in = reduce.in, .out = new_array(affine_type(), 1),
                                        .op = reduce.op,  .keys = sort.in, .out_count = new_array(WF_I64, 1),
                                        .truncate = 1};
    FAIL_EACH_CALL(wf_mpi_reduce_by_key, runs);
    FAIL_EACH_CALL(wf_mpi_sort, sort);
    FAIL_EACH_CALL(wf_mpi_reduce, reduce);
    FAIL_EACH_CALL(wf_mpi_inclusive_scan, scan);
    FAIL_EACH_CALL(wf_mpi_top_k, top);
    FAIL_EACH_CALL(wf_mpi_histogram, bins);
}

RANKS_TEST(no_pinned_memory_on_one_rank) {
    if (!test_device_is("standin") || ranks == 1)
        skip_on_all("it is for several ranks of the stand-in");
    const wf_sort_args sort = some_sort();
    wf_mpi *other;
    CHECK_OK(wf_mpi_open(test_context(), MPI_COMM_WORLD, &other));
    wf_mpi_set_cuda_aware(other, 0);
    if (is_last())
        controls()->fail_call("cuMemHostAlloc", 1, WFI_CUDA_ERROR_OUT_OF_MEMORY);
    CHECK_FAILS(wf_mpi_sort(other, &sort), WF_ERROR_MEMORY, from_last(""));
    CHECK_OK(wf_mpi_sort(other, &sort));
    CHECK_INT(controls()->count_live(STANDIN_PINNED), 2); /* with the records of faults */
    wf_mpi_close(other);
    CHECK_INT(controls()->count_live(STANDIN_PINNED), 1);
}
