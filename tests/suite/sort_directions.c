/* A direction for each field of a key. */
#include "sorts.h"

typedef struct visit {
    int8_t group[2];
    float score;
    int64_t time;
} visit;

static const wf_type *visit_type(void) {
    return STRUCT("visit", {"group", WF_I8, 2}, {"score", WF_F32, 0}, {"time", WF_I64, 0});
}

/* By rising group, falling score and rising time. NaN is the greatest score, and the zeros tie. */
static const visit in_order[] = {{{-1, 5}, 0, 0},       {{0, -3}, NAN, 7},  {{0, -3}, INFINITY, 1},
                                 {{0, -3}, -0.0F, -9},  {{0, -3}, 0.0F, 2}, {{0, -3}, -0.0F, INT64_MAX},
                                 {{0, -3}, -2.5F, -20}, {{0, 4}, 9, 0}};

TEST(each_field_goes_its_own_way) {
    skip_on_standin();
    const int64_t places[] = {5, 2, 7, 0, 3, 6, 1, 4};
    visit mixed[COUNT_OF(places)];
    for (int i = 0; i < COUNT_OF(places); i++)
        mixed[places[i]] = in_order[i];
    const wf_iter *in = input(visit_type(), mixed, COUNT_OF(mixed))->iter;
    const wf_op *key = wf_directed_key(test_scope(), visit_type(), VALUES(int, 0, 1, 0));
    const array *index = output(WF_I64, COUNT_OF(mixed));
    RUN(ARG_SORT(.in = in, .out_index = index->iter, .key = key));
    CHECK_HOLDS(index, places, COUNT_OF(places));
}

TEST(a_search_takes_directions_by_a_map) {
    const array *firsts = input(WF_I32, VALUES(int32_t, 1, 1, 1, 2, 2)),
                *seconds = input(WF_F64, VALUES(double, 3, 0, -1, 8, 7));
    const wf_iter *pairs = ZIP(firsts->iter, seconds->iter);
    const wf_iter *keys =
        wf_map(test_scope(), pairs, wf_directed_key(test_scope(), wf_iter_type(pairs), VALUES(int, 0, 1)));
    const array *index = output(WF_I64, 5);
    RUN(UPPER_BOUND(.in = keys, .sorted = keys, .out_index = index->iter));
    CHECK_HOLDS(index, VALUES(int64_t, 1, 2, 3, 4, 5));
}

TEST(directions_must_match_the_fields) {
    wf_scope *s = test_scope();
    CHECK_FAULTY(wf_directed_key(s, visit_type(), VALUES(int, 0, 1)), "3 fields");
    CHECK_FAULTY(wf_directed_key(s, visit_type(), NULL, 3), "'descending' is NULL");
    CHECK_FAULTY(wf_directed_key(s, WF_I32, VALUES(int, 1)), "not a struct");
    CHECK_FAULTY(wf_directed_key(s, STRUCT("link", {"to", wf_pointer(s, NULL), 0}), VALUES(int, 1)), "built-in order");
    CHECK_FAULTY(wf_directed_key(s, STRUCT("text", {"at", WF_U8, 257}), VALUES(int, 1)), "limit of 256");
}
