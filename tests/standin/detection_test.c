/* The stand-ins notice the mistakes that they exist to notice. Without this, passing on them would mean little. */
#include "cuda/compiler.h"
#include "fixture.h"
#include "generate/include.h"
#include "support/access.h"

#include <string.h>

enum { THREADS = 64, BLOCKS = 40, WORDS = 256, SHARED_BYTES = 256, RESIDENT_BLOCKS = 8 };

static const char kernel_start[] = "#line 1 \"test.cu\"\n"
                                   "struct wf_state { uint64_t *words; };\n"
                                   "WF_KERNEL(kernel, 64, 1, int) {\n"
                                   "    uint64_t *words = state.words, *shared = (uint64_t *)wf_shared_memory();\n";

static void unload(void *module) {
    driver()->cuLibraryUnload(module);
}

static void *build(const char *body) {
    wfi_source source = {.name = "test"};
    wfi_text binary = {0};
    CHECK_OK(wfi_include_files(&source.text,
                               (const char *const[]){"kernels/common/base.h", "kernels/common/fault_record.h", NULL}));
    wfi_text_addf(&source.text, "#line 1 \"kernels/cuda/device/hardware.cuh\"\n%s%s\n}\n", kernel_start, body);
    int major = 0, minor = 0;
    if (wfi_nvrtc_open(0, &major, &minor) != WF_OK ||
        wfi_cuda_compile(&(wf_context){.target.arch = 90}, &source, &binary))
        FAIL("%s", wf_last_error());
    void *module = NULL, *kernel = NULL, *function = NULL;
    CHECK_CU(cuLibraryLoadData, &module, binary.data + sizeof(wfi_image_header), NULL, NULL, 0, NULL, NULL, 0);
    test_defer(unload, module);
    wfi_text_free(&source.text);
    wfi_text_free(&binary);
    CHECK_CU(cuLibraryGetKernel, &kernel, module, "kernel");
    CHECK_CU(cuKernelGetFunction, &function, kernel);
    return function;
}

/* Gives the zeroed words that the kernel had, or NULL if it faulted. */
static const uint64_t *run(const char *body) {
    controls();
    enter_device(0);
    uint64_t *words = test_alloc(WORDS * sizeof *words);
    void *parameters[] = {&(int){0}, (void *)&words};
    CHECK_CU(cuLaunchKernel, build(body), BLOCKS, 1, 1, THREADS, 1, 1, SHARED_BYTES, NULL, parameters, NULL);
    return driver()->cuStreamSynchronize(NULL) == WFI_CUDA_SUCCESS ? words : NULL;
}

TEST(warps_exchange_words) {
    const uint64_t *words = run("const uint32_t next = wf_shuffle_word(wf_thread(), wf_thread() + 1);\n"
                                "words[wf_thread()] = (uint64_t)wf_ballot(next % 2) << 32 | next;");
    CHECK(words);
    for (int thread = 0; thread < THREADS; thread++)
        CHECK_INT(words[thread], (uint64_t)0x55555555 << 32 | (thread / 32 * 32 + (thread + 1) % 32));
}

TEST(blocks_overlap_in_random_order_within_the_occupancy) {
    const uint64_t *words = run("if (wf_thread() == 0) {\n"
                                "    words[3 + wf_atomic_add_u64(words, 1)] = wf_block();\n"
                                "    wf_atomic_max_u64(words + 2, wf_atomic_add_u64(words + 1, 1) + 1);\n"
                                "    wf_pause();\n"
                                "    wf_atomic_add_u64(words + 1, -1);\n"
                                "}");
    CHECK(words && words[0] == BLOCKS && words[2] > 1 && words[2] <= RESIDENT_BLOCKS);
    int in_place = 0;
    for (int i = 0; i < BLOCKS; i++)
        in_place += words[3 + i] == (uint64_t)i;
    CHECK(in_place < BLOCKS / 4);
}

TEST(a_missing_barrier_shows_garbage) {
    const uint64_t *words = run("if (wf_thread() == 0) *shared = 0; else words[0] |= *shared;");
    CHECK(words && words[0] != 0);
}

TEST(asynchronous_loads_land_at_the_wait) {
    const uint64_t *words = run("if (wf_thread() == 0) {\n"
                                "    wf_async_load<16>(shared, words + 2);\n"
                                "    words[0] |= *shared;\n"
                                "    wf_async_wait();\n"
                                "    words[1] |= *shared;\n"
                                "}");
    CHECK(words && words[0] != 0 && words[1] == 0);
}

TEST(faults_are_reported) {
    static const char *const bodies[] = {
        "if (wf_thread() < 32) wf_sync_block();\nelse wf_sync_block();",
        "if (wf_thread() != 5) wf_ballot(true);",
        "uint64_t a, b; for (;; wf_pause()) wf_peek_words(words, &a, &b);",
        "wf_bulk_store(words + 1, shared, 16);",
        "if (wf_thread() == 0) wf_async_load<16>(shared, words);",
#ifndef __SANITIZE_ADDRESS__ /* which ends the process instead */
        "*(uint4 *)(words + 1) = *(uint4 *)shared;",
        "*(uint4 *)shared = wf_load_word<0>((const uint4 *)(words + 1));",
#endif
    };
    for (int i = 0; i < COUNT_OF(bodies); i++) {
        test_note("%s", bodies[i]);
        CHECK(!run(bodies[i]));
    }
}
