"""scripts/check-includes.py, on a small tree in which each file has one line."""

import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts/check-includes.py"
HEADERS = [
    *("src/support/a.h", "src/calls/a.h", "src/cpu/a.h", "src/cuda/a.h", "src/engines/a.h"),
    *("src/engines/cpu/shared/a.h", "src/engines/cuda/shared/a.h", "src/engines/cuda/sort/a.h"),
    *("kernels/common/a.h", "kernels/cpu/block/a.h", "kernels/cuda/device/a.cuh", "kernels/cuda/block/a.cuh"),
    *("kernels/cuda/block/a.h", "kernels/cuda/sort/a.cuh", "kernels/cuda/sort/a.h"),
]

# The file's folder, and its line.
ALLOWED = [
    ("src/calls", '#include "support/a.h"'),
    ("src/calls", '#include "engines/a.h"'),
    ("src/cli", '#include "warpfold.h"'),
    ("src/cuda", '#include "kernels/cuda/block/a.h"'),
    ("src/engines", '#include "kernels/common/a.h"'),
    ("src/engines/cuda/sort", "#include <math.h>"),
    ("src/engines/cuda/sort", '#include "cuda/a.h"'),
    ("src/engines/cuda/sort", '#include "engines/a.h"'),
    ("src/engines/cuda/sort", '#include "engines/cuda/shared/a.h"'),
    ("src/engines/cuda/sort", '#include "kernels/cuda/sort/a.h"'),
    ("src/engines/cuda/segments", '#include "engines/cuda/sort/a.h"'),
    ("kernels/cuda/block", '#include "kernels/cuda/device/a.cuh"'),
    ("kernels/cuda/sort", '#include "kernels/cuda/block/a.cuh"'),
    ("kernels/cuda/segments", '#include "kernels/cuda/sort/a.cuh"'),
    ("kernels/cpu/sort", '#include "kernels/common/a.h"'),
    ("python/warpfold", "from warpfold._algorithms.folds import reduce"),
    ("python/warpfold/_calls", "from warpfold import _native"),
    ("python/warpfold/_calls/trial", "from .. import operands"),
]
# The same, and part of the reason.
REFUSED = [
    ("src/support", '#include "calls/a.h"', "calls is not below support"),
    ("src/support/inner", "#include <calls/a.h>", "calls is not below support"),
    ("src/cuda", '#include "cpu/a.h"', "cpu is not below cuda"),
    ("src/cli", '#include "support/a.h"', "public header"),
    ("src/calls", '#include "../support/a.h"', "name a file from src/"),
    ("src/calls", '#include "engines/cuda/sort/a.h"', "through the contracts"),
    ("src/calls", '#include "kernels/cuda/block/a.h"', "a device's own code"),
    ("src/unlisted", "", "is missing"),
    ("src/engines", '#include "engines/cuda/shared/a.h"', "know no device"),
    ("src/engines/cuda", "", "belongs in a folder"),
    ("src/engines/cuda/sort", '#include "engines/cpu/shared/a.h"', "never include each other"),
    ("src/engines/cuda/sort", '#include "cpu/a.h"', "never include each other"),
    ("src/engines/cuda/sort", '#include "kernels/cpu/block/a.h"', "never include each other"),
    ("src/engines/cuda/sort", '#include "kernels/cuda/sort/a.cuh"', "only plain .h"),
    ("src/engines/cuda/shared", '#include "engines/cuda/sort/a.h"', "shared is below sort"),
    ("src/engines/cuda/fold", '#include "engines/cuda/sort/a.h"', "does not build on sort"),
    ("kernels/common", '#include "kernels/cpu/block/a.h"', "only itself"),
    ("kernels/cuda/device", '#include "kernels/cuda/block/a.cuh"', "device is below block"),
    ("kernels/cuda/block", '#include "kernels/cuda/sort/a.cuh"', "block is below sort"),
    ("kernels/cuda/fold", '#include "kernels/cuda/sort/a.cuh"', "does not build on sort"),
    ("kernels/cuda/fold", '#include "kernels/cpu/block/a.h"', "never include each other"),
    ("kernels/cuda/fold", '#include "kernels/cuda/block/missing.cuh"', "no such"),
    ("kernels/cpu/fold", "#include <stdint.h>", "no system header"),
    ("python/warpfold/_arrays", "from warpfold._operators.binding import bind", "not below _arrays"),
    ("python/warpfold/_arrays", "def f(): from warpfold import _calls", "not below _arrays"),
    ("python/warpfold/_runtime", "from .._arrays import layout", "not below _runtime"),
    ("python/warpfold/_algorithms", "import warpfold.compute", "not below _algorithms"),
    ("python/warpfold/_algorithms", "from warpfold import reduce", "not below _algorithms"),
    ("python/warpfold/_unlisted", "", "belongs in one of the layers"),
]


def check(root, cases):
    """The exit code, and what the script says of each case."""
    names = [f"{folder}/case{k}.{'py' if 'python' in folder else 'c'}" for k, (folder, *_) in enumerate(cases)]
    files = dict.fromkeys(HEADERS, "") | {name: case[1] for name, case in zip(names, cases, strict=True)}
    for name, text in (files | {"scripts/check-includes.py": SCRIPT.read_text()}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    ended = subprocess.run(
        [sys.executable, root / "scripts" / SCRIPT.name], check=False, capture_output=True, text=True
    )
    assert not ended.stderr
    said = dict(line.split(":1: ") for line in ended.stdout.splitlines())
    return ended.returncode, [said.get(name, "") for name in names]


def test_what_points_down_passes(tmp_path):
    assert check(tmp_path, ALLOWED) == (0, [""] * len(ALLOWED))


def test_each_kind_of_mistake_is_refused(tmp_path):
    code, said = check(tmp_path, REFUSED)
    assert code == 1
    assert [(case, words) for case, words in zip(REFUSED, said, strict=True) if case[2] not in words] == []
