# Each target builds the environment that it needs in .venvs/.
PYTHON ?= python3
# The pinned generator has no wheels past Python 3.12.
GENERATE_PYTHON ?= $(PYTHON)
OLDEST_PYTHON ?= python3.10
MIDDLE_PYTHON ?= python3.13
NEWEST_PYTHON ?= python3.15
NVIM ?= nvim
FUZZ_SECONDS ?= 180

env = .venvs/$(1)/.ready
bin = $(CURDIR)/.venvs/$(1)/bin
# Runs a command with an environment's programs first on the PATH.
in = PATH="$(call bin,$(1)):$$PATH"

.PHONY: demo test test-runtimes test-interop test-install test-matrix lint bench fuzz baseline
.PHONY: test-armnn-parser test-editor test-integrations test-tensorflow-oldest
.PHONY: generate check-generated stage-generated

demo: $(call env,demo)
	@mkdir -p build/demo
	cd build/demo && $(call in,demo) sh -ex ../../examples/compile_job.sh
	$(call in,demo) python examples/service/demo.py

test: $(call env,test)
	$(call in,test) python -m pytest --numprocesses auto --maxprocesses 4 tests/unit tests/checkers

test-runtimes: $(call env,runtimes)
	$(call in,runtimes) python -m pytest tests/runtimes

# Other languages must be able to work from the wheel, so this is no editable install.
test-interop: $(call env,interop)
	$(call in,interop) python -m pip install --quiet --force-reinstall --no-deps .
	$(call in,interop) python -m pytest tests/interop

test-tensorflow-oldest: $(call env,tensorflow-oldest)
	$(call in,tensorflow-oldest) python -m pytest tests/runtimes/tensorflow

test-armnn-parser: $(call env,runtimes) build/armnn-parser/dump_options
	$(call in,runtimes) python -m pytest tests/armnn_parser

build/armnn-parser/dump_options: tests/armnn_parser/build.sh tests/armnn_parser/dump_options.cc
	tests/armnn_parser/build.sh $(@D)

# Of MediaPipe only the schema is used, so its own needs are left out.
test-integrations: $(call env,integrations)
	$(call in,integrations) python -m pip install --quiet --no-deps mediapipe==0.10.21
	$(call in,integrations) python -m pytest tests/integrations

test-editor: $(call env,editor)
	$(call in,editor) NVIM="$(NVIM)" python -m pytest tests/editor \
		-o asyncio_default_fixture_loop_scope=function

test-install: $(call env,install)
	$(call in,install) python -m pytest tests/install

# protobuf 4.25 itself warns on Python 3.12 and later.
MATRIX := oldest-lowest oldest-6.31 middle-5.29 newest-latest
# protobuf's pure-Python backend is slow, so only the two ends run it too.
PURE_PYTHON := $(firstword $(MATRIX)) $(lastword $(MATRIX))
test-matrix: $(MATRIX:%=test-matrix-%)

test-matrix-%: $(call env,matrix-%)
	$(call in,matrix-$*) PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION=upb python -m pytest -q tests/unit
	$(if $(filter $*,$(PURE_PYTHON)),\
		$(call in,matrix-$*) PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION=python python -m pytest -q tests/unit)

lint: $(call env,lint)
	$(call in,lint) ruff check
	$(call in,lint) ruff format --check
	$(call in,lint) mypy
	$(call in,lint) lint-imports --no-cache
	$(call in,lint) buf lint
	$(call in,lint) buf format --diff --exit-code
	for schema in $$(find tests/compatibility -name schema.binpb); do \
		$(call in,lint) buf breaking --against $$schema || exit; done

# Records this version's schema, defaults and Python names, beside those of earlier releases.
baseline: $(call env,lint)
	$(call in,lint) python tests/compatibility/snapshots.py
	$(call in,lint) buf build --exclude-source-info \
		-o tests/compatibility/$$($(call bin,lint)/optproto --version | cut -d' ' -f2)/schema.binpb

bench: $(call env,bench)
	for script in setting training messages files growth editing evolving editor repository imports limits; do \
		$(call in,bench) python benchmarks/$$script.py || exit; done

fuzz: $(call env,fuzz)
	$(call in,fuzz) OPTPROTO_THOROUGHNESS=20 python -m pytest -q tests/unit/properties
	$(call in,fuzz) PYTHONPATH=tests/schemas/python python tests/fuzz/run.py $(FUZZ_SECONDS)

