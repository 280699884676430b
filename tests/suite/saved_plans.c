/* Saving and loading plans. RUN also saves and loads the plan of every call in the suite. */
#include "cuts.h"

#include <stdio.h>

enum { MAGIC_BYTES = 8 };

static const wf_transform_args *tenfold(const wf_iter *in, const wf_iter *out) {
    wf_transform_args *args = test_alloc(sizeof *args);
    *args = *TRANSFORM(.in = in, .out = out, .op = times_ten());
    return args;
}

/* Nothing holds its kernel afterwards. */
static saved_plan saved_tenfold(void) {
    wf_plan *plan = NULL;
    CHECK_OK(wf_plan_create(test_context(), tenfold(no_items(WF_I64), no_items(WF_I64)), &plan));
    const saved_plan saved = saved_from(plan);
    wf_plan_free(plan);
    wf_cache_unload();
    return saved;
}

static void check_multiplies_by_ten(const wf_plan *plan) {
    const array *out = output(WF_I64, 3);
    CHECK_OK(wf_plan_run(plan, tenfold(input(WF_I64, VALUES(int64_t, 4, -1, 3))->iter, out->iter)));
    fetch_outputs();
    CHECK_HOLDS(out, VALUES(int64_t, 40, -10, 30));
}

TEST(loading_needs_no_compiler_and_no_cache) {
    const saved_plan saved = saved_tenfold();
    test_set(WF_SETTING_CC, "no-such-compiler");
    test_set(WF_SETTING_CACHE_SIZE, "0");
    log_capture();
    const wf_plan *plan = loaded_from(saved);
    CHECK_CONTAINS(log_latest(LOG_CACHE_HIT), "saved plan");
    check_multiplies_by_ten(plan);
    CHECK_INT(log_count(LOG_COMPILE), 0);
    const saved_plan again = saved_from(plan);
    CHECK_INT(again.bytes, saved.bytes);
    CHECK_ITEMS(again.data, saved.data, saved.bytes, 1);
}

TEST(the_bytes_may_be_misaligned_and_are_not_kept) {
    const saved_plan saved = saved_tenfold(), shifted = {(char *)test_alloc(saved.bytes + 1) + 1, saved.bytes};
    memcpy(shifted.data, saved.data, saved.bytes);
    const wf_plan *plan = loaded_from(shifted);
    memset(shifted.data, 0, shifted.bytes);
    check_multiplies_by_ten(plan);
}

TEST(no_launch_argument_is_saved) {
    const wf_iter *out = no_items(WF_I64);
    const saved_plan first = saved_from(plan_for(FILL(.out = out, .value = CONSTANT(WF_I64, int64_t, 1))));
    const saved_plan second =
        saved_from(plan_for(FILL(.out = output(WF_I64, 9)->iter, .value = CONSTANT(WF_I64, int64_t, 2))));
    CHECK_INT(second.bytes, first.bytes);
    CHECK_ITEMS(second.data, first.data, first.bytes, 1);
}

TEST(a_loaded_plan_refuses_another_description) {
    const wf_iter *none = no_items(WF_I64);
    CHECK_FAILS(wf_plan_run(loaded_from(saved_tenfold()), TRANSFORM(.in = none, .out = none)), WF_ERROR_ARGUMENT,
                "'op'");
}

TEST(saving_refuses_too_little_room_and_says_how_much_it_needs) {
    const saved_plan saved = saved_tenfold();
    const wf_plan *plan = loaded_from(saved);
    char *room = test_alloc(saved.bytes);
    size_t bytes = 0;
    CHECK_FAILS(wf_plan_save(plan, room, saved.bytes - 1, &bytes), WF_ERROR_ARGUMENT, "'capacity'");
    CHECK_INT(bytes, saved.bytes);
    CHECK_ITEMS(room, test_alloc(saved.bytes), saved.bytes, 1);
}

