PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-narrow test-gpu lint bench

demo: .venv/has-test
	$(BIN)/leiju cluster examples/customers.csv -o out

test: .venv/has-test
	$(BIN)/pytest -q tests --doctest-modules src --ignore src/leiju/backends/gpu

# The kernels again, for 128-bit registers and with every array access checked.
test-narrow: .venv/has-test
	NUMBA_CPU_NAME=generic NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q tests/kernels tests/backends tests/metrics

# The GPU back end without a GPU: its kernels run in Triton's interpreter, and are compiled for sm_90.
test-gpu: .venv/has-test
	$(BIN)/python -m pip install --quiet torch==2.13.0 triton==3.6.0
	TRITON_INTERPRET=1 $(BIN)/pytest -q tests/backends -k gpu

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-test .venv/has-bench
	$(BIN)/python -m benchmarks $(ROWS)

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
