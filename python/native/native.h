/* What the parts of the extension share. Functions that give a pointer or a bool set a Python error on NULL or false.
 */
#pragma once
#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <describe/layout.h>
#include <describe/node.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <warpfold.h>

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define SEALED (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE)

/* A device is a CUDA ordinal or one of these. Empty arrays and mapped host memory can be on SOME_GPU. */
enum { CPU = -1, SOME_GPU = -2, NO_DEVICE = -3 };

/* In the order of the constants in _arrays/readers.py. */
typedef enum library { NUMPY, CUPY, TORCH, NUMBA, JAX, PROXY, OTHER, LIBRARY_COUNT } library;

/* Bits that a description passes on to all that is built on it. */
enum {
    HAS_PROXY = 1,   /* it can be planned, but not run */
    TRANSIENT = 2,   /* no other process would describe it in the same way */
    HAS_LTOIR = 4,   /* a GPU needs nvJitLink for it */
    CAPTURES = 8,    /* an operator in it reaches an array through its state */
    WRITES = 16,     /* and may write to one */
    HAS_TENSOR = 32, /* of PyTorch */
};

typedef struct type_object {
    PyObject ob_base;
    wf_scope *scope;
    const wf_type *type;
    Py_ssize_t size, alignment;
} type_object;

typedef struct array_axis {
    Py_ssize_t length, stride;
} array_axis;

typedef struct tally tally;

typedef struct array_object {
    PyVarObject ob_base; /* its size is the number of axes */
    PyObject *owner, *lease;
    type_object *type;
    char *address;
    void *stream;
    Py_ssize_t size;
    int device;
    library library;
    bool has_stream, readonly;
    bool is_new;  /* made for the call in hand, so that nothing else has seen it */
    tally *tally; /* NULL unless it is one */
    array_axis axes[];
} array_object;

/* How a node uses an array; bits. Without any, the C library sees the array and only reads it. */
enum {
    TARGET = 1,   /* writing to the node writes to it */
    CAPTURED = 2, /* an operator has its address */
    CHANGED = 4,  /* and may write to it */
};

typedef struct reach {
    PyObject *object;
    unsigned use;
} reach;

enum { NODE_ROOM_BYTES = 768 }; /* enough for a zip of three, with its type */

/* An Op, an Iter or a Segments. */
typedef struct node_object {
    PyVarObject ob_base;
    const void *description;
    int device;
    unsigned marks;
    bool readonly; /* writing to it would write to a read-only array */
    int reached_count, part_count;
    /* Its description lies in `room` as far as that goes, and there counts no references. So the node keeps its parts.
     */
    wf_scope scope;
    _Alignas(WFI_STATE_ALIGNMENT) char room[NODE_ROOM_BYTES];
    /* The Arrays under all its parts, borrowed, from the start; the parts themselves from the end. */
    reach reached[];
} node_object;

extern PyTypeObject *type_class, *array_class, *op_class, *iter_class, *segments_class, *recipe_class,
    *dispatcher_class;
extern PyType_Spec type_spec, array_spec, op_spec, iter_spec, segments_spec, plan_spec, memory_spec, group_spec,
    recipe_spec, dispatcher_spec;
extern PyMethodDef array_functions[], dlpack_functions[], op_functions[], iter_functions[], segments_functions[],
    call_functions[], plan_functions[], recipe_functions[], dispatcher_functions[], tracing_functions[],
    result_functions[], device_functions[], setting_functions[], fault_functions[], hold_functions[],
    layout_functions[], empty_functions[], tally_functions[], vocabulary_functions[], recording_functions[],
    xla_functions[];

