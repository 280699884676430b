"""Operators of every kind as the C library's descriptions: built-ins, Python functions, C text and LTO-IR."""
