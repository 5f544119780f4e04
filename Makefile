PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: all test test-services lint

all: .venv/.installed
	$(BIN)/snakemake

test: lint
	$(BIN)/pytest -n 2 --dist loadgroup

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile src/stagewise/workflow src/stagewise/setup/templates
	$(BIN)/mypy

# In an environment of its own: with the Slurm plugin installed, Snakemake always starts half a second later.
test-services: .venv-services/.installed
	PATH="$(CURDIR)/.venv-services/bin:$$PATH" .venv-services/bin/pytest -m services

%/.installed: pyproject.toml requirements.txt requirements/services.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Stagewise needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $*
	$*/bin/pip install --quiet --compile -r $(if $(findstring services,$*),requirements/services.txt,requirements.txt)
	$*/bin/pip install --quiet --no-deps --editable .
	$*/bin/python -m compileall -q src
	touch $@

.venv/.installed-test: .venv/.installed requirements/test.txt
	$(BIN)/pip install --quiet --compile -r requirements/test.txt
	touch $@
