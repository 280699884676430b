#include "describe/count.h"

#include "support/numbers.h"

static int64_t read_counter(const void *address, wf_kind kind) {
    switch (kind) {
    case WF_KIND_I32:
        return *(const int32_t *)address;
    case WF_KIND_U32:
        return *(const uint32_t *)address;
    case WF_KIND_U64:
        return *(const uint64_t *)address > INT64_MAX ? INT64_MAX : *(const int64_t *)address;
    default:
        return *(const int64_t *)address;
    }
}

int64_t wfi_read_count(const wfi_count *count) {
    if (!count->address)
        return count->capacity;
    return wfi_min(wfi_max(read_counter(count->address, count->kind), count->skipped) - count->skipped,
                   count->capacity);
}
