PYTHON ?= python3

# Use the environment from environment.yml if it is active; otherwise make one in .venv.
ifneq ($(wildcard $(CONDA_PREFIX)/bin/glmcourse),)
BIN := $(CONDA_PREFIX)/bin
else
BIN := $(CURDIR)/.venv/bin
READY := .venv/.installed
endif
RUN := PATH="$(BIN):$$PATH"

.PHONY: demo test lab lint

demo: $(READY)
	@$(RUN) glmcourse demo

test: $(READY)
	@$(RUN) PYTHONPATH="$(CURDIR)/tests/startup" pytest -n auto --dist loadfile --no-loadscope-reorder

lab: $(READY)
	@$(RUN) glmcourse release
	@$(RUN) jupyter lab --allow-root

lint: $(READY)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports --no-cache

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or newer is needed. Name one: make PYTHON=python3.12")'
	@echo "Installing into .venv; this takes a few minutes, once."
	@$(PYTHON) -m venv .venv
	@.venv/bin/python -m pip install --quiet -c constraints.txt -e '.[fast,cluster,test,lint]'
	@.venv/bin/python -m compileall -q glmlib course
	@touch $@
