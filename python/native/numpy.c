/* NumPy's arrays, through the parts of its binary interface that versions 1 and 2 have in common. */
#include "libraries.h"

/* The start of PyArrayObject_fields, in ndarraytypes.h. */
typedef struct ndarray {
    PyObject ob_base;
    char *data;
    int axis_count;
    Py_ssize_t *lengths, *strides;
    PyObject *base, *dtype;
    unsigned flags;
} ndarray;

enum { IS_C_CONTIGUOUS = 0x1, IS_WRITEABLE = 0x400 };
static const unsigned WARNS_ON_WRITE = 1U << 31; /* the results of `broadcast_arrays`, whose items share memory */

/* Places in the table of __multiarray_api.h. */
enum { ABI_VERSION_SLOT = 0, ARRAY_CLASS_SLOT = 2, NEW_FROM_DESCR_SLOT = 94, COPY_DESCR_SLOT = 95 };
enum { NEWEST_ABI = 2 };

static struct {
    bool is_loaded;
    PyTypeObject *class; /* NULL for an unknown ABI */
    /* Takes over `dtype`. */
    PyObject *(*new_from_descr)(PyTypeObject *class, PyObject *dtype, int axis_count, const Py_ssize_t *lengths,
                                const Py_ssize_t *strides, void *data, int flags, PyObject *parent);
    PyObject *(*copy_descr)(PyObject *dtype);
} numpy;

static bool load(void) {
    PyObject *capsule = package_attribute("warpfold._arrays.libraries", "NUMPY_API");
    void **table = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
    Py_XDECREF(capsule);
    if (!table)
        return false;
    if (((unsigned (*)(void))table[ABI_VERSION_SLOT])() >> 24 <= NEWEST_ABI) {
        numpy.class = table[ARRAY_CLASS_SLOT];
        numpy.new_from_descr = table[NEW_FROM_DESCR_SLOT];
        numpy.copy_descr = table[COPY_DESCR_SLOT];
    }
    return numpy.is_loaded = true;
}

static bool has_known_abi(void) {
    return (numpy.is_loaded || load()) && numpy.class;
}

array_object *read_numpy(PyObject *owner) {
    if (!has_known_abi())
        return NULL;
    const ndarray *source = (ndarray *)owner;
    PyObject *dtype = Py_NewRef(source->dtype), *type = type_of_dtype(dtype);
    const int axis_count = source->axis_count;
    array_object *array = type ? blank_array(NUMPY, CPU, type, axis_count) : NULL;
    /* Both steps may have run Python code, and another thread with it. */
    if (array && (source->dtype != dtype || source->axis_count != axis_count))
        Py_CLEAR(array);
    Py_XDECREF(type);
    Py_DECREF(dtype);
    if (!array)
        return NULL;
    array->address = source->data;
    array->readonly = (source->flags & (IS_WRITEABLE | WARNS_ON_WRITE)) != IS_WRITEABLE;
    for (int i = 0; i < axis_count; i++) {
        array->axes[i].length = source->lengths[i];
        array->axes[i].stride = source->strides[i];
    }
    if (source->flags & IS_C_CONTIGUOUS) /* which leaves NumPy free in the strides that lead to no item */
        set_c_strides(array);
    return array;
}

/* A struct's is a copy, so that renaming the fields of one result renames no other's. */
static PyObject *dtype_for_result(type_object *type) {
    static memo dtypes = {.module = "warpfold._arrays.libraries", .function = "numpy_dtype"};
    PyObject *shared = recall(&dtypes, (PyObject *)type);
    if (!shared || wf_type_field_offset(type->type, 0) < 0)
        return shared;
    PyObject *own = numpy.copy_descr(shared);
    Py_DECREF(shared);
    return own;
}

PyObject *make_numpy(array_object *array, axis_order order) {
    const Py_ssize_t axis_count = array->ob_base.ob_size;
    PyObject *dtype = has_known_abi() ? dtype_for_result(array->type) : NULL;
    if (!dtype)
        return NULL;
    Py_ssize_t lengths[WF_MAX_RANK], strides[WF_MAX_RANK];
    for (Py_ssize_t i = 0; i < axis_count; i++) {
        lengths[i] = array->axes[i].length;
        strides[i] = array->axes[i].stride;
    }
    PyObject *owner = numpy.new_from_descr(numpy.class, dtype, (int)axis_count, lengths,
                                           order == C_ORDER ? NULL : strides, NULL, 0, NULL);
    if (owner)
        array->address = ((ndarray *)owner)->data;
    return owner;
}
