#include "cpu/cpu.h"

#include "cpu/compiler.h"
#include "cpu/module.h"
#include "cpu/pool.h"
#include "cpu/processor.h"
#include "support/numbers.h"
#include "support/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* An aligned allocation would take as long as the rest of a small call. */
enum { STACK_SCRATCH_BYTES = 16 << 10 };

static wf_status identify_compiler(wf_context *context, wfi_text *identity) {
    (void)context;
    return wfi_cc_identify(identity);
}

static wf_status compile(wf_context *context, const wfi_source *source, wfi_text *binary) {
    (void)context;
    return wfi_cc_compile(&source->text, binary);
}

static wf_status load(wf_context *context, const wfi_text *binary, void **module) {
    (void)context;
    return wfi_module_load(binary, module);
}

static wf_status allocate(wf_context *context, size_t bytes, void **memory) {
    (void)context;
    if (bytes > PTRDIFF_MAX || posix_memalign(memory, WFI_SCRATCH_ALIGNMENT, bytes) != 0)
        return wfi_fail(WF_ERROR_MEMORY, "out of host memory for %zu bytes", bytes);
    return WF_OK;
}

static void release(wf_context *context, void *memory) {
    (void)context;
    free(memory);
}

static wf_status copy(wf_context *context, void *to, const void *from, size_t bytes, void *stream) {
    (void)context, (void)stream;
    if (bytes)
        memmove(to, from, bytes);
    return WF_OK;
}

/* This is only advice, so it may fail. */
void wfi_ask_for_huge_pages(void *memory, size_t bytes) {
    const size_t skipped = -(uintptr_t)memory % WFI_HUGE_PAGE_BYTES;
    if (bytes >= skipped + WFI_HUGE_PAGE_BYTES)
        madvise((char *)memory + skipped, (bytes - skipped) / WFI_HUGE_PAGE_BYTES * WFI_HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}

static wf_status allocate_scratch(size_t bytes, void **scratch) {
    WFI_TRY(allocate(NULL, bytes, scratch));
    wfi_ask_for_huge_pages(*scratch, bytes);
    return WF_OK;
}

static wf_status with_scratch(wf_context *context, wfi_queue *queue, size_t bytes, wf_status (*work)(void *argument),
                              void *argument) {
    (void)context;
    if (queue->scratch || !bytes)
        return work(argument);
    _Alignas(WFI_SCRATCH_ALIGNMENT) char on_stack[STACK_SCRATCH_BYTES];
    void *allocated = NULL;
    if (bytes > sizeof on_stack)
        WFI_TRY(allocate_scratch(bytes, &allocated));
    queue->scratch = allocated ? allocated : on_stack;
    const wf_status status = work(argument);
    queue->scratch = NULL;
    free(allocated);
    return status;
}

/* Every call has finished when it returns. */
static wf_status wait_for_nothing(wf_context *context, void *stream) {
    (void)context, (void)stream;
    return WF_OK;
}

static void close_context(wf_context *context) {
    free(context);
}

static const wfi_backend backend = {
    .identify_compiler = identify_compiler,
    .compile = compile,
    .load = load,
    .unload = wfi_module_unload,
    .allocate = allocate,
    .release = release,
    .allocate_host = allocate,
    .release_host = release,
    .copy = copy,
    .with_scratch = with_scratch,
    .wait = wait_for_nothing,
    .close = close_context,
};

wf_status wfi_cpu_open(wf_context **context) {
    wf_context *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return wfi_out_of_memory();
    const wfi_processor processor = wfi_this_processor();
    *cpu = (wf_context){.backend = &backend,
                        .target = {.kind = WFI_CPU},
                        .features = wfi_hash((wfi_digest){0}, processor.features, sizeof processor.features),
                        .ordinal = -1,
                        .processors = wfi_usable_processors(),
                        .device = "cpu"};
    snprintf(cpu->model, sizeof cpu->model, "%s", processor.name);
    const int threads = wfi_cpu_threads(cpu);
    snprintf(cpu->description, sizeof cpu->description, "%s, %d thread%s", processor.name, threads,
             threads == 1 ? "" : "s");
    *context = cpu;
    return WF_OK;
}

int wfi_cpu_threads(const wf_context *context) {
    return (int)wfi_clamp(wfi_setting_number(WF_SETTING_THREADS, context->processors), 1, WFI_MAX_THREADS);
}
