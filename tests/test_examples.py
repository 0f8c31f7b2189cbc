from pathlib import Path

import pytest
from children import run_python

EXAMPLES = sorted((Path(__file__).parents[1] / "docs" / "examples").glob("*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_the_example_runs_and_shows_something(example, tmp_path):
    printed = run_python(example, tmp_path, cwd=tmp_path)
    assert printed or any(tmp_path.iterdir())
