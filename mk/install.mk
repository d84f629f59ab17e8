.PHONY: install uninstall deb test-install

PREFIX ?= /usr/local
INSTALL_FILES = PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' scripts/install

# Under sudo the variables and the PATH are not those of the build, so building again could quietly
# give a daemon without CUDA.
built_before_sudo = $(and $(SUDO_USER),$(wildcard $(BIN)/gpubenchd),$(wildcard $(BIN)/gpubench))

install: $(if $(built_before_sudo),,all) ## Install under PREFIX (/usr/local), within DESTDIR
	@$(INSTALL_FILES) $(BIN)

uninstall: ## Remove that again; the history is kept
	@$(INSTALL_FILES) --remove

deb: ## Write a Debian package to dist/
	+@$(MAKE_PARALLEL) all
	@VERSION=$(VERSION) CHART_JS=$(CHART_JS) packaging/build-deb $(BIN)

test-install: setup ## Test the package, the tarball, the units and cron; needs root and the CUDA Toolkit
	+@$(MAKE_PARALLEL) REQUIRE_CUDA=1 all fake-gpu
	+@$(MAKE) deb
	+@$(MAKE) dist
	@tests/e2e/install/setup dist/gpubench_$(VERSION)_*.deb
	@VERSION=$(VERSION) $(call isolated_pytest,tests/e2e/install)
