# The benchmarks, and the programs that they compare the CPU variants with.
.PHONY: bench peers

PEERS := $(addprefix $(BIN)/peers/,fftw openblas vector_add)
fftw_LIBS := -lfftw3f_omp -lfftw3f
openblas_LIBS := -l:libopenblas.so.0

$(BUILD)/bench/peers/%.c.o: private OPTIMIZE := -O3 -fopenmp
$(PEERS): $(BIN)/peers/%: $(BUILD)/bench/peers/%.c.o $(BUILD)/bench/peers/peer.c.o $(BUILD)/link.command
	$(call link,-fopenmp $($*_LIBS) -lm)

peers: $(PEERS)

bench: all peers ## Measure the speed targets; ONLY='SECTION ...' picks some
	python3 bench/run.py $(BIN) $(ONLY)
