#include "suite.h"

wf_status sum_squares_from_cpp(wf_context *context, const float *x, int64_t count, double *sum);

TEST(cpp17) {
    const array *x = input(WF_F32, VALUES(float, 1, 2, 3)), *sum = output(WF_F64, 1);
    CHECK_OK(sum_squares_from_cpp(test_context(), (const float *)x->data, x->length, (double *)sum->data));
    fetch_outputs();
    CHECK_HOLDS(sum, VALUES(double, 14));
}
