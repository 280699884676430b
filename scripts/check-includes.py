#!/usr/bin/env python3
"""Checks that the includes of src/ and kernels/, and the imports of the Python package, point down their layers.

usage: scripts/check-includes.py
"""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Each list starts from the top. Layers that share a place may not use each other.
SOURCE_LAYERS = [
    {"cli", "mpi"},
    {"distributed"},
    {"tuner"},
    {"algorithms"},
    {"calls"},
    {"inspect", "engines"},
    {"generate"},
    {"context"},
    {"cuda", "cpu"},
    {"backend"},
    {"describe"},
    {"cache"},
    {"support"},
]
# These are built apart from the library, so of its insides they may use only this.
CLIENTS = {"cli": set(), "mpi": {"distributed", "support"}, "distributed": {"support"}}

DEVICES = ("cuda", "cpu")
# The other folders of a device are families, which stand on these, and on no other family but as listed here.
FOUNDATIONS = ["shared", "block", "device"]
BUILDS_ON = {"ranks": {"sort"}, "segments": {"fold", "sort"}}

# The package's public modules stand above all of these.
PYTHON_LAYERS = [
    "_torch",
    "_jax",
    "_gradients",
    "_staging",
    "_algorithms",
    "_calls",
    "_iterators",
    "_operators",
    "_arrays",
    "_runtime",
    "_native",
]

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')
Parts = tuple[str, ...]  # of a path below the root


def source_depth(layer: str) -> int | None:
    return next((depth for depth, place in enumerate(SOURCE_LAYERS) if layer in place), None)


def device_folder(path: Parts) -> tuple[str, str] | None:
    """The device, and the family or foundation, of an engine's or a kernel's file."""
    match path:
        case ("kernels", device, folder, _, *_) | ("src", "engines", device, folder, _, *_) if device in DEVICES:
            return device, folder
    return None


def is_contract(path: Parts) -> bool:
    return path[:-1] == ("src", "engines")


def is_common(path: Parts) -> bool:
    return path[:2] == ("kernels", "common")


def misplaced(path: Parts) -> str | None:
    if path[0] == "src" and source_depth(path[1]) is None:
        return f"the layer {path[1]} is missing from scripts/check-includes.py"
    is_sorted_by_device = path[0] == "kernels" or path[1] == "engines"
    if is_sorted_by_device and not (device_folder(path) or is_contract(path) or is_common(path)):
        return "this belongs in a folder of cuda/ or cpu/"
    return None


def between_folders(user: tuple[str, str], used: tuple[str, str]) -> str | None:
    (device, folder), (used_device, used_folder) = user, used
    if used_device != device:
        return f"{device} and {used_device} never include each other"
    if used_folder == folder:
        return None
    if folder in FOUNDATIONS:
        return None if used_folder in FOUNDATIONS[FOUNDATIONS.index(folder) :] else f"{folder} is below {used_folder}"
    if used_folder in FOUNDATIONS or used_folder in BUILDS_ON.get(folder, ()):
        return None
    return f"the family {folder} does not build on {used_folder}"


def from_kernel(user: Parts, used: Parts) -> str | None:
    if is_common(used):
        return None
    user_folder, used_folder = device_folder(user), device_folder(used)
    if not user_folder:
        return "common includes only itself"
    return between_folders(user_folder, used_folder) if used_folder else None


def from_host_to_kernel(user: Parts, used: Parts) -> str | None:
    if user[1] in CLIENTS:
        return f"{user[1]} stands on the public header"
    if not used[-1].endswith(".h"):
        return "of the kernels' files, the host includes only plain .h ones"
    used_folder = device_folder(used)
    if not used_folder:
        return None
    if user[1] in DEVICES:
        return between_folders((user[1], FOUNDATIONS[0]), used_folder)
    user_folder = device_folder(user)
    return between_folders(user_folder, used_folder) if user_folder else "only a device's own code includes its kernels"


