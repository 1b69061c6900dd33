import gc
import os
import signal

# Set before numba and pygame load. Subprocesses inherit them.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import settings

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with Ctrl-C ignored
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or each full collection goes through all of torch's and numba's objects


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def children_without_torch(tmp_path_factory, monkeypatch):
    """The processes that a test starts find no torch, as in a plain install. Each is spared seconds of importing."""
    home = tmp_path_factory.mktemp("site")
    (home / "sitecustomize.py").write_text("import sys; sys.modules['torch'] = None")
    monkeypatch.setenv("PYTHONPATH", str(home), prepend=os.pathsep)


@pytest.fixture
def rough_regret(monkeypatch):
    """A counting score values few decisions, which is most of its cost. Its return is the same, given ``rounds``."""
    monkeypatch.setattr("blackjack_env.scoring.counting.regret._CHECKS", 4)
    monkeypatch.setattr("blackjack_env.scoring.counting.estimate._SAMPLED", (1000, 1000))
