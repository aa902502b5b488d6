PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# With dev,spark,tplm, the tests of Spark and of the language model run too.
EXTRAS ?= dev

.PHONY: demo install test lint format benchmark

demo: install
	$(BIN)/alias-em demo

install: $(VENV)/.installed

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(VENV)/.with-$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(VENV)/.with-$(EXTRAS)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/python -m tests.reference > docs/reference.md

benchmark: $(VENV)/.with-dev,benchmarks
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.speed

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
