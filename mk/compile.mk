# How a source becomes an object. CFLAGS, CPPFLAGS, NVCCFLAGS and LDFLAGS are the user's.
CFLAGS ?= -O2 -g
CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes \
    $(if $(WERROR),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
    -fno-omit-frame-pointer)
SOURCE_FLAGS := -std=c11 -I. -D_GNU_SOURCE -DCHART_JS='"$(CHART_JS)"' $(CUDA_CPPFLAGS) $(CPPFLAGS)
COMPILE_C := $(CC) $(SOURCE_FLAGS) $(WARNINGS) -pthread -fstack-protector-strong -Wa,-I$(BUILD) \
    $(SANITIZER_FLAGS) $(CFLAGS)
COMPILE_CUDA = $(NVCC) -I. -O3 -lineinfo $(CUDA_TARGETS) -Wno-deprecated-gpu-targets \
    -Xfatbin=-compress-all -Xcompiler=-Wall,-Wextra $(if $(WERROR),-Werror=all-warnings) $(NVCCFLAGS)
DEPENDENCY_FLAGS = -MMD -MP -MF $@.d -MT $@

# Says what is being made; V=1 shows the commands instead.
step = @mkdir -p $(@D)$(if $V,,; printf '  %-5s %s\n' $1 $(patsubst $(BUILD)/%,%,$@))
quiet := $(if $V,,@)

# A file that holds a command line and changes only when that does, so that what depends on it is
# never a mix of two configurations.
define remember
@mkdir -p $(@D)
@printf '%s\n' '$(subst ','\'',$1)' > $@.$$$$; cmp -s $@.$$$$ $@ && rm $@.$$$$ || mv $@.$$$$ $@
endef

# Every object depends on one of the two files below, so this runs before any compilation.
.PHONY: check-dependencies
check-dependencies:
	@MAKE_VERSION=$(MAKE_VERSION) CHART_JS='$(CHART_JS)' CUDA_TOOLKIT_VERSION=$(CUDA_TOOLKIT_VERSION) \
	    scripts/check-dependencies $(CC) $(SOURCE_FLAGS) $(CFLAGS)

$(BUILD)/c.command: check-dependencies
	$(call remember,$(COMPILE_C))
$(BUILD)/cuda.command: check-dependencies
	$(call remember,$(COMPILE_CUDA))

# The CPU variants are what is measured. No -ffast-math, which would change their results, and no
# -march=native, which would tie the program to the machine that built it.
$(BUILD)/kernels/%.c.o: private OPTIMIZE := -O3

# These use instructions that Hopper alone has, and are launched on nothing else.
$(BUILD)/kernels/workloads/gemm/cuda/sm_90a/%.cu.o: private CUDA_TARGETS := -gencode=arch=compute_90a,code=sm_90a

$(BUILD)/%.c.o: %.c $(BUILD)/c.command mk/compile.mk
	$(call step,CC)
	$(quiet)$(COMPILE_C) $(OPTIMIZE) $(DEPENDENCY_FLAGS) -c -o $@ $<
	@if grep -q EMBED_FILE $<; then \
	    $(CC) $(SOURCE_FLAGS) -E -P $< | scripts/embedded-files $@ >> $@.d; fi

$(BUILD)/%.cu.o: %.cu $(BUILD)/cuda.command
	$(call step,NVCC)
	$(quiet)$(COMPILE_CUDA) $(DEPENDENCY_FLAGS) -c -o $@ $<

$(BUILD)/%.fatbin: %.cu $(BUILD)/cuda.command
	$(call step,NVCC)
	$(quiet)$(COMPILE_CUDA) $(DEPENDENCY_FLAGS) -fatbin -o $@ $<

# A fatbin must exist before the first compilation of the file that embeds it.
ifneq ($(NVCC),)
$(foreach use,$(shell grep -rHo --include='*.c' '"[a-z0-9_/]*\.fatbin"' kernels | tr -d '"'), \
    $(eval $(BUILD)/$(subst :,.o: $(BUILD)/,$(use))))
endif

# Other builds may be nested in this one, so only the source directories are searched.
-include $(shell find $(addprefix $(BUILD)/,$(SOURCE_DIRECTORIES)) -name '*.d' 2>/dev/null)
