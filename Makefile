PYTHON ?= python3
BIN := .venv/bin

# Between them, these call every kernel.
KERNEL_TESTS := tests/kernels tests/backends tests/metrics \
	tests/mixture/topics/test_topics.py::test_a_pass_is_the_textbook_one \
	tests/mixture/topics/test_topics.py::test_the_regression_is_scikit_learns \
	tests/jobs/test_image.py::test_the_errors_are_true_and_below_those_of_pillow \
	tests/jobs/test_sizes.py::test_the_chart_is_the_best_on_its_grid \
	tests/jobs/test_places.py::test_home_work_and_routes_do_not_depend_on_how_the_receiver_records \
	tests/jobs/test_places.py::test_spikes_are_dropped

.PHONY: demo test test-narrow test-gpu test-install compat lint docs bench

demo: .venv/has-test
	$(BIN)/leiju cluster examples/customers.csv -o out

test: .venv/has-test
	$(BIN)/pytest -q tests --doctest-modules src --ignore src/leiju/backends/gpu

# Every kernel again, for 128-bit registers and with every array access checked. It fails if some kernel is not called.
# The one that needs VNNI is then checked on this processor, if it has that.
test-narrow: .venv/has-test
	NUMBA_CPU_NAME=generic NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -p every_kernel $(KERNEL_TESTS)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q tests/kernels/test_edges.py -k bytes

# The GPU back end without a GPU: its kernels run in Triton's interpreter, and are compiled for sm_90.
test-gpu: .venv/has-test .venv/has-triton
	TRITON_INTERPRET=1 $(BIN)/pytest -q tests/backends -k gpu

# The last commit, from a wheel and from a git URL, in a clean environment made by PYTHON.
test-install: .venv/has-test
	LEIJU_PYTHON=$(PYTHON) $(BIN)/pytest -q tests/check_install.py

# The peers' own tests on our code, and their interfaces beside ours.
compat: .venv/has-test .venv/has-peers
	$(BIN)/python -m pytest -q compat
	$(BIN)/python -m compat

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-docs
	$(BIN)/mkdocs build --strict

bench: .venv/has-test .venv/has-bench
	$(BIN)/python -m benchmarks $(ROWS)

.venv/has-peers: compat/requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --requirement $<
	touch $@

.venv/has-triton: | $(BIN)/python
	$(BIN)/python -m pip install --quiet torch==2.13.0 triton==3.6.0
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
