"""Runs the manual's C and Python, as docs/testing.md describes."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from manual import PAGES, ROOT, Block, assert_printed, blocks_of, name_of

import warpfold as wf

SURROUNDINGS = Path(__file__).parent / "surroundings"
UNAVAILABLE = 77  # the exit status of a program that lacks a library
MPI_PAGE = ROOT / "docs/mpi.md"


def is_program(block: Block) -> bool:
    return "int main(" in block.code


def fragments_of(page: Path) -> list[Block]:
    return [block for block in blocks_of(page, "c") if not is_program(block)]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_code_escapes_by_its_label(page):
    known = {"c", "python", "sh", "cmake", "text"}
    known |= {MPI_PAGE: {"py"}, ROOT / "examples/README.md": {"console"}}.get(page, set())
    assert {block.language for block in blocks_of(page)} <= known
    assert not re.search(r"^[ >]+```", page.read_text("utf-8"), re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page, "python")], ids=name_of)
def test_python(page, device, capsys):
    for framework in re.findall(r"^import (jax|torch)$", page.read_text("utf-8"), re.MULTILINE):
        pytest.importorskip(framework)
    names = {"__name__": "manual"}
    try:
        for block in blocks_of(page, "python"):
            code = block.code.replace("import numpy as np", f"import {device.name} as np")
            exec(compile(code, f"{name_of(page)}, the block at line {block.line}", "exec"), names)
            assert_printed(capsys.readouterr().out, block.output)
    finally:
        wf.configure(debug=os.environ.get("WARPFOLD_DEBUG"))


@pytest.fixture(params=["cpu", "cuda"])
def run_c(request, tmp_path):
    """Builds a program as the README says to, with warnings as errors, and gives what it prints."""
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    if not os.environ.get("WARPFOLD_TEST_LIBRARY"):
        pytest.skip("WARPFOLD_TEST_LIBRARY does not name the directory of libwarpfold.so")
    library, program = Path(os.environ["WARPFOLD_TEST_LIBRARY"]).resolve(), tmp_path / "program"

    def run(source: Path, on_ranks: bool = False) -> str:
        if on_ranks and not (shutil.which("mpicc") and (library / "libwarpfold_mpi.so").exists()):
            pytest.skip("it needs Open MPI and libwarpfold_mpi.so")
        compiler, libraries = ("mpicc", ["-lwarpfold_mpi"]) if on_ranks else ("cc", [])
        options = ["-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include", f"-I{tmp_path}", f"-L{library}", *libraries]
        subprocess.run([compiler, source, *options, "-lwarpfold", f"-Wl,-rpath,{library}", "-o", program], check=True)

        launcher = [ROOT / "scripts/on-ranks", "2"] if on_ranks else []
        environment = os.environ | {"WARPFOLD_DEVICE": request.param}
        done = subprocess.run([*launcher, program], env=environment, capture_output=True, text=True, timeout=300)
        if done.returncode == UNAVAILABLE:
            pytest.skip(done.stderr)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


PROGRAMS = {f"{name_of(page)}:{b.line}": b for page in PAGES for b in blocks_of(page, "c") if is_program(b)}


@pytest.mark.parametrize("place", PROGRAMS)
def test_c_program(place, run_c, tmp_path):
    (source := tmp_path / "program.c").write_text(PROGRAMS[place].code)
    assert_printed(run_c(source), PROGRAMS[place].output)


@pytest.mark.parametrize("page", [page for page in PAGES if fragments_of(page)], ids=name_of)
def test_c_fragments(page, run_c, tmp_path):
    source, fragments = SURROUNDINGS / f"{page.stem}.c", fragments_of(page)
    for number, block in enumerate(fragments, 1):
        assert f'#include "{number}.c"' in source.read_text(), f"nothing runs line {block.line}"
        (tmp_path / f"{number}.c").write_text(f'#line {block.line} "{page}"\n{block.code}')
    assert_printed(run_c(source, page == MPI_PAGE), "".join(block.output for block in fragments))
