#include "random_types.h"

#include "numbers.h"

enum { MAX_BYTES = 160, MAX_NESTING = 2 };

static const char *const spellings[] = {"bool",    "int8_t",  "int16_t",  "int32_t",  "int64_t",
                                        "wf_i128", "uint8_t", "uint16_t", "uint32_t", "uint64_t",
                                        "wf_u128", "wf_f16",  "wf_bf16",  "float",    "double"};

static bool is_integer(const leaf *l) {
    return l->kind >= WF_KIND_I8 && l->kind <= WF_KIND_U128;
}

static wf_kind random_integer_kind(void) {
    return WF_KIND_I8 + random_below(WF_KIND_U128 - WF_KIND_I8 + 1);
}

/* ---- Types ---- */

static const model *number_model(wf_kind kind) {
    model *m = test_alloc(sizeof *m);
    const wf_type *type = wf_primitive(kind);
    *m = (model){type, spellings[kind], wf_type_size(type), {{kind, 0, wf_type_size(type), ""}}, .leaf_count = 1};
    return m;
}

const model *integer_model(wf_kind kind) {
    CHECK(is_integer(&(leaf){.kind = kind}));
    return number_model(kind);
}

static bool add_leaves(model *m, int field, const model *part) {
    const wf_field *f = &m->fields[field];
    for (int64_t k = 0; k == 0 || k < f->length; k++) {
        const char *path = f->length ? test_format(".%s[%ld]", f->name, k) : test_format(".%s", f->name);
        for (const leaf *l = part->leaves; l < part->leaves + part->leaf_count; l++) {
            if (m->leaf_count == MAX_KEY_PARTS)
                return false;
            const size_t offset = wf_type_field_offset(m->type, field) + k * part->bytes + l->offset;
            m->leaves[m->leaf_count++] = (leaf){l->kind, offset, l->bytes, test_format("%s%s", path, l->path)};
        }
    }
    return true;
}

/* NULL if it came out too large. */
static const model *draw_struct(int nesting) {
    static const char *const names[MAX_FIELDS] = {"a", "b", "c", "d"};
    const model *parts[MAX_FIELDS];
    model *m = test_alloc(sizeof *m);
    const int field_count = m->field_count = 1 + (int)random_below(MAX_FIELDS);
    for (int i = 0; i < field_count; i++) {
        parts[i] = nesting && !random_below(3) ? draw_struct(nesting - 1)
                                               : number_model((wf_kind)random_below(COUNT_OF(spellings)));
        if (!parts[i])
            return NULL;
        m->fields[i] = (wf_field){names[i], parts[i]->type, random_below(3) ? 0 : 1 + random_below(5)};
    }
    m->name = test_format("record_%ld", random_below(1000000));
    m->type = wf_struct(test_scope(), m->name, m->fields, m->field_count);
    if (!random_below(6))
        m->type = wf_aligned(test_scope(), m->type, wf_type_alignment(m->type) << random_below(3));
    m->bytes = wf_type_size(m->type);
    if (m->bytes == 0 || m->bytes > MAX_BYTES)
        return NULL;
    for (int i = 0; i < field_count; i++)
        if (!add_leaves(m, i, parts[i]))
            return NULL;
    return m;
}

/* NULL if there is none. */
static const leaf *some_integer(const model *m) {
    const int64_t start = random_below(m->leaf_count);
    for (int i = 0; i < m->leaf_count; i++)
        if (is_integer(&m->leaves[(start + i) % m->leaf_count]))
            return &m->leaves[(start + i) % m->leaf_count];
    return NULL;
}

const model *random_model(void) {
    const model *m = random_below(4) ? NULL : number_model(random_integer_kind());
    while (!m || !some_integer(m))
        m = draw_struct(MAX_NESTING);
    return m;
}

/* ---- Items ---- */

static order order_of_leaves(const model *m, const leaf *leaves, int count) {
    order o = {.type = m->type, .item_bytes = m->bytes, .part_count = count};
    for (int i = 0; i < count; i++)
        o.parts[i] = (key_part){leaves[i].kind, leaves[i].offset};
    return o;
}

char *items_of(const model *m, int64_t count) {
    const order o = order_of_leaves(m, m->leaves, m->leaf_count);
    return drawn_items(&o, next_distribution(), count);
}

char *runs_of(const model *m, int64_t count) {
    char *items = items_of(m, count);
    const int64_t mean = 1 + (random_below(4096) >> random_below(13));
    for (int64_t i = 1; i < count; i++)
        if (random_below(mean))
            memcpy(items + i * m->bytes, items + (i - 1) * m->bytes, m->bytes);
    return items;
}

char *without_padding(const model *m, const void *items, int64_t count) {
    char *copy = test_alloc(count * m->bytes);
    for (size_t at = 0; at < count * m->bytes; at += m->bytes)
        for (const leaf *l = m->leaves; l < m->leaves + m->leaf_count; l++)
            memcpy(copy + at + l->offset, (const char *)items + at + l->offset, l->bytes);
    return copy;
}

