/* Device work on untyped memory. */
#pragma once
#include "operands.h"
#include <string>

/* Enqueues a plain read, or a plain copy, that moves as many bytes as `read` and `written` together. */
void move_bytes(const Operands &on, size_t read, size_t written);
/* Waits, and throws unless the output, which `whom` wrote, begins with the same `bytes` as `expected`. */
void require_output(const Operands &on, const void *expected, size_t bytes, const std::string &whom);
