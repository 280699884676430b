"""Everyday calls of the Python package, beside the fastest of PyTorch, CuPy and NumPy. See README.md."""

import os

# Before PyTorch loads. Its idle threads would otherwise spin through the other libraries' timings.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
