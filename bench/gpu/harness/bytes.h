/* Device work on untyped memory. */
#pragma once
#include "operands.h"
#include <string>

/* Enqueues a plain copy that moves as many bytes as `read` and `written` together, or a read if `written` is 0. */
void move_bytes(const Operands &on, size_t read, size_t written);
/* Waits, and throws `complaint` and the position if `x` and `y` differ. */
void require_same(const void *x, const void *y, size_t bytes, cudaStream_t stream, const std::string &complaint);
