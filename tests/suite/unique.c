#include "marked_items.h"

typedef struct pairing {
    keying keys;
    const wf_type *value; /* may be NULL */
} pairing;

static void check_unique(const void *subject, trial t) {
    const pairing *p = subject;
    const bool *heads = run_heads(t);
    const int64_t runs = count_marks(heads, t.count);
    const void *keys = keys_for(p->keys, heads, t.count);
    const void *values = p->value ? random_bytes(t.count * wf_type_size(p->value)) : NULL;
    const arranged out = arranged_room(t, p->keys.type, runs);
    const arranged out_values = p->value ? arranged_room(t, p->value, runs) : (arranged){0};
    const array *count = output(WF_I64, 2);
    RUN_ONCE(UNIQUE(.in = as_counted(t, arranged_input(t, p->keys.type, keys)), .out = out.iter,
                    .in_values = p->value ? arranged_input(t, p->value, values).iter : NULL,
                    .out_values = out_values.iter, .out_count = count->iter, .equal = p->keys.equal,
                    .truncate = truncates(t)));
    CHECK_HOLDS(count, &runs, 1);
    /* A key and its value are dropped together. */
    const int64_t paired = p->value && out_values.length < runs ? out_values.length : runs;
    const int64_t written = out.length < paired ? out.length : paired;
    CHECK_RECEIVED(out, marked_items(keys, wf_type_size(p->keys.type), heads, t.count), written);
    if (p->value)
        CHECK_RECEIVED(out_values, marked_items(values, wf_type_size(p->value), heads, t.count), written);
}

static void check_unique_of(const wf_type *key, const wf_type *value, int64_t most) {
    try_every_pattern(check_unique, &(pairing){{.type = key}, value}, most);
}

CASE(every_count, try_every_count(check_unique, &(pairing){.keys = {.type = WF_U32}}))
CASE(every_pattern, check_unique_of(WF_U32, NULL, MANY))
CASE(with_values_and_an_equality, try_every_pattern(check_unique, &(pairing){counting_keys(), WF_U64}, MANY))
CARD_CASE(keys_of_1_byte, check_unique_of(WF_U8, NULL, MANY))
CARD_CASE(keys_of_8_bytes_with_bytes, check_unique_of(WF_I64, WF_U8, MANY))
EXTRA_CASE(struct_keys, check_unique_of(record_of(WF_U16, 3), NULL, MANY / 3))
CARD_CASE(keys_of_2_kib, check_unique_of(record_of(WF_U64, 256), NULL, 5003))
CARD_CASE(values_of_4_kib, check_unique_of(WF_U16, record_of(WF_U32, 1024), 5003))
CARD_CASE(millions, try_millions(check_unique, &(pairing){.keys = {.type = WF_U32}}))
CARD_CASE(millions_with_values, try_millions(check_unique, &(pairing){counting_keys(), WF_U64}))

TEST(each_nan_is_a_run_and_zeros_are_one) {
    skip_on_standin();
    const array *out = output(WF_F32, 7), *count = output(WF_I32, 1);
    RUN(UNIQUE(.in = input(WF_F32, VALUES(float, NAN, NAN, -0.0F, 0, 3, 3, NAN))->iter, .out = out->iter,
               .out_count = count->iter));
    CHECK_HOLDS(out, VALUES(float, NAN, NAN, -0.0F, 3, NAN));
    CHECK_HOLDS(count, VALUES(int32_t, 5));
}

TEST(padding_does_not_part_keys_and_they_need_no_output) {
    skip_on_standin();
    struct padded {
        int8_t a;
        double b;
    } *keys = random_bytes(5 * sizeof *keys);
    for (int i = 0; i < 5; i++)
        keys[i].a = (int8_t)(i >= 2), keys[i].b = i >= 4;
    const array *starts = output(WF_I64, 5), *count = output(WF_I64, 1);
    RUN(UNIQUE(.in = input(STRUCT("padded", {"a", WF_I8, 0}, {"b", WF_F64, 0}), keys, 5)->iter, .in_values = indices(5),
               .out_values = starts->iter, .out_count = count->iter));
    CHECK_HOLDS(starts, VALUES(int64_t, 0, 2, 4));
    CHECK_HOLDS(count, VALUES(int64_t, 3));
}

TEST(the_equality_meets_each_pair_of_neighbours_once) {
    const int64_t length = MANY;
    const char *source = SOURCE(bool near(int64_t *const *calls, int64_t previous, int64_t key) {
        wf_atomic_add_i64(*calls + (key == previous + 1 ? key : 0), 1);
        return key % 3;
    });
    const array *calls = updated(WF_I64, NULL, length + 99), *cells = updated(WF_I64, NULL, length);
    const array *count = output(WF_I64, 1);
    RUN(UNIQUE(.in = indices(length), .out = ledger(cells), .out_count = count->iter,
               .equal = with_pointer(FUNCTION(WF_BOOL, "near", source, WF_I64, WF_I64), calls)));
    CHECK_HOLDS(count, VALUES(int64_t, (length + 2) / 3));
    for (int64_t i = 0; i < calls->length; i++)
        CHECK_INT(ITEMS(int64_t, calls)[i], i > 0 && i < length);
    for (int64_t j = 0; j < length; j++)
        CHECK_INT(ITEMS(int64_t, cells)[j], 3 * j < length ? 1000 + 3 * j : 0);
}

TEST(refusals) {
    const wf_iter *in = updated(WF_U32, NULL, 300)->iter, *out = output(WF_U32, 300)->iter;
    const wf_iter *count = output(WF_I64, 1)->iter, *values = output(WF_I64, 300)->iter;
    CHECK_REFUSED(UNIQUE(.in = in, .out = out), "'out_count'");
    CHECK_CALL_REFUSED(UNIQUE(.in = in, .out = in, .out_count = count), "overlaps");
    CHECK_REFUSED(UNIQUE(.in = in, .out_count = count, .in_values = in), "'out_values' is NULL");
    CHECK_REFUSED(UNIQUE(.in = in, .out_count = count, .out_values = values), "'in_values' is NULL");
    CHECK_CALL_REFUSED(UNIQUE(.in = in, .out_count = count, .in_values = indices(299), .out_values = values),
                       "'in_values'");
    CHECK_REFUSED(UNIQUE(.in = in, .out_count = count, .equal = wf_builtin(WF_MINUS)), "must give bool");
    CHECK_REFUSED(UNIQUE(.in = in, .out_count = count, .equal = times_ten()), "'equal'");
    CHECK_CALL_REFUSED(UNIQUE(.in = in, .out_count = output(WF_U8, 1)->iter), "cannot hold 300");
}
