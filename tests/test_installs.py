"""The package as users install it, away from the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import blackjack_env

ROOT = Path(__file__).parents[1]
TRAIN_EXTRA = ("torch", "stable_baselines3", "sb3_contrib", "functorch")
FIRST_STEP = (
    "import gymnasium; env = gymnasium.make('blackjack_env:Blackjack-Full-v0'); "
    "env.reset(seed=0, options={'cards': 'T 9 T T'}); print(env.step(0)[1], end='')"
)


def run(*command, code=0, **environment):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=os.environ | environment, check=False
    )
    assert done.returncode == code, done.stderr
    return done.stderr if code else done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel, built from a git URL, in an environment that has the dependencies but not the train extra."""
    home = tmp_path_factory.mktemp("install")
    for name in ("blackjack_env", "agents", "training"):
        shutil.copytree(ROOT / name, home / "repo" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, home / "repo")
    git = ["git", "-C", home / "repo", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        run(*git, *arguments)
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--no-index", "-w", home, f"git+{(home / 'repo').as_uri()}")
    venv.create(home / "venv")
    packages = next((home / "venv" / "lib").glob("*/site-packages"))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith(TRAIN_EXTRA) and "blackjack" not in entry.name:
            (packages / entry.name).symlink_to(entry)
    run(home / "venv/bin/python", *pip[1:], "install", "--no-deps", "--no-index", next(home.glob("*.whl")))
    # Files in place of the cache folders make the install read-only to numba, even for a user who may write anywhere.
    for cache in list((packages / "blackjack_env").rglob("__pycache__")):
        shutil.rmtree(cache)
        cache.touch()
    return home / "venv" / "bin", packages


def test_a_read_only_install_runs_the_main_job_beside_a_users_agents_and_training(installed, folder):
    scripts = installed[0]
    for name in ("agents", "training"):
        Path(name).mkdir()
        Path(name, "__init__.py").write_text("raise SystemExit('the wrong package')")
    result = run(scripts / "blackjack", "train", "--steps", "2e6", "--json", XDG_CACHE_HOME=str(folder / "cache"))
    assert json.loads(result)["regret"] < 0.005
    assert 'pip install ".[train]"' in run(scripts / "blackjack", "train", "--agent", "ppo", code=1)
    assert run(scripts / "python", "-m", "blackjack_env.training", "--version").endswith(
        f"{blackjack_env.__version__}\n"
    )


def test_every_source_file_is_installed_and_all_under_one_name(installed):
    record = next(installed[1].glob("blackjack_env-*.dist-info")) / "RECORD"
    files = {line.split(",")[0] for line in record.read_text().splitlines()}
    ours = {name for name in files if not re.search(r"dist-info|__pycache__|/bin/", name)}
    assert ours == {
        (
            Path("blackjack_env") / path.relative_to(ROOT / "blackjack_env" if name == "blackjack_env" else ROOT)
        ).as_posix()
        for name in ("blackjack_env", "agents", "training")
        for path in (ROOT / name).rglob("*.*")
        if "__pycache__" not in path.parts
    }


def test_it_runs_with_nowhere_to_keep_a_cache(installed, folder):
    Path("file").touch()
    assert run(installed[0] / "python", "-c", FIRST_STEP, XDG_CACHE_HOME=str(folder / "file")) == "1.0"
