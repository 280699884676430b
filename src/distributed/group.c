/* Beginning and ending a call. */
#include "distributed/collective.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 4 << 20, MAX_ARGS_BYTES = 4096 };

typedef union any_args {
    char bytes[256];
    struct {
        WF_ARGS_HEADER;
        const wf_iter *in;
    } start;
    wf_reduce_args reduce;
    wf_scan_args scan;
    wf_sort_args sort;
    wf_histogram_args histogram;
    wf_top_k_args top_k;
    wf_reduce_by_key_args reduce_by_key;
} any_args;

static const struct {
    size_t args_bytes;
    wf_status (*run)(wfi_collective *call, const void *args);
} algorithms[] = {
    [WF_ALGORITHM_REDUCE] = {sizeof(wf_reduce_args), wfi_reduce_across},
    [WF_ALGORITHM_INCLUSIVE_SCAN] = {sizeof(wf_scan_args), wfi_scan_across},
    [WF_ALGORITHM_EXCLUSIVE_SCAN] = {sizeof(wf_scan_args), wfi_scan_across},
    [WF_ALGORITHM_SORT] = {sizeof(wf_sort_args), wfi_sort_across},
    [WF_ALGORITHM_HISTOGRAM] = {sizeof(wf_histogram_args), wfi_histogram_across},
    [WF_ALGORITHM_TOP_K] = {sizeof(wf_top_k_args), wfi_top_k_across},
    [WF_ALGORITHM_REDUCE_BY_KEY] = {sizeof(wf_reduce_by_key_args), wfi_reduce_by_key_across},
};

static bool is_distributed(wf_algorithm algorithm) {
    return (unsigned)algorithm < WFI_COUNT(algorithms) && algorithms[algorithm].run;
}

wf_status wfi_group_open(wfi_group *group, wfi_transport transport) {
    *group = (wfi_group){.transport = transport,
                         .piece_bytes = PIECE_BYTES,
                         .greetings = calloc((size_t)transport.size, sizeof(wfi_greeting))};
    return group->greetings ? WF_OK : wfi_out_of_memory();
}

void wfi_group_close(wfi_group *group) {
    wfi_release_kept(group);
    free(group->greetings);
    group->greetings = NULL;
}

static wfi_collective call_of(wfi_group *group, int64_t algorithm) {
    return (wfi_collective){
        .group = group, .rank = group->transport.rank, .size = group->transport.size, .greeting.algorithm = algorithm};
}

wf_status wfi_group_meet(wfi_group *group, wf_status status) {
    wfi_collective call = call_of(group, 0);
    return wfi_meet(&call, status);
}

/* The core checks a struct in the same way. But it may be of a later version, and accept fields that the copy drops. */
static wf_status copy_args(wf_algorithm algorithm, const char *given, any_args *args) {
    const size_t known = algorithms[algorithm].args_bytes;
    struct {
        uint32_t size, algorithm;
    } head;
    if (!given)
        return wfi_refuse("'args' is NULL");
    memcpy(&head, given, sizeof head);
    const size_t size = head.size;
    const bool size_is_possible =
        size >= offsetof(any_args, start.in) && size <= MAX_ARGS_BYTES && size % sizeof(void *) == 0;
    if (!size_is_possible || head.algorithm != algorithm)
        return wfi_refuse("'size' is %zu and 'algorithm' is %u: begin the arguments with this algorithm's macro", size,
                          head.algorithm);
    for (size_t at = known; at < size; at++)
        if (given[at])
            return wfi_refuse("the arguments set a field at byte %zu, which is unknown to version " WF_VERSION, at);
    memcpy(args, given, size < known ? size : known);
    args->start.size = (uint32_t)known;
    return WF_OK;
}

static wf_status open_call(wfi_collective *call, wf_algorithm algorithm, const void *given, any_args *args) {
    WFI_TRY(copy_args(algorithm, given, args));
    if (args->start.scratch || args->start.scratch_bytes)
        return wfi_refuse("{'scratch'} is not for a distributed algorithm, whose needs depend on the other ranks");
    if (wf_iter_is_counted(args->start.in))
        return wfi_refuse("the length of {'in'} is a count in device memory, but the ranks must know their lengths");
    if ((algorithm == WF_ALGORITHM_SORT && args->sort.row_length) ||
        (algorithm == WF_ALGORITHM_REDUCE_BY_KEY && args->reduce_by_key.row_length))
        return wfi_refuse("{'row_length'} is not for a distributed algorithm");
    call->stream = args->start.stream;
    call->count = wf_iter_length(args->start.in);
    if (!(call->scope = wf_scope_new()))
        return wfi_out_of_memory();
    /* Under capture this fails, before anything is queued. */
    const wf_status waited = wf_wait(call->context, call->stream);
    if (waited == WF_ERROR_DATA)
        return wfi_pass_on(waited, "not run, because of a fault in an earlier %s", wf_last_error());
    if (waited != WF_OK)
        return wfi_fail(WF_ERROR_DEVICE, "a distributed algorithm must wait for {'stream'}: %s", wf_last_error());
    return WF_OK;
}

/* After a failure, queued work may still use the buffers. Whatever that reports, the failure stays the agreed one. */
static void drain(const wfi_collective *call) {
    wfi_saved_error agreed;
    wfi_save_error(&agreed);
    (void)wf_wait(call->context, call->stream);
    wfi_restore_error(&agreed);
}

wf_status wfi_group_run(wfi_group *group, wfi_group_options options, wf_context *context, wf_algorithm algorithm,
                        const void *args) {
    if (!is_distributed(algorithm))
        return wfi_group_meet(group, wfi_refuse("algorithm %d has no distributed form", algorithm));
    if (group->context != context)
        wfi_release_kept(group);
    wfi_collective call = call_of(group, algorithm);
    call.options = options;
    call.context = group->context = context;
    wfi_term_hash(&call, "the code of their operators", options.fingerprint);
    any_args own = {0};
    wf_status status = open_call(&call, algorithm, args, &own);
    if (status == WF_OK) {
        status = algorithms[algorithm].run(&call, &own);
        if (status != WF_OK)
            drain(&call);
    } else {
        status = wfi_meet(&call, status);
    }
    wfi_release_buffers(&call);
    wf_scope_free(call.scope);
    return status;
}
