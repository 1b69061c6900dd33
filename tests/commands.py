"""Running the ``blackjack`` command."""

import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

from click.testing import CliRunner

from blackjack_env.training.cli.main import main

STORED = Path(__file__).parent / "runs" / "format-1"


def blackjack(line, typed=None, code=0):
    result = CliRunner().invoke(main, shlex.split(line), typed, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output if code else result.stdout


def as_json(line, **options):
    return json.loads(blackjack(f"{line} --json", **options))


def started(line):
    """In a process, and a process group, of its own."""
    command = [sys.executable, "-P", "-m", "blackjack_env.training", *shlex.split(line)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
