/* Reduce and scan by key. */
#include "folds.h"
#include "marked_items.h"

/* Bits. */
enum { REDUCES = 1, SCANS = 2, SCANS_EXCLUSIVELY = 4, WITH_INIT = 8, OVER_INPUT = 16 };

typedef struct keyed_fold {
    keying keys;
    fold f;
    int forms;
} keyed_fold;

typedef struct keyed_results {
    char *totals, *inclusive, *exclusive;
    int64_t runs;
} keyed_results;

/* Without `init`, the exclusive results start from zeros. */
static keyed_results fold_runs(const fold *f, const void *init, const char *items, const bool *heads, int64_t count) {
    const size_t bytes = f->item_bytes;
    keyed_results r = {test_alloc(count * bytes), test_alloc(count * bytes), test_alloc(count * bytes), 0};
    for (int64_t i = 0; i < count; i++) {
        char *sum = r.inclusive + i * bytes;
        const void *before = heads[i] ? init : sum - bytes;
        if (heads[i] && !init) {
            memcpy(sum, items + i * bytes, bytes);
        } else {
            memcpy(sum, before, bytes);
            memcpy(r.exclusive + i * bytes, before, bytes);
            f->combine(f, sum, items + i * bytes);
        }
        r.runs += heads[i];
        memcpy(r.totals + (r.runs - 1) * bytes, sum, bytes);
    }
    return r;
}

static void check_scan(const keyed_fold *k, trial t, wf_scan_by_key_args args, const void *items, const void *sums) {
    int mark = test_mark();
    const arranged in = (k->forms & OVER_INPUT ? arranged_in_place : arranged_input)(t, k->f.type, items);
    const arranged out = k->forms & OVER_INPUT ? in : arranged_output(t, k->f.type);
    args.in = as_counted(t, in);
    args.out = out.iter;
    RUN_ONCE(&args);
    CHECK_RECEIVED(out, sums, t.count);
    test_unwind(mark);
}

static void check_keyed_fold(const void *subject, trial t) {
    const keyed_fold *k = subject;
    const fold *f = &k->f;
    const bool *heads = run_heads(t);
    const void *keys = keys_for(k->keys, heads, t.count), *items = fold_input(f, t.count)->host;
    const array *init = k->forms & WITH_INIT ? fold_input(f, 1) : NULL;
    const keyed_results expected = fold_runs(f, init ? init->host : NULL, items, heads, t.count);
    wf_scan_by_key_args scan = {WF_INCLUSIVE_SCAN_BY_KEY, .op = f->op, .init = init ? init->iter : NULL,
                                .keys = arranged_input(t, k->keys.type, keys).iter, .equal = k->keys.equal};
    if (k->forms & SCANS)
        check_scan(k, t, scan, items, expected.inclusive);
    scan.algorithm = WF_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY;
    if (k->forms & SCANS_EXCLUSIVELY)
        check_scan(k, t, scan, items, expected.exclusive);
    if (!(k->forms & REDUCES))
        return;
    const arranged out = arranged_room(t, f->type, expected.runs);
    const arranged out_keys = arranged_room(t, k->keys.type, expected.runs);
    const array *count = output(WF_I64, 2);
    RUN_ONCE(REDUCE_BY_KEY(.in = as_counted(t, arranged_input(t, f->type, items)), .out = out.iter, .op = f->op,
                           .init = scan.init, .keys = scan.keys, .equal = scan.equal, .out_keys = out_keys.iter,
                           .out_count = count->iter, .truncate = truncates(t)));
    CHECK_HOLDS(count, &expected.runs, 1);
    CHECK_RECEIVED(out_keys, marked_items(keys, wf_type_size(k->keys.type), heads, t.count), expected.runs);
    CHECK_RECEIVED(out, expected.totals, expected.runs);
}

#define KEYED(key, f, forms) (&(keyed_fold){{.type = (key)}, f, forms})
#define SUMS(forms) KEYED(WF_U32, sum_fold(WF_U32), forms)
#define IN_ORDER(forms) (&(keyed_fold){counting_keys(), affine_fold(WF_U32, 2), forms})
enum { ALL_FORMS = REDUCES | SCANS | SCANS_EXCLUSIVELY };

static void check_patterns(const keyed_fold *k, int64_t most) {
    try_every_pattern(check_keyed_fold, k, most);
}

