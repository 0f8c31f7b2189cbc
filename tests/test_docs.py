"""The manual's code runs, and its links lead somewhere."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import pytest
from children import run_python

import hiercluster as hc

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def python_in(page):
    """A page's Python blocks as one program, with each line where the page has it."""
    text, program = page.read_text("utf-8"), ""
    for block in FENCE.finditer(text):
        if block[1] == "python":
            program += "\n" * (text.count("\n", 0, block.start(2)) - program.count("\n")) + block[2]
    return program


def prose_in(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)$", prose_in(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", list(filter(python_in, PAGES)), ids=page_name)
def test_the_code_runs_from_top_to_bottom(page, tmp_path):
    # With -c, as in a notebook, processes that the code starts do not run it again.
    run_python("-c", python_in(page), cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_in(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"


def test_the_examples_in_docstrings():
    names = [module.name for module in pkgutil.walk_packages(hc.__path__, "hiercluster.")]
    results = [doctest.testmod(importlib.import_module(name), verbose=False) for name in names]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_the_reference_has_every_public_name():
    text = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/reference/*.md"))
    listed = set(re.findall(r"^::: hiercluster\.(\w+)$", text, re.MULTILINE))
    assert listed == set(hc.__all__) - set(hc.hierarchy.__all__)


def test_the_site_lists_every_page():
    listed = re.findall(r"[\w/-]+\.md", (ROOT / "mkdocs.yml").read_text("utf-8"))
    assert {ROOT / "docs" / name for name in listed} == set(ROOT.glob("docs/**/*.md"))
