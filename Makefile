PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo lint quick test

demo: .venv/installed
	@$(BIN)/python -m spacy nested annotate --model general --text "$$(cat assets/sample.txt)"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

quick: lint
	$(PYTEST) -m "not slow"

test: lint
	$(PYTEST)

# torch comes first and pinned, so that pip takes the tested release and not the newest.
.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev,documents,ray,transformers]"
# gliner would hold transformers back at an older release than the tested one.
	$(BIN)/pip install --quiet --no-deps gliner==0.2.29
	touch $@
