/* A warm call makes and drops about ten Arrays and nodes. Keeping their memory saves a fifth of its time. */
#include "native.h"

PyObject *take_spare(spares *pile, PyTypeObject *class, Py_ssize_t size) {
    if (size > pile->capacity || !pile->count) {
        PyObject *made = PyType_GenericAlloc(class, size > pile->capacity ? size : pile->capacity);
        if (made)
            Py_SET_SIZE((PyVarObject *)made, size);
        return made;
    }
    PyObject *object = (PyObject *)PyObject_InitVar((PyVarObject *)pile->objects[--pile->count], class, size);
    memset((char *)object + sizeof(PyVarObject), 0, pile->zeroed_bytes - sizeof(PyVarObject));
    PyObject_GC_Track(object);
    return object;
}

void give_spare(spares *pile, PyObject *object) {
    if (Py_SIZE(object) > pile->capacity || pile->count == MOST_SPARES) {
        free_instance(object);
        return;
    }
    pile->objects[pile->count++] = object;
    Py_DECREF((PyObject *)Py_TYPE(object));
}
