#include "surroundings.h"

int main(void) {
    begin();
    const int64_t capacity = 4;
    void *buffer = ON_DEVICE(float, 9, 9, 9, 9), *counter = ON_DEVICE(int64_t, 0), *result = ON_DEVICE(float, 0);
    const wf_iter *samples = wf_array(s, ON_DEVICE(float, 1, -2, 4, -8), WF_F32, capacity);
    const wf_iter *total = wf_array(s, result, WF_F32, 1);
    const wf_op *is_positive = wf_unary(s, WF_BOOL, "f", WF_F32, "bool f(float x) { return x > 0; }");
#include "1.c"
    check(status);
    EXPECT(counter, int64_t, 2);
    EXPECT(result, float, 5);
}
