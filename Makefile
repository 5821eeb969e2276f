# Each target builds the environment that it needs in .venvs/.
PYTHON ?= python3
# The pinned generator has no wheels past Python 3.12.
GENERATE_PYTHON ?= $(PYTHON)

env = .venvs/$(1)/.ready
bin = .venvs/$(1)/bin

.PHONY: test generate check-generated stage-generated

test: $(call env,test)
	$(call bin,test)/python -m pytest tests/unit tests/tooling

# Generation. The output is built beside a copy of the sources that has no v1/ folders.

STAGE := build/generated
PROTOC := PATH="$(CURDIR)/$(call bin,generate):$$PATH" PYTHONPATH=$(STAGE)/src \
	PYTHONDONTWRITEBYTECODE=1 python -m grpc_tools.protoc -I proto

stage-generated: $(call env,generate)
	rm -rf $(STAGE) && mkdir -p $(STAGE) && cp -R src $(STAGE)
	find $(STAGE) \( -name v1 -o -name __pycache__ \) -prune -exec rm -r {} +
	$(PROTOC) --python_out=$(STAGE)/src --mypy_out=quiet:$(STAGE)/src $$(find proto -name '*.proto')
	$(PROTOC) --plugin=src/optproto/_codegen/protoc-gen-optproto --optproto_out=$(STAGE) \
		$$(find proto -name '*.proto')
	$(call bin,generate)/ruff check --quiet --no-cache --config pyproject.toml --select F401,I --fix \
		$$(find $(STAGE) -path '*/v1/*.py' ! -name '*_pb2.py')
	$(call bin,generate)/ruff format --quiet --no-cache --config pyproject.toml \
		$$(find $(STAGE) -path '*/v1/*.py' ! -name '*_pb2.py')

generate: stage-generated
	find src -name v1 -prune -exec rm -r {} +
	for folder in $$(cd $(STAGE) && find src -name v1); do cp -R $(STAGE)/$$folder $$folder; done
	cp $(STAGE)/docs/reference.md docs/

check-generated: stage-generated
	diff -ru -x __pycache__ src $(STAGE)/src
	diff -u docs/reference.md $(STAGE)/docs/reference.md

# Environments, one for each dependency group. Groups need pip 25.1.

$(call env,generate): pyproject.toml
	$(GENERATE_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet 'pip>=25.1'
	$(@D)/bin/python -m pip install --quiet --group generate
	touch $@

$(call env,%): pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet 'pip>=25.1'
	$(@D)/bin/python -m pip install --quiet --editable . --group $*
	touch $@
