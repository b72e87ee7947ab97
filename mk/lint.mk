# Style and static analysis, of the tests too. Each takes ONLY, with files or folders:
#
#     make tidy ONLY='ir/fold.c lower'

LINTED_FOLDERS := $(LIBRARY_FOLDERS) cli tests examples
LINTED_SOURCES = $(call find,$(or $(ONLY),$(LINTED_FOLDERS)),*.c)
LINTED_HEADERS = $(call find,$(or $(ONLY),$(LINTED_FOLDERS)),*.h)

.PHONY: format lint tidy warnings

format: ## lay the code out with clang-format
	@clang-format -i $(LINTED_SOURCES) $(LINTED_HEADERS)

lint: tidy | lint-packages ## check the code with clang-format, clang-tidy, ruff and mypy
	@clang-format --dry-run --Werror $(LINTED_SOURCES) $(LINTED_HEADERS)

tidy: $(LINTED_SOURCES:%=tidy/%)

tidy/%: FORCE | $(GENERATED_HEADERS) lint-packages
	@echo 'tidy $*'; clang-tidy --quiet $* -- $(LANGUAGE) -Iapi -fno-caret-diagnostics

warnings: $(LINTED_SOURCES:%=warnings/%) ## check all code for the warnings of CC, building nothing

warnings/%: FORCE | $(GENERATED_HEADERS)
	@$(CC) $(LANGUAGE) -Iapi $(WARNINGS) -Werror -fsyntax-only $*
