/* Reading a DLPack capsule.
 *
 * The capsule is never marked as used: it is kept as the array's lease, and its own destructor calls the deleter. */
#include "native.h"

#include "dlpack.h"

static PyObject *numbers_tuple(const int64_t *numbers, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *describe(const dl_tensor *tensor, uint64_t flags) {
    return Py_BuildValue("(iii)kNNN", tensor->code, tensor->bits, tensor->lanes,
                         (uintptr_t)tensor->data + tensor->byte_offset, numbers_tuple(tensor->shape, tensor->ndim),
                         tensor->strides ? numbers_tuple(tensor->strides, tensor->ndim) : Py_NewRef(Py_None),
                         /* Writes to a copy would be lost. */
                         PyBool_FromLong((flags & (DL_READ_ONLY | DL_IS_COPIED)) != 0));
}

static PyObject *read_dlpack(PyObject *Py_UNUSED(module), PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor")) /* which begins with its tensor */
        return describe(PyCapsule_GetPointer(capsule, "dltensor"), 0);
    if (!PyCapsule_IsValid(capsule, "dltensor_versioned"))
        return PyErr_Format(PyExc_TypeError, "__dlpack__ gave %R, which is not an unused DLPack capsule", capsule);
    const dl_versioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (managed->major != DL_MAJOR_VERSION)
        return PyErr_Format(PyExc_TypeError, "DLPack version %u is not supported", managed->major);
    return describe(&managed->tensor, managed->flags);
}

PyMethodDef dlpack_functions[] = {{"read_dlpack", read_dlpack, METH_O, NULL}, {0}};
