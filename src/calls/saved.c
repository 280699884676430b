#include "calls/saved.h"

#include "describe/records.h"

#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1, MAX_CODES = 64 * WFI_MAX_ARCHITECTURES };

/* No argument lies at this offset. As a flag, it says that the plan has steps besides the algorithm's engines. */
enum { STEPS_OFFSET = 0 };

/* The line ending shows a transfer that took the file for text. */
static const char magic[8] = {'w', 'f', 'p', 'l', 'a', 'n', '\r', '\n'};

/* ---- Writing ---- */

wf_status wfi_write_description(const wfi_request *request, wfi_text *wire) {
    const wfi_parameter *parameters = request->algorithm->parameters;
    wfi_records records = {0};
    uint64_t values[WFI_MAX_PARAMETERS], given = 0;
    wfi_put_number(wire, request->algorithm->id);
    for (int i = 0; i < request->parameter_count; i++) {
        const void *argument = request->arguments[i];
        values[i] = wfi_takes_description(parameters[i].role) ? wfi_write_records(&records, argument, wire) : 0;
        given += argument != NULL;
    }
    wfi_text_free(&records.list);
    wfi_put_number(wire, WFI_RECORD_END);
    const bool adds_steps = request->has_steps && wfi_has_engine(request);
    wfi_put_number(wire, given + adds_steps);
    if (adds_steps) {
        wfi_put_number(wire, STEPS_OFFSET);
        wfi_put_number(wire, 0);
    }
    for (int i = 0; i < request->parameter_count; i++) {
        if (request->arguments[i]) {
            wfi_put_number(wire, parameters[i].offset);
            wfi_put_number(wire, values[i]);
        }
    }
    return wfi_text_status(wire);
}

static void put_digest(wfi_text *wire, wfi_digest digest) {
    wfi_put_number(wire, digest.low);
    wfi_put_number(wire, digest.high);
}

static wf_status write_plan(const wf_plan *plan, wfi_text *wire) {
    wfi_text body = {0};
    wfi_put_number(&body, FORMAT);
    wfi_put_string(&body, WF_VERSION);
    wfi_text_add_text(&body, &plan->description);
    wfi_put_number(&body, (uint64_t)plan->programs.count);
    for (int i = 0; i < plan->programs.count; i++) {
        const wfi_code *code = &((const wfi_program *)wfi_cached_value(plan->programs.held[i].program))->code;
        wfi_put_number(&body, (uint64_t)code->arch);
        put_digest(&body, code->key);
        wfi_put_bytes(&body, code->binary.data, code->binary.size);
    }
    wfi_text_add_bytes(wire, magic, sizeof magic);
    put_digest(wire, wfi_hash((wfi_digest){0}, body.data, body.size));
    wfi_put_bytes(wire, body.data, body.size);
    wire->failed |= body.failed;
    wfi_text_free(&body);
    return wfi_text_status(wire);
}

/* ---- Reading ---- */

typedef struct contents {
    const char *release;
    const wfi_algorithm *algorithm;
    wf_scope scope;
    wfi_records records;
    wfi_args args;
    wfi_saved_code *codes;
    int code_count;
    bool converts; /* it narrows moved items, as no new call may */
    bool has_steps;
} contents;

static wfi_digest get_digest(wfi_wire *wire) {
    const uint64_t low = wfi_get_number(wire, UINT64_MAX);
    return (wfi_digest){low, wfi_get_number(wire, UINT64_MAX)};
}

static wf_status unwrap(wfi_bytes saved, wfi_wire *body) {
    if (saved.size < sizeof magic || memcmp(saved.data, magic, sizeof magic) != 0)
        return wfi_refuse("these %zu bytes do not begin as a saved plan does", saved.size);
    wfi_wire wire = {(const char *)saved.data + sizeof magic, saved.size - sizeof magic, false};
    const wfi_digest checksum = get_digest(&wire);
    const wfi_bytes inside = wfi_get_bytes(&wire);
    if (wire.failed)
        return wfi_refuse("the saved plan is damaged: it is cut short at %zu bytes", saved.size);
    if (wire.left)
        return wfi_refuse("the saved plan is damaged: %zu bytes follow its end", wire.left);
    if (!wfi_digest_equal(checksum, wfi_hash((wfi_digest){0}, inside.data, inside.size)))
        return wfi_refuse("the saved plan is damaged: its checksum is wrong");
    *body = (wfi_wire){inside.data, inside.size, false};
    return WF_OK;
}

static wf_status read_argument(wfi_wire *wire, contents *found) {
    static const wf_bit_range set = {0}; /* as a flag, its address serves for a number too */
    const uint64_t offset = wfi_get_number(wire, UINT64_MAX);
    const void *argument = wfi_recorded(&found->records, wfi_get_number(wire, wfi_record_count(&found->records)));
    if (offset == STEPS_OFFSET && found->algorithm->id == WF_ALGORITHM_REDUCE_BY_INDEX)
        return WF_OK; /* earlier releases took steps for many results, which the engines now serve */
    if (offset == STEPS_OFFSET && found->algorithm->lower && found->algorithm->compose) {
        found->has_steps = true;
        return WF_OK;
    }
    for (const wfi_parameter *parameter = found->algorithm->parameters; parameter->name; parameter++) {
        if (parameter->offset == offset && parameter->role != WFI_LAUNCH_NUMBER) {
            argument = wfi_takes_description(parameter->role) ? argument : &set;
            const int64_t some_length = 1;
            memcpy(found->args.bytes + offset,
                   parameter->role == WFI_ROW_LENGTH ? (const void *)&some_length : (const void *)&argument,
                   sizeof argument);
            return WF_OK;
        }
    }
    return wfi_refuse("%s has no argument at byte %lu", found->algorithm->name, offset);
}

