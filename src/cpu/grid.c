/* Functions that are always inlined get `bytes` as a constant, which turns each memcpy into one move. */
#include "cpu/grid.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

enum { WORD_BYTES = 16, SHORT_ROW_ITEMS = 8 };

typedef uint8_t word __attribute__((vector_size(WORD_BYTES)));
typedef uint16_t word_of_16 __attribute__((vector_size(WORD_BYTES)));
typedef uint32_t word_of_32 __attribute__((vector_size(WORD_BYTES)));
typedef uint64_t word_of_64 __attribute__((vector_size(WORD_BYTES)));

#ifdef __clang__
#define SHUFFLE(type, a, b, ...) (word) __builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__)
#else
#define SHUFFLE(type, a, b, ...) (word) __builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__})
#endif

INLINE wfi_grid transposed(wfi_grid grid) {
    return (wfi_grid){grid.data, grid.stride, grid.row_stride};
}

INLINE wfi_grid from_item(wfi_grid grid, int64_t row, int64_t j) {
    grid.data += row * grid.row_stride + j * grid.stride;
    return grid;
}

/* ---- Dense rows ---- */

/* Two moves of `bytes`, which may overlap, cover a row. */
INLINE void copy_rows_by_ends(wfi_grid to, wfi_grid from, int64_t rows, int64_t row_bytes, int64_t bytes) {
    for (; rows--; to.data += to.row_stride, from.data += from.row_stride) {
        memcpy(to.data, from.data, (size_t)bytes);
        memcpy(to.data + row_bytes - bytes, from.data + row_bytes - bytes, (size_t)bytes);
    }
}

static void copy_dense_rows(wfi_grid to, wfi_grid from, int64_t rows, int64_t row_bytes) {
    if (row_bytes > 64)
        for (; rows--; to.data += to.row_stride, from.data += from.row_stride)
            memcpy(to.data, from.data, (size_t)row_bytes);
    else if (row_bytes > 32)
        copy_rows_by_ends(to, from, rows, row_bytes, 32);
    else if (row_bytes > 16)
        copy_rows_by_ends(to, from, rows, row_bytes, 16);
    else if (row_bytes > 8)
        copy_rows_by_ends(to, from, rows, row_bytes, 8);
    else if (row_bytes > 4)
        copy_rows_by_ends(to, from, rows, row_bytes, 4);
    else if (row_bytes > 2)
        copy_rows_by_ends(to, from, rows, row_bytes, 2);
    else
        copy_rows_by_ends(to, from, rows, row_bytes, 1);
}

/* ---- Rows at a stride ---- */

/* Compilers make vectors of this for a small, constant `step`. */
INLINE void copy_by_step(char *restrict to, const char *restrict from, int64_t n, int64_t step, int64_t bytes) {
    for (int64_t j = 0; j < n; j++)
        memcpy(to + j * bytes, from + j * step * bytes, (size_t)bytes);
}

INLINE void copy_by_strides(wfi_grid to, wfi_grid from, int64_t n, int64_t bytes) {
#pragma GCC unroll 4
    for (int64_t j = 0; j < n; j++)
        memcpy(to.data + j * to.stride, from.data + j * from.stride, (size_t)bytes);
}

INLINE void copy_rows(wfi_grid to, wfi_grid from, int64_t rows, int64_t length, int64_t bytes) {
    if (length < SHORT_ROW_ITEMS && rows > length) {
        const int64_t columns = length;
        to = transposed(to);
        from = transposed(from);
        length = rows;
        rows = columns;
    }
    for (; rows--; to.data += to.row_stride, from.data += from.row_stride) {
        if (to.stride == bytes && from.stride == 0)
            copy_by_step(to.data, from.data, length, 0, bytes);
        else if (to.stride == bytes && from.stride == 2 * bytes)
            copy_by_step(to.data, from.data, length, 2, bytes);
        else if (to.stride == bytes && from.stride == -bytes)
            copy_by_step(to.data, from.data, length, -1, bytes);
        else
            copy_by_strides(to, from, length, bytes);
    }
}

