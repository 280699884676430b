/* CuPy's arrays, through their attributes: it has no interface for C, and its exchange protocols take microseconds. */
#include "libraries.h"

static const char MODULE[] = "warpfold._arrays.cupy_arrays";

/* The objects are described in that module. */
static struct {
    bool is_loaded;
    PyObject *class, *initialize, *current_stream, *current_device;
    newfunc allocate; /* that of the class's base */
    PyObject *no_arguments, *f_order, *stream_ptr;
    property dtype, data, ndim, size, shape, strides, is_c_contiguous; /* of an array */
    property ptr, device_id;                                           /* of its `data` */
} cupy;

static bool find_properties(PyObject *pointer_class) {
    return find_property(&cupy.dtype, cupy.class, "dtype") && find_property(&cupy.data, cupy.class, "data") &&
           find_property(&cupy.ndim, cupy.class, "ndim") && find_property(&cupy.size, cupy.class, "size") &&
           find_property(&cupy.shape, cupy.class, "shape") && find_property(&cupy.strides, cupy.class, "strides") &&
           find_property(&cupy.is_c_contiguous, cupy.class, "_c_contiguous") &&
           find_property(&cupy.ptr, pointer_class, "ptr") && find_property(&cupy.device_id, pointer_class, "device_id");
}

static bool load(void) {
    PyObject *pointer_class = NULL;
    const package_name names[] = {{"array_class", &cupy.class},
                                  {"pointer_class", &pointer_class},
                                  {"initialize", &cupy.initialize},
                                  {"current_stream", &cupy.current_stream},
                                  {"current_device", &cupy.current_device},
                                  {0}};
    const bool found = package_attributes(MODULE, names) && find_properties(pointer_class);
    Py_XDECREF(pointer_class);
    if (!found || !(cupy.no_arguments = PyTuple_New(0)) || !(cupy.f_order = PyUnicode_InternFromString("F")) ||
        !(cupy.stream_ptr = PyUnicode_InternFromString("ptr")))
        return false;
    cupy.allocate = (newfunc)PyType_GetSlot(PyType_GetSlot((PyTypeObject *)cupy.class, Py_tp_base), Py_tp_new);
    return cupy.is_loaded = true;
}

static bool find_current_stream(int64_t device, void **to) {
    PyObject *number = PyLong_FromLong(device);
    PyObject *stream = number ? PyObject_CallFunctionObjArgs(cupy.current_stream, number, NULL) : NULL;
    const bool found = stream && take_pointer(PyObject_GetAttr(stream, cupy.stream_ptr), to);
    Py_XDECREF(stream);
    Py_XDECREF(number);
    return found;
}

static bool read_memory(array_object *array, PyObject *owner, known_stream *known) {
    PyObject *data = get_property(&cupy.data, owner);
    int64_t device;
    const bool read = data && take_pointer(get_property(&cupy.ptr, data), (void **)&array->address) &&
                      take_int64(get_property(&cupy.device_id, data), &device);
    Py_XDECREF(data);
    if (!read)
        return false;
    if (device >= 0 && !check_device(array->device = (int)device)) /* an empty array has -1 */
        return false;
    if (!known->is_set || known->device != array->device) {
        if (!find_current_stream(device, &known->stream))
            return false;
        known->is_set = true;
        known->device = array->device;
    }
    array->has_stream = true;
    array->stream = known->stream;
    return true;
}

/* CuPy builds the tuples `shape` and `strides` anew each time, so they are asked for only where numbers will not do. */
static bool read_layout(array_object *array, PyObject *owner) {
    const int is_dense = cupy.is_c_contiguous.is_in_class ? take_truth(get_property(&cupy.is_c_contiguous, owner)) : 0;
    if (is_dense < 0)
        return false;
    if (array->ob_base.ob_size == 0)
        return true;
    if (is_dense && array->ob_base.ob_size == 1) {
        array->axes[0].stride = array->type->size;
        return take_int64(get_property(&cupy.size, owner), &array->axes[0].length);
    }
    PyObject *shape = get_property(&cupy.shape, owner), *strides = NULL;
    if (shape)
        strides = is_dense ? Py_NewRef(Py_None) : get_property(&cupy.strides, owner);
    const bool read = strides && read_axes(array, shape, strides, false);
    Py_XDECREF(strides);
    Py_XDECREF(shape);
    return read;
}

array_object *read_cupy(PyObject *owner, known_stream *known) {
    PyObject *dtype = cupy.is_loaded || load() ? get_property(&cupy.dtype, owner) : NULL;
    PyObject *type = dtype ? type_of_dtype(dtype) : NULL;
    int64_t axis_count;
    array_object *array = NULL;
    if (type && take_int64(get_property(&cupy.ndim, owner), &axis_count))
        array = blank_array(CUPY, SOME_GPU, type, axis_count);
    if (array && !(read_memory(array, owner, known) && read_layout(array, owner)))
        Py_CLEAR(array);
    Py_XDECREF(type);
    Py_XDECREF(dtype);
    return array;
}

/* What `cupy.ndarray(shape, dtype)` does, without the two wrappers that take half of its time. */
static PyObject *construct(PyObject *shape, PyObject *dtype, axis_order order) {
    PyObject *owner = cupy.allocate((PyTypeObject *)cupy.class, cupy.no_arguments, NULL), *result = NULL;
    if (owner && order == C_ORDER)
        result = PyObject_CallFunctionObjArgs(cupy.initialize, owner, shape, dtype, NULL);
    else if (owner)
        result =
            PyObject_CallFunctionObjArgs(cupy.initialize, owner, shape, dtype, Py_None, Py_None, cupy.f_order, NULL);
    if (!result)
        Py_CLEAR(owner);
    Py_XDECREF(result);
    return owner;
}

PyObject *make_cupy(array_object *array, PyObject *shape, axis_order order) {
    static memo dtypes = {.module = MODULE, .function = "dtype_for"};
    if (order == OTHER_ORDER || !(cupy.is_loaded || load()) || cupy.initialize == Py_None ||
        !is_current_device(cupy.current_device, array->device))
        return NULL;
    PyObject *dtype = recall(&dtypes, (PyObject *)array->type);
    PyObject *owner = dtype ? construct(shape, dtype, order) : NULL;
    PyObject *data = owner ? get_property(&cupy.data, owner) : NULL;
    array->has_stream = true;
    if (!data || !take_pointer(get_property(&cupy.ptr, data), (void **)&array->address) ||
        !find_current_stream(array->device, &array->stream))
        Py_CLEAR(owner);
    Py_XDECREF(data);
    Py_XDECREF(dtype);
    return owner;
}
