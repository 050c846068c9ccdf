PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --quiet --constraint constraints.txt
FAILED := { echo "Installing failed; pip names the cause above. It needs the network once, and a system that ONNX Runtime is built for: Linux, or macOS 14 or later on Apple silicon."; exit 1; }

.PHONY: run test test-slow lint

run: .venv/.installed
	@exec $(BIN)/tiebreak up --demo --port $(PORT)

test: .venv/.installed-dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow"

test-slow: .venv/.installed-dev
	$(BIN)/pytest -m slow

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tiebreak needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Tiebreak into .venv (about a minute)..."
	@$(INSTALL) --editable . || $(FAILED)
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Tiebreak and its test tools into .venv (about a minute)..."
	@$(INSTALL) --editable '.[dev]' || $(FAILED)
	@touch $@ .venv/.installed
