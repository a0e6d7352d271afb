# Each target sets up .venv first. Only `make` and some Python 3 with venv are needed.
BIN := .venv/bin
READY := .venv/ready
UV := $(or $(shell command -v uv),.tools/bin/uv)

.PHONY: demo test lint bench pins

demo: $(READY)
	$(BIN)/lecture-models demo --out reports

test: $(READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks $(PARTS)

pins: | $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.12 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file requirements.txt

$(READY): requirements.txt pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing .venv || $(UV) venv --quiet --no-config --python '>=3.12' .venv
	$(UV) pip install --quiet --python .venv --compile-bytecode --requirement requirements.txt --editable .
	touch $@

# A version file that pyenv cannot satisfy must not stop this step, so it runs from outside.
.tools/bin/uv:
	cd / && python3 -m venv "$(CURDIR)/.tools"
	.tools/bin/pip install --quiet uv==0.14.0
