# The wheel, and the checks of the Python code. Their tools go in a virtual environment, build/tools.
#
#     make test-wheel COMPILERS=~/tvm/bin/python    also record with the TVM or tilelang of each Python

PYTHON ?= python3
TOOLS := build/tools
TOOL_PACKAGES := ruff mypy hatchling pytest numpy ml_dtypes auditwheel pre-commit
PYTHON_NEEDS := python3-venv:ensurepip.py
EXTRA_NEEDS += $(if $(filter lint wheel test-wheel test-executor bench,$(MAKECMDGOALS)),$(PYTHON_NEEDS))

.PHONY: wheel test-wheel lint-python python-packages

python-packages: | $(filter setup,$(MAKECMDGOALS))
	$(call require,$(PYTHON_NEEDS),wheel)

$(TOOLS)/bin/pip: | python-packages
	$(call show,venv) $(PYTHON) -m venv $(TOOLS)

$(TOOLS)/installed: mk/python.mk | $(TOOLS)/bin/pip
	$(call show,pip) $(TOOLS)/bin/pip install --quiet $(TOOL_PACKAGES) && touch $@

wheel: | build-packages $(TOOLS)/bin/pip ## build a wheel in build/
	@rm -f build/*.whl
	@$(TOOLS)/bin/pip wheel --quiet --no-deps --wheel-dir build . && ls build/*.whl

test-wheel: wheel $(TOOLS)/installed ## install with pip and with pre-commit, and try the result
	@COMPILERS=$(call quote,$(COMPILERS)) $(TOOLS)/bin/pytest -q -p no:cacheprovider tests/python

lint: lint-python

lint-python: $(TOOLS)/installed
	@$(TOOLS)/bin/ruff check --quiet
	@$(TOOLS)/bin/ruff format --quiet --diff
	@$(TOOLS)/bin/mypy --no-error-summary python packaging tests/bench
