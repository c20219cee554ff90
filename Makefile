PYTHON ?= python3
BIN := .venv/bin
DEMO := runs/demo

.PHONY: install demo test lint bench

install: .venv/installed

demo: .venv/installed
	$(BIN)/apex-tf train --data=examples/synthetic_catalog.csv --model_dir=$(DEMO) --train_minutes=1.5
	@echo "One product, in two keyword orders (the sample catalogue is synthetic):"
	$(BIN)/apex-tf write --model_dir=$(DEMO) --keywords="linen | shirt | relaxed fit | navy"
	$(BIN)/apex-tf write --model_dir=$(DEMO) --keywords="navy | shirt | relaxed fit | linen"

test: lint
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench [DATA=FILE MODEL=DIR]: a file of items, and a model of it, which is trained if it is not there.
DATA ?= examples/synthetic_catalog.csv
MODEL ?= runs/bench
bench: .venv/installed-benchmarks
	test -d $(MODEL)/export || $(BIN)/apex-tf train --config=default --data=$(DATA) --model_dir=$(MODEL) --train_steps=1500
	$(BIN)/python benchmarks/writing.py --data=$(DATA) --model_dir=$(MODEL)
	$(BIN)/python benchmarks/training.py --data=$(DATA)
	$(BIN)/python benchmarks/training.py --data=$(DATA) --config=paper --steps=4 --buckets=4

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[evaluate]"
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
