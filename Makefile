PYTHON ?= python3
BIN := .venv/bin
# Modules are compiled when first imported, since most of the installed ones never are.
unexport PYTHONDONTWRITEBYTECODE
# One worker more than there are cores, since tests of the service also wait.
WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(os.cpu_count() + 1, 8))')
PYTEST = LEMMABOT_DAFNY="$$(sh scripts/test-dafny.sh)" \
	$(BIN)/python -m pytest -n $(WORKERS) --dist worksteal

.PHONY: setup demo test test-fast test-tools test-dafny test-engine lint bench lock

setup: .venv/.installed
	@sh scripts/install-dafny.sh --official

demo: setup
	$(BIN)/lemmabot demo

# On a new machine, apt-get works while pip and mypy do.
test:
	@$(MAKE) --no-print-directory --jobs 2 lint test-dafny
	$(PYTEST)

test-fast: .venv/.installed
	$(BIN)/python -m pytest -n auto --dist worksteal -m "not slow"

test-tools:
	@sh scripts/install-test-tools.sh

test-dafny: test-tools .venv/.installed
	@sh scripts/install-dafny.sh
	@sh scripts/test-dafny.sh >/dev/null

# With the service's packages made unimportable.
test-engine: test-dafny
	$(PYTEST) -p tests.support.engine_only

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks.speed $(ROWS) $(if $(CLONES),--clones $(CLONES))

# Needs uv. The lock file holds names and versions only, so it works with any package index.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file requirements.lock

.venv/.installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"lemmabot needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --no-compile --requirement requirements.lock
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation --editable .
	@touch $@
