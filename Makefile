# Each target makes the environment that it needs.
PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest/bin
BENCH := .venv-bench/bin
PIP := -m pip install --quiet --disable-pip-version-check
ON_TWO_CORES := -m pytest -n 2

TOO_OLD := This needs Python 3.11 or later, but $(PYTHON) is %d.%d. Try: make $(MAKECMDGOALS) PYTHON=python3.11
CHECK_VERSION := import sys; sys.exit(0 if sys.version_info >= (3, 11) else '$(TOO_OLD)' % sys.version_info[:2])

# Keeps a sound environment in the target's folder, and replaces one that is too old or half made.
define environment
	@$(@D)/bin/python -c "import pip; $(CHECK_VERSION)" 2>/dev/null \
		|| { $(PYTHON) -c "$(CHECK_VERSION)" && $(PYTHON) -m venv --clear $(@D); }
endef

.PHONY: run test test-slow test-lowest test-engines lint check-install bench

test test-slow test-lowest: export OPENBLAS_NUM_THREADS = 1

run: .venv/has-app
	$(BIN)/python -m streamlit run app.py $(FLAGS)

test: .venv/has-test
	$(BIN)/python $(ON_TWO_CORES) $(FLAGS)

test-slow: .venv/has-test
	$(BIN)/python $(ON_TWO_CORES) -m "slow and not engines and not install" $(FLAGS)

# Other tests take a recent scikit-learn as their reference, so its lowest version is kept apart.
test-lowest: .venv-lowest/has-tests
	$(LOWEST)/python $(ON_TWO_CORES) $(FLAGS)
	PYTHONPATH=.venv-lowest/sklearn $(LOWEST)/python -m pytest tests/test_sklearn.py

test-engines: .venv/has-test .venv/has-engines .venv/has-torch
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
	$(BENCH)/python -m benchmarks.segments
	$(BIN)/python -m benchmarks.processes
	$(BIN)/python -m benchmarks.workflow
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.large_files
	$(BENCH)/python -m benchmarks.goals
	$(BIN)/python -m benchmarks.checks
	$(BIN)/python -m benchmarks.labelling
	$(BIN)/python -m benchmarks.browser

.venv/has-app: requirements.txt
	$(environment)
	$(BIN)/python $(PIP) -r requirements.txt
	touch $@

.venv/has-%: .venv/has-app pyproject.toml
	$(BIN)/python $(PIP) -e ".[$*]"
	touch $@

# Only to test the lines that the docs give for PyTorch. The package does not depend on it.
.venv/has-torch: .venv/has-app
	$(BIN)/python $(PIP) torch==2.13.0
	touch $@

.venv-lowest/has-tests: requirements.txt pyproject.toml .ci/lowest_versions.py
	$(environment)
	$(LOWEST)/python .ci/lowest_versions.py >$(@D)/constraints.txt
	$(LOWEST)/python $(PIP) -c $(@D)/constraints.txt -e ".[test]"
	$(LOWEST)/python $(PIP) --no-deps --upgrade --target $(@D)/sklearn \
		$$($(LOWEST)/python .ci/lowest_versions.py sklearn)
	touch $@

.venv-bench/has-libraries: requirements.txt benchmarks/requirements.txt
	$(environment)
	$(BENCH)/python $(PIP) -r requirements.txt -r benchmarks/requirements.txt
	$(BENCH)/python $(PIP) --no-deps mcgrad==0.1.5 # the benchmark needs neither PyTorch nor Ax
	touch $@
