/* Running an algorithm: its arguments, its device, and the scratch that it borrows. */
#include "call.h"

/* The argument of `borrow_scratch`, whose `user` cannot be it: threads share the context that has the allocator. */
static _Thread_local call *running;

bool next_touch(const call *self, cursor *at, touch *found) {
    for (; at->node < self->node_count; at->node++, at->item = 0) {
        const node_object *node = self->nodes[at->node];
        const unsigned writing = self->outputs >> at->node & 1 ? TARGET | CHANGED : CHANGED;
        if (at->item < node->reached_count) {
            const reach each = node->reached[at->item++];
            *found = (touch){(array_object *)each.object, each.use & writing, each.use & CAPTURED};
            return true;
        }
    }
    /* Past the nodes come the caller's scratch, if any, and then the borrowed arrays. */
    const int position = at->item++;
    *found = (touch){self->scratch, .written = true};
    if (self->scratch && position == 0)
        return true;
    const int index = self->scratch ? position - 1 : position;
    if (!self->borrowed || index >= Py_SIZE(self->borrowed))
        return false;
    found->array = (array_object *)PyList_GetItem(self->borrowed, index);
    return true;
}

static PyTypeObject *class_for(wfi_role role) {
    if (role == WFI_OPERATOR)
        return op_class;
    return role == WFI_SEGMENTATION ? segments_class : iter_class;
}

static bool take_node(call *self, wfi_role role, PyObject *value, field *to) {
    if (!is_a(value, class_for(role)))
        return false;
    const bool is_output = wfi_takes_iterator(role) && !wfi_reads_iterator(role);
    self->outputs |= (unsigned)is_output << self->node_count;
    node_object *node = self->nodes[self->node_count++] = (node_object *)value;
    to->pointer = node->description;
    self->marks |= node->marks;
    self->readonly_output |= node->readonly && is_output;
    return join_devices(&self->device, node->device);
}

static bool to_bit_range(PyObject *value, wf_bit_range *to) {
    return is_a(value, &PyTuple_Type) && PyArg_ParseTuple(value, "ii:bits", &to->begin, &to->end);
}

static bool take_field(call *self, wfi_role role, PyObject *value, field *to) {
    if (value == Py_None)
        return true;
    switch (role) {
    case WFI_TYPE_CHOICE:
        return to_type(value, &to->type);
    case WFI_FLAG:
        to->number = PyObject_IsTrue(value);
        return to->number >= 0;
    case WFI_ROW_LENGTH:
    case WFI_LAUNCH_NUMBER:
        return to_int64(value, &to->number);
    case WFI_BIT_RANGE:
        to->pointer = &self->bits;
        return to_bit_range(value, &self->bits);
    default:
        return take_node(self, role, value, to);
    }
}

static bool take_scratch(call *self, PyObject *value) {
    if (!is_a(value, array_class))
        return false;
    array_object *scratch = self->scratch = (array_object *)value;
    Py_ssize_t stride;
    if (scratch->readonly || !single_stride(scratch, false, &stride) || stride != scratch->type->size) {
        PyErr_SetString(PyExc_ValueError, "scratch must be contiguous, and not read-only");
        return false;
    }
    self->marks |= marks_of(scratch);
    self->args.scratch = scratch->address;
    self->args.scratch_bytes = (size_t)(scratch->size * stride);
    return join_devices(&self->device, scratch->device);
}

static const wfi_algorithm *table_of(int algorithm) {
    const wfi_algorithm *table = wfi_algorithm_of((uint64_t)algorithm);
    if (!table)
        PyErr_Format(PyExc_ValueError, "there is no algorithm %d", algorithm);
    return table;
}

/* Among the fields of the struct, whose order the table need not keep. */
static Py_ssize_t place_of(const wfi_parameter *parameter) {
    return (Py_ssize_t)((parameter->offset - sizeof(wfi_args_header)) / sizeof(field));
}

bool call_gather(call *self, int algorithm, PyObject *const *arguments, Py_ssize_t count) {
    const wfi_algorithm *table = table_of(algorithm);
    if (!table)
        return false;
    wfi_role roles[MOST_FIELDS] = {0};
    int field_count = 0;
    for (const wfi_parameter *each = table->parameters; each->name; each++, field_count++)
        roles[place_of(each)] = each->role;
    if (count > field_count) {
        PyErr_Format(PyExc_TypeError, "%s has %d arguments (%zd given)", table->name, field_count, count);
        return false;
    }
    *self = (call){.args = {.size = (uint32_t)table->args_bytes, .algorithm = (uint32_t)algorithm},
                   .device = NO_DEVICE,
                   .lender = OTHER};
    for (Py_ssize_t i = 0; i < count; i++)
        if (!take_field(self, roles[i], arguments[i], &self->args.fields[i]))
            return false;
    return true;
}

bool call_open(call *self, int algorithm, int device, PyObject *scratch, PyObject *const *arguments, Py_ssize_t count) {
    if (!call_gather(self, algorithm, arguments, count) || !join_devices(&device, self->device))
        return false;
    self->device = device;
    if ((scratch != Py_None && !take_scratch(self, scratch)) || !settle_device(&self->device))
        return false;
    touch each;
    for (cursor at = {0}; self->device != CPU && self->lender == OTHER && next_touch(self, &at, &each);)
        if (each.array->library == CUPY || each.array->library == TORCH)
            self->lender = each.array->library;
    return true;
}

