# Each target sets up what it needs. The machine only has to have Python 3.11+, Node and make.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve site test lint test-spark bench artifacts

serve: .venv/.base
	$(BIN)/caliblab serve $(ARGS)

site: .venv/.base
	$(BIN)/caliblab build-site _site

test: lint
	$(BIN)/pytest $(ARGS)

lint: .venv/.dev node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	npx biome check --error-on-warnings
	npx tsc

test-spark: .venv/.dev .venv/.spark
	$(BIN)/pytest -m spark $(ARGS)

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

artifacts: .venv/.train
	$(BIN)/python build_artifacts.py $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev .venv/.spark .venv/.train: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
