/* From another library's array to an Array: by that library's quick way, or else by a reader of _arrays/readers.py. */
#include "libraries.h"

/* By class, as `reader_for` says: None, False, the number of a library with a quick way, or a function. */
static memo readers = {.module = "warpfold._arrays.readers", .function = "reader_for"};

enum { USUAL_RANK = 4 };
spares spare_arrays = {.capacity = USUAL_RANK, .zeroed_bytes = offsetof(array_object, axes)};

static PyObject *dlpack_name, *interface_name;

bool arrays_start(void) {
    dlpack_name = PyUnicode_InternFromString("__dlpack__");
    interface_name = dlpack_name ? PyUnicode_InternFromString("__cuda_array_interface__") : NULL;
    return interface_name != NULL;
}

static PyObject *call_reader(const char *name, PyObject *first, PyObject *second) {
    PyObject *function = package_attribute(readers.module, name);
    PyObject *result = function ? PyObject_CallFunctionObjArgs(function, first, second, NULL) : NULL;
    Py_XDECREF(function);
    return result;
}

array_object *blank_array(library which, int device, PyObject *type, Py_ssize_t axis_count) {
    if (!is_a(type, type_class) || !fits_rank(axis_count))
        return NULL;
    array_object *array = (array_object *)take_spare(&spare_arrays, array_class, axis_count);
    if (array) {
        for (Py_ssize_t i = 0; i < axis_count; i++)
            array->axes[i] = (array_axis){0};
        array->library = which;
        array->device = device;
        array->type = (type_object *)Py_NewRef(type);
    }
    return array;
}

/* The names of a dtype's fields can be assigned to. */
static bool has_fields(PyObject *type) {
    return wf_type_field_offset(((type_object *)type)->type, 0) >= 0;
}

PyObject *type_of_dtype(PyObject *dtype) {
    static memo types = {
        .module = "warpfold._arrays.item_types", .function = "from_dtype", .key_may_change = has_fields};
    return recall(&types, dtype);
}

void set_c_strides(array_object *array) {
    uint64_t packed = (uint64_t)array->type->size;
    for (Py_ssize_t i = array->ob_base.ob_size - 1; i >= 0; i--) {
        array->axes[i].stride = (Py_ssize_t)packed;
        packed *= (uint64_t)array->axes[i].length;
    }
}

bool read_axes(array_object *array, PyObject *shape, PyObject *strides, bool strides_in_items) {
    const Py_ssize_t axis_count = array->ob_base.ob_size;
    if (PyTuple_Size(shape) != axis_count || (strides != Py_None && PyTuple_Size(strides) != axis_count)) {
        PyErr_Format(PyExc_ValueError, "the strides %R do not match the shape %R", strides, shape);
        return false;
    }
    const uint64_t unit = strides_in_items ? (uint64_t)array->type->size : 1;
    for (Py_ssize_t i = 0; i < axis_count; i++) {
        int64_t length, stride = 0;
        if (!to_int64(PyTuple_GetItem(shape, i), &length) ||
            (strides != Py_None && !to_int64(PyTuple_GetItem(strides, i), &stride)))
            return false;
        array->axes[i] = (array_axis){length, (Py_ssize_t)((uint64_t)stride * unit)};
    }
    if (strides == Py_None)
        set_c_strides(array);
    return true;
}

/* Takes over `facts`, which is what _arrays/readers.py calls Facts. */
static array_object *read_facts(PyObject *facts) {
    enum { LIBRARY, DEVICE, STREAM, TYPE, ADDRESS, SHAPE, STRIDES, IN_ITEMS, READ_ONLY, LEASE, FACT_COUNT };
    if (!facts)
        return NULL;
    PyObject *fact[FACT_COUNT];
    for (int i = 0; i < FACT_COUNT; i++)
        fact[i] = PyTuple_GetItem(facts, i);
    array_object *array = NULL;
    if (fact[LEASE] && is_a(fact[SHAPE], &PyTuple_Type)) {
        const library which = (library)PyLong_AsLong(fact[LIBRARY]);
        array = blank_array(which, which == PROXY ? NO_DEVICE : SOME_GPU, fact[TYPE], Py_SIZE(fact[SHAPE]));
    }
    if (array) {
        array->has_stream = fact[STREAM] != Py_None;
        array->readonly = fact[READ_ONLY] == Py_True;
        array->lease = Py_NewRef(fact[LEASE]);
        if ((fact[DEVICE] != Py_None && !to_device(fact[DEVICE], &array->device)) ||
            (array->has_stream && !to_pointer(fact[STREAM], &array->stream)) ||
            !to_pointer(fact[ADDRESS], (void **)&array->address) ||
            !read_axes(array, fact[SHAPE], fact[STRIDES], fact[IN_ITEMS] == Py_True))
            Py_CLEAR(array);
    }
    Py_DECREF(facts);
    return array;
}

