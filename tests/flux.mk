# The program behind tests/flux/test_flux_parity.py.

$(BUILD)/flux_build: $(BUILD)/obj/tests/flux/flux_build.o $(LIBRARY)
	@$(LINK) $^ $(PACKAGE_LIBS) -lm -o $@
