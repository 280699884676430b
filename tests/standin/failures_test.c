/* Failures that only the stand-in driver can produce at will. */
#include "support/job.h"

#include <string.h>

TEST(sync_blames_the_kernel_that_faulted) {
    const standin_controls *standin = controls();
    job *work = new_job(open_context("cuda"), JOB_ITEMS, NULL);
    test_set(WF_SETTING_DEBUG, "sync");
    job_refill(work, NULL);
    standin->fault_kernel(2);
    CHECK_OK(wf_reduce(work->context, &work->reduce));
    CHECK_FAILS(wf_inclusive_scan(work->context, &work->scan), WF_ERROR_DEVICE, "inclusive_scan");
    CHECK_CONTAINS(wf_last_error(), "CUDA_ERROR_LAUNCH_FAILED");
}

TEST(without_sync_the_wait_reports_the_fault) {
    const standin_controls *standin = controls();
    job *work = new_job(open_context("cuda"), JOB_ITEMS, NULL);
    job_refill(work, NULL);
    standin->fault_kernel(1);
    job_queue(work, NULL);
    CHECK_FAILS(wf_wait(work->context, NULL), WF_ERROR_DEVICE, "CUDA_ERROR_LAUNCH_FAILED");
}

TEST(running_out_of_device_memory_is_survived) {
    wf_context *context = open_context("cuda");
    void *memory = NULL;
    CHECK_FAILS(wf_alloc(context, (size_t)1 << 50, &memory), WF_ERROR_MEMORY, "");
    CHECK(memory == NULL);
    job_run(new_job(context, JOB_ITEMS, NULL), NULL);
}

/* Opens a context and allocates there, where an earlier attempt has not, and runs the job. */
static wf_status attempt(job *work, wf_context **context, void **memory) {
    if (!*context)
        WFI_TRY(wf_context_open("cuda", context));
    if (!*memory)
        WFI_TRY(wf_alloc(*context, 4, memory));
    WFI_TRY(wf_copy(*context, work->device, work->host, 4, NULL));
    WFI_TRY(wf_inclusive_scan(*context, &work->scan));
    WFI_TRY(wf_reduce(*context, &work->reduce));
    return wf_wait(*context, NULL);
}

/* Returns whether there was an nth call. A failure may be shrugged off, but then the results must be right. */
static bool check_failing(job *work, const char *function, int nth, wfi_cu_result error) {
    test_note("call %d of %s giving %d", nth, function, error);
    job_refill(work, NULL);
    wf_context *context = NULL;
    void *memory = NULL;
    controls()->fail_call(function, nth, error);
    const wf_status status = attempt(work, &context, &memory);
    const bool happened = controls()->stop_failing();
    if (status != WF_OK) {
        CHECK(happened && status != WF_ERROR_ARGUMENT && status != WF_ERROR_COMPILE);
        CHECK_CONTAINS(wf_last_error(), error == CUDA_ERROR_UNKNOWN ? "CUDA_ERROR_UNKNOWN" : "OUT_OF_MEMORY");
        CHECK_OK(attempt(work, &context, &memory));
    }
    job_check(work, NULL);
    wf_free(context, memory);
    wf_context_close(context);
    wf_cache_unload();
    return happened;
}

/* Nothing can make up for a failure to give something back. */
static bool gives_back(const char *function) {
    static const char *const parts[] = {"Free", "Destroy", "Unload", "Pop", "Exchange"};
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (strstr(function, parts[i]))
            return true;
    return false;
}

TEST(any_call_may_fail_without_a_leak_or_lasting_harm) {
#define NAME(name, parameters) #name,
    static const char *const functions[] = {WFI_DRIVER_FUNCTIONS(NAME)};
    static const standin_kind kinds[] = {STANDIN_ALLOCATION, STANDIN_MODULE, STANDIN_POOL};
    const standin_controls *standin = controls();
    job *work = new_job(test_context(), 9000, fresh_addition());
    wf_cache_unload();
    int live[COUNT_OF(kinds)], failures = 0;
    for (int k = 0; k < COUNT_OF(kinds); k++)
        live[k] = standin->count_live(kinds[k]);
    for (int i = 0; i < COUNT_OF(functions); i++) {
        const wfi_cu_result error = strstr(functions[i], "Alloc") ? WFI_CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN;
        for (int nth = 1; !gives_back(functions[i]) && check_failing(work, functions[i], nth, error); nth++) {
            failures++;
            for (int k = 0; k < COUNT_OF(kinds); k++)
                CHECK_INT(standin->count_live(kinds[k]), live[k]);
            void *current = NULL;
            CHECK_CU(cuCtxGetCurrent, &current);
            CHECK(current == NULL);
        }
    }
    CHECK(failures >= 20);
}
