"""The Python programs in examples/, against serial references and on files as people have them."""

import csv
import importlib
import io
import itertools
import re
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from manual import ROOT, blocks_of

EXAMPLES = ROOT / "examples"
[TRANSCRIPT] = blocks_of(EXAMPLES / "README.md", "console")
TRANSCRIPTS = {
    words[1]: (words[2:], output)
    for command, output in re.findall(r"^\$ (.*)\n((?:.+\n)*)", TRANSCRIPT.code, re.MULTILINE)
    for words in [shlex.split(command)]
}
NEEDS = {"coo_to_csr.py": "scipy", "gated_rnn.py": "torch"}
BOM = "\ufeff"


class Example:
    """Runs one on a device. An argument that is bytes or an array becomes a file."""

    def __init__(self, device: str, folder: Path, capsys: pytest.CaptureFixture[str], patch: pytest.MonkeyPatch):
        self.device, self.folder, self.capsys, self.patch = device, folder, capsys, patch

    def as_word(self, place: int, argument: object) -> str:
        if isinstance(argument, np.ndarray):
            np.save(file := self.folder / f"{place}.npy", argument)
        elif isinstance(argument, bytes):
            (file := self.folder / f"größe {place}.txt").write_bytes(argument)
        else:
            return str(argument)
        return str(file)

    def text(self, name: str, *arguments: object) -> str:
        if name in NEEDS:
            needed = pytest.importorskip(NEEDS[name])
            if needed.__name__ == "torch" and self.device == "cuda" and not needed.cuda.is_available():
                pytest.skip("this PyTorch has no CUDA")
        words = [self.as_word(*each) for each in enumerate(arguments)]
        self.patch.setattr(sys, "argv", [name, *words, "--device", self.device])
        importlib.import_module(name.removesuffix(".py")).main()
        return self.capsys.readouterr().out

    def table(self, name: str, *arguments: object) -> list[list[str]]:
        return list(csv.reader(io.StringIO(self.text(name, *arguments))))

    def arrays(self, name: str, *arguments: object) -> dict[str, np.ndarray]:
        self.text(name, *arguments, "--output", self.folder / "out.npz")
        with np.load(self.folder / "out.npz") as saved:
            return dict(saved)


@pytest.fixture
def example(device, tmp_path, capsys, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(EXAMPLES)
    return Example("cuda" if device.is_gpu else "cpu", tmp_path, capsys, monkeypatch)


@pytest.fixture
def random():
    return np.random.default_rng(13)


def as_csv(rows: list[list[object]], **dialect: str) -> bytes:
    """As a spreadsheet saves it."""
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return (BOM + text.getvalue()).encode()


def assert_printed(found: str, shown: str) -> None:
    """A loss depends on the rounding of all the steps before it."""
    assert re.sub(r"\S+ bits", "", found) == re.sub(r"\S+ bits", "", shown)


def test_the_readme_shows_each():
    assert set(TRANSCRIPTS) == {file.name for file in EXAMPLES.glob("*.py")} - {"common.py"}


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_the_readmes_command(name, example):
    arguments, output = TRANSCRIPTS[name]
    assert_printed(example.text(name, *arguments), output)


@pytest.mark.parametrize("name", sorted(TRANSCRIPTS.keys() - {"suffix_array.py"}))
def test_a_file_saved_on_windows(name, example):
    (file, *options), output = TRANSCRIPTS[name]
    mark = "" if name == "coo_to_csr.py" else BOM  # Matrix Market is ASCII
    saved = mark + Path(file).read_text("utf-8").rstrip("\n").replace("\n", "\r\n")
    assert_printed(example.text(name, saved.encode(), *options), output)


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_a_file_that_cannot_be_read(name, example):
    (_, *options), _ = TRANSCRIPTS[name]
    with pytest.raises(SystemExit, match=r"^missing: No such file"):
        example.text(name, "missing", *options)
    with pytest.raises(SystemExit, match=r"^data: "):
        example.text(name, "data", *options)


def test_an_array_of_complex_numbers(example):
    with pytest.raises(SystemExit, match="expected real numbers, not complex128"):
        example.text("sampling.py", np.ones((2, 2), complex))


def test_as_a_command_from_elsewhere(tmp_path):
    (tmp_path / "abab").write_text("abab")
    command = [sys.executable, "-B", EXAMPLES / "suffix_array.py", "abab"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "suffixes [2 0 3 1]\n"


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("group_by.py", [b"", "--keys", "k", "--value", "v"], "no column is named 'k'"),
        ("group_by.py", [b"k;v\n1;2\n", "--keys", "k", "--value", "v"], r"first line has \['k;v'\]"),
        ("group_by.py", [b"k,v\n1,a\n", "--keys", "k", "--value", "v"], "column 'v'.*'a'"),
        ("group_by.py", [b"k,v\n1\n", "--keys", "k", "--value", "v"], "does not have 2 fields"),
        ("group_by.py", [b"k,v\n\xe9,1\n", "--keys", "k", "--value", "v"], "utf-8"),
        ("ragged_statistics.py", [b"1 two\n"], "'two'"),
        ("ragged_statistics.py", [b"1 nan\n"], "not finite"),
        ("coo_to_csr.py", [b""], "größe"),
        ("parse_csv.py", [b'1,"2\n'], "never closed"),
        ("parse_csv.py", ["1,2\n".encode("utf-16")], "UTF-16"),
        ("tile_binning.py", [b"1 2 3\n"], "expected rows"),
        ("tile_binning.py", [b"8 8 100 1\n", "--capacity", 5], "needs --capacity 49$"),
        ("sampling.py", [b""], "expected rows"),
        ("sampling.py", [b"1 2\n3\n"], "number of columns"),
        ("sampling.py", [b"1 2\n", "--lengths", b"3\n"], "1 lengths from 0 to 2"),
        ("gated_rnn.py", [b"a"], "at least two"),
    ],
)
def test_a_bad_file_gets_a_message(name, arguments, message, example):
    with pytest.raises(SystemExit, match=message):
        example.text(name, *arguments)


