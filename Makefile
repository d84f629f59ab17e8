# `make help` lists the targets; docs/building.md explains the variables.
BUILD ?= build
# Where programs are linked. `dist` links the same objects again, with another search path.
BIN ?= $(BUILD)

SOURCE_DIRECTORIES := api bench cli common core daemon kernels storage tests web

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all clean help FORCE

all: $(BIN)/gpubenchd $(BIN)/gpubench ## Build the daemon and the client; installs nothing

include mk/cuda.mk mk/compile.mk mk/programs.mk mk/bench.mk mk/tasks.mk mk/fleet.mk mk/install.mk mk/lint.mk

clean: ## Remove what was built
	rm -rf $(BUILD) dist

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.* ## \(.*\)/\1|\2/p' Makefile mk/*.mk | \
	    awk -F'|' '{ printf "  make %-15s %s\n", $$1, $$2 }'