/* ---- Transposing ---- */

/* The items of `a` and `b` in turn. */
INLINE void interleave(word a, word b, word *both, int64_t bytes) {
    if (bytes == 1) {
        both[0] = SHUFFLE(word, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        both[1] = SHUFFLE(word, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    } else if (bytes == 2) {
        both[0] = SHUFFLE(word_of_16, a, b, 0, 8, 1, 9, 2, 10, 3, 11);
        both[1] = SHUFFLE(word_of_16, a, b, 4, 12, 5, 13, 6, 14, 7, 15);
    } else if (bytes == 4) {
        both[0] = SHUFFLE(word_of_32, a, b, 0, 4, 1, 5);
        both[1] = SHUFFLE(word_of_32, a, b, 2, 6, 3, 7);
    } else {
        both[0] = SHUFFLE(word_of_64, a, b, 0, 2);
        both[1] = SHUFFLE(word_of_64, a, b, 1, 3);
    }
}

/* A square whose side is one word. The rows of `to` are dense, and the columns of `from`. */
INLINE void transpose_square(wfi_grid to, wfi_grid from, int64_t bytes) {
    const int64_t side = WORD_BYTES / bytes;
    word words[WORD_BYTES], mixed[WORD_BYTES];
#pragma GCC unroll 16
    for (int64_t k = 0; k < side; k++)
        memcpy(&words[k], from.data + k * from.stride, WORD_BYTES);
#pragma GCC unroll 4
    for (int64_t round = 1; round < side; round *= 2) {
#pragma GCC unroll 8
        for (int64_t k = 0; k < side / 2; k++)
            interleave(words[k], words[k + side / 2], mixed + 2 * k, bytes);
#pragma GCC unroll 16
        for (int64_t k = 0; k < side; k++)
            words[k] = mixed[k];
    }
#pragma GCC unroll 16
    for (int64_t k = 0; k < side; k++)
        memcpy(to.data + k * to.row_stride, &words[k], WORD_BYTES);
}

/* The last squares overlap their neighbours. */
INLINE void transpose_squares(wfi_grid to, wfi_grid from, int64_t rows, int64_t length, int64_t bytes) {
    const int64_t side = WORD_BYTES / bytes;
    for (int64_t next_j = 0; next_j < length; next_j += side) {
        const int64_t j = next_j + side < length ? next_j : length - side;
        for (int64_t next_row = 0; next_row < rows; next_row += side) {
            const int64_t row = next_row + side < rows ? next_row : rows - side;
            transpose_square(from_item(to, row, j), from_item(from, row, j), bytes);
        }
    }
}

INLINE void copy_small_items(wfi_grid to, wfi_grid from, int64_t rows, int64_t length, int64_t bytes) {
    const bool has_squares = rows * bytes >= WORD_BYTES && length * bytes >= WORD_BYTES;
    if (has_squares && to.stride == bytes && from.row_stride == bytes)
        transpose_squares(to, from, rows, length, bytes);
    else if (has_squares && to.row_stride == bytes && from.stride == bytes)
        transpose_squares(transposed(to), transposed(from), length, rows, bytes);
    else
        copy_rows(to, from, rows, length, bytes);
}

void wfi_copy_grid(wfi_grid to, wfi_grid from, int64_t rows, int64_t length, int64_t item_bytes) {
    if (to.stride == item_bytes && from.stride == item_bytes)
        copy_dense_rows(to, from, rows, length * item_bytes);
    else if (item_bytes == 1)
        copy_small_items(to, from, rows, length, 1);
    else if (item_bytes == 2)
        copy_small_items(to, from, rows, length, 2);
    else if (item_bytes == 4)
        copy_small_items(to, from, rows, length, 4);
    else if (item_bytes == 8)
        copy_small_items(to, from, rows, length, 8);
    else /* each item is a dense row */
        for (int64_t row = 0; row < rows; row++)
            copy_dense_rows(transposed(from_item(to, row, 0)), transposed(from_item(from, row, 0)), length, item_bytes);
}
