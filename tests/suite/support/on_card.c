#include "on_card.h"

const wf_iter *card_room(const wf_type *type, int64_t count) {
    return wf_array(test_scope(), gigabytes(count * wf_type_size(type)), type, count);
}

const wf_iter *stored(const wf_type *type, const wf_iter *items) {
    const wf_iter *made = card_room(type, wf_iter_length(items));
    CHECK_OK(wf_transform(test_context(), TRANSFORM(.in = items, .out = made)));
    return made;
}

void check_same(const wf_iter *actual, const wf_iter *expected) {
    wf_scope *s = test_scope();
    const array *differing = output(WF_I64, 1);
    RUN_ONCE(REDUCE(.in = wf_map(s, ZIP(actual, expected), wf_builtin_on(s, WF_NOT_EQUAL_TO, WF_I64)),
                    .out = differing->iter, .op = PLUS, .accumulator = WF_I64));
    CHECK_INT(ITEMS(int64_t, differing)[0], 0);
}

void run_if_it_fits(const void *args) {
    const wf_status status = wf_run(test_context(), args);
    if (status == WF_ERROR_MEMORY)
        test_skip("%s", wf_last_error());
    CHECK_OK(status);
}
