#include "surroundings.h"

int main(void) {
    begin();
    void *result = ON_DEVICE(int64_t, 0);
    wf_reduce_args args = {WF_REDUCE, .in = wf_take(s, wf_counting(s, WF_I64, NULL, NULL), 1000000),
                           .out = wf_array(s, result, WF_I64, 1), .op = wf_builtin(WF_PLUS)};
#include "1.c"
    EXPECT(result, int64_t, 499999500000);
}
