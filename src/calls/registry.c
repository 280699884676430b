/* The algorithms by their ids. Written while the library loads, and constant from then on. */
#include "calls/request.h"

static const wfi_algorithm *algorithms[WFI_ALGORITHM_IDS];

void wfi_register(const wfi_algorithm *algorithm) {
    if ((int)algorithm->id < WFI_ALGORITHM_IDS)
        algorithms[algorithm->id] = algorithm;
}

const wfi_algorithm *wfi_algorithm_of(uint64_t id) {
    return id < WFI_ALGORITHM_IDS ? algorithms[id] : NULL;
}

wf_status wfi_find_algorithm(const char *caller, const void *args, const wfi_algorithm **found) {
    const wfi_args_header *header = args;
    if (!args)
        return wfi_refuse("%s: 'args' is NULL", caller);
    *found = wfi_algorithm_of(header->algorithm);
    if (!*found)
        return wfi_refuse("%s: unknown 'algorithm' %u: begin the arguments with an algorithm's macro", caller,
                          header->algorithm);
    return WF_OK;
}
