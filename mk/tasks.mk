# What is done with the programs.
.PHONY: setup demo test check check-sqlite check-toolchain check-browser check-openapi check-dist soak fuzz dist dist-tests

FUZZ_SECONDS ?= 600
VERSION := $(shell sed -n 's/.*GPUBENCH_VERSION "\(.*\)"/\1/p' common/version.h)
BUNDLE := VERSION=$(VERSION) CHART_JS=$(CHART_JS) scripts/bundle $(BUILD)/bundled

# Set-up changes what make finds, so the build that follows it is a make of its own.
MAKE_PARALLEL = $(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

setup: ## Install the packages that are missing
	@NVCC='$(NVCC)' NVML_HEADER='$(NVML_HEADER)' scripts/setup

demo: setup ## Set up, build, start a daemon and run a tour of the workloads
	+@$(MAKE_PARALLEL) all
	@scripts/demo $(BIN)
	@NVCC='$(NVCC)' scripts/toolkit-advice

test: setup ## Set up, then build and run the tests; ONLY='NAME ...' picks some
	+@$(MAKE_PARALLEL) check

check: all $(TEST_HELPERS) $(if $(ONLY),$(ONLY:%=$(BIN)/tests/test_%),$(TESTS)) ## The same, with no set-up
	@scripts/run-tests --in $(BIN)/tests $(or $(ONLY),$(TESTS:$(BIN)/tests/test_%=%))

SQL_TESTS := sqlite storage api queue history holds compare summary health_api \
    migration pruned_reads large_responses write_lock wrong_clock database_files

# LD_PRELOAD, since the tests set LD_LIBRARY_PATH for some daemons.
check-sqlite: all $(TEST_HELPERS) $(SQL_TESTS:%=$(BIN)/tests/test_%) ## Run the tests of SQL on SQLite 3.37, after scripts/setup-tools ci
	@LD_PRELOAD=$(CURDIR)/.deps/sqlite-3.37/lib/libsqlite3.so.0 GPUBENCH_TEST_SQLITE_VERSION=3.37.0 \
	    GPUBENCH_TEST_OLD_SQLITE=$(CURDIR)/.deps/sqlite-3.36/lib/libsqlite3.so.0 \
	    scripts/run-tests --in $(BIN)/tests $(SQL_TESTS)

PYTEST = GPUBENCH_BUILD=$(BIN) $(PYTHON_TOOLS)/pytest -q -p no:cacheprovider

check-toolchain: ## Test the build with old dependencies, after scripts/setup-tools ci
	$(PYTEST) tests/e2e/toolchain

check-browser: all $(TEST_HELPERS) ## Drive the dashboard in Chromium, after scripts/setup-tools ci
	$(PYTEST) tests/e2e/browser

check-openapi: all $(TEST_HELPERS) ## Run schemathesis against the API, after scripts/setup-tools ci
	$(PYTEST) tests/e2e/openapi

check-dist: setup ## Set up, then check that the tests' tarball runs from elsewhere
	+@$(MAKE) dist-tests
	@scripts/check-bundle dist/gpubench-tests-$(VERSION).tar.gz

soak: ## Run the tests of endurance at their full length
	+@SOAK=1 $(MAKE_PARALLEL) check ONLY=soak

fuzz: ## Fuzz the job parser for FUZZ_SECONDS (600); needs clang
	+@$(MAKE_PARALLEL) BUILD=$(BUILD)/fuzz CC=clang NVCC= \
	    SANITIZE=fuzzer-no-link,address,undefined $(BUILD)/fuzz/tests/fuzz/fuzz_plan
	@mkdir -p $(BUILD)/fuzz/corpus
	$(BUILD)/fuzz/tests/fuzz/fuzz_plan -max_total_time=$(FUZZ_SECONDS) -dict=tests/fuzz/plan.dict \
	    -artifact_prefix=$(BUILD)/fuzz/ $(BUILD)/fuzz/corpus suites

dist: ## Write a relocatable tarball to dist/
	+@$(MAKE_PARALLEL) BIN=$(BUILD)/bundled BUNDLED=1 all
	@$(BUNDLE)

dist-tests: ## The same, with the tests and FFTW
	+@$(MAKE_PARALLEL) BIN=$(BUILD)/bundled BUNDLED=1 test-programs peers
	@$(BUNDLE) $(patsubst $(BIN)/%,%,$(TEST_HELPERS) $(TESTS) $(PEERS))
