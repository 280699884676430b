#include "algorithms/group_numbering.h"

#include "algorithms/extras.h"
#include "algorithms/member_images.h"
#include "engines/numbering.h"
#include "support/numbers.h"

typedef struct device_limits {
    int64_t least_items;
    int64_t ranged_slots, hashed_slots;
} device_limits;

/* On a GPU, the steps that are not needed cost as much as sorting some millions of keys, and hashing a million distinct
 * ones is no faster than sorting. A CPU sorts faster than it hashes once the table leaves its cache, and sooner if no
 * values go with the keys. */
static device_limits limits_for(const wfi_target *target, bool sorts_keys_alone) {
    if (target->kind == WFI_CUDA)
        return (device_limits){1 << 22, 1 << 28, 1 << 19};
    return sorts_keys_alone ? (device_limits){1 << 22, 1 << 16, 1 << 15} : (device_limits){1 << 16, 1 << 28, 1 << 19};
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    (void)scope;
    const wfi_numbering_args *args = raw;
    *job = (wfi_job){.item = args->images->type, .in = args->images, .out = args->ranged_slots};
    WFI_TRY(wfi_add_output(&job->extras[WFI_NUMBERING], "numbering_word", "numbering", args->numbering, WF_I64));
    WFI_TRY(wfi_add_output(&job->extras[WFI_BUCKET], "bucket", "buckets", args->buckets, WF_U32));
    WFI_TRY(wfi_add_output(&job->extras[WFI_FOUND_CODE], "found_code", "found_codes", args->found_codes, WF_U64));
    return wfi_add_output(&job->extras[WFI_FOUND_BUCKET], "found_bucket", "found_buckets", args->found_buckets, WF_U32);
}

#define NUMBERING(id_, name_, ...)                                                            \
    {                                                                                         \
        .id = (wf_algorithm)(id_), .name = (name_), .args_bytes = sizeof(wfi_numbering_args), \
        .parameters = {WFI_REQUIRED(wfi_numbering_args, images, WFI_SEQUENCE_IN),             \
                       WFI_REQUIRED(wfi_numbering_args, numbering, WFI_ROOM_OUT),             \
                       WFI_REQUIRED(wfi_numbering_args, buckets, WFI_SEQUENCE_OUT),           \
                       WFI_REQUIRED(wfi_numbering_args, found_codes, WFI_ROOM_OUT),           \
                       WFI_REQUIRED(wfi_numbering_args, found_buckets, WFI_ROOM_OUT),         \
                       WFI_REQUIRED(wfi_numbering_args, ranged_slots, WFI_ROOM_OUT)},         \
        .engines = {__VA_ARGS__}, .lower = lower                                              \
    }

static const wfi_algorithm numbering_algorithm =
    NUMBERING(WFI_NUMBER_KEYS, "number_keys", [WFI_CPU] = &wfi_numbering_cpu, [WFI_CUDA] = &wfi_key_survey_cuda);
static const wfi_algorithm hashing_algorithm =
    NUMBERING(WFI_HASH_KEYS, "hash_keys", [WFI_CUDA] = &wfi_key_hashing_cuda);

bool wfi_can_number(const wf_type *key) {
    return wfi_member_count(key) <= WF_MOST_KEY_MEMBERS;
}

int64_t wfi_least_numbered(const wfi_target *target, bool sorts_keys_alone) {
    return limits_for(target, sorts_keys_alone).least_items;
}

/* The slots' results take at most half as much as the input. */
wfi_numbering_limits wfi_limits_of_numbering(const wfi_composer *composer, bool sorts_keys_alone, size_t item_bytes,
                                             size_t slot_bytes) {
    const device_limits most = limits_for(composer->target, sorts_keys_alone);
    const int64_t slots = composer->count.capacity / 2 / wfi_divide_up((int64_t)slot_bytes, (int64_t)item_bytes);
    return (wfi_numbering_limits){wfi_clamp(slots, 1, most.ranged_slots),
                                  wfi_floor_power_of_two(wfi_clamp(slots / 4, 64, most.hashed_slots))};
}

static wf_status add_step(wfi_composer *composer, const wfi_algorithm *algorithm, wfi_numbering_args args) {
    args.size = sizeof args;
    args.algorithm = algorithm->id;
    return algorithm->engines[composer->target->kind] ? wfi_inner_step(composer, algorithm, &args) : WF_OK;
}

wf_status wfi_begin_numbering(wfi_composer *composer, const wfi_numbering_args *args) {
    return add_step(composer, &numbering_algorithm, *args);
}

wf_status wfi_finish_numbering(wfi_composer *composer, const wfi_numbering_args *args) {
    return add_step(composer, &hashing_algorithm, *args);
}
