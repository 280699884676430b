/* Devices and their contexts, which are opened on first use and never closed. */
#include "native.h"

#include <cuda/cuda.h>
#include <stdio.h>

enum { MOST_GPUS = 256 };

static wf_context *contexts[1 + MOST_GPUS][2];
static int default_device = NO_DEVICE; /* SOME_GPU for whichever is current */

typedef struct device_name {
    char text[24];
} device_name;

static device_name name_of(int device) {
    device_name name;
    if (device >= 0)
        snprintf(name.text, sizeof name.text, "cuda:%d", device);
    else
        snprintf(name.text, sizeof name.text, "%s", device == CPU ? "cpu" : "cuda");
    return name;
}

bool check_device(int device) {
    if (device >= CPU && device < MOST_GPUS)
        return true;
    PyErr_Format(PyExc_ValueError, "there is no device %d", device);
    return false;
}

bool to_device(PyObject *value, int *to) {
    *to = NO_DEVICE;
    return value == Py_None || (to_int(value, to) && check_device(*to));
}

bool join_devices(int *device, int other) {
    if (*device == NO_DEVICE || (*device == SOME_GPU && other >= 0))
        *device = other;
    if (other == *device || other == NO_DEVICE || (other == SOME_GPU && *device >= 0))
        return true;
    PyErr_Format(PyExc_ValueError, "the arguments are on different devices, %s and %s: move them to one",
                 name_of(*device).text, name_of(other).text);
    return false;
}

/* A GPU opens without NVRTC too, so no failure would have the wheels searched. */
static wf_status open_device(const char *name, wf_context **context) {
    wf_status status;
    WITHOUT_GIL(status, wf_context_open(name, context));
    if (status != WF_OK || wf_context_ordinal(*context) == CPU || wf_context_nvrtc_version(*context))
        return status;
    const bool loaded = load_from_wheel(WF_MISSING_NVRTC);
    if (!loaded && !PyErr_Occurred())
        return WF_OK;
    wf_context_close(*context);
    status = WF_ERROR_UNAVAILABLE;
    if (loaded)
        WITHOUT_GIL(status, wf_context_open(name, context));
    return status;
}

static wf_status identify(const char *name, int *device) {
    wf_context *context;
    const wf_status status = open_device(name, &context);
    if (status == WF_OK) {
        *device = wf_context_ordinal(context);
        wf_context_close(context);
    }
    return status;
}

/* "auto" would settle for the CPU before NVRTC had been sought in the wheels, so "cuda" is opened first. */
static bool find_default_device(void) {
    char chosen[256];
    int gpu;
    if (!succeeded(wf_get(WF_SETTING_DEVICE, chosen, sizeof chosen)))
        return false;
    if (!*chosen || strcmp(chosen, "auto") == 0)
        identify("cuda", &gpu);
    if (PyErr_Occurred() || !succeeded(identify("auto", &default_device)))
        return false;
    if (default_device != CPU && !strchr(chosen, ':'))
        default_device = SOME_GPU;
    return true;
}

static bool find_current_gpu(int *gpu) {
    if ((*gpu = wfi_cuda_current_device()) >= 0)
        return true;
    if (default_device == NO_DEVICE && !find_default_device())
        return false;
    *gpu = default_device >= 0 ? default_device : 0;
    return true;
}

bool settle_device(int *device) {
    if (*device == NO_DEVICE) {
        if (default_device == NO_DEVICE && !find_default_device())
            return false;
        *device = default_device;
    }
    return *device != SOME_GPU || find_current_gpu(device);
}

void forget_default_device(void) {
    default_device = NO_DEVICE;
}

/* The call that borrowed the scratch gives it back, once it has ordered the streams. */
static void leave_scratch(void *Py_UNUSED(user), void *Py_UNUSED(memory), size_t Py_UNUSED(bytes),
                          void *Py_UNUSED(stream)) {}

