# Holds --to, lower and --migrate against each release of TVM itself. Each has a virtual environment
# outside the checkout. 0.23 and 0.24 have no wheel, so the TVM that tilelang bundles stands in.
#
#     make releases PYTHON=python3.12
#     make releases RELEASES='0.26 next' FILES='dumps/*.tir'

RELEASES ?= 0.23 0.24 0.26 0.27 next
RELEASES_HOME ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/irc/releases

BUNDLED_NEEDS := cloudpickle ml-dtypes numpy psutil 'z3-solver<4.15.5'
WHEELS_0.23 := apache-tvm-ffi==0.1.6 $(BUNDLED_NEEDS)
WHEELS_0.24 := apache-tvm-ffi==0.1.12 $(BUNDLED_NEEDS)
WHEELS_0.26 := apache-tvm==0.26.0 apache-tvm-ffi==0.1.13.post3
WHEELS_0.27 := apache-tvm==0.27.0.post1
WHEELS_next := apache-tvm-tirx==0.1.0a4
BUNDLE_0.23 := tilelang==0.1.8
BUNDLE_0.24 := tilelang==0.1.15

.PHONY: releases
.PRECIOUS: $(RELEASES_HOME)/%/installed

releases: $(RELEASES:%=releases/%) ## have each release of TVM read what irc writes for it; takes RELEASES, FILES and PYTHON

$(RELEASES_HOME)/%/installed:
	$(PYTHON) -m venv '$(@D)'
	'$(@D)/bin/pip' install --quiet pytest $(WHEELS_$*)
	$(if $(BUNDLE_$*),'$(@D)/bin/pip' install --quiet --no-deps $(BUNDLE_$*))
	@touch '$@'

releases/%: $(BUILD)/irc $(RELEASES_HOME)/%/installed FORCE
	@bundle=$$(echo '$(RELEASES_HOME)/$*'/lib/*/site-packages/tilelang); \
	$(if $(BUNDLE_$*),export PYTHONPATH="$$bundle/3rdparty/tvm/python" TVM_LIBRARY_PATH="$$bundle/lib";) \
	'$(RELEASES_HOME)/$*/bin/python' -B tests/releases/prove.py $(BUILD)/irc $* \
	    $(or $(FILES),$(wildcard tests/releases/*/*.tir))
