.PHONY: test-fleet

isolated_pytest = GPUBENCH_BUILD=$(BIN) tests/e2e/fleet/isolated /usr/bin/python3 -m pytest -q \
    -p no:cacheprovider $1 $(if $(ONLY),-k '$(ONLY)')

test-fleet: setup ## Test integrations/ with real Slurm and Prometheus; needs root and the CUDA Toolkit
	+@$(MAKE_PARALLEL) REQUIRE_CUDA=1 all fake-gpu
	@tests/e2e/fleet/setup
	@$(call isolated_pytest,tests/e2e/fleet)
