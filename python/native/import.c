/* From another library's array to an Array. NumPy's and CuPy's are read here, and the rest by the readers in
 * _arrays/readers.py. */
#include "native.h"

enum { MOST_CLASSES = 1024 };

/* By class: None if it is no array, True for NumPy's, a tuple of `get_current_stream` for CuPy's, False if only an
 * instance can tell, else its reader. */
static PyObject *readers;
static PyObject *types_by_dtype;

#define NAMES(ROW) \
    ROW(dtype) ROW(data) ROW(ptr) ROW(device_id) ROW(shape) ROW(strides) ROW(__cuda_array_interface__) ROW(__dlpack__)
#define DECLARE_NAME(name) PyObject *name;
#define INTERN_NAME(name) &&(names.name = PyUnicode_InternFromString(#name))
static struct { NAMES(DECLARE_NAME) } names;

bool arrays_start(void) {
    return (readers = PyDict_New()) && (types_by_dtype = PyDict_New()) NAMES(INTERN_NAME);
}

static PyObject *call_package(const char *module, const char *name, PyObject *argument) {
    PyObject *function = package_attribute(module, name);
    PyObject *result = function ? PyObject_CallFunctionObjArgs(function, argument, NULL) : NULL;
    Py_XDECREF(function);
    return result;
}

static PyObject *remembered(PyObject *cache, PyObject *key, const char *module, const char *function) {
    PyObject *found = PyDict_GetItemWithError(cache, key);
    if (found || PyErr_Occurred())
        return Py_XNewRef(found);
    if (PyDict_Size(cache) >= MOST_CLASSES)
        PyDict_Clear(cache);
    found = call_package(module, function, key);
    if (found && PyDict_SetItem(cache, key, found) < 0)
        Py_CLEAR(found);
    return found;
}

static PyObject *reader_of(PyObject *value) {
    return remembered(readers, (PyObject *)Py_TYPE(value), "warpfold._arrays.readers", "reader_for");
}

static array_object *allocate(PyObject *type, Py_ssize_t axis_count) {
    if (!is_a(type, type_class) || !fits_rank(axis_count))
        return NULL;
    array_object *array = (array_object *)PyType_GenericAlloc(array_class, axis_count);
    if (array)
        array->type = (type_object *)Py_NewRef(type);
    return array;
}

static PyObject *type_of_items(PyObject *owner) {
    PyObject *dtype = PyObject_GetAttr(owner, names.dtype);
    PyObject *type = dtype ? remembered(types_by_dtype, dtype, "warpfold._arrays.item_types", "from_dtype") : NULL;
    Py_XDECREF(dtype);
    return type;
}

/* The memory stays for as long as the array does, so the view need not. */
static array_object *read_numpy(PyObject *owner) {
    PyObject *type = type_of_items(owner);
    array_object *array = NULL;
    Py_buffer view;
    if (type && PyObject_GetBuffer(owner, &view, PyBUF_STRIDES) == 0) {
        if ((array = allocate(type, view.ndim))) {
            array->library = NUMPY;
            array->device = CPU;
            array->address = view.buf;
            array->readonly = view.readonly;
            for (int i = 0; i < view.ndim; i++) {
                array->axes[i].length = view.shape[i];
                array->axes[i].stride = view.strides[i];
            }
        }
        PyBuffer_Release(&view);
    }
    Py_XDECREF(type);
    return array;
}

static bool read_axes(array_object *array, PyObject *shape, PyObject *strides, bool strides_in_items) {
    if (strides != Py_None && PyTuple_Size(strides) != Py_SIZE(shape)) {
        PyErr_Format(PyExc_ValueError, "the strides %R do not match the shape %R", strides, shape);
        return false;
    }
    uint64_t packed = (uint64_t)array->type->size;
    for (Py_ssize_t i = Py_SIZE(shape) - 1; i >= 0; i--) {
        int64_t length, stride = (int64_t)packed;
        if (!to_int64(PyTuple_GetItem(shape, i), &length) ||
            (strides != Py_None && !to_int64(PyTuple_GetItem(strides, i), &stride)))
            return false;
        if (strides != Py_None && strides_in_items)
            stride = (int64_t)((uint64_t)stride * (uint64_t)array->type->size);
        array->axes[i].length = length;
        array->axes[i].stride = stride;
        packed *= (uint64_t)length;
    }
    return true;
}

static bool read_ptr(PyObject *holder, void **to) {
    PyObject *number = PyObject_GetAttr(holder, names.ptr);
    const bool read = number && to_pointer(number, to);
    Py_XDECREF(number);
    return read;
}

static bool read_cupy_memory(array_object *array, PyObject *data, PyObject *current_stream) {
    PyObject *device = PyObject_GetAttr(data, names.device_id);
    PyObject *stream = device ? PyObject_CallFunctionObjArgs(current_stream, device, NULL) : NULL;
    const bool read = stream && to_device(device, &array->device) && read_ptr(stream, &array->stream) &&
                      read_ptr(data, (void **)&array->address);
    if (array->device == CPU) /* the -1 of an empty array */
        array->device = SOME_GPU;
    Py_XDECREF(stream);
    Py_XDECREF(device);
    return read;
}

