PYTHON_VERSION := $(strip $(shell cat .python-version))
BIN := .venv/bin
# Wheels only, so that a missing wheel fails at once instead of starting a source build. MiniSom publishes no wheel,
# and is one file of pure Python.
PIP_INSTALL := $(BIN)/python -m pip install --quiet --only-binary :all: --no-binary minisom
PRINT_VERSION := -c 'import sys; print(*sys.version_info[:2], sep=".")'
REQUIRE_VERSION := -c 'import sys; sys.exit(sys.version_info[:2] < tuple(map(int, "$(PYTHON_VERSION)".split("."))))'
HOW_TO_GET_PYTHON := install Python $(PYTHON_VERSION) from python.org or with "uv python install $(PYTHON_VERSION)", and run make again
export WATTLENS_DATA ?= ../shared/data
# Tests and benchmarks start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint bench

run: .venv/installed
	$(BIN)/wattlens $(ARGS)

test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

# The interpreter is PYTHON if that is given, or else the first one found of the version in .python-version.
# An environment of another version is rebuilt.
.venv/installed: requirements.txt pyproject.toml .python-version
	@python='$(PYTHON)'; \
	for candidate in python$(PYTHON_VERSION) python3 python "$$(uv python find --system $(PYTHON_VERSION) 2>/dev/null)" $(BIN)/python; do \
	  if [ -z "$$python" ] && [ "$$("$$candidate" $(PRINT_VERSION) 2>/dev/null)" = $(PYTHON_VERSION) ]; then python=$$candidate; fi; \
	done; \
	if ! "$$python" $(REQUIRE_VERSION) 2>/dev/null; then \
	  echo 'Wattlens found no suitable Python: $(HOW_TO_GET_PYTHON).' >&2; exit 1; \
	fi; \
	if [ "$$($(BIN)/python $(PRINT_VERSION) 2>/dev/null)" != "$$("$$python" $(PRINT_VERSION))" ] || [ ! -e $(BIN)/pip ]; then \
	  "$$python" -m venv --clear .venv; \
	fi
	@echo 'Installing the libraries into .venv, which takes about a minute.'
	@$(PIP_INSTALL) -r requirements.txt || { \
	  echo 'The libraries were not installed: if one has no wheel for this Python, $(HOW_TO_GET_PYTHON).' >&2; exit 1; }
	@$(BIN)/python -m pip install --quiet --no-deps -e .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(PIP_INSTALL) -r requirements-dev.txt
	@touch $@
