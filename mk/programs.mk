# Which sources make which program. A directory's name says what the sources below it need: `cuda`
# the CUDA Toolkit, `nvml` its nvml.h, and `sm_90a` a toolkit with that target.
UNAVAILABLE_DIRECTORIES := $(if $(NVCC),,cuda) $(if $(NVML_HEADER),,nvml) $(if $(HAVE_SM_90A),,sm_90a)
buildable = $(foreach source,$1,$(if $(filter $(UNAVAILABLE_DIRECTORIES),$(subst /, ,$(source))),,$(source)))
objects_in = $(patsubst %,$(BUILD)/%.o,$(call buildable,$(sort $(shell find $1 -name '*.c' -o -name '*.cu'))))

COMMON_OBJECTS := $(call objects_in,common)
DAEMON_OBJECTS := $(COMMON_OBJECTS) $(call objects_in,kernels storage core api suites web daemon)
CLIENT_OBJECTS := $(call objects_in,cli)
VARIANT_OBJECTS := $(call objects_in,tests/fakes/variants)
SUPPORT_OBJECTS := $(call objects_in,tests/support)
FAKE_LIBRARY_OBJECTS := $(call objects_in,tests/fakes/cuda/lib)
FAKE_GPU_OBJECTS := $(filter-out $(FAKE_LIBRARY_OBJECTS),$(call objects_in,tests/fakes/cuda))

DAEMON_LIBS := -lmicrohttpd -lcjson -lsqlite3 -lsystemd -lm -ldl
CLIENT_LIBS := -lcurl -lcjson -lm
TEST_LIBS = $(shell pkg-config --libs check) -lcurl -lutil $(DAEMON_LIBS) $(CUDA_LIBS)

LINK := $(CC) -pthread $(SANITIZER_FLAGS) $(CFLAGS) -Wl,--as-needed,-z,relro,-z,now,-z,noexecstack $(LDFLAGS)
ifdef BUNDLED
# DT_RPATH, unlike the newer DT_RUNPATH, also serves the libraries' own dependencies.
SEARCH_PATH = -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/$(if $(filter $(BIN)/tests/% $(BIN)/peers/%,$@),../)lib'
endif
define link
$(call step,LINK)
$(quiet)$(LINK) $(SEARCH_PATH) -o $@ $(filter %.o,$^) $(filter %.a,$^) $1
endef

# The lists are part of it, so that deleting a source links again.
$(BUILD)/link.command: FORCE
	$(call remember,$(LINK) $(DAEMON_LIBS) $(CUDA_LIBS) $(DAEMON_OBJECTS) $(CLIENT_OBJECTS) \
	    $(VARIANT_OBJECTS) $(SUPPORT_OBJECTS) $(FAKE_GPU_OBJECTS))

$(BIN)/gpubenchd: $(DAEMON_OBJECTS) $(BUILD)/link.command
	$(call link,$(DAEMON_LIBS) $(CUDA_LIBS))
	$(if $(BUILD_NOTE),@echo '$(BUILD_NOTE)')

$(BIN)/gpubench: $(CLIENT_OBJECTS) $(COMMON_OBJECTS) $(BUILD)/link.command
	$(call link,$(CLIENT_LIBS))

PLANTED_OBJECTS := $(call objects_in,tests/fakes/faults)
PLANTED_SYMBOLS := clock_unix_milliseconds $(if $(NVCC),gemm_cublas vector_add_cuda_vector pattern_check_launch)
$(BIN)/tests/gpubenchd-test: $(DAEMON_OBJECTS) $(VARIANT_OBJECTS) $(PLANTED_OBJECTS) $(BUILD)/link.command
	$(call link,$(PLANTED_SYMBOLS:%=-Xlinker --wrap=%) $(DAEMON_LIBS) $(CUDA_LIBS))

# The fake libraries may call back into it, hence -rdynamic.
$(BIN)/tests/gpubenchd-fake: $(filter-out %.cu.o,$(DAEMON_OBJECTS) $(VARIANT_OBJECTS)) \
    $(FAKE_GPU_OBJECTS) $(BUILD)/link.command
	$(call link,-rdynamic $(DAEMON_LIBS))

get_fake_library = $(patsubst %.c.o,$(BIN)/tests/fakes/%.so.1,$(notdir $1))
FAKE_LIBRARIES := $(call get_fake_library,$(FAKE_LIBRARY_OBJECTS))
$(FAKE_LIBRARY_OBJECTS): private OPTIMIZE := -fPIC
$(foreach object,$(FAKE_LIBRARY_OBJECTS),$(eval $(call get_fake_library,$(object)): $(object)))
$(FAKE_LIBRARIES): $(BUILD)/link.command
	$(call link,-shared -Xlinker -soname=$(@F))

# An archive, so that each test takes only what it calls.
$(BUILD)/product.a: $(filter-out %/main.c.o %/tests/fakes/variants/list.c.o, \
    $(DAEMON_OBJECTS) $(VARIANT_OBJECTS)) $(BUILD)/link.command
	$(call step,AR)
	$(quiet)rm -f $@; $(AR) rcsTP $@ $(filter %.o,$^)

TEST_SOURCES := $(wildcard $(addsuffix /test_*.c,tests/unit tests/integration tests/gpu))
get_test_program = $(patsubst %.c,$(BIN)/tests/%,$(notdir $1))
TESTS := $(sort $(call get_test_program,$(TEST_SOURCES)))
$(foreach source,$(TEST_SOURCES),$(eval $(call get_test_program,$(source)): $(BUILD)/$(source).o))
$(TESTS): $(SUPPORT_OBJECTS) $(BUILD)/product.a
	$(call link,$(TEST_LIBS))

FUZZERS := $(patsubst %.c,$(BIN)/%,$(wildcard tests/fuzz/*.c))
$(FUZZERS): $(BIN)/%: $(BUILD)/%.c.o $(BUILD)/product.a
	$(call link,-fsanitize=fuzzer $(DAEMON_LIBS))

TEST_HELPERS := $(BIN)/tests/gpubenchd-test $(if $(FAKE_GPU_OBJECTS),$(BIN)/tests/gpubenchd-fake) \
    $(FAKE_LIBRARIES)

.PHONY: fake-gpu test-programs
fake-gpu: $(BIN)/tests/gpubenchd-fake $(FAKE_LIBRARIES) ## Build the daemon with a fake GPU, for tests
test-programs: all $(TEST_HELPERS) $(TESTS) ## Build the tests without running them
