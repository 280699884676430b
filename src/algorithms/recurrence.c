/* A linear recurrence is an inclusive scan of affine maps, flat or segmented. */
#include "algorithms/fold.h"
#include "algorithms/segments.h"
#include "calls/composer.h"
#include "describe/promotion.h"
#include "describe/scaled.h"
#include "generate/prelude.h"

#include <stdlib.h>

/* ---- The operators ---- */

typedef struct affine_maps {
    wf_scope scope;
    const wf_op *map_of; /* NULL for integers, whose steps are maps as they are */
    const wf_op *compose, *state;
    const wf_iter *zeros;
} affine_maps;

/* A step (a, b) stands for the map h -> a * h + b. A prefix has absorbed the initial state, so its b is h. */
static const char integer_source[] = "wf_zip compose(wf_zip first, wf_zip then) {\n"
                                     "    const word a = (word)then.field_0, b = (word)then.field_1;\n"
                                     "    const wf_zip both = {(number)(a * (word)first.field_0),\n"
                                     "                         (number)(a * (word)first.field_1 + b)};\n"
                                     "    return both;\n}\n"
                                     "number state(wf_zip prefix) { return prefix.field_1; }\n";

/* The prelude supplies kernels/common/affine_maps.h for such an accumulator. */
static const char real_source[] =
    "wf_affine_map map_of(number a, number b) { return wf_map_of(a, b); }\n"
    "wf_affine_map compose(wf_affine_map first, wf_affine_map then) { return wf_compose_maps(first, then); }\n"
    "number state(wf_affine_map prefix) { return prefix.term; }\n";

static bool is_integer(const wf_type *number) {
    return !(number->family & (WFI_FLOAT | WFI_COMPLEX));
}

static wf_status write_source(const wf_type *number, wfi_text *source) {
    wfi_text_addf(source, "typedef %s number;\n", number->c_name);
    if (is_integer(number))
        wfi_text_addf(source, "typedef %s word;\n", wfi_wrapping_type(number));
    wfi_text_add(source, is_integer(number) ? integer_source : real_source);
    return wfi_text_status(source);
}

static wf_status describe_maps(const wf_type *number, const char *source, affine_maps *maps) {
    static const char zero[2 * sizeof(double)];
    wf_scope *scope = &maps->scope;
    const wf_type *step[] = {number, number};
    const wf_type *map = is_integer(number) ? wfi_zip_type(scope, step, 2) : wfi_affine_map_type(scope, number);
    if (!is_integer(number)) {
        maps->map_of = wf_function(scope, map, "map_of", step, 2, source);
        WFI_TRY(wf_check(maps->map_of));
    }
    maps->compose = wf_binary(scope, map, "compose", source);
    maps->state = wf_unary(scope, number, "state", map, source);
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
        return wfi_refuse("{'%s'} gives {%s}, which is not a number", argument, iter->type->name);
    *common = wfi_common_type(*common, iter->type);
    return asked ? wfi_check_enters(argument, iter->type, asked) : WF_OK;
}

static wf_status choose_type(wf_scope *scope, const void *raw, const wf_type **accumulator) {
    (void)scope;
    const wf_linear_recurrence_args *args = raw;
    const wf_type *asked = args->accumulator, *common = args->b->type;
    const wf_iter *start;
    WFI_TRY(wfi_choose_init(args->init, args->inits, &start));
    if (args->inits && !args->segments)
        return wfi_refuse("{'inits'} is given, but {'segments'} is NULL");
    if (asked && !(asked->family & WFI_NUMBER))
        return wfi_refuse("{'accumulator'} is {%s}, which is not a number", asked->name);
    WFI_TRY(take_in("b", args->b, asked, &common));
    WFI_TRY(take_in("a", args->a, asked, &common));
    WFI_TRY(take_in(args->inits ? "inits" : "init", start, asked, &common));
    *accumulator = wfi_computing_type(asked ? asked : wfi_widened_for_sums(common, args->out));
    return wfi_check_writable("out", args->out, *accumulator);
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    if (((const wf_linear_recurrence_args *)raw)->reverse && count->address)
        return wfi_refuse("{'reverse'} needs the length of {'b'}, which is in device memory");
    return WF_OK;
}

/* `iter` may be longer than the call, or endless. */
static const wf_iter *cut_to_count(const wfi_composer *composer, const wf_iter *iter) {
    const wfi_count *count = &composer->count;
    const bool fits = iter->count.capacity == count->capacity && wfi_same_counter(&iter->count, count);
    return fits ? iter : wfi_with_count(composer->scope, iter, *count);
}

/* A scan's tile holds the steps as they are given, so none should be wider than it will be used. */
static const wf_iter *narrowed(const wfi_composer *composer, const wf_iter *iter) {
    const wf_type *number = composer->accumulator;
    const wf_iter *cut = cut_to_count(composer, iter);
    if (iter->type->size <= number->size)
        return cut;
    return wf_map(composer->scope, cut, wf_builtin_on(composer->scope, WF_IDENTITY, number));
}

static const wf_iter *maps_of(wf_scope *scope, const affine_maps *maps, const wf_iter *a, const wf_iter *b) {
    const wf_iter *steps = wf_zip2(scope, a, b);
    return maps->map_of ? wf_map(scope, steps, maps->map_of) : steps;
}

static wf_status compose(wfi_composer *composer, const void *raw) {
    const wf_linear_recurrence_args *args = raw;
    wf_scope *scope = composer->scope;
    const affine_maps *maps;
    WFI_TRY(find_maps(composer->accumulator, &maps));
    const wf_iter *in = maps_of(scope, maps, narrowed(composer, args->a), narrowed(composer, args->b));
    const wf_iter *out = wf_output_map(scope, cut_to_count(composer, args->out), maps->state);
    /* An initial state is the map that gives it whatever came before. */
    const wf_iter *init = args->init ? maps_of(scope, maps, maps->zeros, args->init) : NULL;
    const wf_iter *inits = args->inits ? maps_of(scope, maps, maps->zeros, args->inits) : NULL;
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