TEST(missing_arguments_are_named) {
    const saved_plan saved = saved_tenfold();
    const void *args = tenfold(no_items(WF_I64), no_items(WF_I64));
    wf_plan *plan = NULL;
    size_t bytes = 0;
    CHECK_FAILS(wf_plan_save(NULL, NULL, 0, &bytes), WF_ERROR_ARGUMENT, "'plan'");
    CHECK_FAILS(wf_plan_save(loaded_from(saved), NULL, 0, NULL), WF_ERROR_ARGUMENT, "'bytes'");
    CHECK_FAILS(wf_plan_load(NULL, saved.data, saved.bytes, &plan), WF_ERROR_ARGUMENT, "'context'");
    CHECK_FAILS(wf_plan_load(test_context(), NULL, 9, &plan), WF_ERROR_ARGUMENT, "'saved'");
    CHECK_FAILS(wf_plan_load(test_context(), saved.data, saved.bytes, NULL), WF_ERROR_ARGUMENT, "'plan'");
    CHECK_FAILS(wf_plan_verify(NULL, 9), WF_ERROR_ARGUMENT, "'saved'");
    CHECK_FAILS(wf_plan_verify(NULL, 0), WF_ERROR_ARGUMENT, "0 bytes do not begin as a saved plan");
    CHECK_FAILS(wf_plan_compile(NULL, (const int[]){90}, 1, &plan), WF_ERROR_ARGUMENT, "'args'");
    CHECK_FAILS(wf_plan_compile(args, NULL, 1, &plan), WF_ERROR_ARGUMENT, "'architectures'");
    CHECK_FAILS(wf_plan_compile(args, (const int[]){90}, 0, &plan), WF_ERROR_ARGUMENT, "0 architectures");
    CHECK_FAILS(wf_plan_compile(args, (const int[]){90, 9}, 2, &plan), WF_ERROR_ARGUMENT, "architecture 9: expected");
    CHECK(plan == NULL);
}

/* ---- Ahead of time ---- */

static saved_plan compiled_ahead(int arch) {
    const void *args = tenfold(no_items(WF_I64), no_items(WF_I64));
    wf_plan *plan = NULL;
    const wf_status status = wf_plan_compile(args, &arch, 1, &plan);
    if (status == WF_ERROR_UNAVAILABLE)
        test_skip("%s", wf_last_error());
    CHECK_OK(status);
    const saved_plan saved = saved_from(plan);
    CHECK_FAILS(wf_plan_run(plan, args), WF_ERROR_ARGUMENT, "has no device");
    CHECK_FAILS(wf_plan_scratch_bytes(plan, args, &(size_t){0}), WF_ERROR_ARGUMENT, "has no device");
    wf_plan_free(plan);
    wf_cache_unload();
    test_set(WF_SETTING_CACHE_SIZE, "0");
    log_capture();
    return saved;
}

TEST(a_plan_compiled_for_this_card_loads_as_it_is) {
    if (test_device_is("cpu"))
        test_skip("only GPUs are compiled for by name");
    check_multiplies_by_ten(loaded_from(compiled_ahead(wf_context_architecture(test_context()))));
    CHECK_INT(log_count(LOG_COMPILE), 0);
}

TEST(a_plan_for_another_device_is_compiled_again) {
    check_multiplies_by_ten(loaded_from(compiled_ahead(wf_context_architecture(test_context()) == 80 ? 75 : 80)));
    CHECK_INT(log_count(LOG_COMPILE), 1);
}

TEST(without_a_compiler_the_message_says_what_the_plan_has) {
    if (!test_device_is("cpu"))
        test_skip("only the CPU's compiler can be taken away from a running process");
    const saved_plan saved = compiled_ahead(80);
    test_set(WF_SETTING_CC, "no-such-compiler");
    wf_plan *plan = NULL;
    CHECK_FAILS(wf_plan_load(test_context(), saved.data, saved.bytes, &plan), WF_ERROR_UNAVAILABLE, "for sm_80");
    CHECK_CONTAINS(wf_last_error(), "no-such-compiler");
}

/* ---- Damage ---- */

