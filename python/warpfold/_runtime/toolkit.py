"""NVRTC and nvJitLink from NVIDIA's wheels. A `message` of the C library's names the one that is missing."""

import importlib

from warpfold._runtime import forks


def load(message: str) -> bool:
    """Loads the library, so that the C library finds it by name when it tries again."""
    try:
        with forks.lock:
            pathfinder = importlib.import_module("cuda.pathfinder")
        pathfinder.load_nvidia_dynamic_lib("nvJitLink" if "libnvJitLink" in message else "nvrtc")
    except (ImportError, RuntimeError, OSError):
        return False
    return True


def with_advice(message: str) -> str:
    return f'{message}. To get it from PyPI: pip install "warpfold[cu{13 if ".so.13" in message else 12}]"'
