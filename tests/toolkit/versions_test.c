/* What differs between the releases of NVRTC. scripts/test-nvrtc runs this program on each. */
#include "toolkit.h"

#include <stdlib.h>
#include <string.h>

static void free_plan(void *plan) {
    wf_plan_free(plan);
}

/* Else a run meant for one release could pass on another that the loader found first. */
TEST(the_release_is_the_one_asked_for) {
    const char *asked = getenv("WARPFOLD_TEST_NVRTC");
    if (!asked)
        test_skip("WARPFOLD_TEST_NVRTC names no release");
    CHECK_STRING(test_format("%d.%d", nvrtc_version() / 100, nvrtc_version() % 100), asked);
}

/* A card that NVRTC does not know gets PTX, in which the constants can be read. */
TEST(nan_and_infinity_have_the_bits_of_c) {
    const wf_op *special = wf_unary(test_scope(), WF_F32, "f", WF_I32, "float f(int x) { return x ? NAN : INFINITY; }");
    const wf_transform_args args = {WF_TRANSFORM, .in = some_array(WF_I32), .out = some_array(WF_F32), .op = special};
    wf_plan *plan = NULL;
    CHECK_OK(wf_plan_create(pretend_card(990), &args, &plan));
    test_defer(free_plan, plan);
    size_t bytes = 1 << 20;
    char *saved = test_alloc(bytes);
    CHECK_OK(wf_plan_save(plan, saved, bytes, &bytes));
    CHECK(memmem(saved, bytes, "0f7FC00000", strlen("0f7FC00000")));
    CHECK(memmem(saved, bytes, "0f7F800000", strlen("0f7F800000")));
}

/* A live card would get PTX instead, which its driver compiles. */
TEST(an_architecture_that_nvrtc_does_not_know_is_refused) {
    if (nvrtc_version() >= 1300)
        test_skip("NVRTC 13 knows every architecture that can be named");
    const wf_transform_args args = {WF_TRANSFORM, .in = some_array(WF_I32), .out = some_array(WF_I32)};
    wf_plan *plan = NULL;
    CHECK_FAILS(wf_plan_compile(&args, (const int[]){90, 110}, 2, &plan), WF_ERROR_UNAVAILABLE, "does not know sm_110");
    CHECK(!plan);
}