bool measure_array(array_object *array) {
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
        PyErr_Format(PyExc_ValueError, "an array's items are not aligned to %zd bytes, as %R needs: pass a copy of it",
                     array->type->alignment, array->type);
    else
        return true;
    return false;
}

static array_object *read_quickly(long which, PyObject *owner, known_stream *known) {
    if (which == NUMPY)
        return read_numpy(owner);
    return which == CUPY ? read_cupy(owner, known) : read_tensor(owner);
}

static array_object *read_with(PyObject *reader, PyObject *owner, known_stream *known) {
    if (PyLong_CheckExact(reader)) {
        array_object *array = read_quickly(PyLong_AsLong(reader), owner, known);
        return array || PyErr_Occurred() ? array : read_facts(call_reader("read_declined", reader, owner));
    }
    if (reader == Py_False)
        return read_facts(call_reader("read_protocols", owner, NULL));
    if (reader != Py_None)
        return read_facts(PyObject_CallFunctionObjArgs(reader, owner, NULL));
    const char *advice = PyCallable_Check(owner) ? ": are the operator and the input swapped?" : "";
    if (PyList_Check(owner))
        advice = ": convert it first, as with numpy.asarray";
    PyErr_Format(PyExc_TypeError, "expected an array, not %R%s", Py_TYPE(owner), advice);
    return NULL;
}

static PyObject *read_whole(PyObject *reader, PyObject *owner, known_stream *known) {
    array_object *array = read_with(reader, owner, known);
    if (!array)
        return NULL;
    array->owner = Py_NewRef(owner);
    if (!measure_array(array))
        Py_CLEAR(array);
    return (PyObject *)array;
}

array_object *array_of(PyObject *owner) {
    if (Py_TYPE(owner) == array_class)
        return (array_object *)Py_NewRef(owner);
    PyObject *reader = recall(&readers, (PyObject *)Py_TYPE(owner));
    PyObject *array = reader ? read_whole(reader, owner, &(known_stream){0}) : NULL;
    Py_XDECREF(reader);
    return (array_object *)array;
}

PyObject *array_or_none(PyObject *value, known_stream *known) {
    static PyObject *jax_reader;
    if (!jax_reader && !(jax_reader = package_attribute(readers.module, "_read_jax")))
        return NULL;
    PyObject *reader = recall(&readers, (PyObject *)Py_TYPE(value));
    if (!reader)
        return NULL;
    /* Reading an array of JAX's may wait for it, and most calls go to its binding, which needs no address. */
    const bool skips = reader == Py_None || reader == Py_False || reader == jax_reader;
    PyObject *array = skips ? Py_NewRef(Py_None) : read_whole(reader, value, known);
    Py_DECREF(reader);
    return array;
}

static PyObject *is_array(PyObject *Py_UNUSED(module), PyObject *value) {
    if (Py_TYPE(value) == array_class)
        return Py_NewRef(Py_True);
    PyObject *reader = recall(&readers, (PyObject *)Py_TYPE(value));
    if (!reader)
        return NULL;
    bool is = reader != Py_None;
    if (reader == Py_False) /* its class does not say, so the value is asked for each protocol */
        is = PyObject_CheckBuffer(value) || PyObject_HasAttr(value, dlpack_name) ||
             PyObject_HasAttr(value, interface_name);
    Py_DECREF(reader);
    return PyBool_FromLong(is);
}

static PyObject *read_array(PyObject *Py_UNUSED(module), PyObject *owner) {
    return (PyObject *)array_of(owner);
}

TRACEABLE_ONE(is_array, "is_array")

PyMethodDef array_functions[] = {
    {"is_array", traceable_is_array, METH_O, NULL}, {"array_of", read_array, METH_O, NULL}, {0}};