wf_u128 leaf_value(const leaf *l, const char *item) {
    wf_u128 value = is_signed_kind(l->kind) && item[l->offset + l->bytes - 1] & 0x80 ? ~(wf_u128)0 : 0;
    memcpy(&value, item + l->offset, l->bytes);
    return value;
}

void set_leaf(const leaf *l, char *item, wf_u128 value) {
    memcpy(item + l->offset, &value, l->bytes);
}

/* ---- Text ---- */

static const char *text_of(const model *m, const char *function) {
    return test_format("typedef %s item;\n%s", m->name, function);
}

/* Sets the leaf of `a` to `value`, in which x and y are that leaf of `a` and of `second`, unsigned so that they wrap.
 */
static const char *assignment(const leaf *l, const char *second, const char *value) {
    const char *word = l->bytes <= 4 ? "uint32_t" : l->bytes == 8 ? "uint64_t" : "wf_u128";
    const char *own = spellings[is_signed_kind(l->kind) ? l->kind + WF_KIND_U8 - WF_KIND_I8 : l->kind];
    return test_format("    { typedef %s word; const word x = (%s)a%s, y = (%s)%s; a%s = (%s)(%s); }\n", word, own,
                       l->path, own, second, l->path, spellings[l->kind], value);
}

/* ---- Maps ---- */

const wf_op *shifter(const model *m, uint32_t step) {
    const char *body = "";
    for (const leaf *l = m->leaves; l < m->leaves + m->leaf_count; l++)
        if (is_integer(l))
            body = test_format("%s%s", body, assignment(l, "*step", "x + y"));
    const char *text = text_of(m, test_format("item shift(const uint32_t *step, item a) {\n%s    return a;\n}", body));
    return wf_with_state(test_scope(), wf_unary(test_scope(), m->type, "shift", m->type, text), WF_U32, &step);
}

void shift_item(const model *m, char *item, int64_t step) {
    for (const leaf *l = m->leaves; l < m->leaves + m->leaf_count; l++)
        if (is_integer(l))
            set_leaf(l, item, leaf_value(l, item) + step);
}

static const wf_op *binary_operator(const model *m, const char *body) {
    return wf_binary(test_scope(), m->type, "join",
                     text_of(m, test_format("item join(item a, item b) {\n%s    return a;\n}", body)));
}

const wf_op *subtracter(const model *m) {
    if (!m->field_count)
        return wf_builtin(WF_MINUS);
    const char *body = "";
    for (const leaf *l = m->leaves; l < m->leaves + m->leaf_count; l++)
        if (is_integer(l))
            body = test_format("%s%s", body, assignment(l, test_format("b%s", l->path), "x - y"));
    return binary_operator(m, body);
}

void add_item(const model *m, char *item, const char *other, int sign) {
    for (const leaf *l = m->leaves; l < m->leaves + m->leaf_count; l++)
        if (is_integer(l))
            set_leaf(l, item, leaf_value(l, item) + sign * leaf_value(l, other));
}

/* ---- Folds ---- */

/* Those before COMPOSE commute, and those before it but MULTIPLY_ODD are built in. The last two take any leaf. */
typedef enum rule { ADD, XOR, LEAST, GREATEST, MULTIPLY_ODD, COMPOSE, FIRST, LAST, RULES } rule;

typedef struct recipe {
    const model *m;
    rule rules[MAX_KEY_PARTS];
} recipe;

static bool is_less(const leaf *l, wf_u128 x, wf_u128 y) {
    return is_signed_kind(l->kind) ? (wf_i128)x < (wf_i128)y : x < y;
}

/* The halves of a number are the factor and the term of a map, as in packed_affine_fold. */
static wf_u128 composed(const leaf *l, wf_u128 x, wf_u128 y) {
    const size_t half = 4 * l->bytes;
    const wf_u128 mask = ((wf_u128)1 << half) - 1, scale = (y & mask) | 1;
    return ((x >> half) * scale + (y >> half)) << half | ((x | 1) * scale & mask);
}

static wf_u128 folded(const leaf *l, rule how, wf_u128 x, wf_u128 y) {
    switch (how) {
    case ADD:
        return x + y;
    case XOR:
        return x ^ y;
    case LEAST:
        return is_less(l, y, x) ? y : x;
    case GREATEST:
        return is_less(l, x, y) ? y : x;
    case MULTIPLY_ODD:
        return (x | 1) * (y | 1);
    case COMPOSE:
        return composed(l, x, y);
    default:
        return how == FIRST ? x : y;
    }
}

static void follow_recipe(const fold *f, char *left, const char *right) {
    const recipe *r = f->recipe;
    for (int i = 0; i < r->m->leaf_count; i++) {
        const leaf *l = &r->m->leaves[i];
        set_leaf(l, left, folded(l, r->rules[i], leaf_value(l, left), leaf_value(l, right)));
    }
}