static array_object *read_cupy(PyObject *owner, PyObject *current_stream) {
    PyObject *type = type_of_items(owner), *data = type ? PyObject_GetAttr(owner, names.data) : NULL;
    PyObject *shape = data ? PyObject_GetAttr(owner, names.shape) : NULL;
    PyObject *strides = shape ? PyObject_GetAttr(owner, names.strides) : NULL;
    array_object *array = strides && is_a(shape, &PyTuple_Type) ? allocate(type, Py_SIZE(shape)) : NULL;
    if (array) {
        array->library = CUPY;
        array->has_stream = true;
        if (!read_cupy_memory(array, data, current_stream) || !read_axes(array, shape, strides, false))
            Py_CLEAR(array);
    }
    Py_XDECREF(strides);
    Py_XDECREF(shape);
    Py_XDECREF(data);
    Py_XDECREF(type);
    return array;
}

/* Takes over `facts`, which is what _arrays/readers.py calls Facts. */
static array_object *read_facts(PyObject *facts) {
    enum { LIBRARY, DEVICE, STREAM, TYPE, ADDRESS, SHAPE, STRIDES, IN_ITEMS, READ_ONLY, LEASE, FACT_COUNT };
    if (!facts)
        return NULL;
    PyObject *fact[FACT_COUNT];
    for (int i = 0; i < FACT_COUNT; i++)
        fact[i] = PyTuple_GetItem(facts, i);
    array_object *array =
        fact[LEASE] && is_a(fact[SHAPE], &PyTuple_Type) ? allocate(fact[TYPE], Py_SIZE(fact[SHAPE])) : NULL;
    if (array) {
        array->library = (library)PyLong_AsLong(fact[LIBRARY]);
        array->has_stream = fact[STREAM] != Py_None;
        array->readonly = fact[READ_ONLY] == Py_True;
        array->lease = Py_NewRef(fact[LEASE]);
        array->device = array->library == PROXY ? NO_DEVICE : SOME_GPU;
        if ((fact[DEVICE] != Py_None && !to_device(fact[DEVICE], &array->device)) ||
            (array->has_stream && !to_pointer(fact[STREAM], &array->stream)) ||
            !to_pointer(fact[ADDRESS], (void **)&array->address) ||
            !read_axes(array, fact[SHAPE], fact[STRIDES], fact[IN_ITEMS] == Py_True))
            Py_CLEAR(array);
    }
    Py_DECREF(facts);
    return array;
}

static bool measure(array_object *array) {
    uintptr_t offsets = (uintptr_t)array->address;
    Py_ssize_t bytes = 0, extent;
    array->size = 1;
    for (Py_ssize_t i = 0; i < array->ob_base.ob_size; i++) {
        const Py_ssize_t length = array->axes[i].length, stride = array->axes[i].stride;
        if (length < 0 || __builtin_mul_overflow(array->size, length, &array->size) ||
            __builtin_mul_overflow(length, stride, &extent) || extent == PY_SSIZE_T_MIN ||
            __builtin_add_overflow(bytes, labs(extent), &bytes)) {
            PyErr_SetString(PyExc_ValueError, "the array's shape is negative or does not fit in memory");
            return false;
        }
        offsets |= length > 1 ? (uintptr_t)stride : 0;
    }
    if (array->size && !array->address)
        PyErr_SetString(PyExc_ValueError, "the array has items but no memory");
    else if (array->size && offsets & (uintptr_t)(array->type->alignment - 1))
        PyErr_Format(PyExc_ValueError, "the array's items are not aligned to %zd bytes, as %R needs",
                     array->type->alignment, array->type);
    else
        return true;
    return false;
}

array_object *array_of(PyObject *owner) {
    PyObject *reader = reader_of(owner);
    if (!reader)
        return NULL;
    array_object *array = NULL;
    if (reader == Py_True)
        array = read_numpy(owner);
    else if (PyTuple_CheckExact(reader))
        array = read_cupy(owner, PyTuple_GetItem(reader, 0));
    else if (reader == Py_False)
        array = read_facts(call_package("warpfold._arrays.readers", "read_protocols", owner));
    else if (reader == Py_None)
        PyErr_Format(PyExc_TypeError, "expected an array, not %R%s", Py_TYPE(owner),
                     PyList_Check(owner) ? ": convert it first, as with numpy.asarray" : "");
    else
        array = read_facts(PyObject_CallFunctionObjArgs(reader, owner, NULL));
    Py_DECREF(reader);
    if (!array)
        return NULL;
    array->owner = Py_NewRef(owner);
    if (!measure(array))
        Py_CLEAR(array);
    return array;
}

bool is_known_array(PyObject *value) {
    const PyObject *reader = PyDict_GetItem(readers, (PyObject *)Py_TYPE(value));
    return reader && reader != Py_None && reader != Py_False;
}

static PyObject *is_array(PyObject *Py_UNUSED(module), PyObject *value) {
    PyObject *reader = reader_of(value);
    if (!reader)
        return NULL;
    bool is = reader != Py_None;
    if (reader == Py_False) /* its class does not say, so the value is asked for each protocol */
        is = PyObject_CheckBuffer(value) || PyObject_HasAttr(value, names.__dlpack__) ||
             PyObject_HasAttr(value, names.__cuda_array_interface__);
    Py_DECREF(reader);
    return PyBool_FromLong(is);
}

PyMethodDef array_functions[] = {{"is_array", is_array, METH_O, NULL}, {0}};
