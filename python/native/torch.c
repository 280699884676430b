/* PyTorch's tensors, through DLPack's table of C functions, which it has from 2.10 on. */
#include "call.h"
#include "dlpack.h"
#include "libraries.h"

static const char MODULE[] = "warpfold._arrays.tensors";

/* The objects are described in that module. */
static struct {
    bool is_loaded;
    const dl_exchange *exchange; /* or NULL */
    PyObject *is_neg, *is_conj, *storage_offset, *is_grad_enabled;
    PyObject *forward_state, *dual_level, *dispatch_state, *in_dispatch_mode;
    PyObject *is_jit_tracing, *check_not_traced, *increment_versions, *empty_on_cpu;
    property requires_grad, dtype;
} torch;

static const dl_exchange *exchange_in(PyObject *capsule) {
    static const char name[] = "dlpack_exchange_api";
    const dl_exchange *table = PyCapsule_IsValid(capsule, name) ? PyCapsule_GetPointer(capsule, name) : NULL;
    while (table && table->major != DL_MAJOR_VERSION)
        table = table->older;
    return table && table->borrow ? table : NULL;
}

static bool load(void) {
    PyObject *class = NULL, *capsule = NULL;
    const package_name names[] = {{"Tensor", &class},
                                  {"exchange_api", &capsule},
                                  {"is_neg", &torch.is_neg},
                                  {"is_conj", &torch.is_conj},
                                  {"storage_offset", &torch.storage_offset},
                                  {"is_grad_enabled", &torch.is_grad_enabled},
                                  {"forward_state", &torch.forward_state},
                                  {"DUAL_LEVEL", &torch.dual_level},
                                  {"dispatch_state", &torch.dispatch_state},
                                  {"IN_DISPATCH_MODE", &torch.in_dispatch_mode},
                                  {"is_jit_tracing", &torch.is_jit_tracing},
                                  {"check_not_traced", &torch.check_not_traced},
                                  {"increment_versions", &torch.increment_versions},
                                  {"empty_on_cpu", &torch.empty_on_cpu},
                                  {0}};
    const bool found = package_attributes(MODULE, names) && find_property(&torch.dtype, class, "dtype") &&
                       find_property(&torch.requires_grad, class, "requires_grad");
    if (found) {
        torch.exchange = exchange_in(capsule);
        torch.is_loaded = true;
    }
    Py_XDECREF(capsule);
    Py_XDECREF(class);
    return found;
}

static PyObject *call_on(PyObject *function, PyObject *argument) {
    return PyObject_CallFunctionObjArgs(function, argument, NULL);
}

static bool may_be_dual(void) {
    PyObject *level = PyDict_GetItem(torch.forward_state, torch.dual_level);
    return !level || PyLong_AsLong(level) >= 0;
}

static bool may_be_in_dispatch_mode(void) {
    return PyDict_GetItem(torch.dispatch_state, torch.in_dispatch_mode) != Py_False;
}

static bool needs_gradient(PyObject *tensor) {
    const int requires_grad = take_truth(get_property(&torch.requires_grad, tensor));
    return requires_grad < 0 || (requires_grad && take_truth(PyObject_CallNoArgs(torch.is_grad_enabled)) != 0);
}

/* Whether its memory holds its values, and neither autograd nor a tracer follows it. */
static bool is_plain(PyObject *tensor, const type_object *type) {
    if (needs_gradient(tensor) || may_be_dual() || may_be_in_dispatch_mode())
        return false;
    if ((type->type == WF_C64 || type->type == WF_C128) && take_truth(call_on(torch.is_conj, tensor)) != 0)
        return false;
    return take_truth(call_on(torch.is_neg, tensor)) == 0;
}

/* A tensor under `functionalize` has no memory, and gives its offset from NULL. Few real addresses are so low. */
static bool has_memory(PyObject *tensor, const array_object *array) {
    const uintptr_t address = (uintptr_t)array->address;
    int64_t offset;
    return address >> 40 || (take_int64(call_on(torch.storage_offset, tensor), &offset) &&
                             address != (uintptr_t)offset * (uintptr_t)array->type->size);
}

static bool find_current_stream(array_object *array) {
    array->has_stream = array->device != CPU;
    return !array->has_stream || torch.exchange->current_stream(DL_CUDA, array->device, &array->stream) == 0;
}

