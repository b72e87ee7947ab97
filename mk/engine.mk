# The executor: how it is compiled, and its comparison with numpy and plain Python.
#
#     make test-executor COUNT=100000 SEED=7 KEEP=failures

# Its loops over lanes are written for the C compiler to vectorise, which gcc does at -O3.
$(BUILD)/run/engine/interpret/%.o: private OPTIMISE_MORE := $(if $(filter -O2,$(CFLAGS)),-O3)

.PHONY: test-executor

test-executor: $(BUILD)/irc build/tools/installed ## run random kernels beside numpy; takes COUNT and SEED
	@build/tools/bin/python -B tests/executor/compare.py $(BUILD)/irc $(if $(COUNT),--count $(COUNT)) \
	    $(if $(SEED),--seed $(SEED)) $(if $(KEEP),--keep $(call quote,$(KEEP)))
