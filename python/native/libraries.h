/* What reading and making the arrays of NumPy, CuPy and PyTorch share.
 *
 * Each library has a quick way, which runs no Python code, for its usual arrays. For any other it declines, by giving
 * NULL without an error, and the package takes the general way or words the refusal. */
#pragma once
#include "native.h"

/* lookups.c */
enum { MEMO_BITS = 6 };

/* Remembers what a function of the package gives for each key. */
typedef struct memo {
    const char *module, *function;
    bool (*key_may_change)(PyObject *value); /* optional; such a key is never found by its address */
    PyObject *by_equality;
    struct memo_entry {
        PyObject *key, *value;
    } by_address[1 << MEMO_BITS];
} memo;

static inline struct memo_entry *entry_for(memo *self, const PyObject *key) {
    return &self->by_address[(uintptr_t)key * 0x9E3779B97F4A7C15 >> (64 - MEMO_BITS)];
}
PyObject *recall_by_equality(memo *self, PyObject *key);
/* A new reference. */
static inline PyObject *recall(memo *self, PyObject *key) {
    const struct memo_entry *entry = entry_for(self, key);
    return entry->key == key ? Py_NewRef(entry->value) : recall_by_equality(self, key);
}

/* An attribute. Where the class computes it in C, reading it from a direct instance skips the search by name. */
typedef struct property {
    PyObject *name;
    bool is_in_class;
    PyTypeObject *class; /* NULL unless it computes it in C */
    const PyGetSetDef *definition;
} property;

bool find_property(property *self, PyObject *class, const char *name);
static inline PyObject *get_property(const property *self, PyObject *object) {
    return Py_IS_TYPE(object, self->class) ? self->definition->get(object, self->definition->closure)
                                           : PyObject_GetAttr(object, self->name);
}

typedef struct package_name {
    const char *name;
    PyObject **to;
} package_name;

/* Sets each to a new reference, up to a row without a name. */
bool package_attributes(const char *module, const package_name *names);

/* Each takes over `value`, which is NULL after an error. The first gives 1, 0, or -1 with an error set. */
int take_truth(PyObject *value);
bool take_int64(PyObject *value, int64_t *to);
bool take_pointer(PyObject *value, void **to);

/* import.c */
/* Without an owner, memory or axes yet. */
array_object *blank_array(library which, int device, PyObject *type, Py_ssize_t axis_count);
/* The Type of a NumPy dtype. */
PyObject *type_of_dtype(PyObject *dtype);
/* `strides` is a tuple, or None for C order. */
bool read_axes(array_object *array, PyObject *shape, PyObject *strides, bool strides_in_items);
void set_c_strides(array_object *array);
/* Sets the size, and checks the axes and the address. */
bool measure_array(array_object *array);

/* empty.c */
typedef enum axis_order { C_ORDER, F_ORDER, OTHER_ORDER } axis_order;

/* `current_device` is a library's function for that, or None where there is only one GPU. */
bool is_current_device(PyObject *current_device, int device);

/* numpy.c, cupy.c and torch.c. Readers leave the owner and the size to their caller. Makers are given an Array with its
 * device, type and axes, set its address and stream, and give its owner. */
array_object *read_numpy(PyObject *owner);
array_object *read_cupy(PyObject *owner, known_stream *known);
array_object *read_tensor(PyObject *owner);
PyObject *make_numpy(array_object *array, axis_order order);
PyObject *make_cupy(array_object *array, PyObject *shape, axis_order order);
PyObject *make_tensor(array_object *array, PyObject *shape);
