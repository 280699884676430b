"""The package as a whole: its names, its settings and its manual."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import warpfold as wf

ROOT = Path(__file__).parents[2]
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_snippets_run(page):
    names = {"__name__": "manual"}
    for snippet in re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        exec(compile(snippet, page.name, "exec"), names)


def test_exported_names_exist():
    assert all(hasattr(wf, name) for name in wf.__all__)
    assert issubclass(wf.TranslationError, TypeError)
    assert not hasattr(wf, "missing")


def test_importing_loads_no_other_library():
    program = "import sys, warpfold.compute; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout.split()
    assert "warpfold.compute" in loaded
    assert not {"cupy", "torch", "numba", "jax", "warpfold._translate.program"} & set(loaded)


def test_settings(tmp_path, compiles):
    lines = []
    wf.set_log_function(lines.append)
    wf.configure(dump_dir=tmp_path, cache_size=0)
    try:
        assert wf.reduce(np.arange(4, dtype="u2"), "or") == 3
    finally:
        wf.configure(dump_dir=None, cache_size=None)
    assert any(line.startswith("compile") for line in lines)
    assert list(tmp_path.iterdir())
    assert wf.describe_device("cpu")
    with pytest.raises(TypeError, match="'thread'"):
        wf.configure(thread=1)
    with pytest.raises(ValueError, match="many"):
        wf.configure(threads="many")
