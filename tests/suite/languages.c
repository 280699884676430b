#include "suite.h"

wf_status sum_squares_from_cpp(wf_context *context, const float *x, int64_t count, double *sum);
wf_status sort_from_cpp(wf_context *context, uint32_t *x, int64_t count);

TEST(cpp17) {
    const array *x = input(WF_F32, VALUES(float, 1, 2, 3)), *sum = output(WF_F64, 1);
    CHECK_OK(sum_squares_from_cpp(test_context(), (const float *)x->data, x->length, (double *)sum->data));
    fetch_outputs();
    CHECK_HOLDS(sum, VALUES(double, 14));
}

TEST(a_sort_in_cpp17) {
    const array *x = updated(WF_U32, VALUES(uint32_t, 3, 0x102, 0x201));
    CHECK_OK(sort_from_cpp(test_context(), (uint32_t *)x->data, x->length));
    fetch_outputs();
    CHECK_HOLDS(x, VALUES(uint32_t, 0x201, 0x102, 3));
}
