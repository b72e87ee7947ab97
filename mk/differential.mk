# The reader beside Apache TVM's, on generated expressions, views, layouts and calls. TVM's wheel
# goes in a virtual environment outside the checkout.
#
#     make differential PYTHON=python3.12 COUNT=20000 SEED=7
#     make differential TVM_PYTHON=/path/to/python    one that has TVM 0.27 already

TVM_VENV ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/irc/tvm-0.27.0
TVM_PYTHON ?= $(TVM_VENV)/bin/python

.PHONY: differential

differential: $(BUILD)/irc | $(TVM_PYTHON) ## compare the reader with TVM's; takes COUNT and SEED
	@'$(TVM_PYTHON)' -B tests/differential/language.py $(BUILD)/irc \
	    $(if $(COUNT),--count $(COUNT)) $(if $(SEED),--seed $(SEED)) $(if $(ONLY),--only $(ONLY))

$(TVM_VENV)/bin/python:
	$(PYTHON) -m venv '$(TVM_VENV)'
	'$(TVM_VENV)/bin/pip' install --quiet apache-tvm==0.27.0.post1 pytest || { rm '$@'; exit 1; }

.PHONY: differential-python

differential-python: $(BUILD)/irc ## compare Python's operators with CPython's; takes COUNT and SEED
	@$(PYTHON) -B tests/differential/operators.py $(BUILD)/irc \
	    $(if $(COUNT),--count $(COUNT)) $(if $(SEED),--seed $(SEED))
