/* Arrays of several axes, with the plain arithmetic of their indices. */
#pragma once
#include "suite.h"

enum { RANK = 4 };

/* In items, not bytes. */
typedef struct view {
    int64_t first, shape[RANK], strides[RANK];
} view;

int64_t count_of(const view *v);
int64_t cell_of(const view *v, int64_t position);
/* Starts the view so that its lowest item is cell 0, and gives the cells up to its highest. */
int64_t fit(view *v);
const wf_iter *seen(const void *data, const wf_type *type, const view *v);
/* A dense array that was perhaps transposed, sliced and flipped. `most_extent` is 4 at least. */
view random_view(int64_t most_extent, bool broadcasts);
