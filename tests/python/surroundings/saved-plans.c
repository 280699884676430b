#include "surroundings.h"

int main(void) {
    begin();
    wf_transform_args args = {WF_TRANSFORM, .in = wf_array(s, NULL, WF_F32, 0), .out = wf_array(s, NULL, WF_F32, 0),
                              .op = wf_builtin(WF_NEGATE)};
    wf_plan *plan;
    size_t bytes;
    if (wf_plan_compile(&args, (const int[]){90}, 1, &plan) == WF_ERROR_UNAVAILABLE) {
        fputs(wf_last_error(), stderr);
        return EXIT_UNAVAILABLE;
    }
    wf_plan_free(plan);
#include "1.c"
    wf_plan_free(plan);

    void *x = ON_DEVICE(float, 1, -2);
    args.in = args.out = wf_array(s, x, WF_F32, 2);
#include "2.c"
    EXPECT(x, float, -1, 2);
}
