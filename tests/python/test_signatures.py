"""The public names and their signatures change only on purpose."""

import difflib
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def test_signatures_match_their_snapshot():
    current = subprocess.check_output([sys.executable, HERE / "signatures.py"], text=True).splitlines()
    snapshot = (HERE / "signatures.txt").read_text().splitlines()
    changes = "\n".join(difflib.unified_diff(snapshot, current, "signatures.txt", "installed", n=0, lineterm=""))
    assert not changes, f"if this is meant, run `make renew-signatures`:\n{changes}"
