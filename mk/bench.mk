# The benchmark. The peers go in a virtual environment outside the checkout; one that cannot be
# installed is left out, and the report says so.
#
#     make setup bench RECORD=1 PYTHON=python3.12    everything, into docs/performance.md
#     make bench ONLY='ruff commands' FILE=dump.tir  some parts, on a module of your own

PEERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/irc/peers
EXTRA_NEEDS += $(if $(filter bench,$(MAKECMDGOALS)),oclgrind:oclgrind-kernel time:/usr/bin/time)

.PHONY: bench

bench: $(BUILD)/irc ## time irc beside its peers; takes ONLY, FILE, RECORD and PYTHON
	-@[ -x '$(PEERS)/bin/python' ] || $(PYTHON) -m venv '$(PEERS)'
	-@[ -x '$(PEERS)/bin/ruff' ] || '$(PEERS)/bin/pip' install --quiet ruff
	-@'$(PEERS)/bin/python' -c 'import tvm' 2>/dev/null || \
	    '$(PEERS)/bin/pip' install --quiet apache-tvm==0.26.0 pytest
	@$(PYTHON) -B tests/bench/bench.py $(BUILD)/irc '$(PEERS)' $(if $(FILE),--file $(call quote,$(FILE))) \
	    $(if $(RECORD),--record docs/performance.md) $(if $(ONLY),--only $(ONLY))
