#include "views.h"

#include <stdlib.h>

int64_t count_of(const view *v) {
    return v->shape[0] * v->shape[1] * v->shape[2] * v->shape[3];
}

int64_t cell_of(const view *v, int64_t position) {
    int64_t cell = v->first;
    for (int k = RANK - 1; k >= 0; position /= v->shape[k--])
        cell += position % v->shape[k] * v->strides[k];
    return cell;
}

int64_t fit(view *v) {
    int64_t cells = 1;
    v->first = 0;
    for (int k = 0; k < RANK; k++) {
        cells += (v->shape[k] - 1) * labs(v->strides[k]);
        v->first -= v->strides[k] < 0 ? (v->shape[k] - 1) * v->strides[k] : 0;
    }
    return cells;
}

const wf_iter *seen(const void *data, const wf_type *type, const view *v) {
    const int64_t size = (int64_t)wf_type_size(type);
    int64_t strides[RANK];
    for (int k = 0; k < RANK; k++)
        strides[k] = v->strides[k] * size;
    return wf_nd_array(test_scope(), (const char *)data + v->first * size, type, RANK, v->shape, strides);
}

view random_view(int64_t most_extent, bool broadcasts) {
    int axes[RANK] = {3, 2, 1, 0};
    for (int swaps = (int)random_below(3); swaps; swaps--) {
        const int a = (int)random_below(RANK), b = (int)random_below(RANK), held = axes[a];
        axes[a] = axes[b];
        axes[b] = held;
    }
    view v = {0};
    for (int64_t i = 0, stride = 1; i < RANK; i++) {
        const int k = axes[i];
        stride = random_below(4) ? stride : stride * 2 + random_below(2);
        v.shape[k] = 1 + (random_below(most_extent) >> random_below(64 - __builtin_clzl(most_extent) - 2));
        v.strides[k] = broadcasts && !random_below(5) ? 0 : random_below(4) ? stride : -stride;
        stride *= v.shape[k];
    }
    return v;
}
