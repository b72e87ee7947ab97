# The library and the command under ThreadSanitizer. The command is given each kind of work that it
# shares among threads: many files, one large file, and the blocks of a kernel.

.PHONY: test-threads threaded-programs

test-threads: | $(filter setup,$(MAKECMDGOALS)) ## run the library and the command under ThreadSanitizer
	@$(MAKE) MODE=threads threaded-programs
	@tests/support/run-threads build/threads

threaded-programs: $(BUILD)/irc $(BUILD)/threads

$(BUILD)/threads: $(BUILD)/tests/api/threads.o $(BUILD)/libirc.a
	$(call show,link) $(LINK) $^ $(LIBRARIES) $(LDLIBS) -o $@

-include $(BUILD)/tests/api/threads.d
