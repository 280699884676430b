/* Arrays as the library's layouts, and the loops that walk several together. */
#pragma once
#include "native.h"

/* One loop for each axis of a shape. Only the first `rank` entries are set. */
typedef struct loops {
    int rank;
    int64_t shape[WF_MAX_RANK];
    bool is_reordered;      /* otherwise they are in C order */
    int order[WF_MAX_RANK]; /* the axes, from the outermost loop inwards */
} loops;

void layout_of(const array_object *array, wfi_layout *layout);
/* Broadcasts the shape with the array's. A rank of 0 starts it. */
bool join_shape(loops *nest, const array_object *array);
/* Takes the order in which most bytes lie in memory, leaving out broadcast arrays. C order wins a tie, else the first.
 */
void follow_memory(loops *nest, array_object *const *arrays, Py_ssize_t count);
/* The array's items, broadcast to the shape and in the loops' order. It is a 1-D array if one stride walks them. */
PyObject *items_in(array_object *array, const loops *nest);
/* The method Array.items. */
PyObject *array_items(array_object *self, PyObject *const *args, Py_ssize_t count);