def from_engine(user: Parts, used: Parts) -> str | None:
    user_folder, used_folder = device_folder(user), device_folder(used)
    if not user_folder:
        return "the contracts know no device" if used_folder or used[1] in DEVICES else None
    if used[1] in DEVICES:
        used_folder = (used[1], FOUNDATIONS[-1])
    return between_folders(user_folder, used_folder) if used_folder else None


def from_host(user: Parts, used: Parts) -> str | None:
    if used[0] == "kernels":
        return from_host_to_kernel(user, used)
    layer, used_layer = user[1], used[1]
    if layer != used_layer:
        if layer in CLIENTS and used_layer not in CLIENTS[layer]:
            return f"{layer} stands on the public header"
        if (source_depth(used_layer) or 0) <= (source_depth(layer) or 0):
            return f"{used_layer} is not below {layer}"
    if layer == "engines":
        return from_engine(user, used)
    if device_folder(used) and layer != "tuner":
        return "engines are reached through the contracts at the top of their folder"
    return None


def objection(user: Parts, name: str, is_quoted: bool) -> str | None:
    """Why `user` may not include `name`."""
    parts = tuple(name.split("/"))
    if ".." in parts or parts[0] == "src":
        return "name a file from src/, or as kernels/..."
    if user[0] == "kernels":
        if not is_quoted:
            return "a kernel includes no system header"
        return from_kernel(user, parts) if parts[0] == "kernels" and (ROOT / name).is_file() else "no such kernel file"
    # In the compiler's order. What is found in neither is public, generated or the system's.
    beside = [(*user[:-1], *parts)] if is_quoted else []
    for used in [*beside, parts if parts[0] == "kernels" else ("src", *parts)]:
        if ROOT.joinpath(*used).is_file():
            return from_host(user, used)
    return None


def check_includes(file: Path) -> Iterator[tuple[int, str]]:
    user = file.relative_to(ROOT).parts
    if reason := misplaced(user):
        yield 1, reason
        return
    for number, line in enumerate(file.read_text().splitlines(), 1):
        found = INCLUDE.match(line)
        if found and (reason := objection(user, found[2], found[1] == '"')):
            yield number, f"{found[2]}: {reason}"


def imported_names(node: ast.AST, package: Parts) -> list[Parts]:
    if isinstance(node, ast.Import):
        return [tuple(alias.name.split(".")) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        base = package[: len(package) + 1 - node.level] if node.level else ()
        module = node.module.split(".") if node.module else []
        return [(*base, *module, alias.name) for alias in node.names]
    return []


def python_depth(name: Parts) -> int:
    return PYTHON_LAYERS.index(name[1]) if name[1:] and name[1] in PYTHON_LAYERS else -1


def check_imports(file: Path) -> Iterator[tuple[int, str]]:
    module = file.relative_to(ROOT / "python").with_suffix("").parts
    layer = module[1]
    if re.match("_[^_]", layer) and layer not in PYTHON_LAYERS:
        yield 1, "a private module belongs in one of the layers that scripts/check-includes.py lists"
        return
    for node in ast.walk(ast.parse(file.read_text())):
        for name in imported_names(node, module[:-1]):
            if name[0] == "warpfold" and python_depth(name) < python_depth(module):
                yield node.lineno, f"{'.'.join(name)} is not below {layer}"


def main() -> int:
    compiled = [file for folder in ("src", "kernels") for file in (ROOT / folder).rglob("*")]
    checks = {file: check_includes for file in compiled if file.suffix in (".c", ".h", ".cu", ".cuh")}
    checks |= dict.fromkeys((ROOT / "python/warpfold").rglob("*.py"), check_imports)
    complaints = [
        f"{file.relative_to(ROOT)}:{number}: {reason}"
        for file, check in sorted(checks.items())
        for number, reason in check(file)
    ]
    for complaint in complaints:
        print(complaint)
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