/* support.c */
PyObject *package_attribute(const char *module, const char *name);
bool takes(const char *function, Py_ssize_t given, Py_ssize_t least, Py_ssize_t most);
bool is_subclass_instance(PyObject *value, PyTypeObject *class);
static inline bool is_a(PyObject *value, PyTypeObject *class) {
    return Py_IS_TYPE(value, class) || is_subclass_instance(value, class);
}
bool holds_no_proxy(unsigned marks);
bool fits_members(Py_ssize_t count, const char *noun);
bool fits_rank(Py_ssize_t rank);
bool to_int64(PyObject *value, int64_t *to);
bool to_int(PyObject *value, int *to);
bool to_pointer(PyObject *value, void **to);
/* Frees an instance whose members have been released. */
void free_instance(void *instance);

/* errors.c */
bool add_compile_error(PyObject *module);
/* Raises the thread's last failure unless `status` is WF_OK. The exception's `_failure` is a dict of the status, the
 * message and the fields of the wf_failure. */
bool succeeded(wf_status status);
/* The reverse: makes such a dict, given as keywords, the thread's last failure. Gives its status, WF_OK without
 * keywords. Check PyErr_Occurred. */
wf_status restore_failure(PyObject *args, PyObject *keywords);
/* Whether the library could be loaded. False may come without an error. `missing` is for NVRTC or nvJitLink. */
bool load_from_wheel(wf_cause missing);
/* The same if `status` is the failure to find one of those. */
bool load_toolkit(wf_status status);

/* spares.c. Dead objects of classes that the collector tracks, all laid out alike. They need the GIL. */
enum { MOST_SPARES = 32 };
typedef struct spares {
    Py_ssize_t capacity; /* the most items of one that is kept */
    size_t zeroed_bytes; /* from the start of one that is taken; the rest is unset */
    int count;
    PyObject *objects[MOST_SPARES];
} spares;
PyObject *take_spare(spares *pile, PyTypeObject *class, Py_ssize_t size);
/* For an untracked object whose members have been released. */
void give_spare(spares *pile, PyObject *object);
extern spares spare_arrays;

/* tracing.c. A function that inference may call is listed through one of the two macros. */
extern PyObject *traced_class;
bool holds_traced(PyObject *members);
PyObject *record(PyObject *receiver, const char *name, PyObject *const *args, Py_ssize_t count);
PyObject *tuple_of(PyObject *const *members, Py_ssize_t count);

static inline bool is_traced(PyObject *value) {
    return (PyObject *)Py_TYPE(value) == traced_class;
}

static inline bool is_or_holds_traced(PyObject *value) {
    return is_traced(value) || ((PyTuple_CheckExact(value) || PyList_CheckExact(value)) && holds_traced(value));
}

#define TRACEABLE(function, name)                                                                    \
    static PyObject *traceable_##function(PyObject *self, PyObject *const *args, Py_ssize_t count) { \
        for (Py_ssize_t i = 0; i < count; i++)                                                       \
            if (is_or_holds_traced(args[i]))                                                         \
                return record(self, name, args, count);                                              \
        return function((void *)self, args, count);                                                  \
    }
#define TRACEABLE_ONE(function, name)                                                             \
    static PyObject *traceable_##function(PyObject *self, PyObject *value) {                      \
        return is_or_holds_traced(value) ? record(self, name, &value, 1) : function(self, value); \
    }

/* dispatcher.c */
bool dispatchers_start(void);

/* threads.c */
void threads_start(void);
PyThreadState *leave_python(void);
void return_to_python(PyThreadState *saved);
/* For a callback that takes the GIL in between: -1 before, and 1 after. */
void count_busy(int change);

/* Sets `status` from `call`, which runs without the GIL, and again if a library that it missed could be loaded: it may
 * miss NVRTC, then nvJitLink. */
#define WITHOUT_GIL(status, call)                   \
    for (int retries_ = 0;; retries_++) {           \
        PyThreadState *saved_ = leave_python();     \
        (status) = (call);                          \
        return_to_python(saved_);                   \
        if (retries_ == 2 || !load_toolkit(status)) \
            break;                                  \
    }

/* settings.c */
void deliver_log(void);

/* vocabularies.c */
bool to_vocabulary(PyObject *number, int *to);

