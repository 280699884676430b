/* From source to a loaded module, by way of the disk cache. */
#include "backend/backend.h"
#include "cache/disk.h"
#include "support/log.h"
#include "support/settings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static wf_status key_of(wf_context *context, const wfi_source *source, wfi_digest *key) {
    wfi_text identity = {0};
    wfi_text_add(&identity, WF_VERSION);
    wf_status status = context->backend->identify_compiler(context, &identity);
    if (status == WF_OK)
        status = wfi_text_status(&identity);
    *key = wfi_hash((wfi_digest){0}, identity.data, identity.size);
    wfi_text_free(&identity);

    *key = wfi_hash(*key, source->text.data, source->text.size);
    for (int i = 0; i < source->link_count; i++) {
        const wfi_link *link = &source->links[i];
        *key = wfi_hash(*key, link->symbol, strlen(link->symbol));
        for (int m = 0; m < link->module_count; m++)
            *key = wfi_hash(*key, link->modules[m].data, link->modules[m].size);
    }
    return status;
}

static wf_status write_file(const char *path, const wfi_text *text) {
    FILE *file = fopen(path, "we");
    const bool written = file && fwrite(text->data, 1, text->size, file) == text->size;
    if (!file || fclose(file) != 0 || !written)
        return wfi_fail(WF_ERROR_SYSTEM, "WARPFOLD_DUMP_DIR: cannot write %s: %s", path, strerror(errno));
    return WF_OK;
}

static wf_status dump(const wf_context *context, const wfi_source *source, wfi_digest key) {
    wfi_text path = {0};
    wfi_setting_text(WF_SETTING_DUMP_DIR, &path);
    if (path.size) {
        mkdir(path.data, 0777); /* if this matters, writing the file says why */
        wfi_text_addf(&path, "/%s-%016lx.%s", source->name, key.low, context->target.kind == WFI_CUDA ? "cu" : "c");
    }
    wf_status status = wfi_text_status(&path);
    if (status == WF_OK && path.size)
        status = write_file(path.data, &source->text);
    wfi_text_free(&path);
    return status;
}

static bool load_from_disk(wf_context *context, wfi_digest key, void **module) {
    wfi_text binary = {0};
    const bool loaded = wfi_disk_load(key, &binary) && context->backend->load(context, &binary, module) == WF_OK;
    wfi_text_free(&binary);
    return loaded;
}

wf_status wfi_build_module(wf_context *context, const wfi_source *source, void **module) {
    const double start = wfi_milliseconds();
    wfi_digest key;
    WFI_TRY(key_of(context, source, &key));
    WFI_TRY(dump(context, source, key));
    if (load_from_disk(context, key, module)) {
        wfi_log("cache hit %s: disk, %s, key %016lx, %.1f ms", source->name, context->device, key.low,
                wfi_milliseconds() - start);
        return WF_OK;
    }

    wfi_text binary = {0};
    wf_status status = context->backend->compile(context, source, &binary);
    if (status == WF_OK)
        status = context->backend->load(context, &binary, module);
    if (status == WF_OK) {
        wfi_disk_store(key, &binary);
        wfi_log("compile %s: %s, key %016lx, %zu bytes, %.1f ms", source->name, context->device, key.low, binary.size,
                wfi_milliseconds() - start);
    }
    wfi_text_free(&binary);
    return status;
}
