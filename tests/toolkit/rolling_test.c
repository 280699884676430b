/* The kernels of a rolling fold keep a run's folds in registers. */
#include "toolkit.h"

TEST(sums_of_floats_use_no_stack) {
    wf_context *card = pretend_card(90);
    const wf_iter *floats = some_array(WF_F32);
    wf_rolling_args args = {WF_ROLLING, .in = floats, .out = floats, .op = wf_builtin(WF_PLUS)};
    args.segments = wf_offset_segments(test_scope(), some_array(WF_I64));
    args.times = args.span = some_array(WF_I64);
    check_no_stack(card, &args);
}
