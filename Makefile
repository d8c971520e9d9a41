PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-install lint docs graphs weights

demo: $(VENV)/.core
	$(BIN)/heedful demo

test: $(VENV)/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

# The extras hold some packages back, so a plain install may get versions that the tests never see.
test-install:
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && $(PYTHON) -m venv "$$folder" \
		&& "$$folder/bin/pip" install --quiet --no-compile . && cd "$$folder" && bin/heedful demo >/dev/null

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(VENV)/.dev
	$(BIN)/heedful lab report --out results --docs docs --docs README.md

graphs: $(VENV)/.dev
	$(BIN)/heedful lab run graphs --out src/heedful/models/graphs
	rm src/heedful/models/graphs/graphs.json

# About twelve hours on one core. DATA is the folder of data sets that docs/lab.md describes.
weights: $(VENV)/.dev
	$(BIN)/heedful lab run gate-train --data $(DATA) --out src/heedful/models/weights
	mv src/heedful/models/weights/gate-train.json results/
	$(BIN)/heedful lab run recall-train --data $(DATA) --out src/heedful/models/weights
	mv src/heedful/models/weights/recall-train.json results/
	$(BIN)/heedful lab run intents-train --out src/heedful/models/weights
	mv src/heedful/models/weights/intents-train.json results/

$(VENV)/.core: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@ $(VENV)/.core