static void check_unreadable(const void *data, size_t bytes, const char *part) {
    wf_plan *plan = NULL;
    CHECK_FAILS(wf_plan_verify(data, bytes), WF_ERROR_ARGUMENT, part);
    CHECK_FAILS(wf_plan_load(test_context(), data, bytes, &plan), WF_ERROR_ARGUMENT, part);
    CHECK(plan == NULL);
}

TEST(damage_anywhere_is_named) {
    const saved_plan saved = saved_tenfold();
    CHECK_OK(wf_plan_verify(saved.data, saved.bytes));
    for (size_t at = 0; at < saved.bytes; at += at < 400 ? 1 : 1 + random_below((int64_t)saved.bytes / 50)) {
        test_note("byte %zu of %zu", at, saved.bytes);
        const char *part = at < MAGIC_BYTES ? "do not begin as a saved plan" : "damaged";
        check_unreadable(saved.data, at, part);
        const char intact = saved.data[at];
        saved.data[at] = (char)(intact ^ 1 << random_below(8));
        check_unreadable(saved.data, saved.bytes, part);
        saved.data[at] = intact;
    }
    check_unreadable(memcpy(test_alloc(saved.bytes + 1), saved.data, saved.bytes), saved.bytes + 1, "follow its end");
}

/* ---- Kept plans. Every release must open these files, so never write them anew. ---- */

static saved_plan kept(const char *name) {
    enum { MOST_BYTES = 1 << 16 };
    const char *path = test_format("tests/suite/saved/%s.wfplan", name);
    FILE *file = fopen(path, "r");
    if (!file)
        FAIL("cannot open %s: run the suite from the repository's root", path);
    saved_plan saved = {test_alloc(MOST_BYTES), 0};
    saved.bytes = fread(saved.data, 1, MOST_BYTES, file);
    fclose(file);
    return saved;
}

static void run_kept(const char *name, const void *args) {
    CHECK_OK(wf_plan_run(loaded_from(kept(name)), args));
    fetch_outputs();
}

TEST(format_1_may_narrow_the_items_that_it_moves) {
    const array *out = output(WF_I32, 3), *count = output(WF_I64, 1);
    const wf_select_args args = {WF_SELECT, .in = input(WF_I64, VALUES(int64_t, 4, 0, -1, 3))->iter, .out = out->iter,
                                 .out_count = count->iter};
    CHECK_REFUSED(&args, "cannot hold every");
    run_kept("1-narrowing", &args);
    CHECK_HOLDS(out, VALUES(int32_t, 4, -1, 3));
}

/* It has the code of release 0.1.0 for sm_121, as the one above has. The others have none. */
TEST(format_1_with_code) {
    check_multiplies_by_ten(loaded_from(kept("1-tenfold")));
}

TEST(format_1_with_every_type_and_iterator) {
    wf_scope *s = test_scope();
    const wf_type *scales = wf_aligned(
        s, STRUCT("scales", {"by", WF_I16, 2}, {"table", wf_pointer(s, WF_I64), 0}, {"other", wf_pointer(s, NULL), 0}),
        32);
    const struct {
        _Alignas(32) int16_t by[2];
        void *table, *other;
    } state = {{100, 1000}, input(WF_I64, VALUES(int64_t, 50000))->data, NULL};
    const wf_iter *stored = wf_cache_modified(s, input(WF_I32, VALUES(int32_t, 7, 8))->iter, WF_CACHE_STREAM);
    const wf_iter *countdown = wf_reverse(s, wf_take(s, wf_counting(s, WF_I64, NULL, &(int64_t){1}), 2));
    const wf_iter *bits = wf_permutation(s, wf_shuffle(s, 2, 5), wf_counting(s, WF_U8, NULL, NULL));
    const int64_t *drawn = ITEMS(int64_t, collect(wf_shuffle(s, 2, 5)));
    const wf_iter *in = ZIP(wf_permutation(s, stored, countdown), bits,
                            wf_map(s, CONSTANT(WF_F32, float, 3), wf_builtin_on(s, WF_NEGATE, WF_I8)));
    const wf_op *weigh =
        wf_unary(s, STRUCT("pair", {"a", WF_I64, 0}, {"b", WF_U8, 0}), "weigh", wf_iter_type(in),
                 "pair weigh(const scales *k, wf_zip x) {\n"
                 "    pair y = {k->table[0] + k->by[1] * x.field_1 + k->by[0] * x.field_0 + x.field_2};\n"
                 "    return y;\n"
                 "}");
    const array *cells = updated(WF_I64, NULL, 2);
    const wf_iter *out = ZIP(wf_output_map(s, wf_reverse(s, wf_take(s, ledger(cells), 2)), times_ten()), wf_discard(s));
    run_kept("1-iterators", TRANSFORM(.in = in, .out = out, .op = wf_with_state(s, weigh, scales, &state)));
    CHECK_HOLDS(cells, VALUES(int64_t, 1000 + 506970 + 10000 * drawn[1], 1000 + 507970 + 10000 * drawn[0]));
}

