# Shortcuts over CMake. Each kind of build has a directory of its own.
JOBS ?= $(shell nproc)
FILE ?= README.md
SECONDS_EACH ?= 300

# The path reaches the example through the environment, so that neither make nor a shell interprets it.
export EXAMPLE_FILE := $(value FILE)
unexport FILE MAKEFLAGS MFLAGS MAKELEVEL

.PHONY: build run test test-full test-nvrtc test-large test-card test-install test-aarch64 sanitize fuzz lint bench clean
.PHONY: sanitize-quick renew-abi renew-signatures renew-skips

build:
	@cmake -S . -B build $(QUIET)
	@cmake --build build --parallel $(JOBS) $(QUIET)

run: QUIET = >/dev/null
run: build
	@build/examples/file_stats "$$EXAMPLE_FILE"

test:
	@scripts/test $(JOBS)

test-full:
	@scripts/test-full $(JOBS)

test-nvrtc:
	@scripts/test-nvrtc $(JOBS) 12.1
	@scripts/test-nvrtc $(JOBS) 12.9

test-large:
	@scripts/test-card $(JOBS) large

test-card:
	@scripts/test-card $(JOBS) memcheck racecheck synccheck

test-install:
	@scripts/test-install $(JOBS)

test-aarch64:
	@scripts/test-aarch64 $(JOBS)

sanitize:
	@scripts/sanitize $(JOBS)

sanitize-quick:
	@scripts/sanitize $(JOBS) quick

fuzz:
	@scripts/fuzz $(JOBS) $(SECONDS_EACH)

lint:
	@scripts/lint $(JOBS)

renew-abi:
	@scripts/check-abi $(JOBS) renew

renew-signatures:
	@scripts/with-package '' tests/python/signatures.py >tests/python/signatures.txt

renew-skips:
	@scripts/check-skips.py renew

bench:
	cmake -S . -B build-bench -DWARPFOLD_BENCH=ON
	cmake --build build-bench --parallel $(JOBS) --target bench_cpu
	build-bench/bench/cpu/bench_cpu >build-bench/cpu.csv
	install -D -m 644 build-bench/cpu.csv bench/results/cpu.csv
	scripts/with-package '' bench/cpu/against_numpy.py
	cmake --build build-bench --parallel $(JOBS) --target run_bench_mpi
	cmake --build build-bench --parallel $(JOBS) --target run_bench_gpu
	scripts/bench-python
	python3 bench/charts.py
	scripts/bench-everyday

clean:
	rm -rf build build-test build-sanitize build-sanitize-thread build-fuzz build-lint build-bench build-python \
	    build-aarch64 .venv