# Generation. The output is built beside a copy of the sources that has no v1/ folders.

STAGE := build/generated
SCHEMAS := tests/schemas
FAMILIES := $(dir $(wildcard src/optproto/*/_forms.py))
PROTOC := $(call in,generate) PYTHONPATH=$(STAGE)/src PYTHONDONTWRITEBYTECODE=1 \
	python -m grpc_tools.protoc -I proto
PLUGIN := --plugin=src/optproto/_tools/codegen/protoc-gen-optproto proto/optproto/*/v1/*.proto

# The plugin imports the stubs, and each family's _forms.py. It runs while the families' own
# __init__.py are empty, because those import the wrappers that it has yet to write.
stage-generated: $(call env,generate)
	rm -rf $(STAGE) && mkdir -p $(STAGE)/docs && cp -R src $(STAGE)
	find $(STAGE) \( -name v1 -o -name __pycache__ \) -prune -exec rm -r {} +
	$(PROTOC) --python_out=$(STAGE)/src --mypy_out=quiet:$(STAGE)/src $$(find proto -name '*.proto')
	find $(STAGE) -name v1 -exec touch {}/__init__.py \;
	for family in $(FAMILIES); do : > $(STAGE)/$$family/__init__.py; done
	$(PROTOC) $(PLUGIN) --optproto_out=$(STAGE)/src
	$(PROTOC) $(PLUGIN) --optproto_out=reference:$(STAGE)/docs
	for family in $(FAMILIES); do cp $$family/__init__.py $(STAGE)/$$family; done
	mkdir -p $(STAGE)/$(SCHEMAS) && cp -R $(SCHEMAS)/python $(STAGE)/$(SCHEMAS)
	find $(STAGE)/$(SCHEMAS) \( -name '*_pb2.*' -o -name '*_opt.py' \) -delete
	$(PROTOC) $(firstword $(PLUGIN)) -I $(SCHEMAS)/proto $$(find $(SCHEMAS)/proto -name '*.proto') \
		$(foreach out,python_out= mypy_out=quiet: optproto_out=,--$(out)$(STAGE)/$(SCHEMAS)/python)

generate: stage-generated
	find src -name v1 -prune -exec rm -r {} +
	for folder in $$(cd $(STAGE) && find src -name v1); do cp -R $(STAGE)/$$folder $$folder; done
	cp $(STAGE)/docs/reference.md docs/
	rm -r $(SCHEMAS)/python && cp -R $(STAGE)/$(SCHEMAS)/python $(SCHEMAS)

check-generated: stage-generated
	diff -ru -x __pycache__ src $(STAGE)/src
	diff -ru -x __pycache__ $(SCHEMAS)/python $(STAGE)/$(SCHEMAS)/python
	diff -u docs/reference.md $(STAGE)/docs/reference.md

# Environments: $(1) is the interpreter, and $(2) what to install. Groups need pip 25.1.

define create
	$(1) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet 'pip>=25.1'
	$(@D)/bin/python -m pip install --quiet $(2)
	touch $@
endef
# Each dependency's `>=` in pyproject.toml, as `==`.
LOWEST = $(shell sed -n '/^dependencies/,/^]/s/^ *"\([^;"]*\)>=\([0-9.]*\).*/\1==\2/p' pyproject.toml)
versions = $(if $(filter lowest,$(1)),$(LOWEST),$(if $(filter latest,$(1)),,'protobuf==$(1).*'))

.SECONDARY:

$(call env,generate): pyproject.toml
	$(call create,$(GENERATE_PYTHON),--group generate)

# TensorFlow 2.15 has no wheels past Python 3.11.
$(call env,tensorflow-oldest): pyproject.toml
	$(call create,$(OLDEST_PYTHON),--editable . --group tensorflow-oldest)

$(call env,matrix-oldest-%): pyproject.toml
	$(call create,$(OLDEST_PYTHON),--editable . --group unit $(call versions,$*))

$(call env,matrix-middle-%): pyproject.toml
	$(call create,$(MIDDLE_PYTHON),--editable . --group unit $(call versions,$*))

$(call env,matrix-newest-%): pyproject.toml
	$(call create,$(NEWEST_PYTHON),--editable . --group unit $(call versions,$*))

$(call env,%): pyproject.toml
	$(call create,$(PYTHON),--editable . --group $*)
