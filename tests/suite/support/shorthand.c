#include "suite.h"

int64_t by_device(int64_t standin, int64_t cpu, int64_t cuda) {
    if (test_device_is("standin"))
        return standin;
    return test_device_is("cpu") ? cpu : cuda;
}

void skip_on_standin(void) {
    if (test_device_is("standin") && !test_is_full())
        test_skip("the stand-in runs fewer types and sizes, to stay quick");
}

void skip_without_real_card(void) {
    if (!test_device_is("cuda") && !test_is_full())
        test_skip("only a real card, or make test-full, runs this many types and sizes");
}

const wf_iter *indices(int64_t count) {
    return wf_take(test_scope(), wf_counting(test_scope(), WF_I64, NULL, NULL), count);
}

const wf_op *with_pointer(const wf_op *op, const array *target) {
    return wf_with_state(test_scope(), op, wf_pointer(test_scope(), target->type), (const void *)&target->data);
}

const wf_op *fresh_identity(const wf_type *integer) {
    const char *name =
        test_format("%sint%zu_t", wf_type_kind(integer) >= WF_KIND_U8 ? "u" : "", 8 * wf_type_size(integer));
    const char *source =
        test_format("%s same(%s x) { return x; } /* %s */", name, name, strrchr(test_directory(), '/'));
    return wf_unary(test_scope(), integer, "same", integer, source);
}

const array *collect(const wf_iter *iter) {
    CHECK_OK(wf_check(iter));
    const array *items = output(wf_iter_type(iter), wf_iter_length(iter));
    RUN(TRANSFORM(.in = iter, .out = items->iter));
    return items;
}

const wf_iter *ledger(const array *cells) {
    wf_scope *s = test_scope();
    const char *source = SOURCE(
        void advance(int64_t * *at, int64_t n) { *at += n; } int64_t read(int64_t *const *at) {
            return wf_atomic_add_i64(*at, 1000000);
        } void write(int64_t *const *at, int64_t value) { wf_atomic_add_i64(*at, 1000 + value); });
    return wf_custom(s, wf_pointer(s, WF_I64), (const void *)&cells->data, wf_unary(s, NULL, "advance", WF_I64, source),
                     wf_function(s, WF_I64, "read", NULL, 0, source), wf_unary(s, NULL, "write", WF_I64, source));
}

const wf_iter *window(const array *kept, int64_t first) {
    wf_scope *s = test_scope();
    const struct {
        void *items;
        int64_t at, length;
    } state = {kept->data, -first, kept->length};
    const wf_type *type =
        STRUCT("view", {"items", wf_pointer(s, kept->type), 0}, {"at", WF_I64, 0}, {"length", WF_I64, 0});
    const char *source = test_format("void advance(view *v, int64_t n) { v->at += n; }\n"
                                     "void write(const view *v, int%zu_t x) {\n"
                                     "    if (v->at >= 0 && v->at < v->length) v->items[v->at] = x;\n"
                                     "}",
                                     8 * kept->item_bytes);
    return wf_custom(s, type, &state, wf_unary(s, NULL, "advance", WF_I64, source), NULL,
                     wf_unary(s, NULL, "write", kept->type, source));
}

const wf_iter *first_of(const wf_iter *iter, int64_t count) {
    return wf_take_counted(test_scope(), iter, input(WF_I64, &count, 1)->iter);
}

const wf_op *times_ten(void) {
    return wf_unary(test_scope(), WF_I64, "times_ten", WF_I64, "int64_t times_ten(int64_t x) { return 10 * x; }");
}

const wf_iter *no_items(const wf_type *type) {
    return wf_array(test_scope(), NULL, type, 0);
}

const wf_iter *imaginary(int number, const wf_type *type, int64_t count) {
    return type ? wf_array(test_scope(), (const void *)((uintptr_t)number << 42), type, count) : NULL;
}
