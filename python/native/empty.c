/* New arrays of NumPy, CuPy and PyTorch, as Arrays. What was asked for is not read back from the library. */
#include "libraries.h"

#include <cpu/cpu.h>

bool is_current_device(PyObject *current_device, int device) {
    int64_t current = 0;
    return (current_device == Py_None || take_int64(PyObject_CallNoArgs(current_device), &current)) &&
           current == device;
}

static bool to_library(PyObject *name, library *to) {
    static const char *const texts[] = {[NUMPY] = "numpy", [CUPY] = "cupy", [TORCH] = "torch"};
    static PyObject *latest[TORCH + 1];
    for (*to = NUMPY; *to <= TORCH; ++*to)
        if (name == latest[*to])
            return true;
    for (*to = NUMPY; PyUnicode_CheckExact(name) && *to <= TORCH; ++*to)
        if (PyUnicode_CompareWithASCIIString(name, texts[*to]) == 0) {
            Py_XDECREF(latest[*to]);
            latest[*to] = Py_NewRef(name);
            return true;
        }
    PyErr_Format(PyExc_ValueError, "%R is not a library whose arrays can be made", name);
    return false;
}

static bool can_hold(library which, int device) {
    if (which == TORCH || (which == NUMPY) == (device == CPU))
        return true;
    PyErr_Format(PyExc_ValueError, "%s has no arrays on device %d", which == NUMPY ? "NumPy" : "CuPy", device);
    return false;
}

static bool refuse_axes(PyObject *axes) {
    PyErr_Format(PyExc_ValueError, "%R is not an order of the shape's axes", axes);
    return false;
}

/* The strides are zero at first, and none is afterwards: as in PyTorch, an empty axis counts as one item long. */
static bool lay_out(array_object *array, PyObject *shape, PyObject *axes, axis_order *order) {
    const Py_ssize_t axis_count = array->ob_base.ob_size;
    if (axes != Py_None && (!PyTuple_Check(axes) || Py_SIZE(axes) != axis_count))
        return refuse_axes(axes);
    bool is_c = true, is_f = true;
    Py_ssize_t stride = array->type->size;
    for (Py_ssize_t place = axis_count - 1; place >= 0; place--) {
        int64_t axis = place, length;
        if (axes != Py_None && !to_int64(PyTuple_GetItem(axes, place), &axis))
            return false;
        if (axis < 0 || axis >= axis_count || array->axes[axis].stride)
            return refuse_axes(axes);
        if (!to_int64(PyTuple_GetItem(shape, axis), &length))
            return false;
        array->axes[axis] = (array_axis){length, stride};
        if (length < 0 || __builtin_mul_overflow(stride, length ? length : 1, &stride)) {
            PyErr_Format(PyExc_ValueError, "the shape %R is negative or does not fit in memory", shape);
            return false;
        }
        is_c &= axis == place;
        is_f &= axis == axis_count - 1 - place;
    }
    *order = is_f ? F_ORDER : OTHER_ORDER;
    if (is_c)
        *order = C_ORDER;
    return true;
}

static PyObject *make_quickly(array_object *array, PyObject *shape, axis_order order) {
    if (array->library == NUMPY)
        return make_numpy(array, order);
    return array->library == CUPY ? make_cupy(array, shape, order) : make_tensor(array, shape);
}

static array_object *make_in_package(const array_object *model, PyObject *shape, PyObject *axes) {
    PyObject *function = package_attribute("warpfold._arrays.libraries", "allocate");
    PyObject *owner = NULL;
    if (function)
        owner = PyObject_CallFunction(function, "iiOOO", (int)model->library, model->device, model->type, shape, axes);
    array_object *array = owner ? array_of(owner) : NULL;
    Py_XDECREF(owner);
    Py_XDECREF(function);
    return array;
}

array_object *empty_array(library which, int device, PyObject *type, PyObject *shape, PyObject *axes) {
    array_object *array = is_a(shape, &PyTuple_Type) ? blank_array(which, device, type, Py_SIZE(shape)) : NULL;
    axis_order order;
    if (!array || !lay_out(array, shape, axes, &order)) {
        Py_XDECREF((PyObject *)array);
        return NULL;
    }
    array_object *made = NULL;
    array->owner = make_quickly(array, shape, order);
    if (array->owner && measure_array(array)) {
        made = (array_object *)Py_NewRef((PyObject *)array);
    } else if (!PyErr_Occurred() || PyErr_ExceptionMatches(PyExc_Exception)) {
        PyErr_Clear(); /* the package tries again, and can get memory back first */
        made = make_in_package(array, shape, axes);
    }
    Py_DECREF((PyObject *)array);
    if (!made)
        return NULL;
    made->is_new = true;
    if (which == TORCH && device == CPU) /* NumPy asks by itself */
        wfi_ask_for_huge_pages(made->address, (size_t)(made->size * made->type->size));
    return made;
}

static PyObject *empty(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    enum { LIBRARY, DEVICE, TYPE, SHAPE, AXES };
    library which;
    int device;
    if (!takes("empty", count, AXES, AXES + 1) || !to_library(args[LIBRARY], &which) ||
        !to_device(args[DEVICE], &device) || !settle_device(&device) || !can_hold(which, device))
        return NULL;
    return (PyObject *)empty_array(which, device, args[TYPE], args[SHAPE], count > AXES ? args[AXES] : Py_None);
}

PyMethodDef empty_functions[] = {{"empty", METHOD(empty), METH_FASTCALL, NULL}, {0}};
