import sys

import pytest
from datasets import uniform

import hiercluster as hc
from hiercluster import _progress
from hiercluster._progress import ProgressBar


@pytest.fixture
def _no_delay(monkeypatch):
    monkeypatch.setattr(_progress, "DELAY_SECONDS", 0)


def draw(share):
    bar = ProgressBar("Sorting")
    bar.update(share)
    bar.close()


@pytest.mark.usefixtures("_no_delay")
@pytest.mark.parametrize("has_tqdm", [True, False])
def test_a_bar_shows_the_share_done_and_then_erases_itself(monkeypatch, capsys, has_tqdm):
    if not has_tqdm:
        monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with hc.options(progress=True):
        draw(0.25)
    output, errors = capsys.readouterr()
    *_, bar, blank, rest = errors.split("\r")
    assert bar.startswith("Sorting:  25%|")
    assert ("00:0" in bar) == has_tqdm
    assert (output, blank, rest) == ("", " " * len(bar), "")


@pytest.mark.usefixtures("_no_delay")
@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize("progress", [None, False])
def test_by_default_only_a_terminal_gets_a_bar(monkeypatch, capsys, is_terminal, progress):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    with hc.options(progress=progress):
        draw(0.5)
    assert bool(capsys.readouterr().err) == (is_terminal and progress is None)


def test_short_work_shows_nothing(capsys):
    with hc.options(progress=True):
        draw(0.5)
    assert capsys.readouterr().err == ""


@pytest.mark.usefixtures("_no_delay")
def test_a_program_without_a_console(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    monkeypatch.setattr(_progress, "_open_bar", pytest.fail)
    with hc.options(progress=True):
        draw(0.5)


@pytest.mark.usefixtures("_no_delay")
def test_a_kernel_reports_rising_progress_and_closes_the_bar_when_stopped(monkeypatch):
    shares = []

    class ImpatientBar:
        def refresh(self):
            shares.append(self.n)
            if len(set(shares)) == 3:
                raise KeyboardInterrupt

        def close(self):
            shares.append("closed")

    monkeypatch.setattr(_progress, "_open_bar", lambda title: ImpatientBar())
    with hc.options(progress=True), pytest.raises(KeyboardInterrupt):
        hc.linkage(uniform(100_000, 8), "single", "canberra")
    assert shares.pop() == "closed"
    assert shares == sorted(shares)
    assert 0 < shares[-1] < 1
