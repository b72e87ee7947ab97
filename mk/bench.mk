# The benchmark. The peers go in a virtual environment outside the checkout; one that cannot be
# installed is left out, and the report says so.
#
#     make bench FILE=kernels.tir ONLY=peers PYTHON=python3.12

PEERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/irc/peers

.PHONY: bench

bench: $(BUILD)/irc ## time irc beside its peers; takes FILE, ONLY and PYTHON
	-@[ -x '$(PEERS)/bin/pip' ] || $(PYTHON) -m venv '$(PEERS)'
	-@'$(PEERS)/bin/pip' install --quiet ruff
	-@'$(PEERS)/bin/pip' install --quiet apache-tvm pytest
	@$(PYTHON) -B tests/bench/bench.py $(BUILD)/irc '$(PEERS)' \
	    $(if $(FILE),--file $(call quote,$(FILE))) $(if $(ONLY),--only $(ONLY))