CASE(reduce_at_every_count, try_every_count(check_keyed_fold, SUMS(REDUCES)))
CASE(scan_at_every_count, try_every_count(check_keyed_fold, SUMS(SCANS)))
CASE(exclusive_scan_at_every_count, try_every_count(check_keyed_fold, IN_ORDER(SCANS_EXCLUSIVELY | WITH_INIT)))
CASE(reduce_in_order_from_init, check_patterns(IN_ORDER(REDUCES | WITH_INIT), MANY))
CARD_CASE(scan_in_order_from_init, check_patterns(IN_ORDER(SCANS | WITH_INIT), MANY))
CASE(scan_in_place, check_patterns(SUMS(SCANS | OVER_INPUT), MANY))
CASE(exclusive_scan_in_place, check_patterns(IN_ORDER(SCANS_EXCLUSIVELY | WITH_INIT | OVER_INPUT), MANY))
EXTRA_CASE(exclusive_scan_from_the_identity, check_patterns(KEYED(WF_U8, sum_fold(WF_F64), SCANS_EXCLUSIVELY), MANY))
CARD_CASE(in_order_without_init, try_every_count(check_keyed_fold, IN_ORDER(REDUCES | SCANS)))
CARD_CASE(bytes_by_long_keys, check_patterns(KEYED(WF_U64, sum_fold(WF_U8), ALL_FORMS), MANY))
CARD_CASE(doubles, check_patterns(KEYED(WF_U64, sum_fold(WF_F64), ALL_FORMS | WITH_INIT), MANY))
CARD_CASE(struct_keys, check_patterns(KEYED(record_of(WF_U32, 3), affine_fold(WF_U32, 5), REDUCES), MANY / 9))
CARD_CASE(items_of_100_bytes, check_patterns(KEYED(WF_U16, affine_fold(WF_U32, 25), ALL_FORMS | WITH_INIT), 50021))
EXTRA_CASE(the_widest_accumulator, check_patterns(KEYED(WF_U32, affine_fold(WF_U64, 128), SCANS | WITH_INIT), 1201))
EXTRA_CASE(keys_of_64_kib, check_patterns(KEYED(record_of(WF_U64, 8192), sum_fold(WF_U32), REDUCES | WITH_INIT), 41))
CARD_CASE(reduce_to_the_widest_accumulator, check_patterns(KEYED(WF_U32, affine_fold(WF_U64, 128), REDUCES), 9001))
CARD_CASE(millions, try_millions(check_keyed_fold, SUMS(ALL_FORMS)))
CARD_CASE(millions_in_order, try_millions(check_keyed_fold, IN_ORDER(ALL_FORMS | WITH_INIT)))
/* The CPU writes so much past its caches. */
EXTRA_CASE(a_large_output,
           try_once(check_keyed_fold, KEYED(WF_U8, sum_fold(WF_F64), SCANS_EXCLUSIVELY), FEW_MARKED, 4200001, DENSE))

TEST(zip_keys_and_a_wider_accumulator) {
    skip_on_standin();
    const wf_iter *rows = input(WF_I16, VALUES(int16_t, 1, 1, 1, 2, 2, 2))->iter;
    const wf_iter *columns = input(WF_F32, VALUES(float, 5, 5, 6, 6, NAN, NAN))->iter;
    const wf_iter *in = input(WF_U8, VALUES(uint8_t, 200, 100, 1, 2, 3, 4))->iter;
    const array *sums = output(WF_I64, 6), *out_rows = output(WF_I32, 6), *count = output(WF_U32, 1);
    RUN(REDUCE_BY_KEY(.in = in, .out = sums->iter, .op = PLUS, .accumulator = WF_I32, .keys = ZIP(rows, columns),
                      .out_keys = ZIP(out_rows->iter, wf_discard(test_scope())), .out_count = count->iter));
    CHECK_HOLDS(sums, VALUES(int64_t, 300, 1, 2, 3, 4));
    CHECK_HOLDS(out_rows, VALUES(int32_t, 1, 1, 2, 2, 2));
    CHECK_HOLDS(count, VALUES(uint32_t, 5));
    RUN(INCLUSIVE_SCAN_BY_KEY(.in = in, .out = sums->iter, .op = PLUS, .keys = ZIP(rows, columns)));
    CHECK_HOLDS(sums, VALUES(int64_t, 200, 300, 1, 2, 3, 4));
}

/* A span is a first position and one past the last, plus 1 so that zeros are none. Only neighbours may be joined. */
static void check_only_neighbours_meet(const void *subject, trial t) {
    (void)subject;
    wf_scope *s = test_scope();
    const wf_type *span = STRUCT("span", {"begin", WF_I32, 0}, {"end", WF_I32, 0});
    const char *source = SOURCE(span join(int64_t *const *strays, span a, span b) {
        if (a.end != b.begin || a.begin < 1 || a.begin >= a.end || b.begin >= b.end)
            wf_atomic_add_i64(*strays, 1);
        a.end = b.end;
        return a;
    });
    const array *strays = updated(WF_I64, NULL, 1);
    const wf_op *join = with_pointer(wf_binary(s, span, "join", source), strays);
    int32_t(*spans)[2] = test_alloc(t.count * sizeof *spans);
    for (int32_t i = 0; i < t.count; i++)
        spans[i][0] = i + 1, spans[i][1] = i + 2;
    const wf_iter *in = as_counted(t, arranged_input(t, span, spans));
    const wf_iter *keys = arranged_input(t, WF_U32, keys_for((keying){.type = WF_U32}, t.marks, t.count)).iter;
    const wf_iter *out = arranged_output(t, span).iter;
    RUN_ONCE(REDUCE_BY_KEY(.in = in, .out = out, .op = join, .keys = keys, .out_count = wf_discard(s)));
    CHECK_HOLDS(strays, VALUES(int64_t, 0));
    RUN_ONCE(INCLUSIVE_SCAN_BY_KEY(.in = in, .out = out, .op = join, .keys = keys));
    CHECK_HOLDS(strays, VALUES(int64_t, 0));
}

