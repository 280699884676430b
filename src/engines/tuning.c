#include "engines/tuning.h"

enum { ANY = WF_MAX_ITEM_BYTES };

/* The first match wins. */
// clang-format off
static const wfi_tuning tunings[] = {
    /* engine, arch, item, threads, bytes, resident, blocks, least bytes, prefetch, pause */
    {WFI_TUNED_MAP,     0, ANY, 256,  32, 1,    0,  0,       0,   0},

    {WFI_TUNED_REDUCE,  0,  16, 256,  64, 4, 1056,  0,       0,   0},
    {WFI_TUNED_REDUCE,  0, 128, 256,  64, 1,  256,  0,       0,   0},
    {WFI_TUNED_REDUCE,  0, ANY,  32,  64, 1,  128,  0,       0,   0},

    {WFI_TUNED_SCAN,   90,  32, 128, 336, 5,  256, 48, 4 << 20, 100},
    {WFI_TUNED_SCAN,    0, 128, 128, 144, 1,  256, 48,       0, 100},
    {WFI_TUNED_SCAN,    0, ANY,  32, 768, 1,  256, 48,       0, 100},
};
// clang-format on

const wfi_tuning *wfi_find_tuning(wfi_tuned engine, const wfi_target *target, int item_bytes) {
    const wfi_tuning *row = tunings;
    while (row->engine != engine || target->arch < row->least_arch || item_bytes > row->most_item_bytes)
        row++;
    return row;
}
