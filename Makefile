# Each target makes the environment that it needs.
PYTHON ?= python3
BIN := .venv/bin
BENCH := .venv-bench/bin
PIP := -m pip install --quiet --disable-pip-version-check
PYTEST_ON_TWO_CORES := OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2

.PHONY: run test test-slow test-engines lint check-install bench

run: .venv/has-app
	$(BIN)/python -m streamlit run app.py $(FLAGS)

test: .venv/has-test
	$(PYTEST_ON_TWO_CORES) $(FLAGS)

test-slow: .venv/has-test
	$(PYTEST_ON_TWO_CORES) -m "slow and not engines and not install" $(FLAGS)

test-engines: .venv/has-test .venv/has-engines
	$(BIN)/python -m pytest -m engines $(FLAGS)

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

check-install: .venv/has-test .venv/has-lint
	$(BIN)/python -m pytest -m install $(FLAGS)

bench: .venv/has-test .venv-bench/has-libraries
	TQDM_DISABLE=1 $(BENCH)/python -m benchmarks.libraries
	$(BIN)/python -m benchmarks.processes
	$(BIN)/python -m benchmarks.workflow
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.large_files
	$(BIN)/python -m benchmarks.browser

.venv/has-app: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(PIP) -r requirements.txt
	touch $@

.venv/has-%: .venv/has-app pyproject.toml
	$(BIN)/python $(PIP) -e ".[$*]"
	touch $@

.venv-bench/has-libraries: requirements.txt benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	$(BENCH)/python $(PIP) -r requirements.txt -r benchmarks/requirements.txt
	touch $@
