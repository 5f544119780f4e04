PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

# Tests that must pass on every supported install.
EVERYWHERE := tests/test_installs.py tests/test_search.py tests/test_reading.py tests/test_inputs.py \
	tests/test_transforms.py tests/test_released.py tests/test_screening.py tests/test_environments.py
NEWEST_PYTHON ?= python3.15

.PHONY: all test test-slow test-services test-newest test-lowest test-benchmarks lint

all: .venv/.installed
	$(BIN)/snakemake

test: lint
	$(BIN)/pytest -n 2 --dist loadgroup -m "not slow and not services and not environments"

test-slow: .venv/.installed-test
	$(BIN)/pytest -n 2 --dist loadgroup -m slow

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow src/stagewise/setup/templates
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# In an environment of its own: with the Slurm plugin installed, Snakemake always starts half a second later.
test-services: .venv-services/.installed
	PATH="$(CURDIR)/.venv-services/bin:$$PATH" .venv-services/bin/pytest -m services

test-newest: RESOLVE := highest
test-newest: INTERPRETER := $(NEWEST_PYTHON)
test-lowest: INTERPRETER := $(BIN)/python
test-lowest: RESOLVE := lowest-direct
test-newest test-lowest: test-%: .venv/.installed-test
	$(BIN)/uv venv --quiet --clear --python $(INTERPRETER) .venv-$*
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv-$* --upgrade --reinstall-package stagewise --resolution $(RESOLVE) .
	$(BIN)/uv pip install --quiet --python .venv-$* pytest pytest-xdist openpyxl
	.venv-$*/bin/pytest -n 2 -m "not services" $(EVERYWHERE)

test-benchmarks: export STAGEWISE_TINY := 1
test-benchmarks: .venv/.installed-test
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/quality.py $(STAGEWISE_DATA) --effort quick
	$(BIN)/python benchmarks/quality.py $(STAGEWISE_DATA) --effort quick --cuts 1
	$(BIN)/python benchmarks/arena.py $(STAGEWISE_DATA) --effort quick --release
	$(BIN)/python benchmarks/intervals.py $(STAGEWISE_DATA)
	$(BIN)/python benchmarks/soak.py --kills 2

%/.installed: pyproject.toml requirements.txt requirements/services.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Stagewise needs Python 3.14 or later: make PYTHON=python3.14")'
	$(PYTHON) -m venv $*
	$*/bin/pip install --quiet --compile -r $(if $(findstring services,$*),requirements/services.txt,requirements.txt)
	$*/bin/pip install --quiet --no-deps --editable .
	$*/bin/python -m compileall -q src
	touch $@

.venv/.installed-test: .venv/.installed requirements/test.txt
	$(BIN)/pip install --quiet --compile -r requirements/test.txt
	touch $@