CASE(the_operator_never_sees_padding,
     try_every_pattern(check_only_neighbours_meet, NULL, by_device(5003, 70001, 300007)))

TEST(each_result_is_written_once) {
    skip_on_standin();
    wf_scope *s = test_scope();
    const int64_t runs = 30011, length = 7 * runs;
    const wf_op *seventh = FUNCTION(WF_I64, "seventh", "int64_t seventh(int64_t i) { return i / 7; }", WF_I64);
    const wf_iter *keys = wf_map(s, indices(length), seventh), *in = indices(length);
    const array *sums = updated(WF_I64, NULL, runs + 1), *names = updated(WF_I64, NULL, runs + 1);
    const array *count = updated(WF_I64, NULL, 1), *running = updated(WF_I64, NULL, length + 1);
    RUN(REDUCE_BY_KEY(.in = in, .out = ledger(sums), .op = PLUS, .keys = keys, .out_keys = ledger(names),
                      .out_count = ledger(count)));
    CHECK_HOLDS(count, VALUES(int64_t, 1000 + runs));
    for (int64_t r = 0; r <= runs; r++) {
        CHECK_INT(ITEMS(int64_t, sums)[r], r < runs ? 1000 + 49 * r + 21 : 0);
        CHECK_INT(ITEMS(int64_t, names)[r], r < runs ? 1000 + r : 0);
    }
    RUN(INCLUSIVE_SCAN_BY_KEY(.in = in, .out = ledger(running), .op = wf_builtin(WF_MINIMUM), .keys = keys));
    for (int64_t i = 0; i <= length; i++)
        CHECK_INT(ITEMS(int64_t, running)[i], i < length ? 1000 + i - i % 7 : 0);
}

TEST(refusals) {
    const fold f = affine_fold(WF_U32, 2);
    const wf_iter *keys = updated(WF_U32, NULL, 300)->iter, *in = updated(WF_U32, NULL, 300)->iter;
    const wf_iter *count = output(WF_I64, 1)->iter, *maps = updated(f.type, NULL, 300)->iter;
    const array *out = output(WF_U32, 300);
    wf_reduce_by_key_args reduce = {WF_REDUCE_BY_KEY, .in = in, .out = out->iter, .op = PLUS, .out_count = count};
    CHECK_REFUSED(&reduce, "'keys'");
    reduce.keys = indices(299);
    CHECK_CALL_REFUSED(&reduce, "'keys'");
    reduce.keys = reduce.out_keys = keys;
    CHECK_CALL_REFUSED(&reduce, "overlaps");
    reduce.out_keys = maps;
    CHECK_REFUSED(&reduce, "'out_keys'");
    CHECK_CALL_REFUSED(REDUCE_BY_KEY(.in = in, .out = in, .op = PLUS, .keys = keys, .out_count = count), "overlaps");
    CHECK_CALL_REFUSED(INCLUSIVE_SCAN_BY_KEY(.in = in, .out = keys, .op = PLUS, .keys = keys), "overlaps");
    CHECK_CALL_REFUSED(INCLUSIVE_SCAN_BY_KEY(.in = in, .out = in, .op = PLUS, .keys = in), "overlaps");
    CHECK_CALL_REFUSED(INCLUSIVE_SCAN_BY_KEY(.in = in, .out = slice(out, 0, 299), .op = PLUS, .keys = keys), "'out'");
    CHECK_REFUSED(INCLUSIVE_SCAN_BY_KEY(.in = in, .out = in, .op = PLUS, .keys = keys, .equal = PLUS), "'equal'");
    CHECK_REFUSED(EXCLUSIVE_SCAN_BY_KEY(.in = maps, .out = maps, .op = f.op, .keys = keys), "'init'");
}

static void check_scratch_of(fold f) {
    wf_scope *s = test_scope();
    wf_reduce_by_key_args args = {WF_REDUCE_BY_KEY,
                                  .in = wf_constant(s, f.type, test_alloc(f.item_bytes)),
                                  .out = wf_discard(s),
                                  .op = f.op,
                                  .keys = CONSTANT(WF_U8, uint8_t, 1),
                                  .out_count = wf_discard(s)};
    check_selecting_scratch(&args, &args.in, f.item_bytes + 1);
}

CASE(scratch_for_bytes, check_scratch_of(sum_fold(WF_U8)))
CASE(scratch_for_the_widest_accumulator, check_scratch_of(affine_fold(WF_U64, 128)))
