# Each target sets up what it needs in .venv, so a fresh clone needs only Python 3.11+ and make.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
SOURCES := hub drivers bench deploy training
QUICK := $(addprefix tests/,core triggers home messages language store reports whole/test_simulator.py whole/test_docs.py)
NEEDS := tests/system-packages.sh

.PHONY: demo test quick packages lint pictures reader train bench bench-extras years soak faults voice-test boot-test pins clean

demo: .venv/.demo
	@echo 'For requests in your own words, add the small model: $(BIN)/nudgehub extra add reader'
	@$(BIN)/nudgehub demo

test:
	@$(MAKE) --no-print-directory -j 2 lint packages reader
	@$(BIN)/python -m compileall -q hub drivers  # The tests start hundreds of commands.
	$(BIN)/pytest -q -n 4

# The core and all around it that needs no broker, browser or speech engine.
quick: .venv/.test
	$(BIN)/pytest -q -n 2 $(QUICK)

packages: | $(BIN)/pip
	@$(NEEDS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -m tests.lint.truth_arithmetic $(SOURCES)
	@# radon's grade D begins at a complexity of 21.
	@found=$$($(BIN)/radon cc --min D --show-complexity --show-closures $(SOURCES)) \
		&& [ -z "$$found" ] || { echo "Complexity above 20:"; echo "$$found"; exit 1; }

# Takes the manual's pictures afresh from the real page, in about five minutes.
pictures: .venv/.test
	@$(NEEDS)
	$(BIN)/python -m tests.rehearsal.pictures

bench: .venv/.test
	@$(NEEDS)
	@$(BIN)/python -m compileall -q hub drivers
	$(BIN)/python -m bench

years: .venv/.test
	$(BIN)/python -m bench.years

soak: .venv/.test
	@$(NEEDS)
	@$(BIN)/python -m compileall -q hub drivers
	$(BIN)/python -m bench.soak

# The memory of the appliance with its extras, which it installs under build/.
bench-extras: export XDG_DATA_HOME := $(CURDIR)/build/voice
bench-extras: .venv/.test
	@$(NEEDS)
	for extra in reader voice piper apprise; do \
		$(BIN)/nudgehub --home build/voice extra add $$extra || exit; done
	$(BIN)/python -m bench.extras

faults: .venv/.test
	@$(NEEDS)
	unshare --map-root-user --mount $(BIN)/python -m bench.faults

# The extra `reader`, under build/, for the tests and for training.
READER := build/reader/nudgehub/extras
reader: .venv/.test
	@XDG_DATA_HOME=$(CURDIR)/build/reader $(BIN)/python -m tests.authoring.real_reader

# Trains the reader's adapter from training/examples. See training/README.md.
train: reader
	$(PYTHON) -m venv build/train
	build/train/bin/pip install --quiet -e '.[train]'
	build/train/bin/python -m training.train $(READER)/.models/reader hub/authoring/model/adapter.safetensors

# Installs the real extras under build/, for the slow tests and the figures of docs/voice.md.
voice-test: export XDG_DATA_HOME := $(CURDIR)/build/voice
voice-test: .venv/.test
	@$(NEEDS)
	$(BIN)/nudgehub extra add voice-ja
	$(BIN)/nudgehub --home build/voice extra add piper
	$(BIN)/pytest -q -s tests/voice/slow.py
	$(BIN)/python -m bench.voice

boot-test: .venv/.test
	deploy/boot-test/run

# Moves every pin in constraints.txt to the newest version that pyproject.toml allows.
pins:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet '.[pi,test]'
	build/pins/bin/pip list --format=freeze --exclude nudgehub --exclude pip --exclude setuptools \
		> constraints.txt

clean:
	rm -rf .venv build dist .*_cache

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || $(NEEDS) python3-venv
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	@touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[pi,test]'
	@touch $@ .venv/.demo