/* type.c */
bool to_type(PyObject *value, const wf_type **to);
bool to_optional_type(PyObject *value, const wf_type **to);
/* Borrows the bytes of one `type`, until PyBuffer_Release. */
bool borrow_value(PyObject *value, const wf_type *type, Py_buffer *view);

/* import.c */
bool arrays_start(void);
array_object *array_of(PyObject *owner);
/* CuPy's current stream, as it was for the last array. Zero it for each call, and again after any of the user's code.
 */
typedef struct known_stream {
    bool is_set;
    int device;
    void *stream;
} known_stream;
/* As `array_of`, for the arguments of one call, which ask for that stream only once. It gives None unless the value's
 * class says that it is an array, and not JAX's. */
PyObject *array_or_none(PyObject *value, known_stream *known);

/* empty.c. As the module's `empty`; `which` is NUMPY, CUPY or TORCH, and `axes` may be None. */
array_object *empty_array(library which, int device, PyObject *type, PyObject *shape, PyObject *axes);

/* tally.c. Says that a call is about to queue work that writes to it. Needs no GIL. */
void note_tally_writer(tally *self, void *stream);

/* array.c */
static inline unsigned marks_of(const array_object *array) {
    return array->library == PROXY ? HAS_PROXY : array->library == TORCH ? HAS_TENSOR : 0;
}
/* Iterators over items of the array, from its first. */
PyObject *walk(array_object *self, int64_t length, int64_t stride);
PyObject *walk_axes(array_object *self, const wfi_axis *axes, int rank);

/* layout.c, which has more in layout.h */
/* Whether one stride walks the items, in C order or else in F order. */
bool single_stride(const array_object *array, bool f_order, Py_ssize_t *stride);
wfi_span span_of(const array_object *array);

/* node.c. A node is begun from its parts (Arrays, nodes, Types, what else it must keep, or None), then finished with a
 * description made in its scope. Finishing gives the node, or releases it. */
node_object *node_begin(PyTypeObject *class, PyObject *const *parts, Py_ssize_t part_count);
/* The same with the optional arguments `read` and `written`, of which `given` are at `optional`. */
node_object *node_begin_reaching(PyTypeObject *class, PyObject *const *parts, Py_ssize_t part_count,
                                 PyObject *const *optional, Py_ssize_t given);
PyObject *node_finish(node_object *node, const void *description);
void node_dealloc(node_object *node);
int node_traverse(node_object *node, visitproc visit, void *arg);
PyObject *node_device(PyObject *self, void *closure);
PyObject *node_writes(PyObject *self, void *closure);
PyObject *node_key(PyObject *self, void *closure);
static inline const void *described(PyObject *node) {
    return node == Py_None ? NULL : ((node_object *)node)->description;
}

/* devices.c */
bool check_device(int device);
bool to_device(PyObject *value, int *to);
bool join_devices(int *device, int other);
/* Turns SOME_GPU and NO_DEVICE into a real device. */
bool settle_device(int *device);
void forget_default_device(void);
/* A `borrowing` context takes large scratch from `borrow_scratch`. */
wf_context *context_of(int device, bool borrowing);
/* One that does not borrow, or NULL if there is none yet. It sets no error, and needs no GIL. */
wf_context *opened_context(int device);
wf_context *context_named(PyObject *number);

/* sharing.c */
PyObject *node_writes_to(PyObject *self, PyObject *array);
PyObject *overlaps(PyObject *module, PyObject *const *args, Py_ssize_t count);

/* The legacy default stream has two handles. */
static inline void *canonical_stream(void *stream) {
    return (uintptr_t)stream == 1 ? NULL : stream;
}

/* holds.c */
bool holds_any(void);
/* Makes `stream` wait for held work on other streams that writes to `array`, or reads it if it will be `written`. */
wf_status follow_holds(int device, void *stream, const array_object *array, bool written);
void release_past_holds(void);

/* memory.c */
wf_status copy_now(wf_context *context, void *to, const void *from, size_t bytes, void *stream);

/* call.c */
void *borrow_scratch(void *user, size_t bytes, void *stream);
