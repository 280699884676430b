"""A running maximum through the exported functions alone, as another language would bind them.

usage: with_ctypes.py LIBRARY
"""

import ctypes
import itertools
import random
import sys
from ctypes import POINTER, byref, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint32, c_void_p, sizeof

WF_KIND_I32 = 3
WF_ALGORITHM_INCLUSIVE_SCAN = 4
library = ctypes.CDLL(sys.argv[1])


class ScanArgs(ctypes.Structure):
    """Ends before the optional fields, which the library takes as zero."""

    _fields_ = (
        ("size", c_uint32),
        ("algorithm", c_uint32),
        ("stream", c_void_p),
        ("scratch", c_void_p),
        ("scratch_bytes", c_size_t),
        ("input", c_void_p),
        ("out", c_void_p),
        ("op", c_void_p),
    )


def bind(name, result, *parameters):
    return ctypes.CFUNCTYPE(result, *parameters)((name, library))


def checked(status):
    if status:
        raise RuntimeError(last_error().decode())


last_error = bind("wf_last_error", c_char_p)
context_open = bind("wf_context_open", c_int, c_char_p, POINTER(c_void_p))
context_device = bind("wf_context_device", c_char_p, c_void_p)
context_close = bind("wf_context_close", None, c_void_p)
alloc = bind("wf_alloc", c_int, c_void_p, c_size_t, POINTER(c_void_p))
free = bind("wf_free", None, c_void_p, c_void_p)
copy = bind("wf_copy", c_int, c_void_p, c_void_p, c_void_p, c_size_t, c_void_p)
wait = bind("wf_wait", c_int, c_void_p, c_void_p)
scope_new = bind("wf_scope_new", c_void_p)
scope_free = bind("wf_scope_free", None, c_void_p)
primitive = bind("wf_primitive", c_void_p, c_int)
array = bind("wf_array", c_void_p, c_void_p, c_void_p, c_void_p, c_int64)
binary = bind("wf_binary", c_void_p, c_void_p, c_void_p, c_char_p, c_char_p)
inclusive_scan = bind("wf_inclusive_scan", c_int, c_void_p, POINTER(ScanArgs))

numbers = [i + random.randrange(100) for i in range(100_000)]
host = (c_int32 * len(numbers))(*numbers)
context, memory = c_void_p(), c_void_p()
checked(context_open(b"auto", byref(context)))
checked(alloc(context, sizeof(host), byref(memory)))
checked(copy(context, memory, host, sizeof(host), None))

scope, i32 = scope_new(), primitive(WF_KIND_I32)
items = array(scope, memory, i32, len(numbers))
larger = binary(scope, i32, b"larger", b"int32_t larger(int32_t a, int32_t b) { return a > b ? a : b; }")
checked(
    inclusive_scan(context, ScanArgs(sizeof(ScanArgs), WF_ALGORITHM_INCLUSIVE_SCAN, input=items, out=items, op=larger))
)
checked(copy(context, host, memory, sizeof(host), None))
checked(wait(context, None))
assert list(host) == list(itertools.accumulate(numbers, max))
print("scan on", context_device(context).decode())

scope_free(scope)
free(context, memory)
context_close(context)
