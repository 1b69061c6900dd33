PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.txt
READY := .venv/.ready
DEV := .venv/.dev
EXAMPLES := .venv-examples
TREE := build/lint

.PHONY: demo test examples lint speed

# Each demo has a folder of its own, as a run is never overwritten.
demo: RUNS := runs/demo-$(shell date +%Y%m%d-%H%M%S)
demo: $(READY)
	$(BIN)/blackjack train --agent q-learning --steps 1e8 --out $(RUNS)/q-learning
	$(BIN)/blackjack train --agent ppo --out $(RUNS)/ppo
	$(BIN)/blackjack compare $(RUNS)/q-learning $(RUNS)/ppo --report $(RUNS)/report.html

test: $(DEV)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

examples: $(EXAMPLES)/.ready
	$(EXAMPLES)/bin/pytest tests/library_examples.py

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# These two read the package as it is installed, with agents and training inside it.
	@rm -rf $(TREE) && mkdir -p $(TREE)/blackjack_env
	@ln -s "$(CURDIR)"/blackjack_env/* "$(CURDIR)"/agents "$(CURDIR)"/training $(TREE)/blackjack_env
	@ln -s "$(CURDIR)"/benchmarks "$(CURDIR)"/pyproject.toml $(TREE)
	cd $(TREE) && ../../$(BIN)/mypy --cache-dir ../../.mypy_cache
	cd $(TREE) && ../../$(BIN)/lint-imports --no-cache --no-logo

speed: $(READY)
	$(PIP) --editable ".[peers]"
	$(BIN)/python -m benchmarks.speed

$(READY): EXTRAS := train
$(DEV): EXTRAS := train,pettingzoo,cluster,notebook,dev
$(READY) $(DEV): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) --editable ".[$(EXTRAS)]"
	@touch $@

# Tianshou needs older versions of pandas and filelock than requirements.txt has, so those two pins are left out.
$(EXAMPLES)/.ready: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(EXAMPLES)
	grep -Ev '^(filelock|pandas)==' requirements.txt > $(EXAMPLES)/constraints.txt
	$(EXAMPLES)/bin/pip install --quiet --disable-pip-version-check --constraint $(EXAMPLES)/constraints.txt \
		--editable ".[torchrl,tianshou,rllib]" hypothesis pytest
	@touch $@