static const char *statement(const leaf *l, rule how) {
    const char *path = l->path, *second = test_format("b%s", path);
    const size_t half = 4 * l->bytes;
    const char *mask = test_format("(((word)1 << %zu) - 1)", half);
    switch (how) {
    case ADD:
    case XOR:
        return assignment(l, second, how == ADD ? "x + y" : "x ^ y");
    case LEAST:
    case GREATEST:
        return test_format("    if (b%s %c a%s) a%s = b%s;\n", path, how == LEAST ? '<' : '>', path, path, path);
    case MULTIPLY_ODD:
        return assignment(l, second, "(x | 1) * (y | 1)");
    case COMPOSE:
        return assignment(l, second,
                          test_format("((x >> %zu) * ((y & %s) | 1) + (y >> %zu)) << %zu | ((x | 1) * (y | 1) & %s)",
                                      half, mask, half, half, mask));
    default:
        return how == FIRST ? "" : test_format("    a%s = b%s;\n", path, path);
    }
}

fold random_fold(const model *m) {
    static const wf_builtin_kind builtins[] = {WF_PLUS, WF_BIT_XOR, WF_MINIMUM, WF_MAXIMUM};
    recipe *r = test_alloc(sizeof *r);
    const bool may_commute = !random_below(3);
    bool commutes = true;
    const char *body = "";
    r->m = m;
    for (int i = 0; i < m->leaf_count; i++) {
        const rule how = !is_integer(&m->leaves[i]) ? FIRST + random_below(2)
                         : may_commute              ? random_below(COMPOSE)
                         : random_below(2)          ? COMPOSE
                                                    : random_below(RULES);
        r->rules[i] = how;
        commutes &= how < COMPOSE;
        body = test_format("%s%s", body, statement(&m->leaves[i], how));
    }
    const wf_op *op = binary_operator(m, body);
    if (!m->field_count && r->rules[0] < COUNT_OF(builtins))
        op = wf_builtin(builtins[r->rules[0]]);
    else if (commutes)
        op = wf_commutative(test_scope(), op);
    return (fold){m->type, op, m->bytes, .combine = follow_recipe, .recipe = r};
}

/* ---- Orders ---- */

static order keyed_order(const model *m) {
    const leaf *l = &m->leaves[random_below(m->leaf_count)];
    order o = order_of_leaves(m, l, 1);
    o.key = wf_unary(test_scope(), wf_primitive(l->kind), "key", m->type,
                     text_of(m, test_format("%s key(item a) { return a%s; }", spellings[l->kind], l->path)));
    return o;
}

static order compared_order(const model *m) {
    const leaf leaves[] = {*some_integer(m), *some_integer(m)};
    const char *first = leaves[0].path, *second = leaves[1].path;
    order o = order_of_leaves(m, leaves, COUNT_OF(leaves));
    const char *text = test_format("bool less(item a, item b) { return a%s != b%s ? a%s < b%s : a%s < b%s; }", first,
                                   first, first, first, second, second);
    o.less = wf_comparator(test_scope(), m->type, "less", text_of(m, text));
    return o;
}

static order in_either_direction(order o) {
    return random_below(2) ? descending(o) : o;
}

order random_order(const model *m) {
    const int64_t choice = random_below(3);
    return in_either_direction(choice == 0   ? order_of_leaves(m, m->leaves, m->leaf_count)
                               : choice == 1 ? keyed_order(m)
                                             : compared_order(m));
}

order random_radix_order(const model *m) {
    const bool whole = m->bytes <= WF_MAX_RADIX_KEY_BYTES && random_below(2);
    return in_either_direction(whole ? order_of_leaves(m, m->leaves, m->leaf_count) : keyed_order(m));
}

/* ---- Conditions ---- */

condition random_condition(const model *m) {
    condition c = {.tested = some_integer(m)};
    c.threshold = random_below(257) >> random_below(3) * 2;
    const char *text = test_format("bool test(const uint32_t *threshold, item a) { return (uint8_t)a%s < *threshold; }",
                                   c.tested->path);
    c.op = wf_with_state(test_scope(), wf_unary(test_scope(), WF_BOOL, "test", m->type, text_of(m, text)), WF_U32,
                         &c.threshold);
    return c;
}

bool passes(condition c, const char *item) {
    return (uint8_t)leaf_value(c.tested, item) < c.threshold;
}

equality random_equality(const model *m) {
    if (random_below(2))
        return (equality){NULL, m->leaves, m->leaf_count};
    const leaf *l = some_integer(m);
    const char *text = test_format("bool same(item a, item b) { return a%s == b%s; }", l->path, l->path);
    return (equality){wf_comparator(test_scope(), m->type, "same", text_of(m, text)), l, 1};
}

static bool leaves_are_equal(const leaf *l, const char *a, const char *b) {
    if (!is_floating_kind(l->kind))
        return leaf_value(l, a) == leaf_value(l, b);
    const wf_type *type = wf_primitive(l->kind);
    return number_at(&(array){.type = type, .item_bytes = l->bytes, .host = (char *)a + l->offset}, 0).re ==
           number_at(&(array){.type = type, .item_bytes = l->bytes, .host = (char *)b + l->offset}, 0).re;
}

bool are_equal(equality e, const char *a, const char *b) {
    for (int i = 0; i < e.leaf_count; i++)
        if (!leaves_are_equal(&e.leaves[i], a, b))
            return false;
    return true;
}
