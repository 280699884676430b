/* Copying a matrix of items between any two layouts. */
#pragma once
#include <stdint.h>

/* Item j of row r lies at `data + r * row_stride + j * stride`. */
typedef struct wfi_grid {
    char *data;
    int64_t row_stride, stride;
} wfi_grid;

/* The grids share no byte. Nothing is read before the lowest item or after the highest. */
void wfi_copy_grid(wfi_grid to, wfi_grid from, int64_t rows, int64_t length, int64_t item_bytes);
