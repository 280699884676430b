"""What the manual points at exists, and what exists is in the manual."""

import inspect
import re
from pathlib import Path

import pytest
from manual import PAGES, ROOT, name_of, prose_of

import warpfold as wf

HEADER = (ROOT / "include/warpfold.h").read_text()
FUNCTIONS = {name: getattr(wf, name) for name in wf.__all__ if inspect.isroutine(getattr(wf, name))}


def links_of(page: Path) -> list[tuple[Path, str]]:
    """The files and anchors that it links to inside the project."""
    targets = re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`]*`", "", prose_of(page)))
    parts = [target.partition("#") for target in targets if "://" not in target]
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in parts]


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for file, anchor in links_of(page):
        assert file.exists()
        assert not anchor or anchor in anchors_of(file), file


def test_the_readme_leads_to_every_page_and_example():
    reached = [ROOT / "README.md"]
    for page in reached:
        if page.suffix == ".md":
            reached += {file for file, _ in links_of(page)} - set(reached)
    examples = {*ROOT.glob("examples/*.c"), *ROOT.glob("examples/*.py")} - {ROOT / "examples/common.py"}
    assert not {*PAGES, *examples} - set(reached)


def sources(*folders: str) -> str:
    files = [file for folder in folders for file in (ROOT / folder).rglob("*") if file.is_file()]
    return "".join(file.read_text("utf-8") for file in files if file.suffix in (".c", ".h", ".cu", ".cuh", ".py"))


def test_pages_that_the_sources_name_exist():
    named = set(re.findall(r"docs/[\w-]+\.md", sources("include", "src", "kernels", "python")))
    assert named
    assert not [page for page in named if not (ROOT / page).exists()]


def test_the_c_names_in_the_manual_exist():
    pages = [page for page in PAGES if page.name not in ("kernels.md", "operators.md", "cpu.md")]  # macros make theirs
    named = set(re.findall(r"`((?:wf|WF)_\w*[^\W_])[`(]", "".join(map(prose_of, pages))))
    assert "wf_reduce" in named
    assert not named - set(re.findall(r"\w+", sources("include")))


def test_every_algorithm_and_iterator_is_listed():
    listed = set(re.findall(r"`(\w+)", prose_of(ROOT / "docs/algorithms.md")))
    algorithms = {f"wf_{name.lower()}" for name in re.findall(r"WF_ALGORITHM_(\w+) =", HEADER)}
    iterators = set(re.findall(r"WF_API const wf_iter \*(\w+)", HEADER))
    in_python = {name for name, function in FUNCTIONS.items() if "stream" in inspect.signature(function).parameters}
    assert algorithms and iterators and in_python
    assert not (algorithms | iterators | in_python | {name for name in wf.__all__ if "Iterator" in name}) - listed


@pytest.mark.parametrize("page", ["python.md", "python-selecting.md"])
def test_signatures_in_tables_are_the_real_ones(page):
    rows = re.findall(r"^\| `(\w+)\((.*?)\)`", prose_of(ROOT / "docs" / page), re.MULTILINE)
    rows = [(name, parameters) for name, parameters in rows if name not in ("configure", "set_log_function")]
    assert rows
    for name, parameters in rows:
        real = inspect.signature(FUNCTIONS[name]).parameters
        shown = inspect.signature(eval(f"lambda {parameters}: None")).parameters
        for parameter in shown.values():
            assert parameter == real[parameter.name].replace(annotation=parameter.empty), name
        positional = [each.name for each in real.values() if each.kind != each.KEYWORD_ONLY]
        assert list(shown)[: len(positional)] == positional, name
