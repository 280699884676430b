#include "sorts.h"

#include <stdlib.h>

static array *ignoring(array *target, size_t start, size_t end) {
    target->padding_start = start;
    target->padding_end = end;
    return target;
}

array *output_for(const order *o, int64_t count) {
    return ignoring(output(o->type, count + 1), o->padding_start, o->padding_end);
}

/* The arrays of the items, or of the values. */
typedef struct column {
    const wf_iter *in, *spare;
    array *out;
} column;

static column place(const wf_type *type, const void *items, int64_t count, placement where) {
    const size_t bytes = wf_type_size(type);
    column made = {0};
    if (where == IN_PLACE || where == IN_PLACE_WITH_SPARES) {
        made.out = updated(type, items, count);
        made.in = made.out->iter;
    } else {
        made.out = output(type, count + 1);
        made.in =
            (where == SPARES_ARE_INPUTS ? ignoring(updated(type, items, count), 0, bytes) : input(type, items, count))
                ->iter;
    }
    if (where == SPARES_ARE_INPUTS)
        made.spare = made.in;
    else if (where == WITH_SPARES || where == IN_PLACE_WITH_SPARES)
        made.spare = wf_array(test_scope(), device_buffer(count * bytes), type, count);
    return made;
}

void check_sort_placed(const order *o, const void *items, int64_t count, placement where) {
    static const char *const names[PLACEMENTS] = {"copying", "in place", "with spares", "in place with spares",
                                                  "with the inputs as spares"};
    const int mark = test_mark();
    const size_t value_bytes = wf_type_size(o->value);
    const void *values = random_bytes(count * value_bytes);
    const column keys = place(o->type, items, count, where);
    const column payload = o->value ? place(o->value, values, count, where) : (column){0};
    ignoring(keys.out, o->padding_start, o->padding_end);
    RUN_ONCE(SORT(.in = keys.in, .out = keys.out->iter, .in_values = payload.in,
                  .out_values = o->value ? payload.out->iter : NULL, ORDERED_BY(o), .bits = o->bits,
                  .spare = keys.spare, .spare_values = payload.spare));
    const int64_t *positions = sorted_positions(o, items, count);
    check_holds(HERE, test_format("the items, sorted %s,", names[where]), keys.out,
                gathered(items, o->item_bytes, positions, count), count);
    if (o->value)
        check_holds(HERE, test_format("the values, sorted %s,", names[where]), payload.out,
                    gathered(values, value_bytes, positions, count), count);
    test_unwind(mark);
}

void check_sort(const order *o, const void *items, int64_t count) {
    check_sort_placed(o, items, count, random_below(PLACEMENTS));
}

void check_sort_in_every_placement(const order *o, const void *items, int64_t count) {
    for (placement where = 0; where < PLACEMENTS; where++)
        check_sort_placed(o, items, count, where);
}

uint32_t *counted_words(int64_t count) {
    uint32_t *words = test_alloc(count * sizeof *words);
    for (int64_t i = 0; i < count; i++)
        words[i] = i;
    return words;
}

void check_ledger(const array *cells, const int64_t *positions, int64_t count) {
    for (int64_t i = 0; i < cells->length; i++)
        CHECK_INT(ITEMS(int64_t, cells)[i], i < count ? 1000 + positions[i] : 0);
}

static int compare_bytes(const void *a, const void *b, void *bytes) {
    return memcmp(a, b, *(size_t *)bytes);
}

static const void *in_byte_order(const void *items, int64_t count, size_t item_bytes) {
    void *copy = memcpy(test_alloc(count * item_bytes), items, count * item_bytes);
    qsort_r(copy, count, item_bytes, compare_bytes, &item_bytes);
    return copy;
}

void check_permutation(const void *actual, const void *expected, int64_t count, size_t item_bytes) {
    const int mark = test_mark();
    const void *the_result_in_byte_order = in_byte_order(actual, count, item_bytes);
    CHECK_ITEMS(the_result_in_byte_order, in_byte_order(expected, count, item_bytes), count, item_bytes);
    test_unwind(mark);
}

static const char *const comparators =
    "bool before(const choice *c, uint32_t a, uint32_t b) {\n"
    "    switch (c->which) {\n"
    "    case 0: return a % 10 <= b % 10;\n"
    "    case 1: return true;\n"
    "    case 2: return (a % 4 ? (float)a : NAN) < (b % 4 ? (float)b : NAN);\n"
    "    case 3: return (a * 0x9e3779b1u ^ b) * 0x85ebca6bu >> 31;\n"
    "    case 4: return wf_atomic_add_u32(c->counter, 1) * 0x9e3779b1u >> 31;\n"
    "    case 5: return (a + 1) % 3 == b % 3;\n"
    "    }\n"
    "    if (a % 2 == 0 || b % 2 == 0 || a >> 16 != (uint16_t)(a * 31) || b >> 16 != (uint16_t)(b * 31))\n"
    "        wf_atomic_add_u32(c->counter, 1);\n"
    "    return a < b;\n"
    "}";

static const wf_op *chosen_comparator(int64_t which, void *counter) {
    wf_scope *s = test_scope();
    const struct {
        int64_t which;
        void *counter;
    } state = {which, counter};
    const wf_type *choice = STRUCT("choice", {"which", WF_I64, 0}, {"counter", wf_pointer(s, WF_U32), 0});
    return wf_with_state(s, wf_comparator(s, WF_U32, "before", comparators), choice, &state);
}

const wf_op *broken_comparator(int which) {
    return chosen_comparator(which, device_buffer(sizeof(uint32_t)));
}

const wf_op *watchful_comparator(const array *strays) {
    return chosen_comparator(BROKEN_COMPARATORS, strays->data);
}

uint32_t *marked_words(int64_t count) {
    uint32_t *words = test_alloc(count * sizeof *words);
    for (int64_t i = 0; i < count; i++) {
        const uint32_t low = (random_bits() & 0xffff) | 1;
        words[i] = low * 31 << 16 | low;
    }
    return words;
}
