/* Operators and iterators in LTO-IR. Everywhere they must link; on a real card they must also give the right answers.
 */
#include "cuda/compiler.h"
#include "cuda/nvrtc.h"
#include "toolkit.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ITEMS = 100000, OLDEST_ARCH = 75 };

#define EXPORTED "extern \"C\" __device__ void "

static void free_text(void *text) {
    wfi_text_free(text);
}

static wfi_text *new_text(const char *start) {
    wfi_text *text = test_alloc(sizeof *text);
    test_defer(free_text, text);
    wfi_text_add(text, start);
    return text;
}

/* A context must have been opened. */
static wfi_bytes ltoir(const char *source) {
    wfi_text *code = new_text("");
    CHECK_OK(wfi_nvrtc_compile((wfi_code_target){.arch = OLDEST_ARCH}, WFI_LTOIR, "module.cu", new_text(source), code));
    return (wfi_bytes){code->data, code->size};
}

static const wf_op *external(const wf_type *result, const char *name, const wf_type *parameter, int count,
                             wfi_bytes module) {
    const wf_op *bare = wf_external(test_scope(), result, name, (const wf_type *[]){parameter, parameter}, count);
    return wf_with_ltoir(test_scope(), bare, module.data, module.size);
}

static const wf_op *unary(const char *name, wfi_bytes module) {
    return external(WF_I64, name, WF_I64, 1, module);
}

static const wf_iter *numbers(void) {
    return wf_counting(test_scope(), WF_I64, NULL, NULL);
}

static const wf_iter *mapped(const wf_iter *in, const wf_op *op) {
    return wf_map(test_scope(), in, op);
}

static wf_scan_args scan_of(const wf_iter *in, const wf_op *add) {
    return (wf_scan_args){WF_INCLUSIVE_SCAN, .in = wf_take(test_scope(), in, 0), .out = some_array(WF_I64),
                          .op = add ? add : wf_builtin(WF_PLUS)};
}

/* Item i of `in` is `slope * i + offset`. Without `add`, the built-in sums them. */
static void check_running_sums(wf_context *card, const wf_iter *in, const wf_op *add, int64_t slope, int64_t offset) {
    wf_scan_args args = scan_of(in, add);
    CHECK_OK(try_plan(card, &args));
    if (!test_device_is("cuda"))
        return;
    int64_t *out = device_buffer(ITEMS * sizeof *out), sum = 0;
    args.in = wf_take(test_scope(), in, ITEMS);
    args.out = wf_array(test_scope(), out, WF_I64, ITEMS);
    CHECK_OK(wf_inclusive_scan(card, &args));
    const int64_t *sums = download(out, ITEMS * sizeof *out);
    for (int64_t i = 0; i < ITEMS; i++) {
        sum += slope * i + offset;
        CHECK_INT(sums[i], sum);
    }
}

static const wf_op *addition(void) {
    return external(WF_I64, "add", WF_I64, 2, ltoir(EXPORTED "add(long *a, long *b, long *sum) { *sum = *a + *b; }"));
}

TEST(operators_with_state_and_further_modules) {
    wf_context *card = any_card();
    const wfi_bytes helper = ltoir("__device__ long times(long a, long b) { return a * b; }");
    const wf_op *scale = unary("scale", ltoir("__device__ long times(long, long);\n" EXPORTED
                                              "scale(long *by, long *x, long *y) { *y = times(*by, *x); }"));
    scale = wf_with_state(test_scope(), wf_with_ltoir(test_scope(), scale, helper.data, helper.size), WF_I64,
                          &(int64_t){7});
    check_running_sums(card, mapped(numbers(), scale), addition(), 7, 0);
}

TEST(operators_are_inlined) {
    wf_context *card = pretend_card(90);
    const wf_scan_args args = scan_of(some_array(WF_I64), addition());
    check_no_stack(card, &args); /* a call would need the addresses of its operands */
}

/* Both functions are in one module. Item i is `step * i + 1`. */
static const wf_iter *stepping(int step, const char *read_name) {
    const wfi_bytes module = ltoir(test_format(EXPORTED "advance(long *at, long *n) { *at += %d * *n; }\n" //
                                               EXPORTED "%s(long *at, long *x) { *x = *at; }",
                                               step, read_name));
    return wf_custom(test_scope(), WF_I64, &(int64_t){1}, external(NULL, "advance", WF_I64, 1, module),
                     external(WF_I64, read_name, NULL, 0, module), NULL);
}

static const wf_iter *sums_of(const wf_iter *a, const wf_iter *b) {
    return mapped(wf_zip2(test_scope(), a, b), wf_builtin(WF_PLUS));
}

