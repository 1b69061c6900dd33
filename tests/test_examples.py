"""The example in plain torch learns. Those of other libraries are in ``library_examples.py``."""

import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
MOST_REGRET = 0.035  # copying the dealer has 5.3%


def check_it_learns_legally(name, *arguments):
    """With ``on_illegal="raise"``, an illegal action in training ends the script."""
    printed = subprocess.check_output([sys.executable, EXAMPLES / name, *arguments], text=True)
    assert 0 <= float(re.search(r"^Regret +(\S+)%", printed, re.MULTILINE)[1]) / 100 < MOST_REGRET
    assert "Illegal actions" not in printed  # a score has that line only if there were any
    raises = 'on_illegal="raise"' in (EXAMPLES / name).read_text()
    assert raises or "0 illegal actions in training" in printed.splitlines()


def test_ppo_in_plain_torch_learns(folder):
    check_it_learns_legally("torch_ppo.py", "300_000")
