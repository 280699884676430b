/* What the algorithms send, and the memory that a sort takes. */
#include "mpi/handle.h"
#include "ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static wfi_transport real;
static struct { int64_t collectives, collective_bytes, sent_bytes; } seen;

static wf_status counted_gather(void *user, void *records, int bytes) {
    seen.collectives++;
    seen.collective_bytes += bytes;
    return real.gather(user, records, bytes);
}

static wf_status counted_sum(void *user, wfi_sum_kind kind, void *words, int count) {
    seen.collectives++;
    seen.collective_bytes += count * (int64_t)sizeof(int64_t);
    return real.sum(user, kind, words, count);
}

static wf_status counted_send_receive(void *user, wfi_message sent, wfi_message received) {
    seen.sent_bytes += sent.bytes;
    return real.send_receive(user, sent, received);
}

static wf_mpi *open_counted(void) {
    wf_mpi *opened = open_mpi(test_context(), MPI_COMM_WORLD);
    wfi_transport *transport = &opened->group.transport;
    real = *transport;
    transport->gather = counted_gather;
    transport->sum = counted_sum;
    transport->send_receive = counted_send_receive;
    memset(&seen, 0, sizeof seen);
    return opened;
}

RANKS_TEST(reduce_and_scan_send_a_few_words) {
    const share own = share_in(EVEN);
    const wf_iter *in = part_of(random_affines(own.total), affine_type(), own);
    CHECK_OK(wf_mpi_reduce(open_counted(), &(wf_reduce_args){WF_REDUCE, .in = in, .out = new_array(affine_type(), 1),
                                                             .op = compose_op()}));
    CHECK(seen.collectives <= 6 && seen.collective_bytes < 200 && seen.sent_bytes == 0);
    CHECK_OK(wf_mpi_inclusive_scan(open_counted(), &(wf_scan_args){WF_INCLUSIVE_SCAN, .in = in, .out = in,
                                                                   .op = compose_op(), .accumulator = affine_type()}));
    CHECK(seen.collectives <= 4 && seen.collective_bytes < 200 && seen.sent_bytes == 0);
}

static wf_sort_args pairs_of(const uint32_t *keys, share own) {
    return (wf_sort_args){WF_SORT, .in = part_of(keys, WF_U32, own), .out = new_array(WF_U32, own.count),
                          .in_values = part_of(keys, WF_U32, own), .out_values = new_array(WF_U32, own.count)};
}

RANKS_TEST(a_sort_sends_only_the_items_that_change_rank) {
    const share own = share_in(EVEN);
    uint32_t *keys = test_alloc(own.total * sizeof *keys);
    int64_t leaving = 0;
    for (int64_t i = 0; i < own.total; i++) {
        keys[i] = (uint32_t)(i % own.count * ranks + i / own.count); /* which is also its place in the result */
        leaving += i / own.count == rank && keys[i] / own.count != rank;
    }
    const wf_sort_args args = pairs_of(keys, own);
    CHECK_OK(wf_mpi_sort(open_counted(), &args));
    CHECK_INT(seen.sent_bytes, 2 * sizeof *keys * leaving + sizeof(int64_t) * (ranks - 1));
    CHECK(seen.collectives <= 9 + 6 * 7); /* seven rounds of splitting */
}

static int64_t peak_resident_bytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status != NULL);
    int64_t kilobytes = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", 6) == 0)
            kilobytes = strtol(line + 6, NULL, 10);
    fclose(status);
    return kilobytes << 10;
}

static void forget_peak(void) {
    FILE *control = fopen("/proc/self/clear_refs", "w");
    CHECK(control != NULL);
    fputs("5", control);
    CHECK(fclose(control) == 0);
}

RANKS_TEST(a_sort_needs_one_copy_beside_its_input_and_output) {
    if (!test_device_is("cpu") || ranks != 2)
        skip_on_all("it is for two ranks on the CPU");
    const int64_t count = 1 << 22, bytes = 2 * count * sizeof(uint32_t);
    const wf_sort_args small = pairs_of(random_keys(100, 100), (share){0, 100, 200});
    const wf_sort_args large = pairs_of(random_keys(2 * count, UINT32_MAX), (share){rank * count, count, 2 * count});
    wf_mpi *fresh = open_mpi(test_context(), MPI_COMM_WORLD);
    CHECK_OK(wf_mpi_sort(fresh, &small));
    forget_peak();
    const int64_t before = peak_resident_bytes();
    CHECK_OK(wf_mpi_sort(fresh, &large));
    const int64_t growth = peak_resident_bytes() - before;
    test_note("%ld more bytes for %ld of data", growth, bytes);
    CHECK(before > 2 * bytes && growth < bytes * 3 / 2);
}