static array_object *borrow(PyObject *tensor, PyObject *type) {
    dl_tensor view;
    if (torch.exchange->borrow(tensor, &view) != 0 || view.ndim > WF_MAX_RANK || (view.ndim && !view.strides))
        return NULL;
    const bool is_on_gpu = view.device_type == DL_CUDA;
    if (is_on_gpu ? !check_device(view.device_id) : view.device_type != DL_CPU)
        return NULL;
    array_axis axes[WF_MAX_RANK]; /* making the Array may start a collection, which runs Python code */
    for (int i = 0; i < view.ndim; i++) {
        axes[i].length = view.shape[i];
        axes[i].stride = (Py_ssize_t)((uint64_t)view.strides[i] * (uint64_t)((type_object *)type)->size);
    }
    array_object *array = blank_array(TORCH, is_on_gpu ? view.device_id : CPU, type, view.ndim);
    if (!array)
        return NULL;
    for (int i = 0; i < view.ndim; i++)
        array->axes[i] = axes[i];
    array->address = (char *)((uintptr_t)view.data + view.byte_offset);
    if (!has_memory(tensor, array) || !find_current_stream(array))
        Py_CLEAR(array);
    return array;
}

array_object *read_tensor(PyObject *owner) {
    static memo types = {.module = MODULE, .function = "type_of"};
    if (!(torch.is_loaded || load()) || !torch.exchange)
        return NULL;
    PyObject *dtype = get_property(&torch.dtype, owner), *type = dtype ? recall(&types, dtype) : NULL;
    array_object *array = type && is_plain(owner, (type_object *)type) ? borrow(owner, type) : NULL;
    Py_XDECREF(type);
    Py_XDECREF(dtype);
    if (!array && PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear(); /* the package knows the reason better */
    return array;
}

/* Borrowed. None where the package must allocate, and NULL after an error. */
static PyObject *allocator_on(int device) {
    static PyObject *empty_on_gpu, *current_device;
    if (device == CPU)
        return torch.empty_on_cpu;
    if (!current_device) {
        PyObject *function = package_attribute(MODULE, "start_gpus");
        PyObject *pair = function ? PyObject_CallNoArgs(function) : NULL; /* kept for good */
        Py_XDECREF(function);
        if (!pair || !PyArg_ParseTuple(pair, "OO", &empty_on_gpu, &current_device))
            return NULL;
    }
    return is_current_device(current_device, device) ? empty_on_gpu : Py_None;
}

static PyObject *strides_in_items(const array_object *array) {
    PyObject *strides = PyTuple_New(array->ob_base.ob_size);
    for (Py_ssize_t i = 0; strides && i < array->ob_base.ob_size; i++) {
        PyObject *number = PyLong_FromSsize_t(array->axes[i].stride / array->type->size);
        if (!number || PyTuple_SetItem(strides, i, number) < 0)
            Py_CLEAR(strides);
    }
    return strides;
}

PyObject *make_tensor(array_object *array, PyObject *shape) {
    static memo dtypes = {.module = MODULE, .function = "dtype_for"};
    PyObject *allocator = (torch.is_loaded || load()) && torch.exchange ? allocator_on(array->device) : NULL;
    if (!allocator || allocator == Py_None)
        return NULL;
    PyObject *dtype = recall(&dtypes, (PyObject *)array->type), *strides = dtype ? strides_in_items(array) : NULL;
    PyObject *owner = strides ? PyObject_CallFunctionObjArgs(allocator, shape, strides, dtype, NULL) : NULL;
    dl_tensor view;
    if (owner && torch.exchange->borrow(owner, &view) == 0 && find_current_stream(array))
        array->address = (char *)((uintptr_t)view.data + view.byte_offset);
    else
        Py_CLEAR(owner);
    Py_XDECREF(strides);
    Py_XDECREF(dtype);
    return owner;
}

static bool check_not_traced(void) {
    const int is_tracing = take_truth(PyObject_CallNoArgs(torch.is_jit_tracing));
    if (is_tracing == 0 && !may_be_in_dispatch_mode())
        return true;
    return is_tracing >= 0 && take_truth(PyObject_CallNoArgs(torch.check_not_traced)) >= 0;
}

static bool needs_new_version(touch each) {
    return each.written && each.array->library == TORCH && !each.array->is_new;
}

/* The new versions make `backward` refuse what it had saved. */
static bool increment_versions(const call *self, Py_ssize_t count) {
    PyObject *written = PyTuple_New(count);
    touch each;
    for (cursor at = {0}; written && count && next_touch(self, &at, &each);)
        if (needs_new_version(each))
            PyTuple_SetItem(written, --count, Py_NewRef(each.array->owner));
    const bool incremented = written && take_truth(call_on(torch.increment_versions, written)) >= 0;
    Py_XDECREF(written);
    return incremented;
}

bool announce_to_pytorch(const call *self) {
    if (!(torch.is_loaded || load()) || !check_not_traced())
        return false;
    touch each;
    Py_ssize_t count = 0;
    for (cursor at = {0}; next_touch(self, &at, &each);)
        count += needs_new_version(each);
    return !count || increment_versions(self, count);
}