TEST(format_1_with_every_kind_of_segments) {
    wf_scope *s = test_scope();
    const wf_iter *x = input(WF_U32, VALUES(uint32_t, 1, 2, 3, 4))->iter;
    const array *totals = output(WF_U32, 2), *running = output(WF_U32, 4);
    run_kept("1-ranges", SEGMENTED_REDUCE(.in = x, .segments = OFFSETS(0, 3, 4), .out = totals->iter, .op = PLUS));
    CHECK_HOLDS(totals, VALUES(uint32_t, 6, 4));
    run_kept("1-columns", SEGMENTED_REDUCE(.in = x, .segments = wf_column_segments(s, 1, 2, 2), .out = totals->iter,
                                           .op = wf_commutative(s, PLUS), .accumulator = WF_U32));
    CHECK_HOLDS(totals, VALUES(uint32_t, 4, 6));
    run_kept("1-rows", SEGMENTED_INCLUSIVE_SCAN(.in = x, .segments = wf_row_segments(s, 2, 2), .out = running->iter,
                                                .op = PLUS, .reverse = 1));
    CHECK_HOLDS(running, VALUES(uint32_t, 3, 2, 7, 4));
}

TEST(format_1_with_an_nd_array) {
    wf_scope *s = test_scope();
    const array *x = input(WF_U32, VALUES(uint32_t, 1, 2, 3, 4, 5, 6)), *out = output(WF_U32, 6);
    const wf_iter *transposed = wf_nd_array(s, x->data, WF_U32, 2, (int64_t[]){3, 2}, (int64_t[]){4, 12});
    run_kept("1-nd-array", TRANSFORM(.in = wf_cache_modified(s, transposed, WF_CACHE_STREAM), .out = out->iter));
    CHECK_HOLDS(out, VALUES(uint32_t, 1, 4, 2, 5, 3, 6));
}

static void halve(const int64_t *x, int64_t *result) {
    *result = *x / 2;
}

TEST(format_1_with_an_external_operator) {
    if (!test_device_is("cpu"))
        test_skip("host functions run on the CPU only");
    wf_scope *s = test_scope();
    const wf_op *op = wf_external(s, WF_I64, "halve", VALUES(wf_type *const, WF_I64));
    op = wf_with_host_function(s, wf_with_ltoir(s, op, "unused\0here", 11), (wf_host_function)halve);
    const array *out = output(WF_I64, 4);
    run_kept("1-external", TRANSFORM(.in = indices(4), .out = out->iter, .op = op));
    CHECK_HOLDS(out, VALUES(int64_t, 0, 0, 1, 1));
}

TEST(what_only_a_later_release_knows_is_refused_with_its_version) {
    static const char *const files[][2] = {{"unknown-format", "format 4000"},
                                           {"unknown-algorithm", "'algorithm' 4000"},
                                           {"unknown-record", "unknown kind 4000"},
                                           {"unknown-argument", "no argument at byte 4000"}};
    for (int i = 0; i < COUNT_OF(files); i++) {
        const saved_plan saved = kept(files[i][0]);
        check_unreadable(saved.data, saved.bytes, files[i][1]);
        CHECK_CONTAINS(wf_last_error(), "saved by release 99.0.0");
    }
}
