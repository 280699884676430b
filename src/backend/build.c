/* From source to a loaded module, by way of a saved plan or the disk cache. */
#include "backend/backend.h"
#include "cache/disk.h"
#include "support/log.h"
#include "support/settings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static wfi_digest key_of_code(const wf_context *context, const wfi_source *source) {
    wfi_digest key = wfi_hash(context->features, &context->target.arch, sizeof context->target.arch);
    key = wfi_hash(key, WF_VERSION, sizeof WF_VERSION);
    key = wfi_hash(key, source->text.data, source->text.size);
    for (int i = 0; i < source->link_count; i++) {
        const wfi_link *link = &source->links[i];
        key = wfi_hash(key, link->symbol, strlen(link->symbol));
        for (int m = 0; m < link->module_count; m++)
            key = wfi_hash(key, link->modules[m].data, link->modules[m].size);
    }
    return key;
}

bool wfi_can_compile(wf_context *context) {
    wfi_text identity = {0};
    const wf_status status = context->backend->identify_compiler(context, &identity);
    wfi_text_free(&identity);
    return status != WF_ERROR_UNAVAILABLE;
}

static wf_status key_on_disk(wf_context *context, wfi_digest code_key, wfi_digest *key) {
    wfi_text identity = {0};
    const wf_status status = context->backend->identify_compiler(context, &identity);
    *key = wfi_hash(code_key, identity.data, identity.size);
    wfi_text_free(&identity);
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

/* A binary that does not load, such as one too new for the driver, is forgotten. */
static bool try_loading(wf_context *context, wfi_text *binary, void **module) {
    const bool loaded = !binary->failed && context->backend->load(context, binary, module) == WF_OK;
    if (!loaded)
        wfi_text_free(binary);
    return loaded;
}

static bool take_offer(wfi_offer offer, wfi_code *code) {
    for (int i = 0; i < offer.count; i++) {
        if (wfi_digest_equal(offer.codes[i].key, code->key)) {
            wfi_text_add_bytes(&code->binary, offer.codes[i].binary.data, offer.codes[i].binary.size);
            return true;
        }
    }
    return false;
}

wf_status wfi_build_module(wf_context *context, const wfi_source *source, wfi_code *code, void **module) {
    const double start = wfi_milliseconds();
    *code = (wfi_code){.arch = context->target.arch, .key = key_of_code(context, source)};
    wfi_text *binary = &code->binary;
    if (take_offer(source->offer, code) && try_loading(context, binary, module)) {
        wfi_log("cache hit %s: saved plan, %s, %.1f ms", source->name, context->device, wfi_milliseconds() - start);
        return WF_OK;
    }

    wfi_digest key;
    WFI_TRY(key_on_disk(context, code->key, &key));
    WFI_TRY(dump(context, source, key));
    if (wfi_disk_load(key, binary) && try_loading(context, binary, module)) {
        wfi_log("cache hit %s: disk, %s, key %016lx, %.1f ms", source->name, context->device, key.low,
                wfi_milliseconds() - start);
        return WF_OK;
    }

    WFI_TRY(context->backend->compile(context, source, binary));
    WFI_TRY(context->backend->load(context, binary, module));
    wfi_disk_store(key, binary);
    wfi_log("compile %s: %s, key %016lx, %zu bytes, %.1f ms", source->name, context->device, key.low, binary->size,
            wfi_milliseconds() - start);
    return WF_OK;
}