static wf_status read_codes(wfi_wire *wire, contents *found) {
    found->code_count = (int)wfi_get_number(wire, MAX_CODES);
    if (found->code_count && !(found->codes = calloc((size_t)found->code_count, sizeof *found->codes)))
        return wfi_out_of_memory();
    for (int i = 0; i < found->code_count; i++) {
        wfi_saved_code *code = &found->codes[i];
        code->arch = (int)wfi_get_number(wire, INT32_MAX);
        code->key = get_digest(wire);
        code->binary = wfi_get_bytes(wire);
    }
    return WF_OK;
}

static wf_status read_contents(wfi_wire *wire, contents *found) {
    const uint64_t format = wfi_get_number(wire, UINT64_MAX);
    found->release = wfi_get_string(wire);
    if (format != FORMAT)
        return wfi_refuse("unknown format %lu", format);
    const uint64_t id = wfi_get_number(wire, UINT64_MAX);
    found->algorithm = wfi_algorithm_of(id);
    if (!found->algorithm)
        return wfi_refuse("unknown 'algorithm' %lu", id);
    WFI_TRY(wfi_read_records(&found->records, &found->scope, wire));
    for (uint64_t left = wfi_get_number(wire, WFI_MAX_PARAMETERS + 1); left; left--)
        WFI_TRY(read_argument(wire, found));
    found->args.header = (wfi_args_header){(uint32_t)found->algorithm->args_bytes, .algorithm = found->algorithm->id};
    WFI_TRY(read_codes(wire, found));
    if (wire->failed || wire->left || !found->release)
        return wfi_refuse("its fields do not add up");
    wfi_request request;
    found->converts = wfi_request_close(&request, wfi_request_open(&request, found->algorithm, &found->args)) != WF_OK;
    return wfi_request_close(&request, wfi_request_open_saved(&request, found->algorithm, &found->args, true));
}

static void explain_compiling(const wf_context *context, const contents *found) {
    wfi_text targets = {0};
    for (int i = 0; i < found->code_count; i++) {
        const int arch = found->codes[i].arch;
        if (!i || arch != found->codes[i - 1].arch)
            wfi_text_addf(&targets, arch ? "%ssm_%d" : "%sa CPU", i ? ", " : "", arch);
    }
    wfi_reword_error("the saved plan has code of release %s for %s, which release " WF_VERSION
                     " cannot use on %s (%s), and it does not compile: %s",
                     found->release, targets.size ? targets.data : "no device", context->device, context->description,
                     wf_last_error());
    wfi_text_free(&targets);
}

/* With a NULL `plan`, only reads and checks. */
static wf_status load(wf_context *context, wfi_bytes saved, wf_plan **plan) {
    wfi_wire wire;
    WFI_TRY(unwrap(saved, &wire));
    contents found = {0};
    wf_status status = read_contents(&wire, &found);
    if (status == WF_ERROR_ARGUMENT)
        wfi_set_error("release " WF_VERSION " cannot read this plan, saved by release %.32s: %s",
                      found.release ? found.release : "unknown", wf_last_error());
    if (status == WF_OK && plan) {
        const wfi_plan_origin origin = {{found.codes, found.code_count}, found.converts, found.has_steps};
        status = wfi_plan_create(found.algorithm, context, &found.args, origin, plan);
        if (status == WF_ERROR_UNAVAILABLE || status == WF_ERROR_COMPILE)
            explain_compiling(context, &found);
    }
    free(found.codes);
    wfi_text_free(&found.records.list);
    wfi_scope_clear(&found.scope);
    return status;
}

wf_status wf_plan_load(wf_context *context, const void *saved, size_t bytes, wf_plan **plan) {
    WFI_TRY(wfi_clear_plan(__func__, plan));
    if (!context || (!saved && bytes))
        return wfi_refuse("%s: '%s' is NULL", __func__, context ? "saved" : "context");
    return load(context, (wfi_bytes){saved, bytes}, plan);
}

wf_status wf_plan_verify(const void *saved, size_t bytes) {
    if (!saved && bytes)
        return wfi_refuse("%s: 'saved' is NULL", __func__);
    return load(NULL, (wfi_bytes){saved, bytes}, NULL);
}

/* ---- Saving ---- */

/* Other machines are tuned otherwise, so the plan is loaded once, which gives it the default shapes. */
static wf_status write_untuned(const wf_plan *plan, wfi_text *wire) {
    WFI_TRY(write_plan(plan, wire));
    if (!plan->context || !plan->context->target.choices)
        return WF_OK;
    wf_plan *untuned = NULL;
    wf_status status = load(plan->context, (wfi_bytes){wire->data, wire->size}, &untuned);
    wfi_text_free(wire);
    if (status == WF_OK)
        status = write_plan(untuned, wire);
    wf_plan_free(untuned);
    return status;
}

wf_status wf_plan_save(const wf_plan *plan, void *saved, size_t capacity, size_t *bytes) {
    if (!plan || !bytes)
        return wfi_refuse("%s: '%s' is NULL", __func__, plan ? "bytes" : "plan");
    wfi_text wire = {0};
    wf_status status = write_untuned(plan, &wire);
    if (status == WF_OK) {
        *bytes = wire.size;
        if (saved && capacity < wire.size)
            status = wfi_refuse("wf_plan_save: 'capacity' is %zu, but the plan needs %zu", capacity, wire.size);
        else if (saved)
            memcpy(saved, wire.data, wire.size);
    }
    wfi_text_free(&wire);
    return status;
}