TEST(an_iterator) {
    wf_context *card = any_card();
    check_running_sums(card, stepping(3, "get"), NULL, 3, 1);
}

TEST(iterators_that_share_names) {
    wf_context *card = any_card();
    check_running_sums(card, sums_of(stepping(3, "get"), stepping(50, "get")), addition(), 53, 2);
    check_running_sums(card, sums_of(stepping(3, "get"), stepping(50, "fetch")), NULL, 53, 2);
}

/* `factor * x + 1`, through a table and a function that every such module names alike. */
static const wf_op *affine(const char *name, int factor) {
    return unary(name, ltoir(test_format("__device__ long table[] = {%d, 1};\n"
                                         "extern \"C\" __device__ __noinline__ long mul(long x) {\n"
                                         "    return x * table[0] + table[1];\n"
                                         "}\n" EXPORTED "%s(long *x, long *y) { *y = mul(*x); }",
                                         factor, name)));
}

static void check_clashes(wf_context *card) {
    check_running_sums(card, mapped(mapped(numbers(), affine("f", 2)), affine("f", 5)), NULL, 10, 6);
    check_running_sums(card, mapped(mapped(numbers(), affine("f", 2)), affine("g", 5)), NULL, 10, 6);
    check_running_sums(card, mapped(mapped(numbers(), affine("f", 3)), affine("f", 3)), NULL, 9, 4);
}

TEST(operators_that_share_names) {
    check_clashes(any_card());
}

TEST(a_card_newer_than_nvrtc) {
    check_clashes(pretend_card(990));
}

TEST(multiply_adds_are_not_fused) {
    any_card();
    const wfi_bytes module = ltoir(EXPORTED "same(float *x, float *y) { *y = *x; }");
    const wfi_text *text = new_text(EXPORTED "same(void *, void *);\n"
                                             "__global__ void k(float *x) {\n"
                                             "    float product = x[1] * x[2], y;\n"
                                             "    same(&product, &y);\n"
                                             "    *x = y + x[3];\n"
                                             "}");
    const wfi_source source = {"k", *text, .links = &(wfi_link){"same", "same", 2, &module, 1}, .link_count = 1};
    wfi_text *ptx = new_text("");
    CHECK_OK(wfi_cuda_compile(&(wf_context){.target = {.kind = WFI_CUDA, .arch = 990}}, &source, ptx));
    CHECK_CONTAINS(ptx->data + sizeof(wfi_image_header), "mul.rn.f32");
    CHECK(!strstr(ptx->data + sizeof(wfi_image_header), "fma."));
}

/* Checks that nothing reaches stdout or stderr, except from an old nvJitLink, which cannot be kept from printing. */
static void check_refused(wf_context *card, const wf_iter *in, const char *words) {
    const wf_scan_args args = scan_of(in, NULL);
    const int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO);
    const int file = open(test_format("%s/output", test_directory()), O_CREAT | O_WRONLY, 0600);
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    const wf_status status = try_plan(card, &args);
    fflush(NULL);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    if (nvrtc_version() >= 1209)
        CHECK_INT(lseek(file, 0, SEEK_END), 0);
    CHECK(!close(out) && !close(err) && !close(file));
    CHECK_FAILS(status, WF_ERROR_COMPILE, words);
}

TEST(bad_modules_are_refused_in_silence) {
    wf_context *card = any_card();
    const wfi_bytes good = ltoir(EXPORTED "f(long *x, long *y) { *y = *x; }");
    unsigned char *newer = memcpy(test_alloc(good.size), good.data, good.size);
    newer[4] += 7; /* the major version of the container */
    const wfi_bytes modules[] = {{"this is no LTO-IR", 17}, {good.data, good.size / 2}, {newer, good.size}};
    for (int i = 0; i < COUNT_OF(modules); i++) {
        test_note("module %d", i);
        check_refused(card, mapped(numbers(), unary("f", modules[i])), "ERROR");
    }
    check_running_sums(card, mapped(numbers(), unary("f", good)), NULL, 1, 0);
}

static void check_missing_symbols(wf_context *card) {
    const wf_op *lacking = unary("f", ltoir(EXPORTED "g(long *x, long *y) { *y = *x; }"));
    check_refused(card, mapped(numbers(), lacking), "'f'");
    check_refused(card, mapped(mapped(numbers(), affine("f", 2)), lacking), "'f'");
    check_refused(card, mapped(mapped(numbers(), lacking), affine("f", 2)), "'f'");
}

TEST(a_missing_symbol_is_named) {
    if (nvrtc_version() < 1209)
        test_skip("an old nvJitLink prints the name, and leaves it out of its log");
    check_missing_symbols(any_card());
    if (!test_device_is("cuda"))
        check_missing_symbols(pretend_card(990));
}
