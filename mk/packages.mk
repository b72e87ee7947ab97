# The Debian and Ubuntu packages that irc needs. Only `make setup` installs any; every other target
# names those that it lacks, and stops.

# Each entry is a package, and a program, a header or a Python module that shows it to be there.
BUILD_NEEDS := build-essential:$(firstword $(CC)) bison:bison re2c:re2c libutf8proc-dev:utf8proc.h \
               libxxhash-dev:xxhash.h
TEST_NEEDS := libcriterion-dev:criterion/criterion.h libisl-dev:isl/ctx.h libjansson-dev:jansson.h
LINT_NEEDS := clang:clang clang-format:clang-format clang-tidy:clang-tidy
FUZZ_NEEDS := clang:clang libclang-rt-dev:sanitizer/dfsan_interface.h

# `make setup lint` and `make setup fuzz` install what those targets need too.
SETUP_NEEDS = $(BUILD_NEEDS) $(TEST_NEEDS) $(if $(filter lint,$(MAKECMDGOALS)),$(LINT_NEEDS)) \
              $(if $(filter fuzz,$(MAKECMDGOALS)),$(FUZZ_NEEDS)) $(EXTRA_NEEDS)

# $(call missing,NEEDS) is a shell command that prints the packages that are not there.
missing = for need in $1; do \
              case $$need in \
              *.h) $(CC) $(CPPFLAGS) -M -include $${need\#*:} -x c /dev/null ;; \
              *.py) $(PYTHON) -c "import $$(basename $${need\#*:} .py)" ;; \
              *) command -v $${need\#*:} ;; \
              esac >/dev/null 2>&1 || printf ' %s' $${need%%:*}; \
          done

require = @packages=$$($(call missing,$1)); [ -z "$$packages" ] || { \
              echo "missing packages:$$packages" >&2; \
              echo "install them with 'make setup$(if $2, $2)', or with your package manager" >&2; exit 1; }

.PHONY: setup build-packages test-packages lint-packages fuzz-packages

setup: ## install the missing packages with apt
	@packages=$$($(call missing,$(SETUP_NEEDS))); [ -z "$$packages" ] || { \
	    [ "$$(id -u)" = 0 ] || sudo=sudo; set -x; $$sudo apt-get update && \
	    $$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $$packages; }

# In `make -j setup test`, the rest waits for setup.
build-packages: | $(filter setup,$(MAKECMDGOALS))
	$(call require,$(BUILD_NEEDS))

test-packages: | $(filter setup,$(MAKECMDGOALS))
	$(call require,$(TEST_NEEDS))

lint-packages: | $(filter setup,$(MAKECMDGOALS))
	$(call require,$(LINT_NEEDS),lint)

fuzz-packages:
	$(call require,$(FUZZ_NEEDS),fuzz)
