# Each target sets up what it needs. The machine only has to have Python 3.11+, Node and make.
# On Windows, use these targets under WSL, or the commands in the README.
PYTHON ?= python3
BIN := .venv/bin
LOWEST_TESTS := tests/io tests/test_api.py tests/test_gate.py tests/test_sklearn.py \
  tests/render/test_saved_figures.py -k 'not (sql or generated)'

.PHONY: serve site test lint test-spark test-lowest bench artifacts

serve: .venv/.base
	$(BIN)/caliblab serve $(ARGS)

site: .venv/.base
	$(BIN)/caliblab build-site _site

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/.dev node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	npx biome check --error-on-warnings
	npx tsc

test-spark: .venv/.dev .venv/.spark
	$(BIN)/pytest -m spark $(ARGS)

# The code that leans on other libraries, under the oldest versions that pyproject.toml allows.
test-lowest: .venv-lowest/.ready
	.venv-lowest/bin/pytest -W ignore::DeprecationWarning $(LOWEST_TESTS) $(ARGS)

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ARGS)

artifacts: .venv/.train
	$(BIN)/python build_artifacts.py $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.bench .venv/.dev .venv/.spark .venv/.train: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

.venv-lowest/.ready: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	sed -n '/^dependencies/,/^\[project.scripts/p' $< | grep -oE '[a-z-]+>=[0-9.]+' \
	  | sed 's/>=/==/' > .venv-lowest/pins.txt
	.venv-lowest/bin/pip install --quiet -r .venv-lowest/pins.txt --editable . \
	  'psycopg[binary]' pytest sqlglot
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
