#include "marked_items.h"

static bool is_marked(pattern shape, int64_t i, int64_t count) {
    switch (shape) {
    case HALF_MARKED:
        return random_below(2);
    case ALL_MARKED:
        return true;
    case FEW_MARKED:
        return !random_below(100);
    case MOST_MARKED:
        return random_below(100);
    case EVERY_16TH:
        return i % 16 == 0;
    case AT_TILE_EDGES:
        return (i + 1) % 1024 < 3 && !random_below(3);
    case FAR_APART:
        return random_below(count) < 3;
    default:
        return false;
    }
}

const bool *marks_in(pattern shape, int64_t count) {
    bool *marks = test_alloc(count), burst = false;
    for (int64_t i = 0, burst_end = 0; i < count; i++) {
        if (shape == IN_BURSTS && i == burst_end) {
            burst = !burst;
            burst_end += 1 + random_below(1 + (count >> (2 + random_below(16))));
        }
        marks[i] = burst || is_marked(shape, i, count);
    }
    return marks;
}

void try_once(trial_check *check, const void *subject, pattern shape, int64_t count, arrangement how) {
    test_note("%ld items in pattern %d and arrangement %d", count, shape, how);
    int mark = test_mark();
    check(subject, (trial){marks_in(shape, count), count, how});
    test_unwind(mark);
}

void try_every_count(trial_check *check, const void *subject) {
    static const int64_t edges[] = {1,    16,   32,   64,   256,   512,   1024,  2048,  3072,   4096,
                                    5120, 6144, 8192, 9216, 12288, 16384, 32768, 66560, 131072, 393216};
    int turn = 0;
    for (int i = 0; i < COUNT_OF(edges) && edges[i] <= by_device(32768, 131072, INT64_MAX); i++)
        for (int64_t count = edges[i] - 1; count <= edges[i] + 1; count++)
            for (int round = 0; round < by_device(1, 2, PATTERNS); round++, turn++)
                try_once(check, subject, turn % PATTERNS, count, turn % ARRANGEMENTS);
    for (int how = 0; how < ARRANGEMENTS; how++)
        try_once(check, subject, NONE_MARKED, 0, how);
    try_once(check, subject, FAR_APART, by_device(140001, 1000003, 3000017), DENSE);
}

void try_every_pattern(trial_check *check, const void *subject, int64_t most) {
    for (int shape = 0; shape < PATTERNS; shape++) {
        try_once(check, subject, shape, random_below(1 + most / 16), (shape + 2) % ARRANGEMENTS);
        try_once(check, subject, shape, most, shape % ARRANGEMENTS);
    }
}

void try_millions(trial_check *check, const void *subject) {
    for (int shape = 0; shape < PATTERNS; shape++)
        try_once(check, subject, shape, (5 << 22) >> shape % 3 | 77, shape < 5 ? DENSE : shape % ARRANGEMENTS);
}

static int64_t capacity_of(trial t) {
    return t.how == COUNTED ? t.count + t.count / 2 + 5 : t.count;
}

/* `make` is input or updated. */
static arranged arrange(array *make(const wf_type *, const void *, int64_t), trial t, const wf_type *type,
                        const void *items, int64_t length) {
    arranged a = {.first = t.how == SHIFTED, .step = t.how == STRIDED ? 2 : 1, .length = length};
    const int64_t bytes = (int64_t)wf_type_size(type), cells = a.first + (length + 1) * a.step;
    char *image = memset(test_alloc(cells * bytes), POISON, cells * bytes);
    for (int64_t i = 0; items && i < t.count; i++)
        memcpy(image + (a.first + i * a.step) * bytes, (const char *)items + i * bytes, bytes);
    a.cells = make(type, image, cells);
    a.iter = wf_strided(test_scope(), a.cells->data + a.first * bytes, type, length, a.step * bytes);
    return a;
}

arranged arranged_input(trial t, const wf_type *type, const void *items) {
    return arrange(input, t, type, items, capacity_of(t));
}

arranged arranged_in_place(trial t, const wf_type *type, const void *items) {
    return arrange(updated, t, type, items, capacity_of(t));
}

