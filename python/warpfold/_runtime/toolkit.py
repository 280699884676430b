"""NVRTC and nvJitLink from NVIDIA's wheels."""

import importlib

from warpfold._runtime import forks


def load(library: str) -> bool:
    """Loads "nvrtc" or "nvJitLink", so that the C library finds it by name when it tries again."""
    try:
        with forks.lock:
            pathfinder = importlib.import_module("cuda.pathfinder")
        pathfinder.load_nvidia_dynamic_lib(library)
    except (ImportError, RuntimeError, OSError):
        return False
    return True
