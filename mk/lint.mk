# Formatting and static checks. scripts/setup-tools installs the tools.
.PHONY: format tidy lint lint-format lint-shell lint-python lint-web lint-man lint-docs lint-layers

# FILES='a.c b.h' narrows `format` and `tidy`.
FILES ?= $(shell find $(SOURCE_DIRECTORIES) -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
PYTHON_TOOLS := .deps/venv/bin
WEB_TOOLS := CONDA_PREFIX=$(CURDIR)/.deps/conda PATH=$(CURDIR)/.deps/conda/bin:$$PATH

format: ## Format the C and CUDA sources
	clang-format -i $(FILES)

lint: ## Install the linters that are missing, and run them all
	@scripts/setup-tools lint
	+@$(MAKE_PARALLEL) -k -O lint-format lint-shell lint-python lint-web lint-man lint-docs \
	    lint-layers tidy

lint-format:
	@clang-format --dry-run --Werror $(FILES)

lint-shell:
	shellcheck .ci/run completions/* $(shell grep -rlE '^#(!/bin/(ba)?sh| shellcheck)' integrations packaging \
	    scripts systemd tests)

lint-python:
	$(PYTHON_TOOLS)/ruff check --quiet --output-format concise
	$(PYTHON_TOOLS)/ruff format --check --quiet
	$(PYTHON_TOOLS)/mypy $(shell find bench kernels scripts -name '*.py')

lint-web:
	$(WEB_TOOLS) eslint --config web/lint/eslint.config.mjs --max-warnings 0 web
	$(WEB_TOOLS) tsc -p web/lint/tsconfig.json

lint-man:
	mandoc -T lint -W warning man/*

lint-docs:
	python3 scripts/check_links.py *.md docs/*.md

lint-layers:
	python3 scripts/check_layers.py $(FILES)

tidy: $(addprefix tidy/,$(call buildable,$(filter %.c,$(FILES)))) ## Run clang-tidy alone

tidy/%: FORCE
	@clang-tidy --quiet $* -- $(SOURCE_FLAGS) $(WARNINGS) -Wno-gnu-zero-variadic-macro-arguments \
	    -Wno-dollar-in-identifier-extension -fno-caret-diagnostics
