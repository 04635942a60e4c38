PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint dictionary bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dask,dev]'
	$(BIN)/python -m compileall -q flows scrapers transforms models warehouse
	touch $@

demo: install
	$(BIN)/sitcast demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dictionary: install
	$(BIN)/python -m warehouse.dictionary > docs/data-dictionary.md

PEERS := .venv-bench/bin/python

bench: install
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	test -x $(PEERS) || $(PYTHON) -m venv .venv-bench
	$(PEERS) -m pip install --quiet --requirement benchmarks/peers.txt
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.many_series $(PEERS)
	$(BIN)/python -m benchmarks.events
	$(BIN)/python -m benchmarks.meta_step
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.accuracy --peers-python $(PEERS)
	$(BIN)/python -m benchmarks.surprises
