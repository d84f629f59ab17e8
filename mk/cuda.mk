# Finds the CUDA Toolkit. `NVCC=` builds without it.
ifeq ($(origin NVCC),undefined)
NVCC := $(firstword $(shell command -v nvcc) $(wildcard $(CUDA_HOME)/bin/nvcc /usr/local/cuda/bin/nvcc))
endif

ifeq ($(NVCC),)
BUILD_NOTE := Building without CUDA (no nvcc): this daemon runs only the CPU variants.
$(if $(REQUIRE_CUDA),$(error REQUIRE_CUDA is set, but nvcc was not found))
else
CUDA_ROOT := $(realpath $(dir $(realpath $(shell command -v $(NVCC))))..)
# NVIDIA's installer, conda and Debian each lay the toolkit out in their own way.
cuda_folders := $(CUDA_ROOT) $(wildcard $(CUDA_ROOT)/targets/*)
cuda_folder_of = $(patsubst %/,%,$(dir $(firstword $(wildcard \
    $(foreach folder,$(cuda_folders),$(addprefix $(folder)/,$1))))))
CUDA_INCLUDE_DIR := $(call cuda_folder_of,include/cuda_runtime_api.h)
CUDA_LIBRARY_DIR := $(call cuda_folder_of,$(addsuffix /libcudart_static.a,lib64 lib lib/*-linux-gnu))
ifeq ($(and $(CUDA_INCLUDE_DIR),$(CUDA_LIBRARY_DIR)),)
$(error no CUDA Toolkit with cuda_runtime_api.h and libcudart_static.a was found around $(NVCC); \
    name another with NVCC=PATH, or build for the CPU alone with NVCC=)
endif

# CUDART_VERSION is 1000 * major + 10 * minor.
CUDA_TOOLKIT_VERSION := $(shell awk '$$1 ~ /define$$/ && $$2 == "CUDART_VERSION" \
    { print int($$3 / 1000) "." $$3 % 1000 / 10 }' $(CUDA_INCLUDE_DIR)/cuda_runtime_api.h)
# CUDA 12.0 added the target sm_90a, which cuda_split needs.
HAVE_SM_90A := $(filter-out 11.%,$(CUDA_TOOLKIT_VERSION))

CUDA_CPPFLAGS := -DHAVE_CUDA $(if $(HAVE_SM_90A),-DHAVE_SM_90A) -isystem $(CUDA_INCLUDE_DIR) \
    -DCUDA_TOOLKIT_VERSION='"$(CUDA_TOOLKIT_VERSION)"' -DCUDA_LIBRARY_DIR='"$(CUDA_LIBRARY_DIR)"'
CUDA_LIBS := $(CUDA_LIBRARY_DIR)/libcudart_static.a -l:libstdc++.a -lrt

ifeq ($(HAVE_SM_90A),)
BUILD_NOTE := Building without cuda_split, which needs CUDA 12.0 or newer; this is $(CUDA_TOOLKIT_VERSION).
endif

NVML_HEADER := $(firstword $(wildcard $(CUDA_INCLUDE_DIR)/nvml.h .deps/include/nvml.h))
ifeq ($(NVML_HEADER),)
BUILD_NOTE += Building without nvml.h: no clocks, power, temperature or throttle reasons, and no \
    list of who else uses the GPU. Run make setup to fetch it.
else
CUDA_CPPFLAGS += -DHAVE_NVML -isystem $(dir $(NVML_HEADER))
endif

# Machine code for each architecture, and PTX of the last for cards that come later.
ifeq ($(CUDA_ARCHS),)
CUDA_TARGETS := -arch=all
else
CUDA_TARGETS := $(foreach arch,$(CUDA_ARCHS),-gencode=arch=compute_$(arch),code=sm_$(arch)) \
    -gencode=arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
endif
endif