static array_object *borrow(call *self, size_t bytes) {
    if (!self->borrowed && !(self->borrowed = PyList_New(0)))
        return NULL;
    static PyObject *byte;
    if (!byte && !(byte = package_attribute("warpfold._arrays.item_types", "U8")))
        return NULL;
    PyObject *shape = Py_BuildValue("(k)", bytes);
    array_object *array = shape ? empty_array(self->lender, self->device, byte, shape, Py_None) : NULL;
    const bool kept = array && PyList_Append(self->borrowed, (PyObject *)array) == 0;
    Py_XDECREF((PyObject *)array);
    Py_XDECREF(shape);
    return kept ? array : NULL;
}

/* The memory belongs to the lender's current stream, so it is ordered as any other array is. An exception stays set
 * until the call returns. */
void *borrow_scratch(void *Py_UNUSED(user), size_t bytes, void *Py_UNUSED(stream)) {
    count_busy(-1);
    const PyGILState_STATE state = PyGILState_Ensure();
    call *self = running;
    const array_object *array = borrow(self, bytes);
    const bool ready = array && succeeded(precede_call(self, array));
    self->needs_follow_up = true;
    count_busy(1);
    PyGILState_Release(state);
    return ready ? array->address : NULL;
}

static wf_status run_across(call *self) {
    across_ranks *ranks = self->ranks;
    const wf_status status =
        wfi_group_run(ranks->group, ranks->options, self->context, self->args.algorithm, &self->args);
    ranks->failed_together = status != WF_OK;
    return status;
}

static wf_status launch(call *self, const wf_plan *plan) {
    call *outer = running; /* a callback of that one may have come here through Python */
    running = self;
    wf_status status = self->device == CPU ? WF_OK : order_before(self);
    if (status == WF_OK && self->ranks)
        status = run_across(self);
    else if (status == WF_OK)
        status = plan ? wf_plan_run(plan, &self->args) : wf_run(self->context, &self->args);
    running = outer;
    return status;
}

/* Other ranks may have written their outputs by the time one misses a library, so there is no second try. */
static wf_status launch_once(call *self) {
    if (self->marks & HAS_LTOIR && self->device != CPU && !load_from_wheel(WF_MISSING_NVJITLINK) && PyErr_Occurred())
        return WF_ERROR_UNAVAILABLE;
    PyThreadState *saved = leave_python();
    const wf_status status = launch(self, NULL);
    return_to_python(saved);
    return status;
}

/* The kernels queued before a failure still use their arrays. The first error stays. */
static void follow_up_failure(const call *self) {
    PyObject *class, *error, *traceback;
    PyErr_Fetch(&class, &error, &traceback);
    (void)order_after(self);
    PyErr_Restore(class, error, traceback);
}

bool call_run(call *self, PyObject *stream, const wf_plan *plan) {
    if (self->readonly_output) {
        PyErr_SetString(PyExc_ValueError, "the output is a read-only array");
        return false;
    }
    if (self->marks & CAPTURES && !check_captures(self))
        return false;
    if (self->marks & HAS_TENSOR && !announce_to_pytorch(self))
        return false;
    if (!choose_stream(self, stream))
        return false;
    if (holds_any() && self->device != CPU && !succeeded(follow_earlier_calls(self)))
        return false;
    wf_status status;
    if (self->ranks)
        status = launch_once(self);
    else
        WITHOUT_GIL(status, launch(self, plan));
    bool ran = succeeded(status);
    if (self->needs_follow_up && ran)
        ran = succeeded(order_after(self));
    else if (self->needs_follow_up)
        follow_up_failure(self);
    Py_CLEAR(self->borrowed);
    return ran;
}

PyObject *run_algorithm(across_ranks *ranks, PyObject *const *args, Py_ssize_t count) {
    enum { ALGORITHM, DEVICE, STREAM, SCRATCH, FIELDS };
    int algorithm, device;
    if (!takes("run", count, FIELDS, FIELDS + MOST_FIELDS) || !to_int(args[ALGORITHM], &algorithm) ||
        !to_device(args[DEVICE], &device))
        return NULL;
    call opened;
    if (!call_open(&opened, algorithm, device, args[SCRATCH], args + FIELDS, count - FIELDS) ||
        !holds_no_proxy(opened.marks))
        return NULL;
    opened.ranks = ranks;
    opened.context = context_of(opened.device, opened.lender != OTHER);
    return opened.context && call_run(&opened, args[STREAM], NULL) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    return run_algorithm(NULL, args, count);
}

static PyObject *field_names(PyObject *Py_UNUSED(module), PyObject *number) {
    int algorithm;
    const wfi_algorithm *table = to_int(number, &algorithm) ? table_of(algorithm) : NULL;
    if (!table)
        return NULL;
    PyObject *names = PyTuple_New((Py_ssize_t)((table->args_bytes - sizeof(wfi_args_header)) / sizeof(field)));
    for (const wfi_parameter *each = table->parameters; names && each->name; each++) {
        PyObject *name = PyUnicode_FromString(each->name);
        if (!name || PyTuple_SetItem(names, place_of(each), name) < 0)
            Py_CLEAR(names);
    }
    return names;
}

PyMethodDef call_functions[] = {
    {"run", METHOD(run), METH_FASTCALL, NULL},
    {"field_names", field_names, METH_O, NULL},
    {0},
};
