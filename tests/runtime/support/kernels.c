#include "kernels.h"

sum new_sum(void) {
    static int made;
    wf_scope *s = test_scope();
    const char *source = test_format("int32_t add(int32_t a, int32_t b) { return a + b + 0 * %d; }", ++made);
    int32_t *result = device_buffer(sizeof *result);
    return (sum){{WF_REDUCE, .in = wf_take(s, wf_counting(s, WF_I32, NULL, NULL), 100),
                  .out = wf_array(s, result, WF_I32, 1), .op = wf_binary(s, WF_I32, "add", source)},
                 result};
}

void check_sum(const sum *work) {
    int32_t result;
    download_to(&result, work->result, sizeof result);
    CHECK_INT(result, 4950);
    upload(work->result, &(int32_t){0}, sizeof result);
}

void run_sum(const sum *work) {
    CHECK_OK(wf_reduce(test_context(), &work->args));
    check_sum(work);
}
