#include "folds.h"

static void check_scratch_bound(fold f) {
    wf_scope *s = test_scope();
    const wf_iter *item = wf_constant(s, f.type, test_alloc(f.item_bytes));
    wf_scan_args args = {WF_INCLUSIVE_SCAN, .in = wf_take(s, item, 1), .out = wf_discard(s), .op = f.op};
    for (int scan = 0; scan < 2; scan++) {
        args.algorithm = scan ? WF_ALGORITHM_INCLUSIVE_SCAN : WF_ALGORITHM_REDUCE;
        const wf_plan *plan = plan_for(&args);
        size_t for_fewer = 0;
        for (int64_t count = 1; count * f.item_bytes < 1UL << 38; count += 1 + count / 16) {
            test_note("%s of %ld items of %zu bytes", scan ? "scan" : "reduce", count, f.item_bytes);
            args.in = wf_take(s, item, count);
            size_t bytes = scratch_bytes(plan, &args);
            CHECK(bytes < count * f.item_bytes / 100 + 1000000);
            CHECK(bytes >= for_fewer);
            for_fewer = bytes;
        }
        args.in = wf_take(s, item, 1);
    }
}

TEST(scratch_grows_with_the_count_and_stays_under_one_percent) {
    if (test_device_is("standin"))
        test_skip("the bound needs tiles of full size");
    check_scratch_bound(sum_fold(WF_U8));
    check_scratch_bound(sum_fold(WF_F64));
    check_scratch_bound(affine_fold(WF_U32, 25));
}

TEST(scratch_for_the_widest_accumulator_stays_under_one_percent) {
    if (test_device_is("standin"))
        test_skip("the bound needs tiles of full size");
    check_scratch_bound(affine_fold(WF_U64, 128));
}

/* What an earlier call left behind is the garbage most likely to be believed. */
TEST(one_scratch_serves_many_calls_of_fewer_items) {
    fold f = affine_fold(WF_U32, 2);
    const array *x = fold_input(&f, 4 * MANY), *out = output(f.type, x->length), *total = output(f.type, 1);
    wf_scan_args scan = {WF_INCLUSIVE_SCAN, .in = x->iter, .out = out->iter, .op = f.op};
    wf_reduce_args reduce = {WF_REDUCE, .in = x->iter, .out = total->iter, .op = f.op};
    size_t for_scan = scratch_bytes(plan_for(&scan), &scan), for_reduce = scratch_bytes(plan_for(&reduce), &reduce);
    scan.scratch_bytes = reduce.scratch_bytes = for_scan > for_reduce ? for_scan : for_reduce;
    scan.scratch = reduce.scratch = device_buffer_at(scan.scratch_bytes, 3);
    for (int64_t first = 0; first < x->length; first = 12 * first + 1) {
        int64_t count = x->length - first;
        const char *prefixes = fold_prefixes(&f, NULL, x->host + first * f.item_bytes, count);
        scan.in = reduce.in = slice(x, first, count);
        CHECK_OK(wf_inclusive_scan(test_context(), &scan));
        CHECK_OK(wf_reduce(test_context(), &reduce));
        fetch_outputs();
        CHECK_ITEMS(out->host, prefixes + f.item_bytes, count, f.item_bytes);
        CHECK_HOLDS(total, prefixes + count * f.item_bytes, 1);
    }
}

TEST(too_little_scratch_is_refused) {
    const array *out = output(WF_I64, 1 << 20);
    wf_scan_args args = {WF_INCLUSIVE_SCAN, .in = indices(out->length), .out = out->iter, .op = PLUS};
    size_t needed = scratch_bytes(plan_for(&args), &args);
    if (needed == 0)
        test_skip("this device needs no scratch");
    args.scratch = device_buffer(needed);
    args.scratch_bytes = needed - 1;
    CHECK_REFUSED(&args, "scratch");
    args.scratch_bytes = 0;
    CHECK_REFUSED(&args, "scratch");
}

TEST(scratch_may_not_overlap_an_array) {
    const array *x = random_input(WF_I32, 1 << 20), *out = output(WF_I32, x->length);
    wf_scan_args args = {WF_INCLUSIVE_SCAN, .scratch_bytes = 1 << 20, .in = x->iter, .out = out->iter, .op = PLUS};
    args.scratch = x->data + 1000;
    CHECK_REFUSED(&args, "scratch");
    args.scratch = out->data + 1000;
    CHECK_REFUSED(&args, "scratch");
}

static void *lend_nothing(void *user, size_t bytes, void *stream) {
    (void)user, (void)bytes, (void)stream;
    return NULL;
}

TEST(an_allocator_needs_both_functions) {
    CHECK_FAILS(wf_context_set_allocator(test_context(), lend_nothing, NULL, NULL), WF_ERROR_ARGUMENT, "release");
}
