"""The programs in examples/, which check their own results too."""

import runpy
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
RANDOM = np.random.default_rng(13)


def output_of(name, library, capsys, *arguments):
    runpy.run_path(str(EXAMPLES / name))["main"]([*arguments, "--device", "cuda" if library.is_gpu else "cpu"])
    return capsys.readouterr().out.splitlines()


@pytest.fixture
def run(device, tmp_path, capsys):
    def run(name, text, *arguments):
        (file := tmp_path / "input").write_text(text)
        return output_of(name, device, capsys, str(file), *arguments)

    return run


def test_group_by(run):
    lines = run("group_by.py", "k,note,v\n2,a,10\n1,b,20\n2,c,30\n1,d,40\n", "--keys", "k", "--value", "v")
    assert lines == ["k,count,add,mean,min,max", "1,2,60,30.0,20,40", "2,2,40,20.0,10,30"]
    rows = [f"{i % 7 << 40},{i % 11},{RANDOM.standard_normal()}\n" for i in range(9000)]
    assert len(run("group_by.py", "a,b,v\n" + "".join(rows), "--keys", "a", "b", "--value", "v")) == 1 + 77
    with pytest.raises(SystemExit, match="'note'"):
        run("group_by.py", "k,note\n2,a\n", "--keys", "k", "--value", "note")


def test_coo_to_csr(run):
    pytest.importorskip("scipy")
    header = "%%MatrixMarket matrix coordinate real general\n"
    lines = run("coo_to_csr.py", header + "4 4 3\n3 2 5\n1 4 6\n3 2 7\n")
    assert lines == ["4 x 4: 3 entries, 2 after merging", "indptr [0 1 1 2 2]", "indices [3 1]", "data [ 6. 12.]"]
    places = RANDOM.integers(1, 200, (30_000, 2))
    entries = "".join(f"{row} {column} {RANDOM.standard_normal()}\n" for row, column in places)
    stored = len(np.unique(places, axis=0))
    assert run("coo_to_csr.py", header + "250 200 30000\n" + entries)[0].endswith(f" {stored} after merging")


@pytest.mark.parametrize("library", ["torch-cpu", "torch-cuda"], indirect=True)
def test_linear_rnn(library, capsys):
    lines = output_of("linear_rnn.py", library, capsys, "--steps", "300")
    assert len(lines) == 4
    assert lines[0].startswith("states: torch.bfloat16, (4, 300, 64)")


def test_sampling(device, capsys):
    assert [len(line.split()) for line in output_of("sampling.py", device, capsys)] == [8, 8, 8]
    short = output_of("sampling.py", device, capsys, "--rows", "300", "--vocabulary", "9", "-k", "4", "-p", "0.8")
    assert set(" ".join(short).split()) == set(map(str, range(-1, 9)))


def test_ragged_statistics(run):
    lines = run("ragged_statistics.py", "4 1\n\n9\n")
    assert lines == ["count,mean,deviation,median,argmin", "2,2.5,1.5,2.5,1", "0,nan,nan,nan,-1", "1,9.0,0.0,9.0,0"]
    rows = [" ".join(map(str, 1e6 + RANDOM.standard_normal(n))) + "\n" for n in [*RANDOM.poisson(2, 500), 20_000]]
    assert len(run("ragged_statistics.py", "".join(rows))) == 1 + 501
