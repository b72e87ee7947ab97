# The executor's loops over lanes are written for the C compiler to vectorise, which gcc does at -O3.
$(BUILD)/run/engine/interpret/%.o: private OPTIMISE_MORE := $(if $(filter -O2,$(CFLAGS)),-O3)
