# libFuzzer targets: every tests/fuzz/fuzz_NAME.c, with its seeds in tests/fuzz/corpus/NAME.
#   make fuzz [FUZZ=NAME] [FUZZ_SECONDS=60]   explores with clang, in $(BUILD)/fuzz
#   make fuzz-replay                          runs the seeds with any compiler; `make unit` does too

FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 60
FUZZ_SUPPORT = $(BUILD)/obj/tests/support/memory_source.o $(LIBRARY)

.PHONY: fuzz fuzz-replay

$(BUILD)/replay/%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/obj/tests/fuzz/replay.o $(FUZZ_SUPPORT)
	@mkdir -p $(@D)
	@$(LINK) $^ $(PACKAGE_LIBS) -lm -o $@

$(BUILD)/fuzzer/%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(FUZZ_SUPPORT)
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=fuzzer $^ $(PACKAGE_LIBS) -lm -o $@

fuzz-replay: $(FUZZ:%=$(BUILD)/replay/%)
	@set -e; for name in $(FUZZ); do $(BUILD)/replay/$$name tests/fuzz/corpus/$$name/*; done

unit: | fuzz-replay

fuzz:
	@tests/setup build fuzz
	@$(BUILD_NOW) BUILD=$(BUILD)/fuzz CC=clang-22 SANITIZE=1 CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' \
		$(FUZZ:%=$(BUILD)/fuzz/fuzzer/%)
	@set -e; for name in $(FUZZ); do \
		mkdir -p $(BUILD)/fuzz/found/$$name; \
		$(BUILD)/fuzz/fuzzer/$$name -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=10 \
			-artifact_prefix=$(BUILD)/fuzz/$$name- $(BUILD)/fuzz/found/$$name tests/fuzz/corpus/$$name; \
	done
