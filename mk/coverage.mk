# Which lines the suites run. It prints a line for each file, writes pages with the source to
# build/coverage/report, and fails if the share in all is below LEAST_COVERAGE.
#
#     make setup coverage
#     make coverage ONLY=tests/lower OF=lower    what some suites run of some folders

# Threads can spoil a count, which gcovr would take for an error of its own. Atomic counters would
# slow the executor several times over.

LEAST_COVERAGE := 90
COVERAGE_NEEDS := gcovr:gcovr
EXTRA_NEEDS += $(if $(filter coverage,$(MAKECMDGOALS)),$(COVERAGE_NEEDS))

.PHONY: coverage

coverage: | $(filter setup,$(MAKECMDGOALS)) ## measure which lines the tests run; takes ONLY and OF
	$(call require,$(COVERAGE_NEEDS),coverage)
	@mkdir -p build/coverage/report && find build/coverage -name '*.gcda' -delete
	@$(MAKE) MODE=coverage suites
	@gcovr build/coverage --object-directory . $(addprefix --filter ,$(or $(OF),$(LIBRARY_FOLDERS:=/) cli/)) \
	    --gcov-ignore-parse-errors --txt --html-details build/coverage/report/index.html --fail-under-line $(LEAST_COVERAGE)
