#include "folds.h"

static wf_u128 load_word(const char *address, size_t bytes) {
    wf_u128 word = 0;
    memcpy(&word, address, bytes);
    return word;
}

static void store_word(char *address, size_t bytes, wf_u128 word) {
    memcpy(address, &word, bytes);
}

static void add(const fold *f, char *left, const char *right) {
    if (!f->real)
        store_word(left, f->item_bytes, load_word(left, f->item_bytes) + load_word(right, f->item_bytes));
    else if (f->item_bytes == sizeof(float))
        *(float *)left += *(const float *)right;
    else
        *(double *)left += *(const double *)right;
}

fold sum_fold(const wf_type *type) {
    size_t bytes = wf_type_size(type);
    return (fold){type, PLUS, bytes, bytes, add, .real = type == WF_F32 || type == WF_F64};
}

static void compose(const fold *f, char *left, const char *right) {
    size_t bytes = f->word_bytes;
    wf_u128 scale = load_word(right, bytes) | 1;
    store_word(left, bytes, (load_word(left, bytes) | 1) * scale);
    for (size_t at = bytes; at < f->item_bytes; at += bytes)
        store_word(left + at, bytes, load_word(left + at, bytes) * scale + load_word(right + at, bytes));
}

fold affine_fold(const wf_type *word, int words) {
    size_t bytes = wf_type_size(word);
    const wf_type *type = STRUCT("affine", {"a", word, 0}, {"b", word, words - 1});
    const char *source = test_format("affine compose(affine f, affine g) {\n"
                                     "    uint%d_t scale = g.a | 1;\n"
                                     "    f.a = (f.a | 1) * scale;\n"
                                     "    for (int i = 0; i < %d; i++)\n"
                                     "        f.b[i] = f.b[i] * scale + g.b[i];\n"
                                     "    return f;\n"
                                     "}\n",
                                     bytes == 8 ? 64 : 32, words - 1);
    return (fold){type, wf_binary(test_scope(), type, "compose", source), bytes * words, bytes, .combine = compose};
}

static void compose_halves(const fold *f, char *left, const char *right) {
    size_t half = 4 * f->item_bytes;
    wf_u128 x = load_word(left, f->item_bytes), y = load_word(right, f->item_bytes), mask = ((wf_u128)1 << half) - 1;
    wf_u128 scale = (y & mask) | 1, a = ((x | 1) * scale) & mask, b = (x >> half) * scale + (y >> half);
    store_word(left, f->item_bytes, b << half | a);
}

fold packed_affine_fold(const wf_type *word) {
    size_t bytes = wf_type_size(word);
    const char *source =
        test_format("typedef uint%zu_t word;\n"
                    "word compose(word f, word g) {\n"
                    "    const int half = 4 * sizeof(word);\n"
                    "    const word mask = ((word)1 << half) - 1, scale = (g & mask) | 1;\n"
                    "    return ((f >> half) * scale + (g >> half)) << half | ((f | 1) * scale & mask);\n"
                    "}\n",
                    8 * bytes);
    return (fold){word, wf_binary(test_scope(), word, "compose", source), bytes, bytes, .combine = compose_halves};
}

void *fold_items(const fold *f, int64_t length) {
    void *items = random_bytes(length * f->item_bytes);
    for (int64_t i = 0; f->real && i < length; i++) {
        int whole = (int)random_below(201) - 100;
        if (f->item_bytes == sizeof(float))
            ((float *)items)[i] = (float)whole;
        else
            ((double *)items)[i] = whole;
    }
    return items;
}

array *fold_input(const fold *f, int64_t length) {
    return input(f->type, fold_items(f, length), length);
}

const char *fold_prefixes(const fold *f, const void *init, const void *items, int64_t count) {
    size_t bytes = f->item_bytes;
    char *prefixes = test_alloc((count + 1) * bytes);
    if (init)
        memcpy(prefixes, init, bytes);
    for (int64_t i = 0; i < count; i++) {
        char *next = prefixes + (i + 1) * bytes;
        const char *item = (const char *)items + i * bytes;
        if (i == 0 && !init) {
            memcpy(next, item, bytes);
        } else {
            memcpy(next, next - bytes, bytes);
            f->combine(f, next, item);
        }
    }
    return prefixes;
}

const wf_op *fingerprint(void) {
    return wf_binary(test_scope(), WF_F32, "tangle", SOURCE(float tangle(float a, float b) {
                         uint32_t x = (wf_f32_bits(a) + wf_f32_bits(b)) * 0x9e3779b1U;
                         return wf_f32_from_bits(0x3f800000 | (x ^ x >> 15) * 0x85ebca6bU >> 9);
                     }));
}

void check_reduce_and_scans(const fold *f, const wf_iter *in, const void *items, int64_t count, const void *init) {
    const wf_iter *start = init ? wf_constant(test_scope(), f->type, init) : NULL;
    int mark = test_mark();
    const char *prefixes = fold_prefixes(f, init, items, count);
    const array *total = output(f->type, 2);
    RUN(REDUCE(.in = in, .out = total->iter, .op = f->op, .init = start));
    CHECK_HOLDS(total, prefixes + count * f->item_bytes, 1);
    const array *scanned = output(f->type, wf_iter_length(in) + 1);
    RUN(INCLUSIVE_SCAN(.in = in, .out = scanned->iter, .op = f->op, .init = start));
    CHECK_HOLDS(scanned, prefixes + f->item_bytes, count);
    if (init) {
        RUN(EXCLUSIVE_SCAN(.in = in, .out = scanned->iter, .op = f->op, .init = start));
        CHECK_HOLDS(scanned, prefixes, count);
    }
    test_unwind(mark);
}

float *rounding_values(int64_t count) {
    float *values = test_alloc(count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = (i % 5 ? 1.0F : -3.7F) / (float)(1 + i % 97);
    return values;
}
