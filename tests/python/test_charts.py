"""The manual's charts show the committed results."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_charts_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "bench/charts.py", tmp_path], check=True)
    drawn, committed = (
        {path.name: path.read_text() for path in at.iterdir()} for at in (tmp_path, ROOT / "docs/charts")
    )
    assert drawn == committed, "run bench/charts.py"
