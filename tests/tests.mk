# Tests, linters, benchmarks and the demo. Each target first installs what it lacks, and then
# builds in a second make, which sees the newly installed libraries. See docs/testing.md.

# Debian's Python, because that is the one that sees Debian's pytest and PyYAML.
PYTHON ?= /usr/bin/python3
CORES := $(shell nproc)
# Each test process has its own API server, and spends part of its time waiting.
TEST_PROCESSES ?= $(shell echo $$(($(CORES) < 6 ? $(CORES) + 2 : 8)))
RUN_PYTHON = SYNCD_BUILD=$(BUILD) PYTHONPATH=tests $(PYTHON)
BUILD_NOW = $(MAKE) --no-print-directory -j$(CORES)
C_FILES = $(shell find agent store transform tests -name '*.[ch]')

.PHONY: test soak demo bench lint

test:
	@tests/setup build cluster peers test
	@$(BUILD_NOW) all $(UNIT_TESTS) $(BUILD)/flux_build
	@$(MAKE) --no-print-directory unit
	$(RUN_PYTHON) -m pytest -q -n $(TEST_PROCESSES) tests $(ARGS)

soak:
	@tests/setup build cluster peers test
	@$(BUILD_NOW) all $(BUILD)/flux_build
	SYNCD_SOAK=1 $(RUN_PYTHON) -m pytest -v -rP -n 2 -m soak tests $(ARGS)

demo:
	@tests/setup build cluster
	@$(BUILD_NOW) --silent all
	@$(RUN_PYTHON) examples/demo.py

bench:
	@tests/setup build cluster peers bench
	@$(BUILD_NOW) --silent all
	@$(RUN_PYTHON) -m bench $(ARGS)

lint:
	@tests/setup build lint
	tests/check-includes
	@echo clang-format; clang-format-22 --dry-run --Werror $(C_FILES)
	$(PYTHON) -m flake8
	$(PYTHON) -m mypy examples
	@echo clang-tidy; printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(CORES) -I FILE \
		clang-tidy-22 --quiet FILE -- $(SOURCE_FLAGS) $(PACKAGE_CFLAGS) -fno-caret-diagnostics
