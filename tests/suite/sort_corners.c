/* Sorts of wide items in the forms that lay out their scratch or their types unusually. */
#include "sorts.h"

static const wf_type *words(const char *name, int64_t length) {
    return STRUCT(name, {"word", WF_U32, length});
}

/* Item i begins with the word count - i, and is otherwise zero. */
static const array *descending_items(const wf_type *type, int64_t count) {
    char *items = test_alloc((size_t)count * wf_type_size(type));
    for (int64_t i = 0; i < count; i++)
        memcpy(items + (size_t)i * wf_type_size(type), &(uint32_t){(uint32_t)(count - i)}, sizeof(uint32_t));
    return input(type, items, count);
}

TEST(wide_keys_may_be_discarded) {
    RUN(SORT(.in = descending_items(words("wide", 10), 3001)->iter, .out = wf_discard(test_scope())));
}

TEST(a_count_of_one_leaves_the_second_value_alone) {
    const int64_t capacity = 5000;
    const array *out = output(WF_I64, capacity + 1);
    RUN(SORT(.in = first_of(descending_items(words("wide", 10), capacity)->iter, 1), .in_values = indices(capacity),
             .out_values = slice(out, 1, capacity)));
    CHECK_INT(ITEMS(int64_t, out)[1], 0);
    CHECK_INT(ITEMS(int64_t, out)[2], ITEMS(int64_t, out)[0]);
}

/* The library's own zip of an item and its position is a huge struct within a huge struct. */
TEST(a_key_of_huge_items_with_their_positions) {
    skip_on_standin();
    const wf_type *huge = words("huge", 5000);
    const wf_op *key = wf_unary(test_scope(), WF_U32, "key", huge, "uint32_t key(huge x) { return x.word[0]; }");
    const array *in = descending_items(huge, 3), *items = output(huge, 3), *positions = output(WF_I64, 3);
    RUN_ONCE(ARG_SORT(.in = in->iter, .out = items->iter, .out_index = positions->iter, .key = key));
    CHECK_HOLDS(positions, VALUES(int64_t, 2, 1, 0));
    CHECK_INT(ITEMS(uint32_t, items)[0], 1);
    RUN_ONCE(TOP_K(.in = in->iter, .out = items->iter, .out_index = positions->iter, .key = key, .k = 3));
    CHECK_HOLDS(positions, VALUES(int64_t, 0, 1, 2));
    CHECK_INT(ITEMS(uint32_t, items)[0], 3);
}

TEST(scratch_does_not_shrink_where_positions_widen) {
    skip_on_standin();
    wf_scope *s = test_scope();
    const wf_iter *keys = wf_constant(s, words("seven", 7), (uint32_t[7]){0});
    const int64_t count = (int64_t)1 << 32;
    const wf_arg_sort_args *fewer = ARG_SORT(.in = wf_take(s, keys, count - 1), .out_index = wf_discard(s));
    const wf_plan *plan = plan_for(fewer);
    CHECK(scratch_bytes(plan, fewer) <=
          scratch_bytes(plan, ARG_SORT(.in = wf_take(s, keys, count), .out_index = wf_discard(s))));
}

TEST(positions_must_fit_a_permuted_array) {
    wf_scope *s = test_scope();
    const wf_iter *x = indices(300), *narrow = wf_permutation(s, output(WF_U8, 300)->iter, x);
    CHECK_FAILS(wf_run(test_context(), ARG_SORT(.in = x, .out_index = narrow)), WF_ERROR_ARGUMENT, "cannot hold 299");
}
