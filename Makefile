# Builds build/irc and build/libirc.a. Sources are found by wildcard, so a new file needs no rule.
# Each fragment in mk/ adds one more job, and `make help` lists the targets.

VERSION := 0.2.0

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Each mode has a folder of its own. All but release run the verifier after every pass.
MODE := release
ifeq ($(MODE),release)
  BUILD := build
  CFLAGS ?= -O2 -g
  MODE_FLAGS := -DNDEBUG
else ifeq ($(MODE),debug)
  BUILD := build/debug
  CFLAGS ?= -O0 -g
else ifeq ($(MODE),sanitized)
  BUILD := build/sanitized
  CFLAGS ?= -O1 -g
  MODE_FLAGS := $(SANITIZERS)
else ifeq ($(MODE),fuzz)
  BUILD := build/fuzz
  CFLAGS ?= -O1 -g
  MODE_FLAGS := $(SANITIZERS) -fsanitize=fuzzer-no-link
else ifeq ($(MODE),threads)
  BUILD := build/threads
  CFLAGS ?= -O1 -g
  MODE_FLAGS := -fsanitize=thread
else ifeq ($(MODE),coverage)
  BUILD := build/coverage
  CFLAGS ?= -O1 -g
  MODE_FLAGS := --coverage -fno-inline
else
  $(error MODE is '$(MODE)'; it must be release, debug, sanitized, fuzz, threads or coverage)
endif

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
            -Wmissing-prototypes -Wcast-qual -Wwrite-strings -Wformat=2 -Wvla $(if $(WERROR),-Werror)
LANGUAGE := -std=c11 -D_XOPEN_SOURCE=700 -DIRC_VERSION='"$(VERSION)"' -I. -I$(BUILD)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(MODE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(OPTIMISE_MORE)
LINK = $(CC) $(MODE_FLAGS) $(CFLAGS) -pthread -Wl,--as-needed $(LDFLAGS)
LIBRARIES := -lutf8proc -lxxhash -lm

# $(call find,FOLDERS,PATTERN) lists files at any depth; $(call objects,SOURCES) names their objects.
find = $(sort $(if $(wildcard $1),$(shell find $(wildcard $1) -name '$2')))
objects = $(patsubst %,$(BUILD)/%.o,$(basename $1))

LIBRARY_FOLDERS := ir parser printer lower analysis run source api
LEXERS := $(call find,parser,*.re)
GRAMMARS := $(call find,parser,*.y)
GENERATED_HEADERS := $(GRAMMARS:%.y=$(BUILD)/%.h)
LIBRARY_SOURCES := $(call find,$(LIBRARY_FOLDERS),*.c)
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES) $(LEXERS) $(GRAMMARS))
CLI_OBJECTS := $(call objects,$(call find,cli,*.c))

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY: $(LEXERS:%.re=$(BUILD)/%.c) $(GRAMMARS:%.y=$(BUILD)/%.c) $(GENERATED_HEADERS)
.PHONY: all clean help FORCE

# Recipes are shown as one short line each, or in full with V=1.
show = @mkdir -p $(@D)$(if $V,; set -x;,; echo '$1 $@';)

all: $(BUILD)/irc $(BUILD)/libirc.a ## build irc and libirc

$(BUILD)/irc: $(CLI_OBJECTS) $(BUILD)/libirc.a $(BUILD)/link.stamp
	$(call show,link) $(LINK) $(filter %.o %.a,$^) $(LIBRARIES) $(LDLIBS) -o $@

$(BUILD)/libirc.a: $(LIBRARY_OBJECTS) $(BUILD)/link.stamp
	$(call show,ar) rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/%.o: %.c $(BUILD)/compile.stamp | $(GENERATED_HEADERS)
	$(call show,cc) $(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/%.o: $(BUILD)/%.c $(BUILD)/compile.stamp | $(GENERATED_HEADERS)
	$(call show,cc) $(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/%.c: %.re | build-packages
	$(call show,re2c) re2c -W -Werror --no-generation-date --no-version $< -o $@

$(BUILD)/%.c $(BUILD)/%.h: %.y | build-packages
	$(call show,bison) bison -Wall -Werror --header=$(BUILD)/$*.h $< -o $(BUILD)/$*.c

# A stamp changes only when its text does, so that new flags or a removed source cause a rebuild.
quote = '$(subst ','\'',$1)'
stamp = @mkdir -p $(@D); text=$(call quote,$1); [ -f $@ ] && [ "$$(cat $@)" = "$$text" ] || \
        printf '%s\n' "$$text" >$@

$(BUILD)/compile.stamp: FORCE | build-packages
	$(call stamp,$(COMPILE))

$(BUILD)/link.stamp: FORCE
	$(call stamp,$(LINK) $(LIBRARIES) $(LDLIBS) $(LIBRARY_OBJECTS) $(CLI_OBJECTS))

clean: ## remove all that was built
	rm -rf build

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile mk/*.mk | \
	    awk -F'|' '{ printf "make %-20s %s\n", $$1, $$2 }'

include $(sort $(wildcard mk/*.mk))
-include $(LIBRARY_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d)
