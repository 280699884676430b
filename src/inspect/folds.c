/* Tries whether an operator is associative, and commutative if it says so. Operands are neighbours, in their order,
 * since some operators make sense only for those. */
#include "inspect/probe.h"

#include <math.h>
#include <string.h>

enum { A, B, C, AB, BC, AB_C, A_BC, BA, TERMS, OPERANDS = AB };

typedef struct trial {
    const wf_op *op;
    const wf_type *type;
    const wfi_leaf *leaves;
    int leaf_count;
    double tolerance;
    int term_count;           /* BA is left out unless the operator says that it commutes */
    const char *terms[TERMS]; /* of one sample */
} trial;

static double half_value(wf_kind kind, uint16_t bits) {
    const int fraction_bits = kind == WF_KIND_F16 ? 10 : 7, top = 0x7fff >> fraction_bits;
    const int exponent = (bits & 0x7fff) >> fraction_bits, fraction = bits & ((1 << fraction_bits) - 1);
    if (exponent == top)
        return fraction ? NAN : INFINITY; /* its sign does not matter here */
    const int bias = top / 2, implicit_one = 1 << fraction_bits;
    const double size = exponent ? ldexp(implicit_one + fraction, exponent - bias - fraction_bits)
                                 : ldexp(fraction, 1 - bias - fraction_bits);
    return bits >> 15 ? -size : size;
}

static long double value_of(const wfi_leaf *leaf, const char *term) {
    union {
        unsigned __int128 bits;
        uint16_t half;
        float f32;
        double f64;
    } value = {0};
    const wf_type *type = leaf->type;
    memcpy(&value, term + leaf->offset, type->size);
    if (type->family == WFI_HALF)
        return half_value(type->kind, value.half);
    if (type->family == WFI_FLOAT)
        return type->kind == WF_KIND_F32 ? value.f32 : value.f64;
    const size_t spare_bits = 128 - 8 * type->size;
    return type->family == WFI_SIGNED ? (long double)((__int128)(value.bits << spare_bits) >> spare_bits)
                                      : (long double)value.bits;
}

/* What rounding may explain: a share of the largest real anywhere in the sample, since an error in one field may come
 * from another, or from terms that cancel. After an overflow, anything. */
static long double slack_of(const trial *t) {
    long double largest = 0;
    for (const wfi_leaf *leaf = t->leaves; leaf < t->leaves + t->leaf_count; leaf++) {
        for (int term = 0; term < t->term_count && leaf->type->family & WFI_REAL; term++) {
            const long double size = fabsl(value_of(leaf, t->terms[term]));
            if (isfinite(size))
                largest = fmaxl(largest, size);
            else if (term > C && isinf(size))
                return INFINITY;
        }
    }
    return largest * t->tolerance;
}

/* NULL if they agree, as a NaN does with anything. Reals that were rounded differently may have decided an integer, as
 * in an arg-max of sums. */
static const wfi_leaf *disagreement(const trial *t, int left, int right) {
    const long double slack = slack_of(t);
    const wfi_leaf *unequal = NULL;
    bool rounded = isinf(slack);
    for (const wfi_leaf *leaf = t->leaves; leaf < t->leaves + t->leaf_count; leaf++) {
        if (leaf->type->family & WFI_REAL) {
            const long double gap = fabsl(value_of(leaf, t->terms[left]) - value_of(leaf, t->terms[right]));
            if (gap > slack)
                return leaf;
            rounded |= gap > 0;
        } else if (!unequal &&
                   memcmp(t->terms[left] + leaf->offset, t->terms[right] + leaf->offset, leaf->type->size) != 0) {
            unequal = leaf;
        }
    }
    return rounded ? NULL : unequal;
}

