# The libFuzzer targets of tests/fuzz, one after another, under ASan and UBSan. What each has learnt
# stays in build/fuzz/corpus, and an input that it fails on goes to build/fuzz/findings.
#
#     make fuzz                                   each target for a minute
#     make fuzz FUZZERS=lower FUZZ_SECONDS=1200   one, for longer
#     make fuzz FUZZ_SEEDS=~/dumps                starting from other kernels

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZERS := $(patsubst tests/fuzz/%_fuzzer.c,%,$(filter %_fuzzer.c,$(FUZZ_SOURCES)))
FUZZ_SECONDS := 60
FUZZ_SEEDS := examples

.PHONY: fuzz fuzzers

fuzz: | $(filter setup,$(MAKECMDGOALS)) ## run the fuzzers; takes FUZZERS, FUZZ_SECONDS and FUZZ_SEEDS
	@$(MAKE) MODE=fuzz CC=clang fuzzers
	@ulimit -S -s $$((256 * 1024)); for name in $(FUZZERS); do \
	    dictionary=tests/fuzz/$$name.dict; [ -f $$dictionary ] || dictionary=tests/fuzz/script.dict; \
	    mkdir -p build/fuzz/corpus/$$name build/fuzz/findings && \
	    build/fuzz/$${name}_fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -timeout=20 \
	        -dict=$$dictionary -artifact_prefix=build/fuzz/findings/$$name- $(FUZZ_FLAGS) \
	        build/fuzz/corpus/$$name $(FUZZ_SEEDS) || exit; \
	done

fuzzers: $(FUZZERS:%=$(BUILD)/%_fuzzer)

# All but one read script.
$(filter-out %/npy_fuzzer,$(FUZZERS:%=$(BUILD)/%_fuzzer)): $(BUILD)/tests/fuzz/harness.o

$(BUILD)/%_fuzzer: $(BUILD)/tests/fuzz/%_fuzzer.o $(BUILD)/libirc.a
	$(call show,link) $(LINK) -fsanitize=fuzzer $(filter %.o,$^) $(filter %.a,$^) $(LIBRARIES) $(LDLIBS) -o $@

# It reads no script, and so needs no harness.
$(BUILD)/npy_fuzzer: $(BUILD)/tests/fuzz/npy_fuzzer.o $(BUILD)/libirc.a
	$(call show,link) $(LINK) -fsanitize=fuzzer $^ $(LIBRARIES) $(LDLIBS) -o $@

$(call objects,$(FUZZ_SOURCES)): | fuzz-packages

-include $(patsubst %.o,%.d,$(call objects,$(FUZZ_SOURCES)))