def test_group_by(example, random):
    labels = ["007", "7", "naïve, yes", 'a "b"\nc']
    rows = [[i % 7 << 40, labels[i % 4], random.standard_normal()] for i in range(9000)]
    groups = {}
    for number, label, value in rows:
        groups.setdefault((number, label), []).append(value)
    options = "--keys", "a", "b", "--value", "v", "--delimiter", ";"
    header, *found = example.table("group_by.py", as_csv([["a", "b", "v"], *rows, []], delimiter=";"), *options)
    assert [(int(line[0]), line[1]) for line in found] == sorted(groups)
    expected = [[len(v), sum(v), statistics.fmean(v), min(v), max(v)] for _, v in sorted(groups.items())]
    np.testing.assert_allclose(np.array([line[2:] for line in found], float), expected, rtol=0, atol=1e-10)
    assert example.table("group_by.py", b"a;b;v\n", *options) == [header]
    typed = example.table("group_by.py", b'a ; b ; v\n1; "x;y"; 2.5\n  \n 1 ;"x;y";1.5\n', *options)
    assert typed == [header, ["1", "x;y", "2", "4.0", "2.0", "1.5", "2.5"]]


def test_coo_to_csr(example, random):
    sparse = pytest.importorskip("scipy.sparse")
    for count in 0, 30_000:
        (rows, columns), values = random.integers(0, 200, (2, count)), random.standard_normal(count)
        entries = "".join(f"{r + 1} {c + 1} {v}\n" for r, c, v in zip(rows, columns, values, strict=True))
        text = f"%%MatrixMarket matrix coordinate real general\n250 200 {count}\n{entries}"
        found = example.arrays("coo_to_csr.py", text.encode())
        expected = sparse.coo_array((values, (rows, columns)), (250, 200)).tocsr()
        for name in "indptr", "indices", "data":
            np.testing.assert_allclose(found[name], getattr(expected, name), rtol=0, atol=1e-12)


def test_ragged_statistics(example, random):
    rows = [1e6 + random.standard_normal(n) for n in [*random.poisson(2, 500), 20_000]]
    header, *found = example.table("ragged_statistics.py", "\n".join(" ".join(map(str, r)) for r in rows).encode())
    empty = (0, np.nan, np.nan, np.nan, -1)
    expected = [(len(r), r.mean(), r.std(), np.median(r), r.argmin()) if len(r) else empty for r in rows]
    np.testing.assert_allclose(np.array(found, float), expected, rtol=0, atol=1e-6)
    assert example.table("ragged_statistics.py", b"") == [header]


def test_suffix_array(example, random):
    noise = random.integers(0, 256, 20_000, np.uint8).tobytes()
    texts = [b"", b"a", b"\0" * 300, "naïve\r\nnaïf\r\n".encode() * 40, bytes(b % 2 for b in noise[:5000])]
    for text in [*texts, noise[:900] + noise]:
        expected = sorted(range(len(text)), key=lambda start: text[start : start + 1000])
        assert example.arrays("suffix_array.py", text)["suffixes"].tolist() == expected


