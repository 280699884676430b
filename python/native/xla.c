/* The handlers through which XLA runs a recording, on threads of its own. They never take the GIL. */
#include "recording.h"
#include "xla_ffi.h"

#include <fenv.h>

/* The place in Python's source that an operator's fault stands for. The list grows under the GIL. */
typedef struct named_site {
    const struct named_site *older;
    uint32_t site;
    char place[];
} named_site;

static const named_site *_Atomic named_sites;

static xla_error *fail(const xla_call_frame *frame, int code, const char *message) {
    return frame->api->create_error(
        &(xla_error_request){.size = XLA_SIZE(xla_error_request, code), .message = message, .code = code});
}

static int code_of(wf_status status) {
    if (status == WF_ERROR_ARGUMENT || status == WF_ERROR_DATA)
        return XLA_INVALID_ARGUMENT;
    return status == WF_ERROR_MEMORY ? XLA_RESOURCE_EXHAUSTED : XLA_INTERNAL;
}

static xla_error *report(const xla_call_frame *frame, wf_status status) {
    const named_site *each = status == WF_ERROR_DATA ? atomic_load(&named_sites) : NULL;
    while (each && each->site != wf_last_failure().site)
        each = each->older;
    if (each)
        wfi_reword_error("%s, at %s", wf_last_error(), each->place);
    return fail(frame, code_of(status), wf_last_error());
}

/* XLA's first call of a handler only asks what it is. Ours stay out of command buffers: replaying one runs no code on
 * the host, so nothing would report the faults of earlier calls. */
static bool introduces_itself(const xla_call_frame *frame) {
    if (!frame->extension || frame->extension->type != XLA_METADATA_EXTENSION)
        return false;
    xla_metadata *metadata = ((xla_metadata_extension *)frame->extension)->metadata;
    metadata->version =
        (xla_version){.size = XLA_SIZE(xla_version, minor), .major = XLA_MAJOR_VERSION, .minor = XLA_MINOR_VERSION};
    metadata->traits = 0;
    return true;
}

/* Its key is the call's one attribute. */
static const recording *recording_of(const xla_call_frame *frame) {
    if (frame->attributes.count != 1 || frame->attributes.kinds[0] != XLA_STRING_ATTRIBUTE)
        return NULL;
    const xla_span *key = frame->attributes.values[0];
    const recording *found = find_recording(key->text, key->length);
    const bool fits = found && found->operand_count == frame->operands.count &&
                      found->buffer_count == frame->operands.count + frame->results.count;
    return fits ? found : NULL;
}

static xla_error *run(const xla_call_frame *frame, int device, void *stream) {
    const recording *found = recording_of(frame);
    if (!found || (found->device == CPU) != (device == CPU))
        return fail(frame, XLA_FAILED_PRECONDITION,
                    "this executable has a call of Warpfold that was not lowered in this process: trace and lower its "
                    "function first, as jax.jit does even when it has the executable in its cache");
    char *addresses[found->slot_count];
    for (int i = 0; i < found->slot_count; i++) {
        const int64_t operand = found->places[i].buffer, result = operand - found->operand_count;
        const xla_buffer *buffer = result < 0 ? frame->operands.each[operand] : frame->results.each[result];
        addresses[i] = (char *)((uintptr_t)buffer->data + (uintptr_t)found->places[i].offset); // NOLINT: it may be NULL
    }
    const wf_status status = run_recording(found, device, stream, addresses);
    return status == WF_OK ? NULL : report(frame, status);
}

/* XLA's threads flush subnormal numbers to zero, and ours would follow them. */
static xla_error *run_on_cpu(xla_call_frame *frame) {
    if (introduces_itself(frame))
        return NULL;
    fenv_t theirs;
    fegetenv(&theirs);
    fesetenv(FE_DFL_ENV);
    xla_error *error = run(frame, CPU, NULL);
    fesetenv(&theirs);
    return error;
}

static xla_error *run_on_gpu(xla_call_frame *frame) {
    if (introduces_itself(frame))
        return NULL;
    xla_stream_request stream = {.size = XLA_SIZE(xla_stream_request, stream), .context = frame->context};
    xla_ordinal_request ordinal = {.size = XLA_SIZE(xla_ordinal_request, ordinal), .context = frame->context};
    xla_error *error = frame->api->get_stream(&stream);
    if (!error)
        error = frame->api->get_ordinal(&ordinal);
    return error ? error : run(frame, ordinal.ordinal, stream.stream);
}

static PyObject *capsule_of(xla_error *(*handler)(xla_call_frame *)) {
    void *address;
    memcpy(&address, &handler, sizeof address);
    return PyCapsule_New(address, NULL, NULL);
}

static PyObject *xla_handlers(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    return Py_BuildValue("NN", capsule_of(run_on_cpu), capsule_of(run_on_gpu));
}

static PyObject *name_site(PyObject *Py_UNUSED(module), PyObject *args) {
    unsigned site;
    const char *text;
    if (!PyArg_ParseTuple(args, "Iy:name_site", &site, &text))
        return NULL;
    named_site *made = malloc(sizeof *made + strlen(text) + 1);
    if (!made)
        return PyErr_NoMemory();
    *made = (named_site){atomic_load(&named_sites), site};
    memcpy(made->place, text, strlen(text) + 1);
    atomic_store(&named_sites, made);
    return Py_NewRef(Py_None);
}

PyMethodDef xla_functions[] = {
    {"xla_handlers", xla_handlers, METH_NOARGS, NULL},
    {"name_site", name_site, METH_VARARGS, NULL},
    {0},
};
