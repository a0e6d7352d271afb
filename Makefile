# Each target sets up .venv first. Only `make`, `sh` and some Python 3 with venv are needed.
ifeq ($(OS),Windows_NT)
SCRIPTS := Scripts
PYTHON := python
OWN_UV := .tools/Scripts/uv.exe
else
SCRIPTS := bin
PYTHON := python3
OWN_UV := .tools/bin/uv
endif
BIN := .venv/$(SCRIPTS)
READY := .venv/ready
# An installed uv is run by its name, since its path may have spaces.
UV := $(if $(shell command -v uv),uv,$(OWN_UV))
NEEDS_UV := $(filter $(OWN_UV),$(UV))

.PHONY: demo test lint bench pins

demo: $(READY)
	$(BIN)/lecture-models demo --out reports

test: $(READY)
	OPENBLAS_NUM_THREADS=1 PYTHONUTF8=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks $(PARTS)

pins: | $(NEEDS_UV)
	$(UV) pip compile --quiet --upgrade --universal --python-version 3.14 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file requirements.txt

$(READY): requirements.txt pyproject.toml | $(NEEDS_UV)
	$(UV) venv --quiet --allow-existing .venv || $(UV) venv --quiet --no-config --python '>=3.14' .venv
	$(UV) pip install --quiet --python .venv --compile-bytecode --requirement requirements.txt --editable .
	touch $@

# A version file that pyenv cannot satisfy must not stop this step, so it runs from outside.
$(OWN_UV):
	cd / && $(PYTHON) -m venv "$(CURDIR)/.tools"
	.tools/$(SCRIPTS)/pip install --quiet uv==0.14.1
