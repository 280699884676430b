/* A linear recurrence is an inclusive scan of affine maps, flat or segmented. */
#include "algorithms/fold.h"
#include "algorithms/segments.h"
#include "calls/composer.h"
#include "describe/promotion.h"
#include "generate/include.h"

#include <stdlib.h>

/* ---- The operators ---- */

typedef struct affine_maps {
    wf_scope scope;
    const wf_type *pair;
    const wf_op *compose, *state;
    const wf_iter *zeros;
} affine_maps;

static wf_status write_source(const wf_type *number, wfi_text *source) {
    wfi_text_addf(source, "typedef %s number;\n#define IS_REAL %d\n#define IS_COMPLEX %d\n", number->c_name,
                  number->family == WFI_FLOAT, number->family == WFI_COMPLEX);
    if (number->kind == WF_KIND_F32 || number->kind == WF_KIND_C64)
        wfi_text_add(source, "#define MAGNITUDE fabsf\n#define LEAST_NORMAL FLT_MIN\n");
    else if (number->kind == WF_KIND_F64 || number->kind == WF_KIND_C128)
        wfi_text_add(source, "#define MAGNITUDE fabs\n#define LEAST_NORMAL DBL_MIN\n");
    else
        wfi_text_addf(source, "typedef %s word;\n",
                      (number->size == 16  ? WF_U128
                       : number->size == 8 ? WF_U64
                                           : WF_U32)
                          ->c_name);
    WFI_TRY(wfi_add_file(source, "kernels/common/affine_maps.h"));
    return wfi_text_status(source);
}

static wf_status describe_maps(const wf_type *number, const char *source, affine_maps *maps) {
    static const char zero[2 * sizeof(double)];
    wf_scope *scope = &maps->scope;
    maps->pair = wfi_zip_type(scope, (const wf_type *[]){number, number}, 2);
    maps->compose = wf_binary(scope, maps->pair, "compose", source);
    maps->state = wf_unary(scope, number, "state", maps->pair, source);
    maps->zeros = wf_constant(scope, number, zero);
    WFI_TRY(wf_check(maps->compose));
    WFI_TRY(wf_check(maps->state));
    return wf_check(maps->zeros);
}

/* Hashing the text would take longer than a small call, so each type's operators are made once and kept. */
static wf_status find_maps(const wf_type *number, const affine_maps **found) {
    static _Atomic(const affine_maps *) kept[WF_KIND_C128 + 1];
    *found = kept[number->kind];
    if (*found)
        return WF_OK;
    affine_maps *made = calloc(1, sizeof *made);
    if (!made)
        return wfi_out_of_memory();
    wfi_text source = {0};
    wf_status status = write_source(number, &source);
    if (status == WF_OK)
        status = describe_maps(number, source.data, made);
    wfi_text_free(&source);
    if (status == WF_OK && atomic_compare_exchange_strong(&kept[number->kind], found, made)) {
        *found = made;
        return WF_OK;
    }
    wfi_scope_clear(&made->scope); /* it failed, or another thread's is now in `found` */
    free(made);
    return status;
}

/* ---- The algorithm ---- */

/* Widens `*common` to hold the numbers of an optional argument. */
static wf_status take_in(const char *argument, const wf_iter *iter, const wf_type *asked, const wf_type **common) {
    if (!iter)
        return WF_OK;
    if (!(iter->type->family & WFI_NUMBER))
        return wfi_refuse("'%s' gives %s, which is not a number", argument, iter->type->name);
    *common = wfi_common_type(*common, iter->type);
    return asked ? wfi_check_enters(argument, iter->type, asked) : WF_OK;
}

static wf_status choose_type(const void *raw, const wf_type **accumulator) {
    const wf_linear_recurrence_args *args = raw;
    const wf_type *asked = args->accumulator, *common = args->b->type;
    const wf_iter *start;
    WFI_TRY(wfi_choose_init(args->init, args->inits, &start));
    if (args->inits && !args->segments)
        return wfi_refuse("'inits' is given, but 'segments' is NULL");
    if (asked && !(asked->family & WFI_NUMBER))
        return wfi_refuse("'accumulator' is %s, which is not a number", asked->name);
    WFI_TRY(take_in("b", args->b, asked, &common));
    WFI_TRY(take_in("a", args->a, asked, &common));
    WFI_TRY(take_in(args->inits ? "inits" : "init", start, asked, &common));
    *accumulator = wfi_computing_type(asked ? asked : wfi_widened_for_sums(common, args->out));
    return wfi_check_writable("out", args->out, *accumulator);
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    if (((const wf_linear_recurrence_args *)raw)->reverse && count->address)
        return wfi_refuse("'reverse' needs the length of 'b', which is in device memory");
    return WF_OK;
}

/* `iter` may be longer than the call, or endless. */
static const wf_iter *cut_to_count(const wfi_composer *composer, const wf_iter *iter) {
    const wfi_count *count = &composer->count;
    const bool fits = iter->count.capacity == count->capacity && wfi_same_counter(&iter->count, count);
    return fits ? iter : wfi_with_count(composer->scope, iter, *count);
}

static wf_status compose(wfi_composer *composer, const void *raw) {
    const wf_linear_recurrence_args *args = raw;
    wf_scope *scope = composer->scope;
    const affine_maps *maps;
    WFI_TRY(find_maps(composer->accumulator, &maps));
    const wf_iter *in = wf_zip2(scope, cut_to_count(composer, args->a), cut_to_count(composer, args->b));
    const wf_iter *out = wf_output_map(scope, cut_to_count(composer, args->out), maps->state);
    /* An initial state is the map that gives it whatever came before. */
    const wf_iter *init = args->init ? wf_zip2(scope, maps->zeros, args->init) : NULL;
    const wf_iter *inits = args->inits ? wf_zip2(scope, maps->zeros, args->inits) : NULL;
    if (args->segments)
        return wfi_step(composer, &(wf_segmented_scan_args){WF_SEGMENTED_INCLUSIVE_SCAN, .in = in,
                                                            .segments = args->segments, .out = out, .op = maps->compose,
                                                            .init = init, .inits = inits, .reverse = args->reverse});
    if (args->reverse) {
        in = wf_reverse(scope, in);
        out = wf_reverse(scope, out);
    }
    return wfi_step(composer,
                    &(wf_scan_args){WF_INCLUSIVE_SCAN, .in = in, .out = out, .op = maps->compose, .init = init});
}

static const wfi_algorithm linear_recurrence_algorithm = {
    .id = WF_ALGORITHM_LINEAR_RECURRENCE,
    .name = "linear_recurrence",
    .args_bytes = sizeof(wf_linear_recurrence_args),
    .parameters = {WFI_REQUIRED(wf_linear_recurrence_args, b, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_linear_recurrence_args, a, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_linear_recurrence_args, segments, WFI_SEGMENTATION),
                   WFI_REQUIRED(wf_linear_recurrence_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_linear_recurrence_args, init, WFI_VALUE_IN),
                   WFI_OPTIONAL(wf_linear_recurrence_args, accumulator, WFI_TYPE_CHOICE),
                   WFI_OPTIONAL(wf_linear_recurrence_args, inits, WFI_OTHER_IN),
                   WFI_OPTIONAL(wf_linear_recurrence_args, reverse, WFI_FLAG)},
    .in_place = true,
    .choose_type = choose_type,
    .compose = compose,
    .check_count = check_count,
};
WFI_REGISTER(linear_recurrence_algorithm)

wf_status wf_linear_recurrence(wf_context *context, const wf_linear_recurrence_args *args) {
    return wfi_call(&linear_recurrence_algorithm, context, args);
}