wf_context *context_of(int device, bool borrowing) {
    wf_context **kept = &contexts[1 + device][borrowing], *opened;
    if (*kept)
        return *kept;
    if (!succeeded(open_device(name_of(device).text, &opened)))
        return NULL;
    if (borrowing)
        wf_context_set_allocator(opened, borrow_scratch, leave_scratch, NULL);
    if (*kept) /* another thread was quicker */
        wf_context_close(opened);
    else
        *kept = opened;
    return *kept;
}

wf_context *opened_context(int device) {
    return device >= CPU && device < MOST_GPUS ? contexts[1 + device][false] : NULL;
}

wf_context *context_named(PyObject *number) {
    int device;
    return to_device(number, &device) && settle_device(&device) ? context_of(device, false) : NULL;
}

static PyObject *get_default_device(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    int device = NO_DEVICE;
    return settle_device(&device) ? PyLong_FromLong(device) : NULL;
}

static PyObject *current_gpu(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    int gpu;
    return find_current_gpu(&gpu) ? PyLong_FromLong(gpu) : NULL;
}

static PyObject *describe_device(PyObject *Py_UNUSED(module), PyObject *device) {
    const wf_context *context = context_named(device);
    return context ? PyUnicode_FromString(wf_context_description(context)) : NULL;
}

static PyObject *device_model(PyObject *Py_UNUSED(module), PyObject *device) {
    const wf_context *context = context_named(device);
    return context ? PyUnicode_FromString(wf_context_model(context)) : NULL;
}

static PyObject *architecture(PyObject *Py_UNUSED(module), PyObject *device) {
    const wf_context *context = context_named(device);
    return context ? PyLong_FromLong(wf_context_architecture(context)) : NULL;
}

static PyObject *memory_device(PyObject *Py_UNUSED(module), PyObject *number) {
    void *address;
    int device = CPU;
    if (!to_pointer(number, &address) || (address && !succeeded(wf_memory_device(address, &device))))
        return NULL;
    return device < 0 ? Py_NewRef(Py_None) : PyLong_FromLong(device);
}

static PyObject *used_gpus(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    PyObject *list = PyList_New(0);
    for (int gpu = 0; list && gpu < MOST_GPUS; gpu++) {
        if (!contexts[1 + gpu][false] && !contexts[1 + gpu][true])
            continue;
        PyObject *number = PyLong_FromLong(gpu);
        if (!number || PyList_Append(list, number) < 0)
            Py_CLEAR(list);
        Py_XDECREF(number);
    }
    return list;
}

static bool note_capture(wf_context *context, void *stream, bool *captured) {
    return *captured || succeeded(context->backend->is_captured(context, stream, captured));
}

static PyObject *is_captured(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    void *stream = NULL;
    wf_context *context = takes("is_captured", count, 2, 5) ? context_named(args[0]) : NULL;
    if (!context || (args[1] != Py_None && !to_pointer(args[1], &stream)))
        return NULL;
    bool captured = false;
    if (!context->backend->is_captured)
        return Py_NewRef(Py_False);
    if (!note_capture(context, stream, &captured))
        return NULL;
    for (Py_ssize_t i = 2; i < count; i++) {
        if (!Py_IS_TYPE(args[i], op_class) && !is_a(args[i], iter_class))
            return NULL;
        const node_object *node = (node_object *)args[i];
        for (const reach *each = node->reached; each < node->reached + node->reached_count; each++)
            if (!note_capture(context, ((array_object *)each->object)->stream, &captured))
                return NULL;
    }
    return PyBool_FromLong(captured);
}

PyMethodDef device_functions[] = {
    {"is_captured", METHOD(is_captured), METH_FASTCALL, NULL},
    {"used_gpus", used_gpus, METH_NOARGS, NULL},
    {"default_device", get_default_device, METH_NOARGS, NULL},
    {"current_gpu", current_gpu, METH_NOARGS, NULL},
    {"describe_device", describe_device, METH_O, NULL},
    {"device_model", device_model, METH_O, NULL},
    {"architecture", architecture, METH_O, NULL},
    {"memory_device", memory_device, METH_O, NULL},
    {0},
};