static wf_status compare(const trial *t, const int64_t *positions, int left, int right) {
    static const char *const spelled[] = {
        [AB] = "a op b", [BA] = "b op a", [AB_C] = "(a op b) op c", [A_BC] = "a op (b op c)"};
    const wfi_leaf *leaf = disagreement(t, left, right);
    if (!leaf)
        return WF_OK;
    const int digits = leaf->type->family & WFI_REAL ? 9 : 20;
    const char *property = left == AB ? "commutative, as it is declared to be" : "associative";
    wfi_set_error("{'op'} is '{%s}', which is not %s: for items %ld, %ld and %ld as a, b and c", wfi_op_name(t->op),
                  property, positions[A], positions[B], positions[C]);
    wfi_reword_error("%s, %s gives %.*Lg", wf_last_error(), spelled[left], digits, value_of(leaf, t->terms[left]));
    wfi_reword_error("%s but %s gives %.*Lg", wf_last_error(), spelled[right], digits, value_of(leaf, t->terms[right]));
    if (leaf->field)
        wfi_reword_error("%s, in field %s", wf_last_error(), leaf->field);
    return WF_ERROR_ARGUMENT;
}

/* Far above one rounding of the narrowest real. That of f64 also allows for an operator that computes in f32. */
static double tolerance_of(const wf_type *type) {
    double most = 0x1p-20;
    if (type->family == WFI_HALF)
        most = 0x1p-5;
    else if (type->kind == WF_KIND_F32 || type->kind == WF_KIND_C64)
        most = 0x1p-13;
    for (int i = 0; i < type->field_count; i++)
        most = fmax(most, tolerance_of(type->fields[i].type));
    return most;
}

/* Each of `columns` gets one term of every sample. */
static wf_status evaluate(wfi_probe *probe, const trial *t, const wfi_samples *samples, char *columns[TERMS]) {
    static const int operands[TERMS][2] = {
        [AB] = {A, B}, [BC] = {B, C}, [AB_C] = {AB, C}, [A_BC] = {A, BC}, [BA] = {B, A}};
    const size_t size = t->type->size, count = (size_t)samples->count / OPERANDS;
    for (size_t term = A; term <= C; term++) {
        WFI_TRY(wfi_probe_host_memory(probe, count * size, &columns[term]));
        for (size_t i = 0; i < count; i++)
            memcpy(columns[term] + i * size, samples->items + (i * OPERANDS + term) * size, size);
    }
    for (int term = AB; term < t->term_count; term++) {
        const wf_iter *left = wfi_probe_array(probe, t->type, columns[operands[term][0]], (int64_t)count);
        const wf_iter *right = wfi_probe_array(probe, t->type, columns[operands[term][1]], (int64_t)count);
        WFI_TRY(wfi_probe_read(probe, wf_map(&probe->scope, wf_zip2(&probe->scope, left, right), t->op), t->type,
                               &columns[term]));
    }
    return WF_OK;
}

static wf_status try_samples(wfi_probe *probe, trial *t, const wfi_samples *samples) {
    char *columns[TERMS] = {0};
    WFI_TRY(evaluate(probe, t, samples, columns));
    for (size_t i = 0; i < (size_t)samples->count / OPERANDS; i++) {
        for (int term = 0; term < t->term_count; term++)
            t->terms[term] = columns[term] + i * t->type->size;
        const int64_t *positions = samples->positions + i * OPERANDS;
        WFI_TRY(compare(t, positions, AB_C, A_BC));
        if (t->term_count > BA)
            WFI_TRY(compare(t, positions, AB, BA));
    }
    return WF_OK;
}

wf_status wfi_inspect_fold(wfi_probe *probe, const wf_op *op, const wfi_population *items) {
    wfi_samples samples;
    WFI_TRY(wfi_draw_triples(probe, items, &samples));
    if (!samples.count)
        return WF_OK;
    wfi_text leaves = {0};
    wfi_list_leaves(items->type, &leaves);
    trial t = {op,
               items->type,
               (const wfi_leaf *)leaves.data,
               (int)(leaves.size / sizeof(wfi_leaf)),
               .term_count = op->commutative ? TERMS : BA,
               .tolerance = fmax(tolerance_of(items->type),
                                 fmax(tolerance_of(op->function->result), tolerance_of(op->function->parameters[0])))};
    const wf_status status = leaves.failed ? wfi_text_status(&leaves) : try_samples(probe, &t, &samples);
    wfi_text_free(&leaves);
    return status;
}
