/* Takes its input for a saved plan, as it is and with its length and checksum mended. A plan that verifies is loaded on
 * an imagined CPU and GPU, which generates its kernels' text. Nothing is compiled, and no code is loaded. */
#include "backend/backend.h"
#include "fuzz.h"

#include <string.h>

enum { MAGIC_BYTES = 8, HEAD_BYTES = MAGIC_BYTES + sizeof(wfi_digest) + sizeof(uint64_t) };

static wf_status identify_nothing(wf_context *context, wfi_text *identity) {
    (void)context, (void)identity;
    return WF_OK;
}

static wf_status compile_nothing(wf_context *context, const wfi_source *source, wfi_text *binary) {
    (void)context, (void)source, (void)binary;
    return WF_OK;
}

static wf_status load_nothing(wf_context *context, const wfi_text *binary, void **module) {
    (void)context, (void)binary;
    *module = NULL;
    return WF_OK;
}

/* Of exactly that size, so that a read past the end shows. */
static wfi_bytes mended(const uint8_t *data, size_t size) {
    const uint64_t body_bytes = size - HEAD_BYTES;
    const wfi_digest checksum = wfi_hash((wfi_digest){0}, data + HEAD_BYTES, body_bytes);
    char *copy = malloc(size);
    REQUIRE(copy);
    memcpy(copy, data, size);
    memcpy(copy + MAGIC_BYTES, &checksum, sizeof checksum);
    memcpy(copy + MAGIC_BYTES + sizeof checksum, &body_bytes, sizeof body_bytes);
    return (wfi_bytes){copy, size};
}

/* Loads a plan and saves it again. Gives nothing if it is refused. */
static wfi_text resaved(wf_context *context, wfi_bytes saved) {
    wf_plan *plan = NULL;
    wfi_text again = {0};
    const wf_status status = wf_plan_load(context, saved.data, saved.size, &plan);
    if (status != WF_OK) {
        REQUIRE((status == WF_ERROR_ARGUMENT || status == WF_ERROR_COMPILE) && !plan);
        return again;
    }
    size_t bytes = 0;
    REQUIRE(wf_plan_save(plan, NULL, 0, &bytes) == WF_OK);
    REQUIRE(wf_plan_save(plan, wfi_text_extend(&again, bytes), bytes, &bytes) == WF_OK);
    wf_plan_free(plan);
    return again;
}

/* Whatever loads must be saved in a form that loads as the same plan. */
static void check_round_trip(wfi_target target, wfi_bytes saved) {
    static const wfi_backend backend = {
        .identify_compiler = identify_nothing, .compile = compile_nothing, .load = load_nothing};
    wf_context context = {.backend = &backend, .target = target};
    wfi_text first = resaved(&context, saved);
    if (first.size) {
        wfi_text second = resaved(&context, (wfi_bytes){first.data, first.size});
        REQUIRE(second.size == first.size && memcmp(first.data, second.data, first.size) == 0);
        wfi_text_free(&second);
    }
    wfi_text_free(&first);
    wf_cache_unload();
}

static bool verifies(wfi_bytes saved) {
    const wf_status status = wf_plan_verify(saved.data, saved.size);
    REQUIRE(status == WF_OK || (status == WF_ERROR_ARGUMENT && strstr(wf_last_error(), "plan")));
    return status == WF_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    REQUIRE(wf_set(WF_SETTING_CACHE_SIZE, "0") == WF_OK);
    const bool sound = verifies((wfi_bytes){data, size});
    if (size < HEAD_BYTES) {
        REQUIRE(!sound);
        return 0;
    }
    const wfi_bytes whole = mended(data, size);
    REQUIRE(!sound || memcmp(whole.data, data, size) == 0);
    if (verifies(whole)) {
        check_round_trip((wfi_target){.kind = WFI_CPU}, whole);
        check_round_trip((wfi_target){WFI_CUDA, .arch = 90, .shared_bytes = 227 << 10}, whole);
    }
    free((void *)whole.data);
    return 0;
}

__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity); /* absent in a replay */

/* Most fields are small numbers, such as kinds and references to records, which changes to random bytes rarely keep
 * in range. So every other mutation finds one, or a zero just after one, and gives it another small value. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static const uint8_t zeros[sizeof(uint64_t) - 1];
    if (seed % 2 == 0 && size > HEAD_BYTES) {
        const size_t skipped = rand_r(&seed) % 3 * sizeof(uint64_t);
        for (size_t at = rand_r(&seed) % size; at + skipped + sizeof(uint64_t) <= size; at++) {
            if (data[at] && memcmp(data + at + 1, zeros, sizeof zeros) == 0) {
                data[at + skipped] = rand_r(&seed) % (rand_r(&seed) % 2 ? 20 : 128);
                return size;
            }
        }
    }
    return LLVMFuzzerMutate(data, size, capacity);
}