const wf_iter *as_counted(trial t, arranged in) {
    return t.how == COUNTED ? first_of(in.iter, t.count) : in.iter;
}

bool truncates(trial t) {
    return t.how == TOO_SHORT && t.count % 2;
}

arranged arranged_room(trial t, const wf_type *type, int64_t needed) {
    const int64_t too_short[] = {0, needed - (needed > 0), random_below(needed + 1)}, enough[] = {needed, t.count + 3};
    const int64_t room = t.how == TOO_SHORT ? too_short[random_below(3)] : enough[random_below(2)];
    if (room < needed && !truncates(t))
        expect_faults();
    return arrange(updated, t, type, NULL, room);
}

arranged arranged_output(trial t, const wf_type *type) {
    return arranged_in_place(t, type, NULL);
}

void check_received(test_place place, const char *what, arranged out, const void *items, int64_t count, bool only) {
    int mark = test_mark();
    const size_t bytes = out.cells->item_bytes, all_bytes = out.cells->length * bytes;
    char *expected = test_alloc(all_bytes);
    if (only)
        memset(expected, POISON, all_bytes);
    else
        memcpy(expected, out.cells->host, all_bytes);
    for (int64_t i = 0; i < count && i < out.length; i++)
        memcpy(expected + (out.first + i * out.step) * bytes, (const char *)items + i * bytes, bytes);
    test_check_items(place, what, out.cells->host, expected, out.cells->length, bytes);
    test_unwind(mark);
}

const wf_type *record_of(const wf_type *word, int words) {
    return STRUCT("record", {"tag", word, 0}, {"rest", word, words - 1});
}

int64_t count_marks(const bool *marks, int64_t count) {
    int64_t marked = 0;
    for (int64_t i = 0; i < count; i++)
        marked += marks[i];
    return marked;
}

void *marked_items(const void *items, size_t item_bytes, const bool *marks, int64_t count) {
    char *kept = test_alloc(count_marks(marks, count) * item_bytes);
    for (int64_t i = 0, next = 0; i < count; i++)
        if (marks[i])
            memcpy(kept + next++ * item_bytes, (const char *)items + i * item_bytes, item_bytes);
    return kept;
}

keying counting_keys(void) {
    const char *source = "bool follows(uint32_t previous, uint32_t key) { return key == previous + 1; }";
    return (keying){WF_U32, FUNCTION(WF_BOOL, "follows", source, WF_U32, WF_U32)};
}

const bool *run_heads(trial t) {
    bool *heads = test_alloc(t.count);
    for (int64_t i = 0; i < t.count; i++)
        heads[i] = i == 0 || t.marks[i];
    return heads;
}

void *keys_for(keying k, const bool *heads, int64_t count) {
    const int64_t bytes = (int64_t)wf_type_size(k.type);
    unsigned char *keys = random_bytes(count * bytes);
    uint32_t *words = (uint32_t *)keys;
    for (int64_t i = 1; i < count; i++) {
        if (k.equal) {
            words[i] = heads[i] ? words[i - 1] - (uint32_t)random_below(3) : words[i - 1] + 1;
            continue;
        }
        memcpy(keys + i * bytes, keys + (i - 1) * bytes, bytes);
        if (heads[i])
            keys[i * bytes + random_below(bytes)] ^= 1 + random_below(255);
    }
    return keys;
}

void check_selecting_scratch(const void *args, const wf_iter **in, size_t item_bytes) {
    if (!test_device_is("cuda"))
        test_skip("the CPU takes no scratch, and the stand-in's tiles are small");
    const wf_iter *endless = *in;
    *in = wf_take(test_scope(), endless, 1);
    const wf_plan *plan = plan_for(args);
    size_t for_fewer = 0;
    for (int64_t count = 1; count * item_bytes < 1UL << 38; count += 1 + count / 16) {
        test_note("%ld items of %zu bytes", count, item_bytes);
        *in = wf_take(test_scope(), endless, count);
        const size_t bytes = scratch_bytes(plan, args);
        CHECK(bytes < count * item_bytes / 50 + 4000000);
        CHECK(bytes >= for_fewer);
        for_fewer = bytes;
    }
}
