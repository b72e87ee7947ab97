# The Criterion suites. A file named *_test.c is a suite; any other under tests/ serves the suites.
#
#     make test                                       everything, plain and then sanitized
#     make suites ONLY=tests/ir/fold_test.c           one file, or one folder
#     make suites FILTER='fold/add*' MODE=sanitized   some tests, in any mode

TEST_SOURCES := $(filter-out tests/fuzz/% tests/bench/% tests/api/threads.c,$(call find,tests,*.c))
SUITE_SOURCES := $(filter %_test.c,$(TEST_SOURCES))
TEST_OBJECTS := $(call objects,$(TEST_SOURCES))
SUPPORT_OBJECTS := $(call objects,$(filter-out %_test.c,$(TEST_SOURCES)))
CHOSEN_SUITES := $(if $(ONLY),$(filter $(ONLY) $(addsuffix /%,$(ONLY:/=)),$(SUITE_SOURCES)),$(SUITE_SOURCES))

# The command is built only for suites that run it.
NEEDS_COMMAND = $(if $(CHOSEN_SUITES),$(shell grep -lE 'support/(command|transcript)\.h' $(CHOSEN_SUITES)))

.PHONY: test suites

test: suites ## run the tests, plain and then under ASan and UBSan
	@$(MAKE) MODE=sanitized suites

suites: $(BUILD)/suites $(if $(NEEDS_COMMAND),$(BUILD)/irc) ## run the tests once; takes ONLY, FILTER and MODE
	@tests/support/run-suites $(BUILD) $(if $(FILTER),--filter $(call quote,$(FILTER)))

$(BUILD)/suites: $(call objects,$(CHOSEN_SUITES)) $(BUILD)/libsupport.a $(BUILD)/libirc.a $(BUILD)/suites.stamp
	$(call show,link) $(LINK) $(filter %.o %.a,$^) -lcriterion -lisl -ljansson $(LIBRARIES) $(LDLIBS) -o $@

$(BUILD)/libsupport.a: $(SUPPORT_OBJECTS) $(BUILD)/suites.stamp
	$(call show,ar) rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/suites.stamp: FORCE
	$(if $(CHOSEN_SUITES),,$(error no file named *_test.c is in '$(ONLY)'))
	$(call stamp,$(CHOSEN_SUITES) $(SUPPORT_OBJECTS))

$(TEST_OBJECTS): | test-packages

-include $(TEST_OBJECTS:.o=.d)