def check_parse(example: Example, data: bytes, delimiter: str = ",") -> None:
    lines = io.StringIO(data.decode("utf-8-sig"), newline="")
    records = [record for record in csv.reader(lines, delimiter=delimiter) if record]
    columns = {}
    for record in records:
        for column, field in enumerate(record):
            if re.fullmatch(r"[-+]?[0-9]{1,18}", field):
                columns.setdefault(column, []).append(int(field))

    sizes, _, *found = example.table("parse_csv.py", data, "--delimiter", delimiter)
    assert sizes == [f"{len(records)} records", f" {sum(map(len, records))} fields"]
    for line, (column, numbers) in zip(found, sorted(columns.items()), strict=True):
        assert list(map(int, line[:4])) == [column, len(numbers), min(numbers), max(numbers)]
        assert float(line[4]) == pytest.approx(statistics.fmean(numbers), abs=1e-12 * max(map(abs, numbers)))


def test_parse_csv(example, random):
    for data in b"", b"\r\n", b"407", b",", b'"",-,"-","+4"\r\r5"6,7,\n\n', b'"a"b",1\n', b"9" * 18 + b"," + b"9" * 19:
        check_parse(example, data)
    words = ["", "é", "1,2", '"', "3\r\n4", "5;6", "1.5", "-", "x" * 300]
    fields = [*words, *random.integers(-(10**12), 10**12, 500).tolist(), *words * 50]
    records = [[fields[i] for i in random.integers(0, len(fields), n)] for n in random.integers(0, 7, 4000)]
    check_parse(example, as_csv(records))
    check_parse(example, as_csv(records, delimiter=";", lineterminator="\n", quoting=csv.QUOTE_ALL), ";")


def test_tile_binning(example, random):
    splats = (random.integers((-80, -80, 0, 0), (480, 280, 90, 50), (3000, 4)) / 2).astype(np.float32)
    x, y, radius, depth = splats.T
    expected = []
    for top, left in itertools.product(range(0, 100, 16), range(0, 200, 16)):
        touches = (x + radius >= left) & (x - radius < left + 16) & (y + radius >= top) & (y - radius < top + 16)
        expected.append(sorted(np.flatnonzero(touches).tolist(), key=depth.__getitem__))
    found = example.arrays("tile_binning.py", splats, "--size", 200, 100)
    assert [found["splats"][begin:end].tolist() for begin, end in itertools.pairwise(found["offsets"])] == expected
    assert example.text("tile_binning.py", b"", "--size", 32, 16) == "offsets [0 0 0]\nsplats []\n"


def possible_tokens(logits: np.ndarray, uniform: float, k: int, p: float) -> set[int]:
    """Those that rounding could give."""
    if not len(logits):
        return {-1}
    candidates = np.argsort(-logits, kind="stable")[:k]
    mass = np.exp(logits[candidates].astype(np.float64) - logits.max()).cumsum()
    tokens = set()
    for p_error, uniform_error in itertools.product((-1e-5, 1e-5), repeat=2):
        last = min(mass.searchsorted((p + p_error) * mass[-1]), len(mass) - 1)
        tokens.add(candidates[min(mass.searchsorted((uniform + uniform_error) * mass[last], "right"), last)])
    return tokens


@pytest.mark.parametrize(("rows", "vocabulary", "k", "p"), [(8, 32_000, 50, 0.9), (300, 9, 4, 0.8)])
def test_sampling(rows, vocabulary, k, p, example, random):
    logits, lengths = 3 * random.standard_normal((rows, vocabulary), "f4"), random.integers(0, vocabulary + 1, rows)
    draws = example.arrays("sampling.py", logits, "--lengths", lengths, "-k", k, "-p", p, "--seed", 5)["tokens"]
    uniforms = np.random.default_rng(5).random((3, rows), np.float32)
    assert draws.shape == uniforms.shape
    for (draw, row), token in np.ndenumerate(draws):
        assert token in possible_tokens(logits[row, : lengths[row]], uniforms[draw, row], k, p)


def test_gated_rnn(example):
    """Only a state that lasts can tell what follows the dashes."""
    lines = example.text("gated_rnn.py", b"a---A b---B " * 40, "--steps", "100", "--width", "32", "--sample", "36")
    losses = [float(each) for each in re.findall(r"(\S+) bits", lines)]
    assert len(losses) == 10 and losses[-1] < 0.15 < losses[0]
    assert "a---A b---B a---A" in lines
