#include "backend/backend.h"
#include "cache/disk.h"

#include <string.h>

/* One card serves programs that bring their own NVRTC, so its version is left out. Having none still counts: only the
 * default shapes, which saved plans hold, can run then. */
static wfi_digest key_of(const wf_context *context) {
    static const char label[] = "choices of " WF_VERSION;
    const int facts[] = {context->target.arch, context->processors, context->nvrtc_version != 0};
    wfi_digest key = wfi_hash((wfi_digest){0}, label, sizeof label);
    key = wfi_hash(key, context->model, strlen(context->model));
    return wfi_hash(key, facts, sizeof facts);
}

wfi_choices wfi_load_choices(const wf_context *context) {
    wfi_choices choices = 0;
    wfi_text entry = {0};
    if (wfi_disk_load(key_of(context), &entry) && entry.size == sizeof choices)
        memcpy(&choices, entry.data, sizeof choices);
    wfi_text_free(&entry);
    return choices;
}

wf_status wfi_store_choices(const wf_context *context, wfi_choices choices) {
    return wfi_disk_write(key_of(context), &(wfi_text){.data = (char *)&choices, .size = sizeof choices});
}
