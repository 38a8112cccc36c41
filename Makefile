# `make` only builds. README.md lists the other targets.

VERSION := 0.1.0
GCC_VERSION := 16
BUILD ?= build

# Only the programs that call a library load it: see --as-needed below.
PACKAGES := yaml-0.1 libcjson libpcre2-8 libcrypto sqlite3 libsystemd libcurl libgit2 libmicrohttpd
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags $(PACKAGES)))
PACKAGE_LIBS := $(shell pkg-config --silence-errors --libs $(PACKAGES))

# Loading libcrypto for its hash and base64 would double syncctl's start-up, and libyaml is quicker
# when linked in. Each is taken from its archive if there is one; `make CTL_ARCHIVES=` takes none.
CTL_ARCHIVES ?= $(filter /%,$(foreach name,yaml crypto,$(shell $(CC) -print-file-name=lib$(name).a)))

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
SOURCE_FLAGS := -std=gnu23 -D_GNU_SOURCE -DSYNCD_VERSION='"$(VERSION)"' -I.
ifdef SANITIZE
SANITIZER_FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
COMPILE = $(CC) $(SOURCE_FLAGS) $(PACKAGE_CFLAGS) $(WARNINGS) -fstack-protector-strong \
	-ffunction-sections -fdata-sections $(SANITIZER_FLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZER_FLAGS) $(CFLAGS) -Wl,--as-needed,--gc-sections,-z,relro,-z,now $(LDFLAGS)

MAINS := agent/daemon/main.c agent/ctl/main.c
SOURCES := $(filter-out $(MAINS),$(wildcard transform/*/*.c store/*.c agent/*/*.c agent/*/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
LIBRARY := $(BUILD)/libsyncd.a
PROGRAMS := $(BUILD)/syncd $(BUILD)/syncctl

UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/support/*.c))
UNIT_TESTS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/unit/%)

.PHONY: all compiler unit clean
.SECONDARY:
all: $(LIBRARY) $(PROGRAMS)

# An older compiler would only say that it does not know -std=gnu23.
compiler:
	@version=$$($(CC) -dumpversion) && [ "$${version%%.*}" -ge $(GCC_VERSION) ] || { \
		echo "syncd needs GCC $(GCC_VERSION) or later, and $(CC) is $$version. Name another with CC=." >&2; \
		exit 1; }

$(BUILD)/obj/%.o: %.c | compiler
	@mkdir -p $(@D)
	@echo "  CC   $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

$(LIBRARY): $(OBJECTS)
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/syncd: $(BUILD)/obj/agent/daemon/main.o $(LIBRARY)
	@echo "  LINK $@"
	@$(LINK) $^ $(PACKAGE_LIBS) -lm -o $@

$(BUILD)/syncctl: $(BUILD)/obj/agent/ctl/main.o $(LIBRARY)
	@echo "  LINK $@"
	@$(LINK) $^ $(CTL_ARCHIVES) $(PACKAGE_LIBS) -lm -o $@

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT) $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) $^ $(PACKAGE_LIBS) -lcmocka -lm -o $@

unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
-include $(wildcard tests/*.mk systemd/*.mk)
